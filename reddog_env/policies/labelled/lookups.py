"""Looks states up in users' tables: by position in an array, and by label in anything else."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reddog_env.core.actions import WholeFloats
from reddog_env.core.arrays import Floats, Ints, State, as_array
from reddog_env.games import Game
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Frame, as_frame, labelled_cells
from reddog_env.policies.labelled.labels import ACTION_HEADINGS, VALUE_WORDS, heading

Lookup = Callable[[State], NDArray[Any]]
# Keys under which learners keep the state that follows an episode.
_TERMINAL_KEYS = {"none", "terminal", "done", "end"}


class Entry(NamedTuple):
    """A state's label, and (action's label, number) pairs for some or all of its actions."""

    state: Hashable
    cells: list[tuple[Hashable, Any]]
    filler: object = None
    """The number that a defaultdict gives to the other actions."""
    place: str = ""


@dataclass(frozen=True)
class ByRow:
    """An array, and the function that finds each state's row in it."""

    array: NDArray[Any]
    rows: Callable[[State], Ints]


@dataclass
class LabelledLookup:
    """A table whose labels have been read. Call it with a batch of states to get their rows."""

    game: Game
    rows: dict[tuple[int, ...], Any] = field(default_factory=dict)
    default: Floats | None = None
    unknown_keys: list[object] = field(default_factory=list)
    """The keys that are no observation. Any of them may be meant for a state that is missing."""

    def __call__(self, state: State) -> NDArray[Any]:
        keys = list(zip(*(state[name].tolist() for name in _part_sizes(self.game)), strict=True))
        rows = np.array([self._row(key) for key in keys])
        if rows.dtype.kind == "f" and np.isnan(rows).any():
            state_name = _shown(keys[np.argwhere(np.isnan(rows))[0, 0]])
            raise ValueError(f"{state_name} has NaN: the table has a gap, or training diverged")
        return rows

    def _row(self, key: tuple[int, ...]) -> Any:
        if key in self.rows:
            return self.rows[key]
        missing = f"the table has no row for {_shown(key)}"
        if self.unknown_keys:
            raise ValueError(
                f"{missing}, and has keys that are no state: {labels.listed(self.unknown_keys)}. "
                + _describe_states(self.game)
            )
        if self.default is None:
            raise ValueError(
                f"{missing}. Every spread needs one, even 0 (consecutive cards) and 12 (a pair). "
                "Add it, or give a dict a default row: "
                "collections.defaultdict(lambda: row, your_dict)"
            )
        return self.default


def action_lookup(actions: object, game: Game) -> Lookup:
    """A function from a batch of states to their actions in the user's table."""
    if isinstance(actions, ByRow):
        whole = WholeFloats(game.actions, patience=0)(actions.array)
        return lambda state: np.asarray(whole[actions.rows(state)])
    frame = as_frame(actions)
    if frame:
        look_up: Lookup = _read_actions(frame, game)
    else:
        array = as_array(actions)
        axes = array.ndim - game.actions.continuous * (array.shape[-1:] == (1,))
        look_up = _array_lookup(WholeFloats(game.actions, patience=0)(array), game, axes)
    shape = (-1, 1) if game.actions.continuous else (-1,)
    return lambda state: look_up(state).reshape(shape)


def row_lookup(source: Any, game: Game) -> Lookup:
    """A function from a batch of states to their rows, with a column for each action."""
    if isinstance(source, ByRow):
        return lambda state: source.array[source.rows(state)]
    frame = as_frame(source)
    is_plain_series = hasattr(source, "iloc") and source.ndim == source.index.nlevels == 1
    if frame and not is_plain_series:
        return _read_values(list(_frame_entries(frame, game)), None, game)
    if is_plain_series or isinstance(source, Mapping):
        return _read_values(list(_dict_entries(source)), _default(source), game)
    array = as_array(source)
    return _array_lookup(array, game, array.ndim - 1)


def in_action_order(rows: Any, game: Game) -> Any:
    """The rows that a function returned for a batch, sorted by action if they have labels."""
    if hasattr(rows, "iloc") and rows.ndim == 2:
        rows = [row for _, row in rows.iterrows()]
    if not isinstance(rows, list) or not any(map(labelled_cells, rows[:1])):
        return rows
    entries = [Entry(None, labelled_cells(row)) for row in rows]
    actions = _actions_in(entries, game)
    return [_ordered([entry], actions, game, "the function's answer") for entry in entries]


def _split_states(frame: Frame, game: Game) -> tuple[list[Hashable], list[int]]:
    """Each row's state label, and the columns that are neither the state nor an index."""
    parts = _part_sizes(game)
    index, states = frame.columns({""}), frame.columns({*parts, *labels.STATE_HEADINGS})
    if not states and not index and len(parts) > 1:
        raise ValueError(f"the table needs columns headed {', '.join(parts)}")
    names = [heading(frame.headings[at]) for at in states]
    keys: list[Hashable] = []
    for number, row in enumerate(frame.rows):
        key = tuple(row[at] for at in states or index) or (number,)
        named = tuple(zip(names, key, strict=True)) if {*names} & {*parts} else key
        keys.append(named if len(key) > 1 else key[0])
    return keys, [at for at in range(len(frame.headings)) if at not in index + states]


def _frame_entries(frame: Frame, game: Game) -> Iterator[Entry]:
    """Read a column for each action, or else one column of actions and one of numbers."""
    (keys, rest), action = _split_states(frame, game), frame.columns(ACTION_HEADINGS)
    rest = [at for at in rest if at not in action]
    titles = [frame.headings[at] for at in rest]
    if action:  # Any other columns are notes.
        rest = [at for at in rest if {*heading(frame.headings[at]).split()} <= {*VALUE_WORDS, "0"}]
        if len(action) > 1 or len(rest) != 1:
            raise ValueError(
                "the table needs a column for each action, or one column of actions and one headed "
                f'"value" or "probability". Beside its labels it has {labels.listed(titles)}'
            )
    for number, (key, row) in enumerate(zip(keys, frame.rows, strict=True)):
        cells = [(row[action[0]] if action else frame.headings[at], row[at]) for at in rest]
        yield Entry(key, cells, place=f"{frame.places[number]}: " if frame.places else "")


def _dict_entries(source: Mapping[Any, Any]) -> Iterator[Entry]:
    """Read `{state: row}` or `{(state, action): number}`."""
    for key, value in source.items():
        if hasattr(value, "items") or labelled_cells(value) or as_array(value).ndim:
            yield _row_entry(key, value)
            continue
        parts = labelled_cells(key) or (key if isinstance(key, tuple) else labels.tokens(key))
        if len(parts) < 2:
            raise ValueError(
                f"the key {key!r:.40} holds one number, and each action needs its own: give it a "
                "row, or key the table by (observation, action)"
            )
        yield Entry(tuple(parts[:-1]), [(parts[-1], value)], _default(source))


def _row_entry(key: Hashable, row: Any) -> Entry:
    cells = labelled_cells(row)
    if not cells and not hasattr(row, "items"):
        cells = list(enumerate(as_array(row).tolist()))
    return Entry(key, cells, _default(row))


def _read_actions(frame: Frame, game: Game) -> LabelledLookup:
    """Read a table that holds one action for each state."""
    keys, rest = _split_states(frame, game)
    titles = [frame.headings[at] for at in rest]
    if len(rest) != 1 or {*heading(titles[0]).split()} & {*VALUE_WORDS, "raise", "raises"}:
        raise ValueError(
            f'a table of actions has one column, headed "action", not {labels.listed(titles)}. '
            "Raises go through reddog_env.table, values through reddog_env.q_values, and "
            "probabilities through reddog_env.stochastic"
        )
    chosen = [row[rest[0]] for row in frame.rows]
    if any(isinstance(action, str) for action in chosen) and not game.actions.continuous:
        chosen = list(map(labels.read_actions(chosen, game.actions.raises).__getitem__, chosen))
    actions = WholeFloats(game.actions, patience=0)(as_array(chosen))
    table = _by_state([Entry(k, [(None, a)]) for k, a in zip(keys, actions, strict=True)], game)
    for state, entries in table.rows.items():
        if len(entries) > 1:
            raise ValueError(f"{_shown(state)} comes twice")
        [(_, table.rows[state])] = entries[0].cells
    return table


def _read_values(entries: list[Entry], default: Any, game: Game) -> LabelledLookup:
    """Read a number for each state and action. `default` is a defaultdict's row or number."""
    raises, outer = game.actions.raises, [entry.state for entry in entries]
    is_transposed = len(outer) == len(raises) and all(
        len(one.cells) not in (1, len(raises)) and one.filler is None for one in entries
    )
    if default is None and is_transposed and labels.names_every_action(outer, raises):
        # pandas' to_dict() and to_json() put the actions outside.
        entries = [Entry(key, [(one.state, cell)]) for one in entries for key, cell in one.cells]
    table = _by_state(entries, game)
    actions = _actions_in([entry for group in table.rows.values() for entry in group], game)
    for state, group in table.rows.items():
        table.rows[state] = _ordered(group, actions, game, _shown(state))
    if default is not None:
        row = _row_entry(None, default) if np.iterable(default) else Entry(None, [], default)
        table.default = _ordered([row], _actions_in([row], game), game, "the default row")
    return table


def _by_state(entries: list[Entry], game: Game) -> LabelledLookup:
    """A look-up that holds each state's list of entries, for the caller to turn into a row."""
    table, sizes = LabelledLookup(game), _part_sizes(game)
    for entry in entries:
        state = labels.read_state(entry.state, sizes)
        if state is not None:
            table.rows.setdefault(state, []).append(entry)
        elif (heading(entry.state) or "none") not in _TERMINAL_KEYS:
            table.unknown_keys.append(entry.state)
    if table.unknown_keys and not table.rows:
        raise ValueError(
            f"none of the table's keys is an observation: {labels.listed(table.unknown_keys)}. "
            + _describe_states(game)
            + ". A file with a row for each state and action needs the headings state,action,value"
        )
    return table


def _actions_in(entries: list[Entry], game: Game) -> dict[Hashable, int]:
    named = [label for entry in entries for label, _ in entry.cells]
    return labels.read_actions(named, game.actions.raises)


def _ordered(entries: list[Entry], actions: dict[Hashable, int], game: Game, name: str) -> Floats:
    """One state's numbers, in the order of the actions. `name` is for error messages."""
    count, filler = len(game.actions.raises), entries[0].filler
    numbers = {actions[key]: _number(cell, one.place) for one in entries for key, cell in one.cells}
    if len(numbers) < sum(len(entry.cells) for entry in entries):
        raise ValueError(f"{name} comes twice, or has two numbers for one action")
    missing = [action for action in range(count) if action not in numbers]
    if missing and filler is None:
        raise ValueError(
            f"{name} has no number for action {missing[0]}: {game.id} has {count} actions"
        )
    return np.array([_number(numbers.get(action, filler), "") for action in range(count)])


def _default(source: object) -> Any:
    """A defaultdict's default value. Indexing the dict to get it would write into it."""
    factory = getattr(source, "default_factory", None)
    return factory() if factory else None


def _number(cell: Any, place: str) -> float:
    try:
        return float(cell.detach() if hasattr(cell, "detach") else cell)
    except (TypeError, ValueError):
        raise ValueError(f"{place}the table holds {cell!r:.40} where a number belongs") from None


def _shown(state: tuple[int, ...]) -> str:
    return f"the state {state if len(state) > 1 else state[0]}"


def _describe_states(game: Game) -> str:
    parts = (f"{name} ({size} values, from 0)" for name, size in _part_sizes(game).items())
    return f"{game.id} is indexed by {', '.join(parts)}, in that order"


def _part_sizes(game: Game) -> dict[str, int]:
    """How many values each part of an observation can take."""
    parts = game.features()
    endless = [name for name, (space, _) in parts.items() if not hasattr(space, "n")]
    if endless:
        raise ValueError(
            f"no table can be indexed by {game.id}'s {endless[0]}: use a function, or, where the "
            "states can be listed, an array with a row for each of key.observations"
        )
    return {name: len(shown) for name, (_, shown) in parts.items()}


def _array_lookup(array: NDArray[Any], game: Game, axes: int) -> Lookup:
    """Index an array whose first `axes` are the parts of the state."""
    sizes = _part_sizes(game)
    if axes != len(sizes):
        raise ValueError(
            f"an array for {game.id} has an axis for each of {', '.join(sizes)}, or a row for each "
            f"of key.observations, and this has shape {array.shape}. An array of actions has no "
            "other axis. Values go through reddog_env.q_values and probabilities through "
            "reddog_env.stochastic, with a last axis for the action"
        )
    # The chips' axis may be shorter, since play ends at the goal.
    wrong = ValueError(f"the array has shape {array.shape}, but {_describe_states(game)}")
    for (name, size), length in zip(sizes.items(), array.shape, strict=False):
        if length != size and not (name == "chips" and length < size):
            raise wrong

    def look_up(state: State) -> NDArray[Any]:
        try:
            return np.asarray(array[tuple(state[name] for name in sizes)])
        except IndexError:
            raise wrong from None

    return look_up
