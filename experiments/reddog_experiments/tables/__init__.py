"""Policy tables, as people save them: a raise for each spread, in CSV, TSV, JSON or xlsx."""

import re
from fractions import Fraction
from pathlib import Path

from reddog_env.rules import SPREADS
from reddog_experiments.tables.cells import heading, read_raise, read_spreads
from reddog_experiments.tables.formats import Row, Sheet, read_sheets

__all__ = ["NoHeadings", "read_table"]

COLUMNS = ("spread", "raise")


class NoHeadings(ValueError):
    """The file may hold something other than a strategy."""


def read_table(path: Path) -> dict[int, Fraction]:
    """Raises in antes. Whatever could be read in two ways is refused, with its row."""
    found = [(sheet, *header) for sheet in read_sheets(path) if (header := _header(sheet))]
    if not found:
        raise NoHeadings('no row holds the two headings "spread" and "raise", one for each column')
    if len(found) > 1:
        names = ", ".join(sheet.name for sheet, *_ in found)
        raise ValueError(f"several sheets hold a table ({names}): keep one")
    sheet, start, columns = found[0]
    return _raises(sheet.rows[start], sheet.rows[start + 1 :], columns)


def _header(sheet: Sheet) -> tuple[int, list[int]] | None:
    """The index of the header row, and of the spread and raise columns."""
    for index, row in enumerate(sheet.rows):
        headings = [heading(cell)[0] for cell in row.cells]
        if all(name in headings for name in COLUMNS):
            for name in COLUMNS:
                if headings.count(name) > 1:
                    raise ValueError(f'{row.place}: several columns are headed "{name}"')
            return index, [headings.index(name) for name in COLUMNS]
    return None


def _raises(header: Row, rows: list[Row], columns: list[int]) -> dict[int, Fraction]:
    raises: dict[int, tuple[Fraction, Row]] = {}
    for row in rows:
        try:
            for spread, raised in _entries(header, row, columns, rows):
                first, other = raises.setdefault(spread, (raised, row))
                if first != raised:
                    raise ValueError(
                        f"spread {spread} raises {float(raised):g} here, "
                        f"but {float(first):g} in {other.place}"
                    )
        except ValueError as error:
            raise ValueError(f"{row.place}: {error}") from None
    if missing := [str(spread) for spread in SPREADS if spread not in raises]:
        raise ValueError(f"no row gives spread {', '.join(missing)}; each of 1 to 11 needs a raise")
    return {spread: raises[spread][0] for spread in SPREADS}


def _split_number(header: Row, row: Row, column: int, rows: list[Row]) -> bool:
    """Whether 0,5 was cut in two: a cell too many, or digits where no number belongs."""
    if any(row.cells[len(header.cells) :]):
        return True
    if not (row.cell(column).isdigit() and row.cell(column + 1).rstrip("%").isdigit()):
        return False
    if not header.cell(column + 1):
        return True
    beside = (other.cell(column + 1) for other in rows if other.cell(column))
    return not all(re.match(r"[-+.]?\d", cell) or heading(cell)[0] for cell in beside)


def _entries(
    header: Row, row: Row, columns: list[int], rows: list[Row]
) -> list[tuple[int, Fraction]]:
    spreads, raised = (row.cell(column) for column in columns)
    repeats_header = (heading(spreads)[0], heading(raised)[0]) == COLUMNS
    is_remark = not raised.strip("-:") and not re.match(r"[<>≤≥=+ ]*\d", spreads)
    if repeats_header or is_remark:
        return []
    if row.delimiter == " " and any(row.cells[len(header.cells) :]):
        raise ValueError("the row has more cells than the header: write a raise without spaces")
    if row.delimiter == "," and _split_number(header, row, columns[1], rows):
        raise ValueError("the row may hold a decimal comma, which splits a cell: write a point")
    if any(re.fullmatch(r"[-+]?[\d.,/]*\d ?%?", cell) for cell in row.cells[len(header.cells) :]):
        raise ValueError("the row has more numbers than there are headings: head every column")
    share = read_raise(raised, percent=heading(header.cells[columns[1]])[1])
    return [(spread, share) for spread in read_spreads(spreads, share)]
