"""Users' functions and learned values, as policies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reddog_env.core.actions import Choices, WholeFloats
from reddog_env.core.arrays import (
    Actions,
    Floats,
    Observation,
    Observations,
    State,
    as_array,
    select,
    unbatch,
)
from reddog_env.core.rules import SPREADS
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Policy, Values, adapter_of, observe


def batched(function: Callable[[Observations], Actions]) -> Adapter:
    """A function from a batch of observations to a batch of actions."""
    check_function("batched", function)

    def bind(game: Game) -> Policy:
        whole = WholeFloats(game.actions)

        def choose(state: State) -> Choices:
            actions = whole(function(observe(game, state)))
            _check_floats(whole, state)
            return chosen(game, actions, state)

        return Policy(choose)

    return adapter_of(function, bind)


def plain(function: Callable[[Any], Any]) -> Adapter:
    """A function from one observation to one action."""
    if hasattr(getattr(function, "__self__", None), "get_env") and function.__name__ == "predict":
        raise TypeError("pass the model itself, and not its predict method")
    if isinstance(function, type):
        raise TypeError(f"{function.__name__} is a class: pass an instance, or stateful(the class)")
    return adapter_of(function, partial(_one_by_one, function))


def new_for_each_episode(make: Callable[[], Callable[[Any], Any]]) -> Adapter:
    """`make()` returns a function from an observation to an action."""

    def bind(game: Game) -> Policy:
        function: Any = None

        def reset() -> None:
            nonlocal function
            function = make()
            if not callable(function):
                raise TypeError(f"stateful()'s function must return a policy, not {function!r}")

        policy = _one_by_one(lambda observation: function(observation), game)
        return replace(policy, memory=Memory.EPISODE, reset=reset)

    return Adapter(bind)


def check_function(adapter: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{adapter}() needs a function of a batch of observations: {function!r}")


def _one_by_one(function: Callable[[Any], Any], game: Game) -> Policy:
    whole = WholeFloats(game.actions)

    def act_one(observation: Observation) -> float:
        return game.actions.read(whole(function(observation)))

    def choose(state: State) -> Choices:
        raised = np.array([act_one(one) for one in unbatch(observe(game, state))])
        _check_floats(whole, state)
        return Choices.certain(raised)

    return Policy(choose, act_one=act_one)


def _check_floats(whole: WholeFloats, state: State) -> None:
    """Once a policy has answered for every spread, refuse floats that might be raises."""
    if len(state["spread"]) >= len(SPREADS) and np.isin(SPREADS, state["spread"]).all():
        whole.refuse_if_unclear()


def chosen(game: Game, actions: Actions, state: State) -> Choices:
    """A batch of actions, checked, as the raises that they make."""
    return Choices.certain(game.actions.read_batch(actions, len(state["spread"])))


def checked(rows: object, shape: tuple[int, int]) -> Floats:
    probabilities = as_array(rows).astype(float)
    if probabilities.shape != shape:
        raise ValueError(
            f"a stochastic policy must give {shape[1]} probabilities for each observation; "
            f"for {shape[0]} observations it gave shape {probabilities.shape}"
        )
    totals = probabilities.sum(axis=1, keepdims=True)
    valid = (probabilities >= 0).all(axis=1) & np.isclose(totals[:, 0], 1, atol=1e-3)
    if not valid.all():
        odd = probabilities[~valid][0].tolist()
        raise ValueError(f"probabilities must be at least 0 and add up to 1, not {odd}")
    normalised: Floats = probabilities / totals
    return normalised


@dataclass(frozen=True)
class Greedy:
    """Chooses the action with the highest value."""

    q: Callable[[State], Floats]
    game: Game

    def __call__(self, state: State) -> Choices:
        return Choices.certain(self.game.actions.raises[self.q(state).argmax(axis=1)])


def greedy(rows: Callable[[State], Any], game: Game, memory: Memory = Memory.NONE) -> Policy:
    """Greedy play on the Q-values that `rows` gives, which are graded too."""

    def q(state: State) -> Floats:
        shape = len(state["spread"]), len(game.actions.raises)
        return _checked_values(rows(state), shape, "q_values")

    return Policy(Greedy(q, game), memory, values=Values(q=q))


def adding_critic(policy: Policy, function: Callable[[Any], Any], game: Game) -> Policy:
    def critic(state: State) -> Floats:
        answers = _state_values(function, game, state)
        # A critic with a memory answers differently when it is asked again in reverse order.
        again = _state_values(function, game, select(state, slice(None, None, -1)))[::-1]
        if not np.allclose(answers, again, rtol=1e-4, atol=1e-5):
            raise ValueError(
                "the critic gave an observation two values, so it has a memory or is random, and "
                "cannot be graded: put a network in eval mode, or grade the policy without it"
            )
        return answers

    return replace(policy, values=Values(q=policy.values.q, critic=critic))


def _state_values(function: Callable[[Any], Any], game: Game, state: State) -> Floats:
    values = as_array(function(observe(game, state)))
    column = values.ndim == 2 and values.shape[1] == 1
    return _checked_values(values[:, 0] if column else values, (len(state["spread"]),), "a critic")


def _checked_values(answer: object, shape: tuple[int, ...], who: str) -> Floats:
    values = as_array(answer)
    if values.shape != shape or values.dtype.kind not in "fiu":
        raise ValueError(
            f"for {shape[0]} observations {who} must give numbers of shape {shape}, "
            f"not {values.dtype} of shape {values.shape}"
        )
    if np.isnan(values).any():
        raise ValueError(f"{who} gave NaN: the training may have diverged")
    return values.astype(float)
