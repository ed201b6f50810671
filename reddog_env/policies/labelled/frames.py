"""Brings labelled tables of any kind and layout to one form: entries under their labels.

Data frames are known by their attributes, so that no library of them need be installed.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.labels import (
    ACTION_HEADINGS,
    STATE_HEADINGS,
    VALUE_WORDS,
    heading,
)

Cells = list[tuple[Hashable, object]]
"""A row, as pairs of a label and a cell."""


class Entry(NamedTuple):
    key: object
    """An observation, or an observation and then an action."""
    value: object
    """A row, or one number."""
    place: str = ""


@dataclass(frozen=True)
class Frame:
    """Cells under headings. An index is a column like the others, often with an empty heading."""

    headings: Sequence[Hashable]
    rows: Sequence[Sequence[Any]]
    places: Sequence[str] = ()
    """Where each row lies in its file."""

    def __post_init__(self) -> None:
        if any(len(row) != len(self.headings) for row in self.rows):
            raise ValueError("each row of the table must have one cell for each heading")

    def columns(self, names: set[str]) -> list[int]:
        return [at for at, label in enumerate(self.headings) if heading(label) in names]


def labelled_row(row: object) -> Cells | None:
    """The cells of a dict, a Series, a named tuple or a record, each after its label."""
    if hasattr(row, "_asdict"):
        return list(row._asdict().items())
    names = getattr(getattr(row, "dtype", None), "names", None)
    if names:
        return [(name, cast(np.void, row)[name]) for name in names]
    return list(row.items()) if hasattr(row, "items") else None


def as_frame(source: object, parts: Sequence[str]) -> Frame | None:
    """Any table with column headings as a `Frame`. None for an array, or a dict by state."""
    if isinstance(source, Frame):
        return source
    if isinstance(source, Mapping):
        headings = {*parts, *STATE_HEADINGS}
        is_columns = any(isinstance(key, str) and heading(key) in headings for key in source)
        return _from_columns(source) if is_columns else None
    if hasattr(source, "iloc"):
        return _from_pandas(source, parts)
    if hasattr(source, "iter_rows"):  # Polars.
        return Frame(cast(Any, source).columns, list(source.iter_rows()))
    if hasattr(source, "columns") or hasattr(source, "coords"):
        raise ValueError(
            f"the labels of a {type(source).__name__} are not read: convert it to a pandas table"
        )
    if isinstance(source, np.ndarray) and source.dtype.names:
        if source.ndim != 1:
            raise ValueError("an array with named fields must have one axis, of rows")
        return Frame(source.dtype.names, source.tolist())
    if isinstance(source, list | tuple) and any(map(labelled_row, source)):
        return _from_records(source)
    return None


def entries(frame: Frame, parts: Sequence[str], raises: Floats | None) -> list[Entry]:
    """Split a frame into keys and values. `parts` names the parts of an observation.

    With `raises` the cells are numbers for each action, and without them they are actions.
    """
    index = frame.columns({""})
    states = frame.columns({*parts, *STATE_HEADINGS})
    action = [] if raises is None else frame.columns(ACTION_HEADINGS)
    rest = [at for at in range(len(frame.headings)) if at not in {*index, *states, *action}]
    if states and action:  # One column holds the numbers, so any others are notes.
        rest = [
            at for at in rest if set(heading(frame.headings[at]).split()) <= VALUE_WORDS
        ] or rest
    titles = [frame.headings[at] for at in rest]
    if raises is not None and not states and len(action or index) == 1 and len(rest) > 1:
        down = [row[(action or index)[0]] for row in frame.rows]
        if action or (len(rest) != len(raises) and labels.names_every_action(down, raises)):
            # Transposed: a row for each action, and a column for each state.
            return [
                Entry(title, _Row(zip(down, (row[at] for row in frame.rows), strict=True)))
                for at, title in zip(rest, titles, strict=True)
            ]
    is_wide = raises is not None and not action and len(rest) > 1
    if not is_wide:
        _check_one_column(titles, holds_actions=raises is None)
    if not states and not index and len(parts) > 1:
        raise ValueError(f"the table needs columns headed {', '.join(parts)}")
    part_names = [heading(frame.headings[at]) for at in states]
    found = []
    for number, row in enumerate(frame.rows):
        key: Any = tuple(row[at] for at in states or index) or (number,)
        if set(part_names) & set(parts):
            key = tuple(zip(part_names, key, strict=True))
        key = key[0] if len(key) == 1 else key
        cells = [row[at] for at in rest]
        found.append(
            Entry(
                (key, *(row[at] for at in action)) if action else key,
                _Row(zip(titles, cells, strict=True)) if is_wide else cells[0],
                f"{frame.places[number]}: " if frame.places else "",
            )
        )
    return found


class _Row(Cells):
    """A labelled row that, unlike a dict, keeps a label that comes twice."""

    def items(self) -> "_Row":
        return self


def _check_one_column(titles: list[Hashable], holds_actions: bool) -> None:
    words = set(heading(titles[0]).split()) if len(titles) == 1 else {"several"}
    if holds_actions and (len(titles) != 1 or words & (VALUE_WORDS | {"raise", "raises"})):
        raise ValueError(
            f'a table of actions has one column, headed "action", and this has {titles!r:.200}. '
            "Raises go through reddog_env.table, values through reddog_env.q_values, and "
            "probabilities through reddog_env.stochastic"
        )
    if not holds_actions and not words <= VALUE_WORDS | {"0"}:
        raise ValueError(
            "the table needs a column for each action, or a column of actions and one headed "
            f'"value" or "probability". Beside its labels it has {titles!r:.200}'
        )


def _from_pandas(table: Any, parts: Sequence[str]) -> Frame:
    if table.ndim == 1:
        levels = [heading(name) for name in table.index.names]
        if len(levels) > 1 and not levels[-1] and set(levels[:-1]) <= {*parts, *STATE_HEADINGS}:
            table = table.rename_axis([*levels[:-1], "action"])  # As `stack` leaves it.
        table = table.to_frame(table.name or 0)
    elif {heading(name) for name in table.columns.names} & {*parts, *STATE_HEADINGS}:
        table = table.T
    counts_rows = table.index.names == [None] and list(table.index) == list(range(len(table)))
    if counts_rows and "" in map(heading, table.columns):  # As reset_index and read_csv leave it.
        return Frame(list(table.columns), list(table.itertuples(index=False, name=None)))
    keys = [key if table.index.nlevels > 1 else (key,) for key in table.index]
    rows = table.itertuples(index=False, name=None)
    return Frame(
        [*table.index.names, *table.columns],
        [(*key, *row) for key, row in zip(keys, rows, strict=True)],
    )


def _from_columns(columns: Mapping[Any, Any]) -> Frame:
    """From a dict of columns, each a list or a dict from a row's label to its cell."""
    cells = [
        dict(labelled_row(column) or enumerate(column if hasattr(column, "__len__") else []))
        for column in columns.values()
    ]
    if any(column.keys() != cells[0].keys() for column in cells):
        raise ValueError("the table's columns must all have the same rows")
    return Frame(list(columns), [[column[row] for column in cells] for row in cells[0]])


def _from_records(records: Sequence[Any]) -> Frame:
    rows = [dict(labelled_row(record) or ()) for record in records]
    if any(row.keys() != rows[0].keys() for row in rows):
        raise ValueError("the table's rows must all have the same labels")
    cells = [[row[label] for label in rows[0]] for row in rows]
    if not all(hasattr(record, "iloc") and record.name is not None for record in records):
        return Frame(list(rows[0]), cells)
    # A row that is taken from a data frame keeps its label as its name.
    named = [[record.name, *row] for record, row in zip(records, cells, strict=True)]
    return Frame(["", *rows[0]], named)
