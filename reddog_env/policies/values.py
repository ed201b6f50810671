"""Policies that bring learned values with them: Q-functions, Q-tables and critics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, as_array, select
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Policy, Values, nothing_to_reset
from reddog_env.policies.functions import check_not_adapted, chosen
from reddog_env.policies.labelled.lookups import action_lookup, in_action_order, row_lookup
from reddog_env.policies.models.views import observe
from reddog_env.policies.resetting import in_chunks, resetting, safe_reset


@dataclass(frozen=True)
class Greedy:
    """Chooses the action with the highest value."""

    q: Callable[[State], Floats]
    game: Game

    def __call__(self, state: State) -> Choices:
        return Choices.certain(self.game.actions.raises[self.q(state).argmax(axis=1)])


def q_values(source: object) -> Adapter:
    """A policy that plays greedily on action values, which are then graded too.

    Args:
        source: A function from a batch of observations to `(batch, actions)` values; an array
            indexed by the observation, with actions last; or a dict or DataFrame with a row for
            each observation. A `Dict` observation indexes by its parts in the documented order.
    """
    check_not_adapted("q_values", source)

    def bind(game: Game) -> Policy:
        if game.actions.continuous:
            raise ValueError(
                f"{game.id} has continuous actions, and so no row of values: "
                "grade the actor, with its critic through reddog_env.with_critic"
            )

        def greedy(rows: Callable[[State], Any], memory: Memory) -> Policy:
            def q(state: State) -> Floats:
                shape = len(state["spread"]), len(game.actions.raises)
                return _checked(rows(state), shape, "q_values")

            return Policy(Greedy(q, game), memory, values=Values(q=q))

        def asking(function: Callable[[Any], Any]) -> Policy:
            return greedy(
                lambda state: in_action_order(function(observe(game, state)), game), Memory.UNKNOWN
            )

        if callable(source):
            return resetting(asking, source, game)
        return greedy(row_lookup(source, game), Memory.NONE)

    return Adapter(bind)


def adding_critic(policy: Policy, function: Callable[[Any], Any], game: Game) -> Policy:
    ask = partial(_state_values, function, game)
    reset = safe_reset(function, lambda twin: partial(_state_values, twin, game), game)
    afresh = game.single_step and reset is not nothing_to_reset
    values = in_chunks(ask, 1, np.concatenate, reset) if afresh else ask

    def critic(state: State) -> Floats:
        reset()
        answers = values(state)
        # Asked again with no reset, and backwards, a critic with a memory gives itself away.
        again = values(select(state, slice(None, None, -1)))[::-1]
        if not np.allclose(answers, again, rtol=1e-4, atol=1e-5):
            raise ValueError(
                "the critic gave an observation two values, so it has a memory or is random, and "
                "cannot be judged: put a network in eval mode, or grade the policy without it"
            )
        return answers

    return replace(policy, values=Values(q=policy.values.q, critic=critic))


def action_array(actions: object) -> Adapter:
    """An array that holds an action for each observation."""

    def bind(game: Game) -> Policy:
        look_up = action_lookup(actions, game)
        return Policy(lambda state: chosen(game, look_up(state), state), Memory.NONE)

    return Adapter(bind)


def _state_values(function: Callable[[Any], Any], game: Game, state: State) -> Floats:
    values = as_array(function(observe(game, state)))
    column = values.ndim == 2 and values.shape[1] == 1
    return _checked(values[:, 0] if column else values, (len(state["spread"]),), "a critic")


def _checked(answer: object, shape: tuple[int, ...], who: str) -> Floats:
    values = as_array(answer)
    if values.shape != shape or values.dtype.kind not in "fiu":
        raise ValueError(
            f"for {shape[0]} observations {who} must give numbers of shape {shape}, "
            f"not {values.dtype} of shape {values.shape}"
        )
    if np.isnan(values).any():
        raise ValueError(f"{who} gave NaN: the training may have diverged")
    return values.astype(float)
