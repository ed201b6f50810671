"""Looks states up in users' tables: by position in an array, and by label in anything else."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reddog_env.core.actions import WholeFloats
from reddog_env.core.arrays import Floats, State, as_array
from reddog_env.games import Game
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Cells, Entry, as_frame, entries, labelled_row

Key = tuple[int, ...]
Lookup = Callable[[State], NDArray[Any]]
_TERMINAL_KEYS = {"none", "terminal", "done", "end"}
"""Keys under which learners keep the state that follows an episode."""


@dataclass(frozen=True)
class _Position:
    """Stands for the label of a cell in a row that has none."""

    action: int


@dataclass
class LabelledLookup:
    """A table whose labels have been read. Call it with a batch of states to get their rows."""

    game: Game
    rows: dict[Key, ArrayLike] = field(default_factory=dict)
    default: Floats | None = None
    unknown_keys: list[object] = field(default_factory=list)
    """The keys that are no observation. Any of them may be meant for a state that is missing."""

    def __call__(self, state: State) -> NDArray[Any]:
        keys = list(zip(*(state[name].tolist() for name in _part_sizes(self.game)), strict=True))
        rows = np.array([self._row(key) for key in keys])
        if rows.dtype.kind == "f" and np.isnan(rows).any():
            raise ValueError(
                f"the state {_shown(keys[np.argwhere(np.isnan(rows))[0, 0]])} has NaN: the table "
                "has a gap, or the training diverged"
            )
        return rows

    def check_keys(self) -> None:
        if self.unknown_keys and not self.rows:
            raise ValueError(
                f"none of the table's keys is an observation: {self._describe_unknown_keys()}"
            )

    def _row(self, key: Key) -> ArrayLike:
        if key in self.rows:
            return self.rows[key]
        missing = f"the table has no row for the state {_shown(key)}"
        if self.unknown_keys:
            raise ValueError(
                f"{missing}, and has keys that are no state: {self._describe_unknown_keys()}"
            )
        if self.default is None:
            raise ValueError(
                f"{missing}. Every spread needs one, even 0 (consecutive cards) and 12 (a pair). "
                "Add it, or give a dict a default row: "
                "collections.defaultdict(lambda: row, your_dict)"
            )
        return self.default

    def _describe_unknown_keys(self) -> str:
        parts = ", ".join(
            f"{name} (0 to {size - 1})" for name, size in _part_sizes(self.game).items()
        )
        return f"{labels.listed(self.unknown_keys)}. A state of {self.game.id} is its {parts}"


def action_lookup(actions: object, game: Game) -> Lookup:
    """A function from a batch of states to their actions in the user's table."""
    sizes = _part_sizes(game)
    frame = as_frame(actions, list(sizes))
    if frame:
        look_up: Lookup = _read_actions(entries(frame, list(sizes), None), game)
    else:
        array = as_array(actions)
        if array.ndim != len(sizes) + game.actions.continuous * (array.shape[-1:] == (1,)):
            raise ValueError(
                f"an array of actions has an axis for each of {', '.join(sizes)}, and this has "
                f"shape {array.shape}. Values go through reddog_env.q_values, and probabilities "
                "through reddog_env.stochastic"
            )
        look_up = _array_lookup(WholeFloats(game.actions, patience=0)(array), game)
    shape = (-1, 1) if game.actions.continuous else (-1,)
    return lambda state: look_up(state).reshape(shape)


def row_lookup(source: object, game: Game) -> Lookup:
    """A function from a batch of states to their rows, with a column for each action."""
    table = read_labelled(source, game)
    if table:
        return table
    array, sizes = as_array(source), _part_sizes(game)
    if array.ndim != len(sizes) + 1:
        raise ValueError(
            f"a table for {game.id} has an axis for each of {', '.join(sizes)} and the action, "
            f"and this has shape {array.shape}"
        )
    return _array_lookup(array, game)


def in_action_order(rows: Any, game: Game) -> Any:
    """What a function gave for a batch, with any labels on its actions read."""
    if hasattr(rows, "iloc") and rows.ndim == 2:
        rows = [row for _, row in rows.iterrows()]
    if not isinstance(rows, list) or not any(labelled_row(row) for row in rows[:1]):
        return rows
    cells = [labelled_row(row) or [] for row in rows]
    named = dict.fromkeys(label for row in cells for label, _ in row)
    actions = labels.read_actions(named, game.actions.raises)
    return [_ordered(row, None, actions, game, "that was asked about") for row in cells]


def read_labelled(source: object, game: Game) -> LabelledLookup | None:
    """Read a table with a number for each state and action. None if it has no labels."""
    parts, raises = list(_part_sizes(game)), game.actions.raises
    frame = as_frame(source, parts)
    if frame:
        return _read_rows(entries(frame, parts, raises), None, game)
    if not isinstance(source, Mapping):
        return None
    found, default = [Entry(*item) for item in source.items()], _default(source)
    if default is not None:
        return _read_rows(found, default, game)
    rows = [labelled_row(value) or [] for value in source.values()]
    # pandas' to_dict() puts the actions outside.
    if labels.names_every_action(list(source), raises) and min(map(len, rows)) > len(raises):
        found = [
            Entry((key, action), cell)
            for action, row in zip(source, rows, strict=True)
            for key, cell in row
        ]
    return _read_rows(found, None, game)


def _read_actions(found: list[Entry], game: Game) -> LabelledLookup:
    """The look-up of a table that holds one action for each state."""
    table, sizes = LabelledLookup(game), _part_sizes(game)
    chosen = [entry.value for entry in found]
    if any(isinstance(action, str) for action in chosen) and not game.actions.continuous:
        numbers = labels.read_actions(chosen, game.actions.raises)
        chosen = [numbers[action] for action in chosen]
    actions = WholeFloats(game.actions, patience=0)(as_array(chosen))
    for entry, action in zip(found, actions, strict=True):
        state = labels.read_state(labels.tokens(entry.key), sizes)
        if state is None:
            table.unknown_keys.append(entry.key)
        elif state in table.rows:
            raise ValueError(f"the state {_shown(state)} comes twice")
        else:
            table.rows[state] = action
    table.check_keys()
    return table


def _read_rows(found: list[Entry], default: object, game: Game) -> LabelledLookup:
    """The look-up of a table of numbers. `default` is a defaultdict's row, or its one number."""
    table, sizes, raises = LabelledLookup(game), _part_sizes(game), game.actions.raises
    cells: dict[Key, Cells] = {}
    fillers: dict[Key, object] = {}
    for key, value, place in found:
        state_label, row = labels.tokens(key), _row_cells(value, len(raises))
        if row is None:
            state_label, action = _split_action(key, len(sizes))
            row, filler = [(action, value)], default
        else:
            filler = _default(value)
        state = labels.read_state(state_label, sizes)
        if state is not None:
            cells.setdefault(state, []).extend((label, _number(one, place)) for label, one in row)
            fillers[state] = filler
        elif str(key).lower() not in _TERMINAL_KEYS:
            table.unknown_keys.append(key)
    default_cells = _row_cells(default, len(raises)) or []
    named = dict.fromkeys(label for row in (*cells.values(), default_cells) for label, _ in row)
    actions = labels.read_actions([one for one in named if not isinstance(one, _Position)], raises)
    actions |= {_Position(action): action for action in range(len(raises))}
    for state, numbers in cells.items():
        table.rows[state] = _ordered(numbers, fillers[state], actions, game, _shown(state))
    if default is not None:
        filler = _default(default) if hasattr(default, "__len__") else default
        table.default = _ordered(default_cells, filler, actions, game, "that has no row")
    table.check_keys()
    return table


def _row_cells(value: object, count: int) -> Cells | None:
    """A row's cells, each after the label of its action. None if this is one cell."""
    row = labelled_row(value)
    if row is not None:
        return row
    array = as_array(value)
    if array.ndim == 0:
        return None
    if array.shape != (count,):
        raise ValueError(f"a row needs a number for each of {count} actions, not {value!r:.200}")
    cells = value if isinstance(value, list | tuple) else array.tolist()
    return [(_Position(action), cell) for action, cell in enumerate(cells)]


def _split_action(key: object, parts: int) -> tuple[labels.Tokens, Hashable]:
    """Split a key such as (state, action) into the state's tokens and the action's label."""
    if hasattr(key, "_asdict"):
        key = fields = tuple(key._asdict().items())
        if labels.heading(fields[-1][0]) not in labels.ACTION_HEADINGS:
            return (), None
    if isinstance(key, tuple) and key:
        return labels.tokens(key[:-1]), key[-1]
    state_label = labels.tokens(key)
    if len(state_label) <= parts:
        raise ValueError(
            f"the key {key!r:.40} holds one number, and each action needs its own: give it a row, "
            "or key the table by (observation, action)"
        )
    return state_label[:-1], state_label[-1]


def _default(source: object) -> object:
    """What a defaultdict would make. Indexing it would write into it."""
    factory = getattr(source, "default_factory", None)
    return factory() if factory else None


def _ordered(
    row: Cells,
    filler: object,
    actions: dict[Hashable, int],
    game: Game,
    state: str,
) -> Floats:
    """The row in the order of the actions, with `filler` for any that it lacks."""
    count = len(game.actions.raises)
    numbers = {actions[label]: cell for label, cell in row}
    if len(numbers) < len(row):
        raise ValueError(f"the state {state} comes twice, or has two numbers for one action")
    missing = [action for action in range(count) if action not in numbers]
    if missing and filler is None:
        raise ValueError(
            f"the state {state} has no number for action {missing[0]}: {game.id} has {count} "
            f"actions, 0 to {count - 1}"
        )
    return np.array([_number(numbers.get(action, filler), "") for action in range(count)])


def _number(cell: Any, place: str) -> float:
    try:
        return float(cell.detach() if hasattr(cell, "detach") else cell)
    except (TypeError, ValueError):
        raise ValueError(f"{place}the table holds {cell!r:.40} where a number belongs") from None


def _shown(state: Key) -> str:
    return str(state if len(state) > 1 else state[0])


def _part_sizes(game: Game) -> dict[str, int]:
    """How many values each part of an observation can take."""
    parts = game.features()
    endless = [name for name, (space, _) in parts.items() if not hasattr(space, "n")]
    if endless:
        raise ValueError(f"no table can be indexed by {game.id}'s {endless[0]}: use a function")
    return {name: len(shown) for name, (_, shown) in parts.items()}


def _array_lookup(array: NDArray[Any], game: Game) -> Lookup:
    """Index an array by state. The chips' axis may stop short: play ends at the goal."""
    sizes = _part_sizes(game)
    wrong = ValueError(
        f"the array has shape {array.shape}, but {game.id} is indexed by "
        + ", ".join(f"{name} ({size} values)" for name, size in sizes.items())
        + ", in that order"
    )
    for (name, size), length in zip(sizes.items(), array.shape, strict=False):
        if length != size and not (name == "chips" and length < size):
            raise wrong

    def look_up(state: State) -> NDArray[Any]:
        try:
            return np.asarray(array[tuple(state[name] for name in sizes)])
        except IndexError:
            raise wrong from None

    return look_up
