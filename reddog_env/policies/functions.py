"""Users' functions and objects, as policies."""

from collections.abc import Callable
from dataclasses import replace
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
    unbatch,
)
from reddog_env.core.rules import SPREADS
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Policy
from reddog_env.policies.labelled.lookups import in_action_order, row_lookup
from reddog_env.policies.models.views import observe
from reddog_env.policies.resetting import resetting


def batched(function: Callable[[Observations], Actions]) -> Adapter:
    """A function from a batch of observations to a batch of actions."""
    check_function("batched", function)

    def bind(game: Game) -> Policy:
        def build(act: Callable[[Any], Any]) -> Policy:
            whole = WholeFloats(game.actions)

            def choose(state: State) -> Choices:
                actions = whole(act(observe(game, state)))
                _check_floats(whole, state)
                return chosen(game, actions, state)

            return Policy(choose)

        return resetting(build, function, game)

    return Adapter(bind)


def stochastic(function: object, *, batched: bool = False) -> Adapter:
    """Each action's probability.

    Args:
        function: From an observation to its probabilities; or an array, dict or DataFrame of
            them, laid out as a Q-table is.
        batched: Whether the function takes a batch of observations.
    """
    check_not_adapted("stochastic", function)

    def bind(game: Game) -> Policy:
        if game.actions.continuous:
            raise ValueError(
                f"{game.id} has continuous actions, which have no list of probabilities: "
                "grade a function that gives an action, or a model through reddog_env.sampled"
            )

        def choose(rows: Callable[[State], Any], state: State) -> Choices:
            raises = game.actions.raises
            return Choices(raises, checked(rows(state), (len(state["spread"]), len(raises))))

        def asking(weigh: Callable[[Any], Any]) -> Policy:
            def rows(state: State) -> object:
                batch = observe(game, state)
                if batched:
                    return in_action_order(weigh(batch), game)
                # Each answer is copied at once, since the function may write the next one over it.
                return [as_array(in_action_order([weigh(one)], game))[0] for one in unbatch(batch)]

            return Policy(partial(choose, rows))

        if callable(function):
            return resetting(asking, function, game)
        return Policy(partial(choose, row_lookup(function, game)), Memory.NONE)

    return Adapter(bind)


def plain(function: Callable[[Any], Any]) -> Adapter:
    """A function from one observation to one action."""
    if hasattr(getattr(function, "__self__", None), "get_env") and function.__name__ == "predict":
        raise TypeError("pass the model itself, and not its predict method")
    if isinstance(function, type):
        raise TypeError(f"{function.__name__} is a class: pass an instance, or stateful(the class)")
    return Adapter(lambda game: resetting(partial(_one_by_one, game=game), function, game))


def stateful(make: Callable[[], Callable[[Any], Any]]) -> Adapter:
    """A policy with a memory. `make()` gives a new one, a function from an observation to an
    action, and each episode gets its own. A class whose instances can be called will do.
    """
    if not callable(make):
        raise TypeError(f"stateful() needs a function that makes a policy, not {make!r}")

    def bind(game: Game) -> Policy:
        function: Any = None

        def reset() -> None:
            nonlocal function
            function = make()
            if not callable(function):
                raise TypeError(f"stateful()'s function must return a policy, not {function!r}")

        policy = _one_by_one(lambda observation: function(observation), game)
        return replace(policy, memory=Memory.PER_EPISODE, reset=reset)

    return Adapter(bind)


def check_function(adapter: str, function: object) -> None:
    check_not_adapted(adapter, function)
    if not callable(function):
        raise TypeError(f"{adapter}() needs a function of a batch of observations: {function!r}")


def check_not_adapted(adapter: str, source: object) -> None:
    if isinstance(source, Adapter) and not callable(source):
        raise TypeError(
            f"{adapter}() was given another adapter. It goes innermost, as in "
            f"memoryless({adapter}(...))"
        )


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
    """Once it has answered for every spread, its floats will show no more than they have."""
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
    sound = (probabilities >= 0).all(axis=1) & np.isclose(totals[:, 0], 1, atol=1e-3)
    if not sound.all():
        odd = probabilities[~sound][0].tolist()
        raise ValueError(f"probabilities must be at least 0 and add up to 1, not {odd}")
    normalised: Floats = probabilities / totals
    return normalised
