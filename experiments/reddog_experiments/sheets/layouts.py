"""One way from any layout to answers of (name, spread, raise).

Every cell that holds a raise takes its spread from its row or from its column's heading, and its
name from its row. A sheet that runs the other way is turned first.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS
from reddog_experiments.sheets import forms
from reddog_experiments.sheets.cells import asks, heading, is_summary, spreads_in
from reddog_experiments.sheets.formats import Row, Sheet, check_cells
from reddog_experiments.sheets.forms import MAX_FORGOTTEN, NO_HINTS, Hints

DECIMAL_COMMA = "the row may hold a decimal comma, which splits a cell: write a point"


@dataclass(frozen=True)
class Answer:
    name: str
    spread: str
    raised: str
    percent: bool
    place: str
    fault: str
    """Why the cells of its row cannot be trusted, if they cannot."""


@dataclass(frozen=True)
class Layout:
    header: Row
    turned: bool
    names: list[int]
    spread: int | None
    """The column of spreads. None if the headings give them, and a row is a whole strategy."""
    raises: list[int]
    guessed: bool = False
    """Whether the names have no heading to say that they are names."""
    rows: list[Row] = field(default_factory=list)
    asked: dict[int, str] = field(default_factory=dict)
    """The spread that each column's heading gives."""

    def answers(self) -> Iterator[Answer]:
        for row in self.rows:
            if self._is_remark(row):
                continue
            name = " ".join(filter(None, map(row.cell, self.names)))
            if self.turned and self.guessed and not name:
                raise ValueError(f"{row.place} has no name: add one, or mend a decimal comma")
            fault = self._fault(row)
            for column in self.raises:
                title = self.header.cells[column]
                beside = row.cell(column - 1 if self.spread is None else self.spread)
                spread = self.asked.get(column) or beside
                percent = "%" in title or "percent" in title.lower()
                yield Answer(name, spread, row.cell(column), percent, row.place, fault)

    def _is_remark(self, row: Row) -> bool:
        """A blank row, a note, an average, or the headings again."""
        is_blank = not any(row.cell(column).strip("-:") for column in self.raises)
        if self.spread is None:
            cells = [cell for cell in row.cells if cell.strip("-:")]
            if not cells or (is_blank and not any(map(row.cell, self.names))):
                return True
            return is_summary(cells[0]) or row.cells == self.header.cells or forms.is_codes(row)
        spread = row.cell(self.spread)
        if (heading(spread)[0], heading(row.cell(self.raises[0]))[0]) == ("spread", "raise"):
            return True
        label = spread or next(filter(None, row.cells), "")
        return is_summary(label) or (is_blank and not re.match(r"[<>≤≥=+ ]*\d", spread))

    def _fault(self, row: Row) -> str:
        beyond = row.cells[len(self.header.cells) :]
        if row.delimiter == " " and any(beyond):
            return "the row has more cells than the header: write a raise without spaces"
        if row.delimiter == "," and (any(beyond) or self._is_split(row)):
            return DECIMAL_COMMA
        if any(re.fullmatch(r"[-+]?[\d.,/]*\d ?%?", cell) for cell in beyond):
            return "the row has more numbers than there are headings: head every column"
        return ""

    def _is_split(self, row: Row) -> bool:
        """Whether 0,5 was cut in two, which pushes digits to where no number belongs."""
        last = self.raises[-1]
        if not (row.cell(last).isdigit() and row.cell(last + 1).rstrip("%").isdigit()):
            return False
        if not self.header.cell(last + 1) or len(row.cells) > len(self.header.cells) > last + 1:
            return True
        beside = (other.cell(last + 1) for other in self.rows if other.cell(last))
        return not all(re.match(r"[-+.]?\d", cell) or heading(cell)[0] for cell in beside)


def find_layout(sheet: Sheet, hints: Hints = NO_HINTS) -> Layout | None:
    """Headings that say "raise" are the surest, so they are sought first, both ways."""
    ways = [(sheet.rows, False), (_turned(sheet.rows), True)]
    for read in (_spreads_down, _spreads_across):
        for rows, turned in ways:
            for index, row in enumerate(rows):
                layout = read(row, rows[index + 1 :], turned, hints)
                if layout:
                    if turned and layout.spread is None:
                        _check_even([sheet.rows[at] for at in layout.raises])
                    return replace(layout, rows=rows[index + 1 :])
    return None


def may_be_header(cells: list[str]) -> bool:
    """Whether a delimiter has cut a row into something that `find_layout` can use."""
    headings = {heading(cell)[0] for cell in cells}
    labels = headings & {"spread", "name", "id"} or any(map(asks, cells)) or forms.series(cells)
    return {"spread", "raise"} <= headings or (len(cells) > 2 and bool(labels))


def _turned(rows: list[Row]) -> list[Row]:
    width = max((len(row.cells) for row in rows), default=0)
    check_cells(width * len(rows))
    return [Row(f"column {at + 1}", [row.cell(at) for row in rows]) for at in range(width)]


def _check_even(rows: list[Row]) -> None:
    """With a column for each student, one cell too many or too few shifts others' answers."""
    for row in rows:
        if row.delimiter and len(row.cells) != len(rows[0].cells):
            raise ValueError(
                f"{rows[0].place} and {row.place} differ in length: "
                "give each student one cell, and write a point for a decimal comma"
            )


def _columns(header: Row, name: str) -> list[int]:
    return [at for at, cell in enumerate(header.cells) if heading(cell)[0] == name]


def _spreads_down(header: Row, rows: list[Row], turned: bool, hints: Hints) -> Layout | None:
    spreads, raises = _columns(header, "spread"), _columns(header, "raise")
    raises = [at for at in raises if "bet" not in header.cells[at].lower()] or raises
    if not (spreads and raises):
        return None
    if len(spreads) > 1 or len(raises) > 1:
        name = "spread" if len(spreads) > 1 else "raise"
        raise ValueError(f'{header.place}: several columns are headed "{name}"')
    # Turned, a line such as "Name: Ann" above a single table would pass for a column of names.
    names = [] if turned else _columns(header, "name")
    if names or hints.names:
        names = forms.name_columns(header, rows, hints.names)
    return Layout(header, turned, names, spreads[0], raises)


def _spreads_across(header: Row, rows: list[Row], turned: bool, hints: Hints) -> Layout | None:
    worded = forms.answer_columns(header, rows, hints.answers)
    bare = {at: cell for at, cell in enumerate(header.cells) if spreads_in(cell)}
    asked = worded if len(worded) > 1 or hints.answers else bare
    names, corner = forms.name_columns(header, rows, hints.names), _columns(header, "spread")
    raises = list(asked)
    missing = set(SPREADS).difference(*map(spreads_in, filter(None, asked.values())))
    if forms.BESIDE in asked.values():
        missing.clear()
    # A Q-table has values for every observation, and not only for the spreads.
    is_q_table = {str(CONSECUTIVE), str(PAIR)} <= set(header.cells)
    is_labelled = names or corner or asked is worded
    if is_q_table or len(raises) < 2 or len(missing) > (MAX_FORGOTTEN if is_labelled else 0):
        return None
    if names or (asked is worded and not turned and not corner and header.cells[0]):
        return Layout(header, turned, names, None, raises, asked=asked)
    if not raises[0]:
        return None
    return Layout(
        header, turned, corner or [raises[0] - 1], None, raises, guessed=True, asked=asked
    )
