"""Q-tables and arrays of actions, from NumPy's files, sheets and JSON. No pickle is opened."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from reddog_agents.runs.formats.archives import MAX_MODEL_BYTES, check_size
from reddog_env import Game, PolicyLike, q_values, table
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Frame
from reddog_env.policies.labelled.labels import ACTION_HEADINGS, STATE_HEADINGS, heading, plain
from reddog_env.policies.labelled.lookups import LabelledLookup
from reddog_env.policies.tables import row_lookup
from reddog_experiments.sheets import HEADINGS, NoHeadings, read_table
from reddog_experiments.sheets.formats import Row, Sheet, search
from reddog_experiments.sheets.forms import Hints, kind

_Q_NAME = re.compile(r"q(_?(table|values))?", re.IGNORECASE)
_NUMBER = re.compile(rf"{labels.NUMBER}|-inf|nan")


def read_strategy_or_values(path: Path, game: Game, encoding: str = "") -> PolicyLike:
    """Read a strategy, or else a Q-table. A file with a strategy's headings gets its error."""
    try:
        return table(read_table(path, Hints(encoding=encoding)))
    except ValueError as error:
        refusal = error
    try:
        if not game.actions.continuous and (source := search(path, partial(_find, game), encoding)):
            return _q_policy(source, game)
    except ValueError:
        if isinstance(refusal, NoHeadings):
            raise
    raise refusal


def read_array(path: Path, game: Game) -> PolicyLike:
    """An .npy file, or an .npz that holds one array or one named q."""
    check_size(path.stat().st_size, MAX_MODEL_BYTES)
    try:
        # Memory-mapped, so that a small file cannot ask for a large array.
        stored = np.load(path, "r", allow_pickle=False)
        arrays = {"q": stored} if isinstance(stored, np.ndarray) else stored
        names = list(filter(_Q_NAME.fullmatch, arrays)) or list(arrays)
        if len(names) != 1:
            raise ValueError(f"of the arrays {', '.join(arrays)}, exactly one must be named q")
        array = np.array(arrays[names[0]])
        axes = {*STATE_HEADINGS, *ACTION_HEADINGS, "spreads", "keys", "index", "columns"}
        beside = {name: arrays[name] for name in arrays if name.lower() in axes - {*names}}
    except (ValueError, EOFError) as error:
        if not re.search("pickle|objects", str(error)):
            raise ValueError(f"not a readable NumPy file ({error})") from None
        raise ValueError(
            "the file holds a pickle, which could run code. Save a plain array of numbers, or "
            "load it yourself and pass it to reddog_env.q_values"
        ) from None
    # An array is read by position, so labels that are saved beside it must be in that order.
    for name, saved in beside.items():
        is_axis = saved.ndim and len(saved) in array.shape[:1] + array.shape[-1:]
        if is_axis and (saved.dtype.kind not in "fiu" or (saved[1:] <= saved[:-1]).any()):
            raise ValueError(
                f"the array {name!r} seems to label the table in another order than the game's: "
                "sort the table by it, or save it as CSV with those labels"
            )
    parts, fields = len(game.features()), array.dtype.names
    one_each = array.ndim in (1, parts) and array.shape[1:] != game.actions.raises.shape
    holds_actions = len(fields) <= parts + 1 if fields else one_each
    return array if holds_actions or game.actions.continuous else _q_policy(array, game)


def _find(game: Game, sheet: Sheet) -> object:
    """The Q-table in a sheet, or None if it has no rows of numbers."""
    if (source := sheet.parsed) is not None:
        if isinstance(source, dict) and len(source) == 1 and _Q_NAME.fullmatch(*source):
            [source] = source.values()
        return source if isinstance(source, Frame) or len(source) > 2 else None
    rows = _trimmed(sheet.rows)
    start = next((at for at, row in enumerate(rows) if _may_start_table(row.cells)), None)
    if rows and "name" in map(kind, rows[0].cells):
        raise NoHeadings(HEADINGS)  # Or the next delimiter would take its dates for numbers.
    if start is None:
        return None
    first, raises = rows[start].cells, game.actions.raises
    start += (
        not heading(first[0])
        or not {*STATE_HEADINGS, *ACTION_HEADINGS}.isdisjoint(map(heading, first))
        or labels.names_every_action(first[-len(raises) :], raises)
    )
    headings = rows[start - 1].cells if start else _implied_headings(rows, game)
    rows = rows[start:]
    if rows and all(len(row.cells) == len(headings) + 1 for row in rows):
        headings = ["", *headings]  # R writes no heading above the names of its rows.
    for row in rows:
        if len(row.cells) != len(headings):
            raise ValueError(
                f"{row.place} has {len(row.cells)} cells, where the table has {len(headings)}: "
                "fill every cell, and write a point for a decimal comma"
            )
    return Frame(headings, [row.cells for row in rows], [row.place for row in rows])


def _may_start_table(cells: list[str]) -> bool:
    """Whether these are a table's numbers, or the headings of one with a column of actions."""
    has_actions = not {"action", "raise"}.isdisjoint(cells)
    return len(cells) > 1 and (has_actions or len(list(filter(_NUMBER.fullmatch, cells))) > 1)


def _trimmed(rows: list[Row]) -> list[Row]:
    """Plain text without titles, blank rows and margins, and with points for decimal commas."""
    kept = []
    for row in rows:
        cells = [plain(cell).lstrip("# ") for cell in row.cells[row.cell(0) == "#" :]]
        filled = [at for at, cell in enumerate(cells) if cell.strip("-:")]
        if len(filled) > 1 or any(map(_NUMBER.fullmatch, cells)):
            cells = [one.replace(",", ".") if _NUMBER.fullmatch(one) else one for one in cells]
            kept.append((row.place, cells[: filled[-1] + 1], filled[0]))
    margin = min((first for *_, first in kept), default=0)
    return [Row(place, cells[margin:]) for place, cells, _ in kept]


def _implied_headings(rows: list[Row], game: Game) -> list[str]:
    """Headings for bare numbers: a column for each action, perhaps after one of states."""
    count, width = len(game.actions.raises), len(rows[0].cells)
    if width not in (count, count + 1) or not all(map(_NUMBER.fullmatch, rows[0].cells)):
        raise ValueError(
            f"{rows[0].place} holds neither known headings nor a Q-value for each of {count} "
            'actions. Head a Q-table as in "spread", "a0", "a1"…, and give a strategy the two '
            'headings "spread" and "raise"'
        )
    first = sorted(float(row.cells[0]) for row in rows if _NUMBER.fullmatch(row.cells[0]))
    if width == count and len(first) > 1 and (np.diff(first) == 1).all():
        raise ValueError("the first column counts the rows: is a column of values missing?")
    if len(game.features()) > 1:
        raise ValueError(f"a Q-table needs columns headed {', '.join(game.features())}")
    row_lookup(np.zeros((len(rows), count)), game)  # Checks the number of rows.
    return ["state"] * (width - count) + [f"a{action}" for action in range(count)]


def _q_policy(source: object, game: Game) -> PolicyLike:
    """Greedy play on a Q-table, once it is known to hold values and not probabilities."""
    lookup = row_lookup(source, game)
    numbers = np.array(list(lookup.rows.values()) if isinstance(lookup, LabelledLookup) else source)
    if not numbers.size or numbers.dtype.kind not in "fiu":
        raise ValueError("the table must hold numbers, a row of them for each state")
    if (numbers >= 0).all() and np.allclose(numbers.sum(-1), 1, atol=0.01):
        raise ValueError(
            "every row adds up to 1, so these look like probabilities and not values: grade them "
            "in Python, through reddog_env.stochastic"
        )
    return q_values(source)
