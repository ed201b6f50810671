"""Which columns of a form's export hold the answers, and which the names."""

import re
from dataclasses import dataclass, field

from reddog_env.core.rules import SPREADS
from reddog_experiments.sheets import cells
from reddog_experiments.sheets.formats import Row

MAX_FORGOTTEN = 2
"""Spreads that a header may lack, and still be known for one."""
BESIDE = ""
"""In place of a column's spread: each row gives it, in the cell to the left, as Moodle does."""


@dataclass(frozen=True)
class Hints:
    """The user's corrections, in lower case: --names, --answers and --choice."""

    names: str = ""
    answers: str = ""
    choices: dict[str, str] = field(default_factory=dict)


NO_HINTS = Hints()


def series(titles: list[str]) -> dict[str, dict[int, str]]:
    """Headings that differ by a number that runs over the spreads: by wording, then by column."""
    alike: dict[str, dict[int, list[str]]] = {}
    for at, title in enumerate(titles):
        wording = re.sub(r"s\b", "", re.sub(r"\d+", "#", title.lower()))  # 1 rank, 2 ranks.
        if re.search("[^#., ]", wording):
            alike.setdefault(wording, {})[at] = re.findall(r"\d+", title)
    found = {}
    for wording, columns in alike.items():
        runs = {
            run
            for run in zip(*columns.values(), strict=False)
            if len(set(run)) == len(run) >= len(SPREADS) - MAX_FORGOTTEN
            and all(map(cells.spreads_in, run))
        }
        if len(runs) == 1:
            found[wording] = dict(zip(columns, runs.pop(), strict=True))
    return found


def answer_columns(header: Row, rows: list[Row], chosen: str) -> dict[int, str]:
    """The spread of each column whose heading asks for one raise."""
    titles = [title if chosen in title.lower() else "" for title in header.cells]
    worded = {at: cells.spread_heading(one) for at, one in enumerate(titles) if cells.asks(one)}
    if sorted(one for run in worded.values() for one in cells.spreads_in(run)) == list(SPREADS):
        return worded
    found, every = [], series(titles)
    for wording, columns in every.items():
        # A quiz repeats each question, with a word added, above its marks and its feedback.
        if any(other in wording for other in every.keys() - {wording}):
            continue
        if any(all(at and cells.asks(row.cell(at - 1)) for at in columns) for row in rows[:3]):
            found.append(dict.fromkeys(columns, BESIDE))
        elif chosen or _is_question(wording, titles[min(columns)]):
            found.append(columns)
    found = [one for one in found if _holds_answers(one, rows)] or found
    if len(found) > 1:
        firsts = " and ".join(repr(titles[min(one)]) for one in found)
        raise ValueError(f"the answers could start at {firsts}: choose with --answers WORDS")
    return found[0] if found else worded


def _is_question(wording: str, title: str) -> bool:
    """Not a bare "Question 7" or "Q2_7", whose number need not be a spread."""
    says_enough = re.search("spread|raise|bet|gap", wording) or len(wording.split()) > 4
    return bool(says_enough) and not cells.is_about_other(title)


def _holds_answers(columns: dict[int, str], rows: list[Row]) -> bool:
    return any(cells.meaning(row.cell(at)) is not None for row in rows for at in columns)


def name_columns(header: Row, rows: list[Row], chosen: str) -> list[int]:
    """The fullest column of names, and then one of surnames. Tools add empty ones of their own."""
    titles = [title.lower() for title in header.cells]
    if chosen:
        exact = [at for at, title in enumerate(titles) if title == chosen]
        return (exact or [at for at, title in enumerate(titles) if chosen in title])[:1]

    def filled(at: int) -> int:
        return sum(row.cell(at) not in ("", cells.HIDDEN) for row in rows if not is_codes(row))

    named = [at for at, title in enumerate(titles) if cells.heading(title)[0] == "name"]
    ids = [at for at, title in enumerate(titles) if cells.heading(title)[0] == "id"]
    best = sorted(filter(filled, named), key=lambda at: ("name" not in titles[at], -filled(at)))
    last = [at for at in best if re.search("(?<!and )(last|surname|family)", titles[at])]
    first = [at for at in best if at not in last]
    return first[:1] + last[:1] or [*filter(filled, ids), *named, *ids][:1]


def is_codes(row: Row) -> bool:
    """Whether this is the row of internal names that Qualtrics puts under its headings."""
    return row.cell(0).startswith('{"ImportId"')


def check_not_choice_numbers(answers: set[str]) -> None:
    """A form numbers its choices from 1 or from 0, so that a 1 would pass for a full raise."""
    given = answers - {""}
    from_one = given - {"1"} and all(re.fullmatch("[1-9]", one) for one in given)
    if from_one or given == {"0", "1", "2"}:
        raise ValueError(
            f"the answers ({', '.join(sorted(given))}) look like choice numbers, not raises from 0 "
            "to 1: export the choices' text, or say what each means, as in "
            "--choice 1=none --choice 2=full"
        )
