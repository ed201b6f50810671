"""Turns a file of any supported format into rows of text."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, cast

from charset_normalizer import from_bytes

from reddog_agents.runs.formats.archives import MB, check_archive, check_size
from reddog_experiments.sheets.cells import heading, shown, without_addresses

MAX_TABLE_BYTES = 1 * MB
MAX_UNPACKED_BYTES = 16 * MB
MAX_ROWS, MAX_CELLS = 10_000, 2_560_000
DELIMITERS = ";\t,| "
_JSON = re.compile(r'\s*(\{|\[\s*[\[{\]\d"])')
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# Words for a table as a whole. Any other key, such as "call", may say what its numbers are.
TABLE_NAMES = r"(my|the|best|optimal)?[ _-]?(policy|strategy|plan|table|data|rows|spreads?)"


class TooLarge(ValueError):
    """A table is read whole or not at all."""


@dataclass(frozen=True)
class Row:
    place: str
    cells: list[str]
    delimiter: str = ""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[Row]


def read_sheets(path: Path, fits: Callable[[list[str]], bool]) -> list[Sheet]:
    """The contents decide the format, since files get saved under the wrong suffix.

    The delimiter is the first with which some row `fits`.
    """
    check_size(path.stat().st_size, MAX_TABLE_BYTES)
    contents = path.read_bytes()
    if contents.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        contents = _unpacked(contents)
    if contents.startswith(b"PK\x03\x04"):
        return _workbook(contents)
    if contents.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or locked Excel file: save it as .xlsx or .csv")
    text = _text(contents)
    return [Sheet("", _json(text) if _JSON.match(text) else _delimited(text, fits))]


def read_json(path: Path) -> object:
    """As Python's own values, or None if the file is not JSON."""
    check_size(path.stat().st_size, MAX_TABLE_BYTES)
    contents = path.read_bytes()
    text = "" if zipfile.is_zipfile(path) else _text(contents)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    return _decoded(text, decoder) if _JSON.match(text) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key comes twice")
    return dict(pairs)


def _text(contents: bytes) -> str:
    text = re.sub(r"(?m)^[ \t]*(```|//).*", "", decode(contents))  # Code fences and comments.
    if not text.strip():
        raise ValueError("the file is empty")
    return text


def decode(contents: bytes) -> str:
    """Text in one of `ENCODINGS`, without byte-order marks, or the zeros of unmarked UTF-16."""
    # Tables are not prose, so only whether the bytes decode should count. Judged as prose, a short
    # one in UTF-8 with ≥ and ½ loses to its misreading in cp1252.
    best = from_bytes(contents, steps=1, chunk_size=1, cp_isolation=ENCODINGS, threshold=inf).best()
    if best is None:
        raise ValueError("the file is not text in an encoding that is read here: save it as UTF-8")
    return re.sub("[\ufeff\0]", "", str(best))


def _row(place: str, cells: Iterable[object], delimiter: str = "") -> Row:
    return Row(place, [_tidy(cell) for cell in cells], delimiter)


def _tidy(cell: object) -> str:
    """Undo typography: odd spaces, dashes and quotes, and a spreadsheet's marks for text.

    Email addresses go here too, so that no name, message or page can show one.
    """
    # A plus first, or 1½ would become 11/2.
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", "+", "" if cell is None else str(cell))
    text = without_addresses(unicodedata.normalize("NFKC", text))
    text = re.sub("[\u200b-\u200f\u2060\x1a]", "", re.sub("[\u2010-\u2015\u2212]", "-", text))
    return re.sub(r'^=(?=")', "", text.strip()).strip("\"'\u201c\u201d\u2018\u2019").strip()


def _delimited(text: str, fits: Callable[[list[str]], bool]) -> list[Row]:
    for delimiter in DELIMITERS:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            numbered = enumerate(_within_limit(reader), 1)
            rows = [_row(f"row {number}", cells, delimiter) for number, cells in numbered]
        except csv.Error as error:
            raise ValueError(f"row {reader.line_num}: {error}") from None
        if any(fits(row.cells) for row in rows):
            return rows
    if re.search("[\x01-\x08]", text):
        raise ValueError("the file is not text, nor an .xlsx workbook")
    return []


def _unpacked(contents: bytes) -> bytes:
    """A workbook as it is, or the one CSV file in an archive, which Google Forms downloads."""
    check_archive(io.BytesIO(contents), MAX_UNPACKED_BYTES)
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        if any(name.startswith("xl/") for name in archive.namelist()):
            return contents
        tables = [one for one in archive.namelist() if re.fullmatch(r"(?!__MACOSX).*\.csv", one)]
        if len(tables) != 1:
            raise ValueError("this zip archive is not an Excel workbook, nor one .csv: unpack it")
        check_size(archive.getinfo(tables[0]).file_size, MAX_TABLE_BYTES)
        try:
            return archive.read(tables[0])
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
            raise ValueError("the zip archive is damaged or locked") from None


def _workbook(contents: bytes) -> list[Sheet]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(contents), read_only=True, data_only=True)
            for sheet in book.worksheets:
                cast(Any, sheet).reset_dimensions()  # Some programs declare them wrongly.
            return [Sheet(sheet.title, _sheet_rows(sheet.iter_rows())) for sheet in book.worksheets]
    except TooLarge:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise ValueError(f"not a readable .xlsx workbook ({error})") from error


def _sheet_rows(stored: Iterable[Sequence[Any]]) -> list[Row]:
    rows = list(_within_limit(_shown_rows(stored)))
    width = max(map(len, rows), default=0)
    check_cells(width * len(rows))
    return [
        _row(f"row {number}", [*cells, *[""] * (width - len(cells))])
        for number, cells in enumerate(rows, 1)
    ]


def _shown_rows(rows: Iterable[Sequence[Any]]) -> Iterator[list[object]]:
    """Each row's cells as a spreadsheet shows them, without the empty ones at its end."""
    count = 0
    for cells in rows:
        # A small workbook can place one cell very far away, and so ask for all those before it.
        count += len(cells) or 1
        check_cells(count)
        last = max((at for at, cell in enumerate(cells) if cell.value is not None), default=-1)
        yield [
            shown(cell.value, cell.number_format or "")
            if type(cell.value) in (int, float)
            else cell.value
            for cell in cells[: last + 1]
        ]


def _within_limit(rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
    """Yield up to `MAX_ROWS` rows, and raise if any later row is not blank."""
    for number, cells in enumerate(rows):
        if number < MAX_ROWS:
            yield cells
        elif any(cell is not None and str(cell).strip() for cell in cells):
            raise TooLarge(f"the table is beyond the limit of {MAX_ROWS:,} rows")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLarge("the table has too many cells: keep only the answers")


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs, so that a repeated key is seen and not overwritten."""


def _json(text: str) -> list[Row]:
    decoder = json.JSONDecoder(object_pairs_hook=_Object, parse_float=str, parse_int=str)
    try:
        header, *entries = _within_limit(_json_rows(_decoded(text, decoder)))
    except RecursionError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    rows = [_row(f"entry {number}", cells) for number, cells in enumerate(entries, 1)]
    return [_row("the keys", header), *rows]


def _decoded(text: str, decoder: json.JSONDecoder) -> object:
    """One value, or a list of those on each line."""
    values, rest = [], text.strip()
    try:
        while rest:
            value, end = decoder.raw_decode(rest)
            values.append(value)
            rest = rest[end:].lstrip()
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None
    return values[0] if len(values) == 1 else values


def _json_rows(value: object, keys: tuple[str, ...] = ()) -> list[Any]:
    """Takes {"7": 1, …}, [{"spread": 7, "raise": 1}, …], two columns, or rows with a header.

    `keys` are those of the objects that `value` lies in.
    """
    if isinstance(value, _Object):
        fields = dict(value)
        if "data" in fields and fields.keys() & {"schema", "index", "columns"}:
            return _pandas_rows(fields)
        nested = [(key, one) for key, one in value if isinstance(one, list)]
        if len(nested) == 1 and not any(re.match(r"[<>=]*\d", key) for key, _ in value):
            key, inner = nested[0]
            return _json_rows(inner, (*keys, _tidy(key)))
        if len(nested) > 1 and all(isinstance(one, _Object) for _, one in nested):
            return _indexed([key for key, _ in nested], _records([one for _, one in nested]))
        if len(nested) > 1 and any(heading(_tidy(key))[0] for key, _ in nested):
            if len({len(one) for _, one in nested}) > 1:
                raise ValueError("the lists must be columns with the same rows")
            return list(zip(*([key, *one] for key, one in nested), strict=True))
        return _headed(value, keys)
    if isinstance(value, list) and value and all(isinstance(one, _Object) for one in value):
        return _records(value)
    if isinstance(value, list) and value and all(type(one) is list for one in value):
        return value if any(heading(str(cell))[0] for cell in value[0]) else _headed(value, keys)
    raise ValueError('JSON must name the spreads, as in {"1-6": 0, "7+": 1}')


def _headed(entries: list[Any], keys: tuple[str, ...]) -> list[Any]:
    """Add the headings "spread" and "raise", if the entries can be nothing else."""
    for number, entry in enumerate(entries, 1):
        if len(entry) > 2:
            raise ValueError(
                f"entry {number} has {len(entry)} values, and nothing says which is the raise: "
                'add a first row of headings, with "spread" and "raise"'
            )
    specific = [key for key in keys if not re.fullmatch(TABLE_NAMES, key.lower())]
    if specific and heading(specific[-1])[0] != "raise":
        raise ValueError(
            f"the values under {specific[-1]!r} may not be raises: "
            'if they are, rename that key "raise"'
        )
    return [["spread", specific[-1] if specific else "raise"], *entries]


def _records(objects: list[Any]) -> list[Any]:
    """A row for each object, under a header of all their keys."""
    records = [dict(one) for one in objects]
    for number, (record, pairs) in enumerate(zip(records, objects, strict=True), 1):
        if len(record) < len(pairs):
            raise ValueError(f"entry {number}: a key comes twice")
    header = list(dict.fromkeys(key for record in records for key in record))
    check_cells(len(header) * len(records))
    return [header, *([record.get(key) for key in header] for record in records)]


def _indexed(index: list[Any], rows: list[Any]) -> list[Any]:
    """The rows, each after its label. The labels or the header are spreads, if nothing else is."""
    header, *body = rows
    if len(index) != len(body):
        raise ValueError('"index" and "data" must have the same rows')
    has_spreads = any(heading(_tidy(cell))[0] == "spread" for cell in (*header, *index))
    labelled = ([label, *row] for label, row in zip(index, body, strict=True))
    return [["" if has_spreads else "spread", *header], *labelled]


def _pandas_rows(fields: dict[str, Any]) -> list[Any]:
    """The layouts "table" and "split", of a frame or a series."""
    data = fields["data"]
    if not all(type(fields.get(key, [])) is list for key in ("data", "index", "columns")):
        raise ValueError('"data", "index" and "columns" must be lists')
    if "schema" in fields or any(isinstance(one, _Object) for one in data):
        return _json_rows(data)
    header = fields.get("columns") or [fields.get("name") or "raise"]
    rows = [header, *(one if type(one) is list else [one] for one in data)]
    return _indexed(fields["index"], rows) if "index" in fields else rows
