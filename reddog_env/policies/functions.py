"""Users' functions and objects, as policies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reddog_env.actions import Choices, WholeFloats
from reddog_env.arrays import Floats, State, as_array, unbatch
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.resetting import forgetting, resetting
from reddog_env.policies.views import observe


def batched(function: Callable[[Any], Any]) -> Adapter:
    """A function from a batch of observations to a batch of actions."""

    def bind(game: Game) -> Policy:
        def build(act: Callable[[Any], Any]) -> Policy:
            whole = WholeFloats(game.actions)
            return Policy(lambda state: chosen(game, whole(act(observe(game, state))), state))

        return resetting(build, function, game)

    return Adapter(bind)


def stochastic(function: Callable[[Any], Any], *, batched: bool = False) -> Adapter:
    """A function from an observation (or a batch, if `batched`) to each action's probability."""

    def bind(game: Game) -> Policy:
        if game.actions.continuous:
            raise ValueError(
                f"{game.id} has continuous actions, which have no list of probabilities: "
                "grade a function that gives an action, or a model through reddog_env.sampled"
            )

        def choose(weigh: Callable[[Any], Any], state: State) -> Choices:
            batch = observe(game, state)
            rows = weigh(batch) if batched else [weigh(one) for one in unbatch(batch)]
            raises = game.actions.raises
            return Choices(raises, checked(rows, (len(state["spread"]), len(raises))))

        return resetting(lambda weigh: Policy(partial(choose, weigh)), function, game)

    return Adapter(bind)


def plain(function: Callable[[Any], Any]) -> Adapter:
    """A function from one observation to one action."""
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

        def forget() -> None:
            nonlocal function
            if not callable(function := make()):
                raise TypeError(f"stateful()'s function must return a policy, not {function!r}")

        policy = _one_by_one(lambda observation: function(observation), game)
        return forgetting(replace(policy, remembers=True), forget, game)

    return Adapter(bind)


def _one_by_one(function: Callable[[Any], Any], game: Game) -> Policy:
    whole = WholeFloats(game.actions)

    def raise_on(observation: Any) -> float:
        return game.actions.read(whole(function(observation)))

    def choose(state: State) -> Choices:
        return Choices.certain(np.array([raise_on(one) for one in unbatch(observe(game, state))]))

    return Policy(choose, raise_on=raise_on)


def chosen(game: Game, actions: Any, state: State) -> Choices:
    return Choices.certain(game.actions.read_batch(actions, len(state["spread"])))


def checked(rows: Any, shape: tuple[int, int]) -> Floats:
    probabilities = as_array(rows).astype(float)
    if probabilities.shape != shape:
        raise ValueError(
            f"a stochastic policy must give {shape[1]} probabilities for each observation; "
            f"for {shape[0]} observations it gave shape {probabilities.shape}"
        )
    totals = probabilities.sum(axis=1, keepdims=True)
    sound = (probabilities >= 0).all(axis=1) & np.isclose(totals[:, 0], 1, atol=1e-4)
    if not sound.all():
        odd = probabilities[~sound][0].tolist()
        raise ValueError(f"probabilities must be at least 0 and add up to 1, not {odd}")
    normalised: Floats = probabilities / totals
    return normalised
