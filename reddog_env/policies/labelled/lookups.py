"""Looks states up in users' tables: by position in an array, and by label in anything else."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reddog_env.core.actions import WholeFloats
from reddog_env.core.arrays import Floats, State, as_array
from reddog_env.games import Game
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Entry, as_frame, entries, labelled_row

Key = tuple[int, ...]
_ENDINGS = {"none", "terminal", "done", "end"}
"""Keys under which learners keep the state that follows an episode."""


@dataclass(frozen=True)
class _Position:
    """Stands for the label of a cell in a row that has none."""

    action: int


@dataclass
class Labelled:
    """A table whose labels have been read."""

    game: Game
    rows: dict[Key, Any] = field(default_factory=dict)
    default: Floats | None = None
    strays: list[Any] = field(default_factory=list)
    """The keys that are no observation. Any of them may be meant for a state that is missing."""

    def __call__(self, state: State) -> Any:
        keys = list(zip(*(state[name].tolist() for name in _sizes(self.game)), strict=True))
        rows = np.array([self._row(key) for key in keys])
        if rows.dtype.kind == "f" and np.isnan(rows).any():
            raise ValueError(
                f"the state {_shown(keys[np.argwhere(np.isnan(rows))[0, 0]])} has NaN: the table "
                "has a gap, or the training diverged"
            )
        return rows

    def check_keys(self) -> None:
        if self.strays and not self.rows:
            raise ValueError(f"none of the table's keys is an observation: {self._on_strays()}")

    def _row(self, key: Key) -> Any:
        if key in self.rows:
            return self.rows[key]
        missing = f"the table has no row for the state {_shown(key)}"
        if self.strays:
            raise ValueError(f"{missing}, and has keys that are no state: {self._on_strays()}")
        if self.default is None:
            raise ValueError(
                f"{missing}. Every spread needs one, even 0 (consecutive cards) and 12 (a pair). "
                "Add it, or give a dict a default row: "
                "collections.defaultdict(lambda: row, your_dict)"
            )
        return self.default

    def _on_strays(self) -> str:
        parts = ", ".join(f"{name} (0 to {size - 1})" for name, size in _sizes(self.game).items())
        return f"{labels.listed(self.strays)}. A state of {self.game.id} is its {parts}"


def action_lookup(actions: Any, game: Game) -> Callable[[State], Any]:
    """An action for each of a batch of states."""
    sizes = _sizes(game)
    frame = as_frame(actions, list(sizes))
    if frame:
        look_up: Callable[[State], Any] = _read_choices(entries(frame, list(sizes), None), game)
    else:
        array = as_array(actions)
        if array.ndim != len(sizes) + game.actions.continuous * (array.shape[-1:] == (1,)):
            raise ValueError(
                f"an array of actions has an axis for each of {', '.join(sizes)}, and this has "
                f"shape {array.shape}. Values go through reddog_env.q_values, and probabilities "
                "through reddog_env.stochastic"
            )
        look_up = _indexer(WholeFloats(game.actions, patience=0)(array), game)
    shape = (-1, 1) if game.actions.continuous else (-1,)
    return lambda state: look_up(state).reshape(shape)


def row_lookup(source: Any, game: Game) -> Callable[[State], Any]:
    """A row for each of a batch of states, with a column for each action."""
    table = read_labelled(source, game)
    if table:
        return table
    array, sizes = as_array(source), _sizes(game)
    if array.ndim != len(sizes) + 1:
        raise ValueError(
            f"a table for {game.id} has an axis for each of {', '.join(sizes)} and the action, "
            f"and this has shape {array.shape}"
        )
    return _indexer(array, game)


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


def read_labelled(source: Any, game: Game) -> Labelled | None:
    """A number for each state and action. None for an array, which has no labels."""
    parts, raises = list(_sizes(game)), game.actions.raises
    frame = as_frame(source, parts)
    if frame:
        return _read_rows(entries(frame, parts, raises), None, game)
    if not isinstance(source, Mapping):
        return None
    found, default = [Entry(*item) for item in source.items()], _default(source)
    if default is not None:
        return _read_rows(found, default, game)
    rows = [labelled_row(held) or [] for held in source.values()]
    # pandas' to_dict() puts the actions outside.
    if labels.names_every_action(list(source), raises) and min(map(len, rows)) > len(raises):
        found = [
            Entry((key, action), cell)
            for action, row in zip(source, rows, strict=True)
            for key, cell in row
        ]
    return _read_rows(found, None, game)


def _read_choices(found: list[Entry], game: Game) -> Labelled:
    table, sizes, held = Labelled(game), _sizes(game), [entry.held for entry in found]
    if any(isinstance(action, str) for action in held) and not game.actions.continuous:
        numbers = labels.read_actions(held, game.actions.raises)
        held = [numbers[action] for action in held]
    actions = WholeFloats(game.actions, patience=0)(as_array(held))
    for entry, action in zip(found, actions, strict=True):
        state = labels.read_state(labels.tokens(entry.key), sizes)
        if state is None:
            table.strays.append(entry.key)
        elif state in table.rows:
            raise ValueError(f"the state {_shown(state)} comes twice")
        else:
            table.rows[state] = action
    table.check_keys()
    return table


def _read_rows(found: list[Entry], default: Any, game: Game) -> Labelled:
    """`default` is what a defaultdict makes: a row, or a number for each action."""
    table, sizes, raises = Labelled(game), _sizes(game), game.actions.raises
    cells: dict[Key, list[tuple[Hashable, float]]] = {}
    fillers: dict[Key, Any] = {}
    for key, held, place in found:
        said, row = labels.tokens(key), _cells(held, len(raises))
        if row is None:
            said, action = _split_action(key, len(sizes))
            row, filler = [(action, held)], default
        else:
            filler = _default(held)
        state = labels.read_state(said, sizes)
        if state is not None:
            cells.setdefault(state, []).extend((label, _number(one, place)) for label, one in row)
            fillers[state] = filler
        elif str(key).lower() not in _ENDINGS:
            table.strays.append(key)
    spare = _cells(default, len(raises)) or []
    named = dict.fromkeys(label for row in (*cells.values(), spare) for label, _ in row)
    actions = labels.read_actions([one for one in named if not isinstance(one, _Position)], raises)
    actions |= {_Position(action): action for action in range(len(raises))}
    for state, numbers in cells.items():
        table.rows[state] = _ordered(numbers, fillers[state], actions, game, _shown(state))
    if default is not None:
        filler = _default(default) if hasattr(default, "__len__") else default
        table.default = _ordered(spare, filler, actions, game, "that has no row")
    table.check_keys()
    return table


def _cells(held: Any, count: int) -> list[tuple[Hashable, Any]] | None:
    """A row's cells, each after the label of its action. None if this is one cell."""
    row = labelled_row(held)
    if row is not None:
        return row
    array = as_array(held)
    if array.ndim == 0:
        return None
    if array.shape != (count,):
        raise ValueError(f"a row needs a number for each of {count} actions, not {held!r:.200}")
    cells = held if isinstance(held, list | tuple) else array.tolist()
    return [(_Position(action), cell) for action, cell in enumerate(cells)]


def _split_action(key: Any, parts: int) -> tuple[labels.Tokens, Hashable]:
    """The key of a single number ends in its action."""
    if hasattr(key, "_asdict"):
        key = tuple(key._asdict().items())
        if labels.heading(key[-1][0]) not in labels.ACTION_HEADINGS:
            return (), None
    if isinstance(key, tuple) and key:
        return labels.tokens(key[:-1]), key[-1]
    said = labels.tokens(key)
    if len(said) <= parts:
        raise ValueError(
            f"the key {key!r:.40} holds one number, and each action needs its own: give it a row, "
            "or key the table by (observation, action)"
        )
    return said[:-1], said[-1]


def _default(source: Any) -> Any:
    """What a defaultdict would make. Indexing it would write into it."""
    factory = getattr(source, "default_factory", None)
    return factory() if factory else None


def _ordered(
    row: list[tuple[Hashable, Any]],
    filler: Any,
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


def _sizes(game: Game) -> dict[str, int]:
    parts = game.features()
    endless = [name for name, (space, _) in parts.items() if not hasattr(space, "n")]
    if endless:
        raise ValueError(f"no table can be indexed by {game.id}'s {endless[0]}: use a function")
    return {name: len(shown) for name, (_, shown) in parts.items()}


def _indexer(array: Any, game: Game) -> Callable[[State], Any]:
    """Only the chips' axis may be short: no decision is made at the goal or past it."""
    sizes = _sizes(game)
    wrong = ValueError(
        f"the array has shape {array.shape}, but {game.id} is indexed by "
        + ", ".join(f"{name} ({size} values)" for name, size in sizes.items())
        + ", in that order"
    )
    for (name, size), length in zip(sizes.items(), array.shape, strict=False):
        if length != size and not (name == "chips" and length < size):
            raise wrong

    def look_up(state: State) -> Any:
        try:
            return array[tuple(state[name] for name in sizes)]
        except IndexError:
            raise wrong from None

    return look_up
