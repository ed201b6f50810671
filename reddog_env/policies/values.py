"""Policies that bring learned values with them: Q-functions, Q-tables and critics."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.actions import Choices
from reddog_env.arrays import Floats, State, as_array
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.functions import WholeFloats, chosen
from reddog_env.policies.views import observe


def q_values(source: Any) -> Adapter:
    """A policy that plays greedily on action values, which are then graded too.

    Args:
        source: A function from a batch of observations to `(batch, actions)` values; an array
            indexed by the observation, with actions last; or a dict from an observation to its
            row. A `Dict` observation indexes by its parts in the documented order, as a tuple.
    """

    def bind(game: Game) -> Policy:
        if game.actions.continuous:
            raise ValueError(
                f"{game.id} has continuous actions, and so no row of values: "
                "grade the actor, with its critic through reddog_env.with_critic"
            )
        rows, count = _reader(source, game), len(game.actions.raises)

        def values(state: State) -> Floats:
            return _checked(rows(state), (len(state["spread"]), count), "q_values")

        def choose(state: State) -> Choices:
            return Choices.certain(game.actions.raises[values(state).argmax(axis=1)])

        return Policy(choose, pure=not callable(source), q_values=values)

    return Adapter(bind)


def adding_critic(policy: Policy, function: Callable[[Any], Any], game: Game) -> Policy:
    def critic(state: State) -> Floats:
        values = as_array(function(observe(game, state)))
        column = values.ndim == 2 and values.shape[1] == 1
        return _checked(values[:, 0] if column else values, (len(state["spread"]),), "a critic")

    return replace(policy, critic=critic, critic_note="", gamma=None)


def action_array(actions: Any) -> Adapter:
    """An array that holds an action for each observation."""

    def bind(game: Game) -> Policy:
        array, sizes = as_array(actions), _sizes(game)
        if array.ndim != len(sizes) + game.actions.continuous * (array.shape[-1:] == (1,)):
            raise ValueError(
                f"an array of actions has an axis for each of {', '.join(sizes)}, and this has "
                f"shape {array.shape}. Values go through reddog_env.q_values, and probabilities "
                "through reddog_env.stochastic"
            )
        shape = (-1, 1) if game.actions.continuous else (-1,)
        look_up = _indexer(WholeFloats(game, patience=0)(array), game)
        return Policy(lambda state: chosen(game, look_up(state).reshape(shape), state), pure=True)

    return Adapter(bind)


def _reader(source: Any, game: Game) -> Callable[[State], Any]:
    if callable(source):
        return lambda state: source(observe(game, state))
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


def _checked(answer: Any, shape: tuple[int, ...], who: str) -> Floats:
    values = as_array(answer)
    if values.shape != shape or values.dtype.kind not in "fiu":
        raise ValueError(
            f"for {shape[0]} observations {who} must give numbers of shape {shape}, "
            f"not {values.dtype} of shape {values.shape}"
        )
    if np.isnan(values).any():
        raise ValueError(f"{who} gave NaN: the training may have diverged")
    return values.astype(float)
