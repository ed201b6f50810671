"""Q-tables and arrays of actions, from NumPy's files, sheets and JSON. No pickle is opened.

This finds a file's headings and cells. What they mean is for `policies.labelled` to say.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reddog_agents.runs.formats.archives import MAX_MODEL_BYTES, check_size
from reddog_env import Game, PolicyLike, q_values, table
from reddog_env.core.rules import SPREADS
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Frame
from reddog_env.policies.labelled.lookups import read_labelled, row_lookup
from reddog_experiments.sheets import NoHeadings, read_table
from reddog_experiments.sheets.cells import heading
from reddog_experiments.sheets.formats import Row, read_json, read_sheets

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|-inf|nan", re.IGNORECASE)
_Q_NAME = re.compile(r"q(_?(table|values))?", re.IGNORECASE)
_STATES = labels.STATE_HEADINGS | {"spread", "spreads", "keys", "index"}
_ACTIONS = labels.ACTION_HEADINGS | {"columns"}


def read_strategy_or_values(path: Path, game: Game) -> PolicyLike:
    """Read a strategy, or else a Q-table. If both fail, raise the error of the likelier one."""
    try:
        return table(read_table(path))
    except ValueError as error:
        refusal = error
    looks_like_values = isinstance(refusal, NoHeadings)
    if not game.actions.continuous:
        try:
            stored = read_json(path)
            source = _from_sheet(path, game) if stored is None else _from_json(stored)
            if source is not None:
                # Over three numbers for each spread are too many for a strategy.
                text = str(stored).lower()
                is_large = len(_NUMBER.findall(text)) > 3 * len(SPREADS)
                looks_like_values |= is_large and "raise" not in text
                return _q_policy(source, game)
        except ValueError:
            if looks_like_values:
                raise
    raise refusal


def read_array(path: Path, game: Game) -> PolicyLike:
    """An .npy file, or an .npz that holds one array or one named q."""
    check_size(path.stat().st_size, MAX_MODEL_BYTES)
    try:
        # Mapped, so that a small file cannot ask for a large array.
        stored = np.load(path, "r", allow_pickle=False)
        is_one = isinstance(stored, np.ndarray)
        array = np.array(stored) if is_one else stored[_q_array_name(stored.files)]
        names = [] if is_one or len(stored.files) == 1 else stored.files
        beside = {name: stored[name] for name in names if name.lower() in _STATES | _ACTIONS}
    except (ValueError, EOFError) as error:
        if not re.search("pickle|objects", str(error)):
            raise ValueError(f"not a readable NumPy file ({error})") from None
        raise ValueError(
            "the file holds a pickle, which could run code. Save a plain array of numbers, or "
            "load it yourself and pass it to reddog_env.q_values"
        ) from None
    _check_order(array, beside)
    parts, fields = len(game.features()), array.dtype.names
    holds_actions = len(fields) <= parts + 1 if fields else array.ndim == parts
    return array if holds_actions or game.actions.continuous else _q_policy(array, game)


def _q_array_name(names: list[str]) -> str:
    named = [name for name in names if _Q_NAME.fullmatch(name)]
    if len(names) != 1 and len(named) != 1:
        raise ValueError(f"of the arrays {', '.join(names)}, exactly one must be named q")
    return (named or names)[0]


def _check_order(array: NDArray[Any], beside: dict[str, NDArray[Any]]) -> None:
    """An array is read by position, so labels that are saved beside it must say the same."""
    for name, saved in beside.items():
        length = array.shape[:1] if name.lower() in _STATES else array.shape[-1:]
        if saved.shape[:1] != length or not length:
            continue
        if saved.dtype.kind not in "fiu" or (np.diff(saved.ravel().astype(float)) <= 0).any():
            raise ValueError(
                f"the array {name!r} seems to label the table in another order than the game's: "
                "sort the table by it, or save it as CSV with those labels"
            )


def _from_json(stored: object) -> object:
    """The Q-table in decoded JSON, or None unless it holds several rows."""
    if isinstance(stored, dict):
        if len(stored) == 1 and _Q_NAME.fullmatch(next(iter(stored))):
            return _from_json(*stored.values())
        if stored.keys() == {"schema", "data"}:  # pandas' layout "table".
            return _from_json(stored["data"])
        if stored.keys() == {"columns", "index", "data"}:  # pandas' layout "split".
            try:
                pairs = zip(stored["index"], stored["data"], strict=True)
                rows = [[label, *row] for label, row in pairs]
                return Frame(["", *map(str, stored["columns"])], rows)
            except TypeError:
                raise ValueError(
                    '"data" must be a list of rows, with "index" and "columns"'
                ) from None
        if stored and all(len(labels.tokens(key)) > 1 and "-" not in key for key in stored):
            return stored
    elif not isinstance(stored, list):
        return None
    inner = stored.values() if isinstance(stored, dict) else stored
    return stored if sum(isinstance(one, dict | list) for one in inner) > 1 else None


def _from_sheet(path: Path, game: Game) -> Frame | None:
    """The Q-table in a CSV file or a workbook, or None if no sheet holds a row of numbers."""
    sheets = [_trimmed(sheet.rows) for sheet in read_sheets(path, _may_start_table)]
    sheets = [rows for rows in sheets if any(_may_start_table(row.cells) for row in rows)]
    if len(sheets) > 1:
        raise ValueError("several sheets hold numbers: keep the one with the table")
    if not sheets or any(heading(cell)[0] in ("name", "id") for cell in sheets[0][0].cells):
        return None  # A sheet of people is a class's, however many numbers it holds.
    headings, rows = _split_headings(sheets[0], game)
    width = max([len(headings), *(len(row.cells) for row in rows[:1])])
    for row in rows:
        if len(row.cells) != width:
            raise ValueError(
                f"{row.place} has {len(row.cells)} cells, where the table has {width}: fill every "
                "cell, and write a point for a decimal comma"
            )
    cells, places = [row.cells for row in rows], [row.place for row in rows]
    if not headings:
        headings = _implied_headings(rows, game)
    elif len(headings) == width - 1:  # R gives the names of its rows no heading.
        headings = ["", *headings]
    return Frame(headings, cells, places)


def _may_start_table(cells: list[str]) -> bool:
    """Whether these are a table's numbers, or the headings of one with a column of actions."""
    is_long = bool({"action", "raise"} & set(map(labels.heading, cells)))
    return sum(map(bool, cells)) > 1 and (is_long or sum(map(_is_number, cells)) > 1)


def _trimmed(rows: list[Row]) -> list[Row]:
    """Without notes, rules, blank rows and margins, and with points for decimal commas."""
    kept = []
    for row in rows:
        cells = row.cells[1:] if row.cells[:1] == ["#"] else row.cells  # As np.savetxt writes.
        filled = [cell for cell in cells if cell.strip("-:")]
        if len(filled) > 1 or any(map(_is_number, filled)):
            last = max(at for at, cell in enumerate(cells) if cell)
            tidy = [one.replace(",", ".") if _is_number(one) else one for one in cells[: last + 1]]
            kept.append(Row(row.place, [tidy[0].lstrip("# "), *tidy[1:]]))
    margin = min(
        (next(at for at, one in enumerate([*row.cells, "."]) if one) for row in kept), default=0
    )
    return [Row(row.place, row.cells[margin:]) for row in kept]


def _split_headings(rows: list[Row], game: Game) -> tuple[list[str], list[Row]]:
    """The headings, if there are any, and the rows under them. Headings may be numbers too."""
    start = next(at for at, row in enumerate(rows) if _may_start_table(row.cells))
    cells = rows[start].cells
    raises = game.actions.raises
    is_header = (
        labels.heading(cells[0]) == ""
        or not _STATES.union(_ACTIONS, game.features()).isdisjoint(map(labels.heading, cells))
        or labels.names_every_action(cells[-len(raises) :], raises)
    )
    start += is_header
    return rows[start - 1].cells if start else [], rows[start:]


def _implied_headings(rows: list[Row], game: Game) -> list[str]:
    """Headings for bare numbers: a column for each action, perhaps after one of states."""
    count, width = len(game.actions.raises), len(rows[0].cells)
    if width not in (count, count + 1):
        raise ValueError(
            f"without headings, a Q-table has a column for each of {count} actions, and this has "
            f'{width}. A strategy table needs the two headings "spread" and "raise"'
        )
    # Anything but a row of numbers for each state may be headings that were not recognised.
    for row in rows:
        odd = [cell for cell in row.cells if not _is_number(cell)]
        if odd:
            raise ValueError(
                f"{row.place}: {odd[0]!r:.40} is no number and no known heading. Head the table as "
                'in "spread", "a0", "a1"…'
            )
    first = sorted(float(row.cells[0]) for row in rows)
    if width == count and len(first) > 1 and (np.diff(first) == 1).all():
        raise ValueError("the first column counts the rows: is a column of values missing?")
    if len(game.features()) > 1:
        raise ValueError(f"a Q-table needs columns headed {', '.join(game.features())}")
    row_lookup(np.zeros((len(rows), count)), game)  # Checks the number of rows.
    return ["state"] * (width - count) + [f"a{action}" for action in range(count)]


def _q_policy(source: object, game: Game) -> PolicyLike:
    """Greedy play on a Q-table, once it is known to hold values and not probabilities."""
    labelled = read_labelled(source, game)
    numbers = np.array(list(labelled.rows.values()) if labelled else source)
    if not numbers.size or numbers.dtype.kind not in "fiu":
        raise ValueError("the table must hold numbers, a row of them for each state")
    if not labelled:
        row_lookup(numbers, game)  # Checks the shape.
    if numbers.ndim > 1 and (numbers >= 0).all() and np.allclose(numbers.sum(-1), 1, atol=0.01):
        raise ValueError(
            "every row adds up to 1, so these look like probabilities and not values: grade them "
            "in Python, through reddog_env.stochastic"
        )
    return q_values(source)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
