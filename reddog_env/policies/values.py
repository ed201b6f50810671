"""Policies that bring learned values with them: Q-functions, Q-tables and critics."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.actions import Choices
from reddog_env.arrays import Floats, State, as_array
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.functions import chosen
from reddog_env.policies.lookups import action_lookup, row_lookup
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
        count = len(game.actions.raises)
        rows = _asking(source, game) if callable(source) else row_lookup(source, game)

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
        look_up = action_lookup(actions, game)
        return Policy(lambda state: chosen(game, look_up(state), state), pure=True)

    return Adapter(bind)


def _asking(function: Callable[[Any], Any], game: Game) -> Callable[[State], Any]:
    return lambda state: function(observe(game, state))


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
