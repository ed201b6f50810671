"""Looks states up in users' labelled tables: dicts, and anything with column headings."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reddog_env.core.actions import WholeFloats
from reddog_env.core.arrays import Floats, State, as_array
from reddog_env.games import Game
from reddog_env.policies.arrays import describe_states, part_sizes
from reddog_env.policies.labelled import labels
from reddog_env.policies.labelled.frames import Frame, as_frame, labelled_cells
from reddog_env.policies.labelled.labels import ACTION_HEADINGS, VALUE_WORDS, heading

# Keys under which learners keep the state that follows an episode.
_TERMINAL_KEYS = {"", "none", "terminal", "done", "end"}


class Entry(NamedTuple):
    """A state's label, and (action's label, number) pairs for some or all of its actions."""

    state: Hashable
    cells: list[tuple[Hashable, Any]]
    filler: object = None
    """The number that a defaultdict gives to the other actions."""
    place: str = ""


@dataclass
class LabelledLookup:
    """A table whose labels have been read. Call it with a batch of states to get their rows."""

    game: Game
    rows: dict[tuple[int, ...], Any]
    default: Floats | None = None

    def __call__(self, state: State) -> NDArray[Any]:
        keys = list(zip(*(state[name].tolist() for name in part_sizes(self.game)), strict=True))
        if self.default is None and (missing := set(keys).difference(self.rows)):
            raise ValueError(
                f"the table has no row for {_shown(min(missing))}. Every spread needs one, even 0 "
                "(consecutive cards) and 12 (a pair). Add it, or give a dict a default row: "
                "collections.defaultdict(lambda: row, your_dict)"
            )
        rows = np.array([self.rows.get(key, self.default) for key in keys])
        if rows.dtype.kind == "f" and np.isnan(rows).any():
            state_name = _shown(keys[np.argwhere(np.isnan(rows))[0, 0]])
            raise ValueError(f"{state_name} has NaN: the table has a gap, or training diverged")
        return rows


def rows_by_label(table: Any, game: Game) -> LabelledLookup | None:
    """Read a number for each state and action. None if the table has no labels."""
    is_series_of_rows = hasattr(table, "iloc") and table.ndim == table.index.nlevels == 1
    if not is_series_of_rows and (frame := as_frame(table)):
        entries = list(_frame_entries(frame, game))
    elif hasattr(table, "items"):
        entries = list(_dict_entries(table))
    else:
        return None
    default = _default(table)
    if default is None and _is_transposed(entries, game.actions.raises):
        entries = [Entry(key, [(one.state, cell)]) for one in entries for key, cell in one.cells]
    groups = _by_state(entries, game, has_default=default is not None)
    rows = _ordered({_shown(state): group for state, group in groups.items()}, game)
    if default is not None:
        [default] = _ordered({"the default row": [_row_entry(None, default)]}, game)
    return LabelledLookup(game, dict(zip(groups, rows, strict=True)), default)


def actions_by_label(table: object, game: Game) -> LabelledLookup | None:
    """Read one action for each state. None if the table has no labels."""
    if not (frame := as_frame(table)):
        return None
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
    entries = [Entry(key, [(None, action)]) for key, action in zip(keys, actions, strict=True)]
    rows = {}
    for state, (first, *others) in _by_state(entries, game).items():
        if others:
            raise ValueError(f"{_shown(state)} comes twice")
        [(_, rows[state])] = first.cells
    return LabelledLookup(game, rows)


def in_action_order(rows: Any, game: Game) -> Any:
    """The rows that a function returned for a batch, sorted by action if they have labels."""
    if hasattr(rows, "iloc") and rows.ndim == 2:
        rows = [row for _, row in rows.iterrows()]
    if not isinstance(rows, list) or not any(map(labelled_cells, rows[:1])):
        return rows
    answers = enumerate(map(labelled_cells, rows), 1)
    return _ordered({f"the function's answer {at}": [Entry(at, one)] for at, one in answers}, game)


def _split_states(frame: Frame, game: Game) -> tuple[list[Hashable], list[int]]:
    """Each row's state label, and the columns that are neither the state nor an index."""
    parts = part_sizes(game)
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


def _dict_entries(table: Mapping[Any, Any]) -> Iterator[Entry]:
    """Read `{state: row}` or `{(state, action): number}`."""
    for key, value in table.items():
        if np.iterable(value) and not isinstance(value, str):
            yield _row_entry(key, value)
            continue
        parts = labelled_cells(key) or (key if isinstance(key, tuple) else labels.tokens(key))
        if len(parts) < 2:
            raise ValueError(
                f"the key {key!r:.40} holds one number, and each action needs its own: give it a "
                "row, or key the table by (observation, action)"
            )
        yield Entry(tuple(parts[:-1]), [(parts[-1], value)], _default(table))


def _row_entry(key: Hashable, row: Any) -> Entry:
    """`row` is a dict, a list, or one number for every action."""
    if not np.iterable(row):
        return Entry(key, [], row)
    cells = labelled_cells(row)
    if not cells and not hasattr(row, "items"):
        cells = list(enumerate(as_array(row).tolist()))
    return Entry(key, cells, _default(row))


def _is_transposed(entries: list[Entry], raises: Floats) -> bool:
    """Whether the actions are outside, as pandas' `to_dict()` and `to_json()` put them."""
    return labels.names_every_action([entry.state for entry in entries], raises) and all(
        len(one.cells) not in (1, len(raises)) and one.filler is None for one in entries
    )


def _by_state(
    entries: list[Entry], game: Game, has_default: bool = False
) -> dict[tuple[int, ...], list[Entry]]:
    """Each state's entries. A default row must not stand in for a state whose key was misspelt."""
    groups: dict[tuple[int, ...], list[Entry]] = {}
    sizes, unknown = part_sizes(game), []
    for entry in entries:
        if state := labels.read_state(entry.state, sizes):
            groups.setdefault(state, []).append(entry)
        elif heading(entry.state) not in _TERMINAL_KEYS:
            unknown.append(entry.state)
    if unknown and (has_default or not groups):
        raise ValueError(
            f"the table has keys that are no state: {labels.listed(unknown)}. "
            f"{describe_states(game)}. A file with a row for each state and action needs the "
            "headings state,action,value"
        )
    return groups


def _ordered(groups: dict[str, list[Entry]], game: Game) -> list[Floats]:
    """Each group's numbers, in the order of the actions. Its name is for error messages."""
    named = [label for group in groups.values() for one in group for label, _ in one.cells]
    actions, count = labels.read_actions(named, game.actions.raises), len(game.actions.raises)
    rows = []
    for name, group in groups.items():
        cells = [(key, _number(cell, one.place)) for one in group for key, cell in one.cells]
        numbers = {actions[key]: number for key, number in cells}
        if len(numbers) < len(cells):
            raise ValueError(f"{name} comes twice, or has two numbers for one action")
        row = [numbers.get(action, group[0].filler) for action in range(count)]
        if None in row:
            raise ValueError(
                f"{name} has no number for action {row.index(None)}: {game.id} has {count} actions"
            )
        rows.append(np.array([_number(number) for number in row]))
    return rows


def _default(table: object) -> Any:
    """A defaultdict's default value. Indexing the dict to get it would write into it."""
    factory = getattr(table, "default_factory", None)
    return factory() if factory else None


def _number(cell: Any, place: str = "") -> float:
    try:
        return float(cell.detach() if hasattr(cell, "detach") else cell)
    except (TypeError, ValueError):
        raise ValueError(f"{place}the table holds {cell!r:.40} where a number belongs") from None


def _shown(state: tuple[int, ...]) -> str:
    return f"the state {state if len(state) > 1 else state[0]}"
