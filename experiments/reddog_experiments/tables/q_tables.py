"""Q-tables and arrays of actions, from NumPy's files and from sheets. No pickle is opened."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from reddog_agents.archives import MAX_MODEL_BYTES, check_size
from reddog_env import Game, PolicyLike, q_values
from reddog_experiments.tables.formats import Row, read_sheets

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|-inf|nan", re.IGNORECASE)


def read_array(path: Path, game: Game) -> PolicyLike:
    """An .npy file, or an .npz that holds one array or one named q."""
    check_size(path.stat().st_size, MAX_MODEL_BYTES)
    try:
        # Mapped, so that a small file cannot ask for a large array.
        stored = np.load(path, "r", allow_pickle=False)
        array = (
            np.array(stored) if isinstance(stored, np.ndarray) else stored[_chosen(stored.files)]
        )
    except (ValueError, EOFError) as error:
        if not re.search("pickle|objects", str(error)):
            raise ValueError(f"not a readable NumPy file ({error})") from None
        raise ValueError(
            "the file holds a pickle, which could run code. Save a plain array of numbers, or "
            "load it yourself and pass it to reddog_env.q_values"
        ) from None
    holds_actions = array.ndim == len(game.features()) or game.actions.continuous
    return array if holds_actions else _values(array, array)


def _chosen(names: list[str]) -> str:
    named = [name for name in names if re.fullmatch(r"q(_?(table|values))?", name.lower())]
    if len(names) != 1 and len(named) != 1:
        raise ValueError(f"of the arrays {', '.join(names)}, exactly one must be named q")
    return (named or names)[0]


def read_q_sheet(path: Path, game: Game) -> PolicyLike | None:
    """A row for each state: its parts, or nothing, and then a value for each action.

    None if no row has that many numbers.
    """
    actions, parts = len(game.actions.raises), list(game.features())

    def is_wide(cells: list[str]) -> bool:
        return sum(map(_is_number, cells)) >= actions

    sheets = [[row for row in one.rows if any(row.cells)] for one in read_sheets(path, is_wide)]
    sheets = [rows for rows in sheets if any(is_wide(row.cells) for row in rows)]
    if len(sheets) != 1 or game.actions.continuous:
        return None
    headings, rows = _split(sheets[0], actions, is_wide)
    numbers = _numbers(rows)
    states, values = numbers[:, :-actions], numbers[:, -actions:]
    if not states.size and len(parts) == 1:
        if np.array_equal(values[:, 0], np.arange(len(values)) + values[0, 0]):
            raise ValueError("the first column counts the rows: is a column of values missing?")
        return _values(values, values)
    states = states[:, _order(headings[:-actions], parts, states.shape[1])]
    if (states % 1).any() or len(np.unique(states, axis=0)) < len(states):
        raise ValueError(f"each row must begin with its own {', '.join(parts)}, in whole numbers")
    keys = [tuple(one) if len(one) > 1 else one[0] for one in states.astype(int).tolist()]
    return _values(dict(zip(keys, values, strict=True)), values)


def _split(rows: list[Row], actions: int, is_wide: Any) -> tuple[list[str], list[Row]]:
    """The headings, if there are any, and the rows of numbers. pandas heads columns 0, 1, 2…"""
    start = next(at for at, row in enumerate(rows) if is_wide(row.cells))
    cells = _trimmed(rows[start])
    start += cells[-actions:] == [str(action) for action in range(actions)] or not all(
        map(_is_number, cells)
    )
    headings = _trimmed(rows[start - 1]) if start else []
    numbered = [
        float(found[0]) for one in headings[-actions:] if (found := re.search(r"\d*\.?\d+", one))
    ]
    if len(headings) >= actions and "/" not in "".join(headings) and numbered != sorted(numbered):
        raise ValueError(
            f"{rows[start - 1].place}: the actions must run from the smallest raise up"
        )
    return headings, rows[start:]


def _numbers(rows: list[Row]) -> Any:
    for row in rows:
        cells = _trimmed(row)
        if len(cells) != len(_trimmed(rows[0])) or not all(map(_is_number, cells)):
            raise ValueError(
                f"{row.place}: each row of a Q-table must hold as many numbers, and no more"
            )
    return np.array(
        [[cell.replace(",", ".") for cell in _trimmed(row)] for row in rows], float, ndmin=2
    )


def _order(headings: list[str], parts: list[str], columns: int) -> list[int]:
    names = [heading.lower().replace(" ", "_") for heading in headings]
    if len(names) == columns and set(parts) <= set(names) <= {"", *parts}:
        return [names.index(part) for part in parts]
    if columns == len(parts) == 1 and set(names) <= {"", "state", "observation", "obs", "index"}:
        return [0]
    raise ValueError(
        f"a Q-table needs columns headed {', '.join(parts)}, and then one for each action. "
        'A strategy table needs the two headings "spread" and "raise"'
    )


def _values(source: Any, numbers: Any) -> PolicyLike:
    if (
        numbers.ndim > 1
        and (numbers >= 0).all()
        and np.allclose(numbers.sum(axis=-1), 1, atol=0.01)
    ):
        raise ValueError(
            "every row adds up to 1, so these look like probabilities and not values: grade them "
            "in Python, through reddog_env.stochastic"
        )
    return q_values(source)


def _trimmed(row: Row) -> list[str]:
    last = max(at for at, cell in enumerate(row.cells) if cell)
    return row.cells[: last + 1]


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
