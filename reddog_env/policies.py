"""Policies as the grader sees them, and the adapters that make them from what users have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reddog_env import checks
from reddog_env.actions import Slider
from reddog_env.arrays import Floats, State, unbatch
from reddog_env.games import Bankroll, Game
from reddog_env.rules import PAIR, SPREADS


@dataclass(frozen=True)
class Policy:
    """Gives, for a batch of states, the probability of each of the game's raises."""

    probabilities: Callable[[State], Floats]
    pure: bool = False
    """Known to give the same answer whenever it is asked, so that it need not be asked twice."""
    remembers: bool = False
    """Known to have a memory."""
    forget: Callable[[], None] | None = None
    """Tells it that new episodes begin, if it can be told."""
    q_values: Callable[[State], Floats] | None = None


@dataclass(frozen=True)
class Adapter:
    """A policy that waits to be told its game."""

    bind: Callable[[Game], Policy]


def batched(function: Callable[[Any], Any]) -> Adapter:
    """A function from a batch of observations to a batch of actions."""

    def bind(game: Game) -> Policy:
        return Policy(lambda state: chosen(game, function(seen(game, state)), state))

    return Adapter(bind)


def stochastic(function: Callable[[Any], Any], *, batched: bool = False) -> Adapter:
    """A function from an observation (or a batch, if `batched`) to each action's probability."""

    def bind(game: Game) -> Policy:
        if isinstance(game.actions, Slider):
            raise ValueError(
                f"{game.id} has continuous actions. A raise is worth what its mean is worth, "
                "so grade a plain function that gives the mean action"
            )

        def probabilities(state: State) -> Floats:
            batch = seen(game, state)
            rows = function(batch) if batched else [function(one) for one in unbatch(batch)]
            return checked(rows, (len(state["spread"]), len(game.actions.raises)))

        return Policy(probabilities)

    return Adapter(bind)


def table(raises: Mapping[int, Any]) -> Adapter:
    """A raise, in antes from 0 to 1, for each of spreads 1 to 11."""
    if not isinstance(raises, Mapping) or set(raises) != set(SPREADS):
        raise ValueError(f"a table must map each of spreads 1 to 11 to a raise, not {raises!r}")
    shares = np.zeros(PAIR + 1)
    for spread in SPREADS:
        shares[spread] = checks.fraction(f"the raise at spread {spread}", raises[spread], 0, 1)

    def bind(game: Game) -> Policy:
        raised = shares * game.actions.raises[-1]
        if isinstance(game, Bankroll) and (odd := abs(raised - raised.round()) > 1e-9).any():
            raise ValueError(
                f"the raise at spread {odd.argmax()} is {raised[odd][0]:g} chips with "
                f"ante={game.ante}, and must be a whole number of them"
            )
        rows = mix(game, raised)
        return Policy(lambda state: rows[state["spread"]], pure=True)

    return Adapter(bind)


def plain(function: Callable[[Any], Any]) -> Adapter:
    """A function from one observation to one action."""

    def bind(game: Game) -> Policy:
        def probabilities(state: State) -> Floats:
            read = game.actions.read
            return mix(game, np.array([read(function(one)) for one in unbatch(seen(game, state))]))

        return Policy(probabilities)

    return Adapter(bind)


def seen(game: Game, state: State) -> Any:
    """The observations, copied, since a policy may write into what it is given."""
    return game.observe({name: column.copy() for name, column in state.items()})


def chosen(game: Game, actions: Any, state: State) -> Floats:
    return mix(game, game.actions.read_batch(actions, len(state["spread"])))


def mix(game: Game, raised: Floats) -> Floats:
    """Probabilities over the game's raises with these means: certainty, for a raise it offers."""
    steps = len(game.actions.raises) - 1
    places = (raised * (steps / game.actions.raises[-1])).round(12)
    probabilities: Floats = np.maximum(1 - abs(places[:, None] - np.arange(steps + 1)), 0)
    return probabilities


def checked(rows: Any, shape: tuple[int, int]) -> Floats:
    probabilities = np.asarray(rows, float)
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
