"""Which columns of a sheet hold the spreads, the raises and the names."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS
from reddog_env.policies.labelled.labels import heading, plain, read_spreads
from reddog_experiments.sheets.formats import HIDDEN, Row, Sheet, check_cells

MAX_FORGOTTEN = 2
"""How many spreads a row of headings may lack, and still be recognised."""
NO_RAISE = "call|fold|stay|pass|check"
# Words that say that the numbers under them are something other than raises.
OTHER = r"chips?|actions?|chances?|prob\w*|odds|edge|ev|values?|regret|why|score|points|feedback"
_KINDS = {
    "spread": r"spreads?",
    "raise": r"((my|your|our) )?(raise|bet)s?( amount| size)?",
    "name": r"(.*\byour |(full|first|last|and|family|given|student'?s?|team) ?)*(sur)?names?\d?"
    r"( \(.*\))?|(student|pupil|player|team)s?",
}
_UNIT = r" ?[(\[]?(in )?(antes?|(share of (the )?)?pot|%|percent|0-1|1-11|y(es)?/no?)[)\]]?"
_QUESTION = (
    r"(?:spreads?(?: of| is)?[ :=]*|(?:raise|bet)\??(?: at | ?\[| ))"
    r"((?:[<>]=?|[≤≥])?\d+(?:\+| or more| ?(?:-|to) ?\d+)?)(?![.,]?\d| ?%)"
)


@dataclass(frozen=True)
class Hints:
    """The user's --names, --answers, --choice and --encoding."""

    names: str = ""
    answers: str = ""
    choices: dict[str, Fraction] = field(default_factory=dict)
    encoding: str = field(default="", compare=False)


NO_HINTS = Hints()


@dataclass(frozen=True)
class Layout:
    """Where the answers are. A sheet that runs the other way has been transposed."""

    sheet: Sheet
    header: Row
    rows: list[Row]
    names: list[int]
    raises: dict[int, str | int]
    """For each column of raises, its spread, or the column that holds the spread."""
    is_wide: bool
    """Whether a row is a whole strategy, and not one answer."""
    names_unheaded: bool = False


@lru_cache(maxsize=1024)
def kind(title: str) -> str:
    """What a heading plainly names: "spread", "raise", "name", or else nothing."""
    text = plain(title).replace("_", " ").strip("# :?")
    kinds = (name for name, words in _KINDS.items() if re.fullmatch(f"({words})({_UNIT})?", text))
    return next(kinds, "") if len(text) < 100 else ""


def mentions(words: str, title: str) -> bool:
    return bool(re.search(rf"\b({words})\b", plain(title).replace("_", " ")))


def spread_in(title: str) -> str:
    """The 7 of "Spread 7", "Raise [7]" or "Your raise at spread 7?". Empty if there is none."""
    match = re.search(_QUESTION, plain(title).replace("_", " "))
    return match[1] if match and not mentions(OTHER, title) else ""


def find_layout(sheet: Sheet, hints: Hints) -> Layout | None:
    """Look for the headings "spread" and "raise", and then for a heading for each spread."""
    match sheet.rows if sheet.parsed is not None else []:
        case [Row(cells=["spread", key]), Row(cells=[spread, _]), *_] if read_spreads(spread):
            if kind(key) != "raise":
                raise ValueError(f'the values under {key!r} may not be raises: rename it "raise"')
    width = max((len(row.cells) for row in sheet.rows), default=0)
    check_cells(width * len(sheet.rows))
    columns = [Row(f"column {at + 1}", [row.cell(at) for row in sheet.rows]) for at in range(width)]
    for read in (_long_layout, _wide_layout) if width > 1 else ():
        for rows in (sheet.rows, columns):
            for at, header in enumerate(rows):
                layout = read(sheet, header, rows[at + 1 :], hints)
                if not layout:
                    continue
                if rows is columns and layout.is_wide and sheet.delimiter:
                    _check_even([sheet.rows[at] for at in layout.raises])
                return layout
    return None


def _check_even(rows: list[Row]) -> None:
    """With a column for each student, one cell too many or too few shifts others' answers."""
    for row in rows:
        if len(row.cells) != len(rows[0].cells):
            raise ValueError(
                f"{rows[0].place} and {row.place} differ in length: "
                "give each student one cell, and write a point for a decimal comma"
            )


def _columns(header: Row, name: str) -> list[int]:
    return [at for at, title in enumerate(header.cells) if kind(title) == name]


def _long_layout(sheet: Sheet, header: Row, rows: list[Row], hints: Hints) -> Layout | None:
    spreads, raises = _columns(header, "spread"), _columns(header, "raise")
    raises = [at for at in raises if not mentions("bets?", header.cells[at])] or raises
    if raises and not spreads and sheet.parsed is not None and not heading(header.cells[0]):
        spreads = [0]  # The keys of a JSON object, or a data frame's index.
    if not (spreads and raises):
        return None
    if len(spreads) > 1 or len(raises) > 1:
        name = "spread" if len(spreads) > 1 else "raise"
        raise ValueError(f'{header.place}: several columns are headed "{name}"')
    # In a transposed sheet, a line such as "Name, Ann" above the table is only a title.
    is_named = _columns(header, "name") and not header.place.startswith("column")
    names = _name_columns(header, rows, hints) if is_named or hints.names else []
    return Layout(sheet, header, rows, names, {raises[0]: spreads[0]}, is_wide=False)


def _wide_layout(sheet: Sheet, header: Row, rows: list[Row], hints: Hints) -> Layout | None:
    raises = _answer_columns(header, rows, hints.answers)
    is_form = len(raises) > 1 or bool(hints.answers)
    if not is_form:
        raises = {at: title for at, title in enumerate(header.cells) if read_spreads(title)}
    is_q_table = {str(CONSECUTIVE), str(PAIR)} <= set(header.cells)
    if is_q_table or len(raises) < 2:
        return None
    corner = _columns(header, "spread")
    missing = set(SPREADS).difference(*map(read_spreads, map(str, raises.values())))
    allowed = MAX_FORGOTTEN if is_form or corner or _columns(header, "name") else 0
    if len(missing) > allowed and all(isinstance(one, str) for one in raises.values()):
        return None
    rows = [row for row in rows if not row.cell(0).startswith('{"ImportId"')]  # From Qualtrics.
    is_by_column = header.place.startswith("column")
    if hints.names or _columns(header, "name") or (is_form and not (corner or is_by_column)):
        others = Row("", ["" if at in raises else one for at, one in enumerate(header.cells)])
        names = _name_columns(others, rows, hints)
        if names or header.cells[0]:
            return Layout(sheet, header, rows, names, raises, is_wide=True)
    if not min(raises):
        return None
    return Layout(sheet, header, rows, corner or [min(raises) - 1], raises, True, True)


def _answer_columns(header: Row, rows: list[Row], chosen: str) -> dict[int, str | int]:
    """The columns of a form's questions, one for each spread."""
    titles = [title if chosen in title else "" for title in map(plain, header.cells)]
    asked: dict[int, str | int] = {at: s for at, one in enumerate(titles) if (s := spread_in(one))}
    if sorted(one for run in asked.values() for one in read_spreads(run)) == list(SPREADS):
        return asked
    found: list[dict[int, str | int]] = []
    every = _series(titles)
    for wording, columns in every.items():
        # A quiz repeats each question, with a word added, above its marks and its feedback.
        if any(other in wording for other in every.keys() - {wording}):
            continue
        # The number in a bare "Question 7" or "Q2_7" need not be a spread.
        is_question = re.search("spread|raise|bet|gap", wording) or len(wording.split()) > 4
        # Moodle puts the question to the left of each answer. Some, such as a name, are no spread.
        beside = [at for at in columns if any(at and spread_in(r.cell(at - 1)) for r in rows[:3])]
        if len(beside) >= len(SPREADS) - MAX_FORGOTTEN and beside[0] - 1 not in columns:
            found.append({at: at - 1 for at in beside})
        elif chosen or (is_question and not mentions(OTHER, wording)):
            found.append(columns)
    found = [one for one in found if any(row.cell(min(one)) for row in rows)] or found
    if len(found) > 1:
        firsts = " and ".join(repr(header.cells[min(one)]) for one in found)
        raise ValueError(f"the answers could start at {firsts}: choose with --answers WORDS")
    return found[0] if found else asked


def _series(titles: list[str]) -> dict[str, dict[int, str | int]]:
    """Headings that differ only in their numbers, of which one runs over the spreads."""
    alike: dict[str, dict[int, list[str]]] = {}
    for at, title in enumerate(titles):
        wording = re.sub(r"s\b", "", re.sub(r"\d+", "#", title))  # "1 rank" is like "2 ranks".
        if re.search("[^#., ]", wording):
            alike.setdefault(wording, {})[at] = re.findall(r"\d+", title)
    found: dict[str, dict[int, str | int]] = {}
    for wording, columns in alike.items():
        runs = {
            run
            for run in zip(*columns.values(), strict=False)
            if len(set(run)) == len(run) >= len(SPREADS) - MAX_FORGOTTEN
            and all(map(read_spreads, run))
        }
        if len(runs) == 1:
            found[wording] = dict(zip(columns, runs.pop(), strict=True))
    return found


def _name_columns(header: Row, rows: list[Row], hints: Hints) -> list[int]:
    """The column that holds the most different names, and then one of surnames."""
    titles = [plain(title) for title in header.cells]
    if hints.names:
        matches = [at for at, title in enumerate(titles) if hints.names in title]
        if not matches:
            raise ValueError(f"--names: no heading holds {hints.names!r}")
        return [min(matches, key=lambda at: titles[at] != hints.names)]

    def count_names(at: int) -> int:
        """Addresses, numbers and times are not names."""
        cells = {row.cell(at) for row in rows} - {HIDDEN}
        return sum(bool(re.match(r"(?s)(?!.*\d:\d).*[^\W\d_]", cell)) for cell in cells)

    counts = {at: count_names(at) for at, title in enumerate(titles) if title}
    filled = sorted(filter(counts.get, counts), key=lambda at: -counts[at])
    headed = _columns(header, "name")
    named = [at for at in filled if at in headed]
    named.sort(key=lambda at: "name" not in titles[at])  # "Team" yields to "Name".
    last = [at for at in named if re.search("^(?!.*first).*(last|surname|family)", titles[at])]
    if named:
        return [at for at in named if at not in last][:1] + last[:1]
    likely = [at for at in filled if 2 * counts[at] > sum(any(row.cells) for row in rows)]
    if len(likely) > 1 and len(rows) > 1:
        choices = " or ".join(repr(header.cells[at]) for at in likely)
        raise ValueError(f"the names could be under {choices}: choose with --names WORDS")
    ids = [at for at, title in enumerate(titles) if re.fullmatch("student.(id|number)", title)]
    return [*(at for at in headed + ids if any(row.cell(at) for row in rows)), *likely][:1]
