"""Looks states up in users' arrays and dicts."""

from collections.abc import Callable, Mapping
from typing import Any

from reddog_env.actions import WholeFloats
from reddog_env.arrays import State, as_array
from reddog_env.games import Game


def action_lookup(actions: Any, game: Game) -> Callable[[State], Any]:
    """An action for each of a batch of states."""
    array, sizes = as_array(actions), _sizes(game)
    if array.ndim != len(sizes) + game.actions.continuous * (array.shape[-1:] == (1,)):
        raise ValueError(
            f"an array of actions has an axis for each of {', '.join(sizes)}, and this has "
            f"shape {array.shape}. Values go through reddog_env.q_values, and probabilities "
            "through reddog_env.stochastic"
        )
    shape = (-1, 1) if game.actions.continuous else (-1,)
    look_up = _indexer(WholeFloats(game.actions, patience=0)(array), game)
    return lambda state: look_up(state).reshape(shape)


def row_lookup(source: Any, game: Game) -> Callable[[State], Any]:
    """A row for each of a batch of states, with a column for each action."""
    if isinstance(source, Mapping):
        return lambda state: [_row(source, one) for one in _keys(state, game)]
    array, sizes = as_array(source), _sizes(game)
    if array.ndim != len(sizes) + 1:
        raise ValueError(
            f"a Q-table for {game.id} has an axis for each of {', '.join(sizes)} and the action, "
            f"and this has shape {array.shape}"
        )
    return _indexer(array, game)


def _sizes(game: Game) -> dict[str, int]:
    parts = game.features()
    if endless := [name for name, (space, _) in parts.items() if not hasattr(space, "n")]:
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


def _keys(state: State, game: Game) -> list[Any]:
    columns = [state[name].tolist() for name in _sizes(game)]
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def _row(rows: Mapping[Any, Any], key: Any) -> Any:
    # Indexing a defaultdict would write into it.
    if key in rows:
        row = rows[key]
    elif default := getattr(rows, "default_factory", None):
        row = default()
    else:
        raise ValueError(
            f"the dict has no row for the state {key!r}. Add one, or give unvisited states a "
            "default: collections.defaultdict(lambda: np.zeros(actions), your_dict)"
        )
    return [row[action] for action in range(len(row))] if isinstance(row, Mapping) else row
