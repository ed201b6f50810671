"""Strategy tables, of one player or of a class, as people save them: CSV, TSV, JSON or xlsx."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from reddog_env.core.rules import SPREADS
from reddog_env.policies.labelled.labels import NUMBER, plain, read_raise, read_spreads
from reddog_experiments.sheets import forms
from reddog_experiments.sheets.formats import Row, search
from reddog_experiments.sheets.forms import NO_HINTS, Hints, Layout, mentions

HEADINGS = (
    'no row holds the two headings "spread" and "raise", one for each column. '
    'For a class, write "Name", "Spread 1", … "Spread 11", or give --answers WORDS'
)
_SUMMARY = r"(class |grand |overall )?(average|avg|mean|median|total):?"
_DATE = r"\d+[-/.]\d+[-/.]\d+|\d[-. ]+[a-z]{3}$|^[a-z]{3}[- ]\d"
_NOT_A_NAME = (
    rf"{forms.OTHER}|{forms.NO_RAISE}|pays?|payouts?|win|lose|best|notes?|comments?"
    r"|none|half|full|q|^raise|^bet|^[qap]? ?[\d./]{1,4}(?=%?$)"
)


class NoHeadings(ValueError):
    """The file may hold something other than a strategy."""


@dataclass(frozen=True)
class Strategy:
    name: str
    """Empty if the file holds one table, and does not say whose."""
    place: str
    raises: dict[int, Fraction]
    error: str = ""
    """Why there are no raises, if there are none."""
    is_for_pot: bool = False
    """Whether the answers in its sheet mention a pot."""


def read_table(path: Path, hints: Hints = NO_HINTS) -> dict[int, Fraction]:
    """One strategy's raises, in antes. Whatever could be read in two ways is refused."""
    (first, *others), _ = read_class(path, hints)
    if others:
        raise ValueError(f"the file holds {1 + len(others)} strategies, and one is needed here")
    if first.error:
        raise ValueError(first.error)
    return first.raises


def read_class(path: Path, hints: Hints = NO_HINTS) -> tuple[list[Strategy], Layout]:
    """Each student's strategy, uniquely named, and the layout. A bad row spoils only its own."""
    layout = search(path, lambda sheet: forms.find_layout(sheet, hints), hints.encoding)
    if not layout:
        raise NoHeadings(HEADINGS)
    layout = replace(layout, rows=[row for row in layout.rows if not _is_remark(row, layout)])
    strategies = [_strategy(name, rows, layout, hints) for name, rows in _by_student(layout)]
    errors = [f" ({one.error})" for one in strategies if one.error]
    if layout.names_unheaded and len(strategies) < max(2, 2 * len(errors)):
        raise NoHeadings(HEADINGS + "".join(errors[:1]))
    if not strategies:
        raise ValueError("no row gives spread 1 to 11 a raise: there are only headings")
    answers = {plain(row.cell(at)) for row in layout.rows for at in layout.raises} - {""}
    if layout.is_wide or len(strategies) > 1:
        _check_not_choice_numbers(answers, hints)
    is_for_pot = any(mentions("pot", one) for one in answers - hints.choices.keys())
    counts = Counter(one.name for one in strategies)
    for at, one in enumerate(strategies):
        is_unique = len(strategies) == 1 or (one.name and counts[one.name] == 1)
        name = one.name if is_unique else f"{one.name or 'No name'} ({one.place})"
        strategies[at] = replace(one, name=name, is_for_pot=is_for_pot)
    return strategies, layout


def describe(layout: Layout, hints: Hints, is_class: bool) -> list[str]:
    """How a sheet was read, each line with the flag that corrects it."""
    encoding = layout.sheet.encoding or "utf"
    guessed = [] if encoding.lower().startswith("utf") else [f"  encoding (--encoding): {encoding}"]
    if not (is_class or layout.is_wide):
        return guessed
    titles = [f'"{" ".join(title.split())}"' for title in layout.header.cells]
    meanings = {}
    for row in layout.rows:
        for at in layout.raises:
            with suppress(ValueError):  # It is reported under the student's name.
                share = _read_answer(row, at, layout, hints)
                meanings[f'"{row.cell(at)}" = {float(share):g}'] = share
    listed = sorted(meanings, key=meanings.__getitem__)
    ends = sorted({min(layout.raises), max(layout.raises)})
    return [
        *guessed,
        f"  names (--names): {' and '.join(titles[at] for at in layout.names) or 'none found'}",
        f"  answers (--answers): {' to '.join(titles[at] for at in ends)}",
        f"  raises (--choice): {', '.join(listed[:12]) or 'none'}{', …' * (len(listed) > 12)}",
    ]


def _spread(row: Row, column: int, layout: Layout) -> str:
    """The label of the spread that a cell answers."""
    source = layout.raises[column]
    label = source if isinstance(source, str) else row.cell(source)
    return forms.spread_in(label) or label


def _is_remark(row: Row, layout: Layout) -> bool:
    """Whether this is a blank row, a note, an average, or the headings again."""
    first = next((cell for cell in row.cells if cell.strip("-:")), "")
    is_blank = not any(row.cell(at).strip("-:") for at in layout.raises)
    if layout.is_wide:
        is_blank &= not first or not any(map(row.cell, layout.names))
    else:
        first = _spread(row, min(layout.raises), layout) or first
        is_blank &= not re.match(r"[<>≤≥=+ ]*\d", first)
    is_header = all(plain(row.cell(at)) == plain(layout.header.cell(at)) for at in layout.raises)
    is_header &= layout.is_wide or forms.kind(first) == "spread"
    is_header &= all(row.cell(at) == layout.header.cell(at) for at in layout.names)
    return is_blank or is_header or bool(re.fullmatch(_SUMMARY, plain(first)))


def _by_student(layout: Layout) -> list[tuple[str, list[Row]]]:
    students: list[tuple[str, list[Row]]] = []
    latest: dict[str, list[Row]] = {}
    for row in layout.rows:
        name = " ".join(filter(None, map(row.cell, layout.names)))
        if layout.names_unheaded and row.place.startswith("column") and not name:
            raise ValueError(f"{row.place} has no name: add one, or fix a decimal comma")
        rows = latest.get(plain(name), [])
        spreads = [_spread(one, min(layout.raises), layout) for one in (*rows[:1], *rows[-1:], row)]
        # A name whose spreads start again belongs to a second student.
        if layout.is_wide or not rows or (name and spreads[0] == spreads[2] != spreads[1]):
            rows = latest[plain(name)] = []
            students.append((name, rows))
        rows.append(row)
    return students


def _strategy(name: str, rows: list[Row], layout: Layout, hints: Hints) -> Strategy:
    raises: dict[int, Fraction] = {}
    places: dict[int, str] = {}
    place = rows[0].place
    try:
        if layout.names_unheaded and mentions(_NOT_A_NAME, name):
            raise ValueError(f'{name!r} may be no student: head the names "Name"')
        for row in rows:
            place = row.place
            _check_cells_line_up(row, layout)
            for column in layout.raises:
                label = _spread(row, column, layout)
                place = f"{row.place}, spread {label}" if layout.is_wide else row.place
                for spread, share in _read_cell(row, column, layout, hints).items():
                    if raises.setdefault(spread, share) != share:
                        raise ValueError(
                            f"spread {spread} raises {float(share):g} here, "
                            f"but {float(raises[spread]):g} in {places[spread]}"
                        )
                    if places.setdefault(spread, place) != place and name:
                        raise ValueError(f"spread {spread} comes twice: give each student one name")
    except ValueError as error:
        return Strategy(name, rows[0].place, {}, f"{place}: {error}")
    if missing := ", ".join(str(spread) for spread in SPREADS if spread not in raises):
        cause = f"no row gives spread {missing}; each of 1 to 11 needs a raise"
        return Strategy(name, rows[0].place, {}, cause)
    return Strategy(name, rows[0].place, dict(sorted(raises.items())))


def _read_cell(row: Row, column: int, layout: Layout, hints: Hints) -> dict[int, Fraction]:
    """The raise that one cell gives to each of its spreads."""
    label, answer = _spread(row, column, layout), row.cell(column)
    for cell in (label, answer):
        if re.search(_DATE, plain(cell)) and plain(cell) not in hints.choices:
            raise ValueError(
                f"{cell!r} is a date, which spreadsheets make of entries such as 1-6 and 1/2: "
                "format the column as text, and type it again"
            )
    spreads = read_spreads(label)
    if not spreads:
        raise ValueError(f"the spread {label!r} must lie from 1 to 11, and be like 7, 7+ or 1-6")
    if spreads[0] in SPREADS:
        return dict.fromkeys(spreads, _read_answer(row, column, layout, hints))
    is_blank = plain(answer) in ("", "-", "--", "n/a", "na", "push")
    if not is_blank and _read_answer(row, column, layout, hints):
        raise ValueError(f"the rules allow no raise at {label!r}, only at spreads 1 to 11")
    return {}


def _read_answer(row: Row, column: int, layout: Layout, hints: Hints) -> Fraction:
    """The raise that an answer means under its question."""
    answer, source = row.cell(column), layout.raises[column]
    if plain(answer) in hints.choices:
        return hints.choices[plain(answer)]
    if not answer:
        raise ValueError("the answer is blank: write 0 for no raise")
    is_beside = layout.is_wide and isinstance(source, int)
    question = row.cell(column - 1) if is_beside else layout.header.cell(column)
    says_raise = mentions("raises?|bets?", question)
    says_opposite = mentions(rf"{forms.NO_RAISE}|not|never|no (raise|bet)|\w+n['\u2019]t", question)
    is_yes_or_no = re.fullmatch("y|yes|true|n|no|false", plain(answer))
    is_tick = plain(answer) in ("0", "1") and mentions(forms.NO_RAISE, question) and not says_raise
    if is_tick or (is_yes_or_no and (says_opposite or not says_raise)):
        raise ValueError(
            f"{answer!r} is unclear, since {question!r:.60} does not plainly ask whether to raise: "
            f"add --choice {plain(answer)}=none or --choice {plain(answer)}=full"
        )
    # "Raise (%)" gives a unit, and "You win 20% of the time" does not.
    in_percent = re.search(r"(?<!\d)(?<!\d )(%|percent)", plain(question))
    return read_raise(answer, bool(in_percent))


def _check_cells_line_up(row: Row, layout: Layout) -> None:
    """Refuse a row in which the delimiter may have split a raise, such as 0,5 or 1 / 2."""
    header, last = layout.header, max(layout.raises)
    extra, after = row.cells[len(header.cells) :], row.cell(last + 1)
    delimiter = "" if row.place.startswith("column") else layout.sheet.delimiter
    # Digits after the last raise are suspect, unless their column holds numbers in every row.
    others = (one.cell(last + 1) for one in layout.rows[:100] if one.cell(last))
    is_numeric = header.cell(last + 1) and all(re.match(r"[-+.]?\d", cell) for cell in others)
    has_digits = row.cell(last).isdigit() and after.rstrip("%").isdigit()
    is_split = has_digits and (extra or not is_numeric)
    if delimiter == "," and (any(extra) or is_split):
        raise ValueError("the row may hold a decimal comma, which splits a cell: write a point")
    if any(cell and (delimiter == " " or re.fullmatch(rf"{NUMBER} ?%?", cell)) for cell in extra):
        raise ValueError("the row has more cells than there are headings: head every column")


def _check_not_choice_numbers(answers: set[str], hints: Hints) -> None:
    """A form numbers its choices from 1 or from 0, so a 1 need not be a full raise."""
    are_numbered = answers <= set("123456789") or answers == {"0", "1", "2"}
    if are_numbered and answers - hints.choices.keys() - {"0"}:
        raise ValueError(
            f"the answers ({', '.join(sorted(answers))}) look like choice numbers, not raises from "
            "0 to 1: export the choices' text, or say what each means, as in "
            "--choice 1=none --choice 2=full"
        )
