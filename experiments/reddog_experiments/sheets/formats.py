"""Turns a file into rows of text, with one library call for each format: CSV, JSON and xlsx."""

import csv
import io
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, TypeVar, cast

from charset_normalizer import from_bytes

from reddog_agents.runs.formats.archives import MB, check_archive, check_size
from reddog_env.policies.labelled.frames import Frame, as_frame, from_records
from reddog_env.policies.labelled.labels import plain, read_spreads

MAX_TABLE_BYTES, MAX_UNPACKED_BYTES = 1 * MB, 16 * MB
MAX_ROWS, MAX_CELLS = 10_000, 2_560_000
DELIMITERS = ";\t,| "
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
HIDDEN = "address hidden"
_ADDRESS = r"[\w.+%'-]{1,64} ?@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}"  # Mistyped ones too.
# JSON keys for a whole table. Any other key, such as "call", may change what the numbers mean.
_TABLE_KEY = r"(my|the|best|optimal)?.?(policy|strategy|plan|table|data|rows|spreads?)"
# In a number format: quoted or escaped text, padding, a [colour or currency], or one symbol.
_FORMAT_TOKEN = r'"([^"]*)"|\\(.)|[_*].|\[\$([^-\]]*)[^]]*]|\[[^]]*]|([$€£¥])|(.)'
Found = TypeVar("Found")


@dataclass(frozen=True)
class Row:
    place: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    delimiter: str = ""
    encoding: str = ""
    parsed: Any = None
    """For JSON, the table as Python values."""


def without_addresses(text: str) -> str:
    return re.sub(_ADDRESS, HIDDEN, text) if "@" in text else text


def search(path: Path, find: Callable[[Sheet], Found | None], encoding: str = "") -> Found | None:
    """What `find` makes of the one sheet, or the first delimiter, that shows it a table.

    The contents decide the format, since files get saved under the wrong suffix.
    """
    check_size(path.stat().st_size, MAX_TABLE_BYTES)
    contents = path.read_bytes()
    if contents.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        members = check_archive(path, MAX_UNPACKED_BYTES)
        if any(name.startswith("xl/") for name in members):
            found = {name: one for name, sheet in _workbook(contents) if (one := find(sheet))}
            if len(found) > 1:
                raise ValueError(f"several sheets hold a table ({', '.join(found)}): keep one")
            return next(iter(found.values()), None)
        contents = _zipped_csv(path, members)
    text, encoding = decode(contents, encoding)
    if not text.strip():
        raise ValueError("the file is empty")
    if re.search("[\x01-\x08\x10-\x19]", text):
        raise ValueError("the file is not text, nor an .xlsx workbook: save it as .csv or .xlsx")
    if re.match(r'\s*(\{|\[\s*[\[{\]\d"])', text):
        return find(_json(text, encoding))
    sheets = [_csv(text, one, encoding) for one in DELIMITERS]
    # Rows of one length show the delimiter, even if cells hold another. Any text has spaces.
    sheets.sort(key=lambda sheet: sheet.delimiter == " " or not _is_even(sheet))
    return next(filter(None, map(find, sheets)), None)


def _is_even(sheet: Sheet) -> bool:
    lengths = {len(row.cells) for row in sheet.rows if row.cells}
    return len(lengths) == 1 and lengths != {1}


def decode(contents: bytes, encoding: str = "") -> tuple[str, str]:
    """The text, and its encoding: the one given, or else the one of `ENCODINGS` that fits."""
    if not encoding:
        # Only whether the bytes decode should count. Judged as prose, a short table in UTF-8 with
        # ≥ and ½ loses to its misreading in cp1252.
        fits = from_bytes(contents, steps=1, chunk_size=1, cp_isolation=ENCODINGS, threshold=inf)
        encoding = best.encoding if (best := fits.best()) else "utf_8"
    try:
        return re.sub("[\ufeff\0\x1a]", "", contents.decode(encoding)), encoding
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"the file cannot be read as {encoding} ({error})") from None


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ValueError("the table has too many cells: keep only the answers")


def _text(cell: object) -> str:
    """A cell without the apostrophe that escapes a formula, and with no email address to show."""
    return without_addresses(re.sub("^'(?='*[=+@-])", "", str(cell).strip()))


def _rows(table: Iterable[Iterable[object]], word: str = "row", first: int = 1) -> list[Row]:
    """Number the rows, and turn their cells into text."""
    rows, count = [], 0
    for number, values in enumerate(table, first):
        cells = ["" if one is None else _text(one) for one in values]
        count += len(cells) or 1  # A small workbook can place one cell very far away.
        check_cells(count)
        if number <= MAX_ROWS:
            rows.append(Row(f"{word} {number}", cells))
        elif any(cells):
            raise ValueError(f"the table is beyond the limit of {MAX_ROWS:,} rows")
    return rows


def _csv(text: str, delimiter: str, encoding: str) -> Sheet:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return Sheet(_rows(reader), delimiter, encoding)
    except csv.Error as error:
        raise ValueError(f"row {reader.line_num}: {error}") from None


def _zipped_csv(path: Path, members: list[str]) -> bytes:
    """The one CSV file in an archive, which is what Google Forms downloads."""
    tables = [name for name in members if re.fullmatch(r"(?!__MACOSX).*\.csv", name)]
    if len(tables) != 1:
        raise ValueError("this zip archive is not an Excel workbook, nor one .csv: unpack it")
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(archive.getinfo(tables[0]).file_size, MAX_TABLE_BYTES)
            return archive.read(tables[0])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise ValueError("the zip archive is damaged or locked") from None


def _workbook(contents: bytes) -> list[tuple[str, Sheet]]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(contents), read_only=True, data_only=True)
            for sheet in book.worksheets:
                cast(Any, sheet).reset_dimensions()  # Some programs declare them wrongly.
            return [
                (sheet.title, Sheet(_rows(map(_shown, row) for row in sheet.iter_rows())))
                for sheet in book.worksheets
            ]
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise ValueError(f"not a readable .xlsx workbook ({error})") from error


def _shown(cell: Any) -> object:
    """A number unrounded, with the text that its format adds: 1 is 100% in 0%, but 1% in 0"%"."""
    if type(cell.value) not in (int, float):
        return cell.value
    number_format = cell.number_format or ""
    if re.search(r"\[[<>=]", number_format) and "%" in number_format:
        return f"{cell.value} in the format {number_format}"  # It may or may not be a percentage.
    tokens = re.findall(_FORMAT_TOKEN, number_format.partition(";")[0])
    is_percent = any(symbol == "%" for *_, symbol in tokens)
    figure = f"{cell.value * 100:.12g}%" if is_percent else str(cell.value)
    return figure + "".join("".join(literal) for *literal, _ in tokens).strip()


def _json(text: str, encoding: str) -> Sheet:
    try:
        records, joins = re.subn(r"}\s*\n\s*{", "},{", text)  # pandas' lines=True.
        value = json.loads(f"[{records}]" if joins else text, object_pairs_hook=_without_repeats)
        table = _unwrapped(value)
        return Sheet(_rows(_json_rows(table), "entry", first=0), "", encoding, table)
    except (json.JSONDecodeError, RecursionError, TypeError, KeyError) as error:
        raise ValueError(f"not valid JSON for a table: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key comes twice")
    return dict(pairs)


def _unwrapped(value: Any) -> Any:
    """The table itself, out of pandas' layouts "table" and "split" or a key such as "policy"."""
    if not isinstance(value, dict):
        return value
    if value.keys() == {"schema", "data"}:
        return value["data"]
    if "data" in value and value.keys() & {"index", "columns"}:
        headings = value.get("columns") or [value.get("name") or "raise"]
        rows = [row if isinstance(row, list) else [row] for row in value["data"]]
        if "index" not in value:
            return Frame(headings, rows)
        return Frame(["", *headings], [[k, *r] for k, r in zip(value["index"], rows, strict=True)])
    nested = [key for key, one in value.items() if isinstance(one, dict | list)]
    if len(nested) != 1 or any(map(read_spreads, value)):
        return value
    key, inner = nested[0], _unwrapped(value[nested[0]])
    return inner if re.fullmatch(_TABLE_KEY, plain(key)) else {key: inner}


def _json_rows(table: Any) -> Sequence[Sequence[object]]:
    """Headings and rows. Bare pairs are spreads and raises, unless their key says otherwise."""
    title = "raise"
    while isinstance(table, dict) and len(table) == 1 and not read_spreads(*table):
        [(title, table)] = table.items()
    frame = as_frame(table)
    if not frame and isinstance(table, dict) and table:
        if all(isinstance(one, dict) for one in table.values()):
            frame = from_records(table.values(), table)
        table = [list(pair) for pair in table.items()]
    if frame:
        return [frame.headings, *frame.rows]
    if not (isinstance(table, list) and table and all(isinstance(one, list) for one in table)):
        raise ValueError('JSON must name the spreads, as in {"1-6": 0, "7+": 1}')
    is_pairs = all(len(row) == 2 and not isinstance(row[1], list) for row in table)
    has_headings = "spread" in map(plain, table[0])
    return [["spread", title], *table] if is_pairs and not has_headings else table
