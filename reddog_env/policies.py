"""Policies as the grader sees them, and the adapters that make them from what users have."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reddog_env import checks
from reddog_env.actions import Slider
from reddog_env.arrays import Floats, State, select, unbatch
from reddog_env.games import Bankroll, Game, OneHand
from reddog_env.rules import PAIR, SPREADS
from reddog_env.views import observe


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
    can_restart: bool = False
    """Whether `forget` reaches any memory that it may have."""
    side_by_side: bool = False
    """If it has a memory, it keeps one for each row of the batch."""
    raise_on: Callable[[Any], float] | None = None
    """Its raise on one observation, if that is quicker than a batch of one."""
    refusal: str = ""
    """What to say if it turns out to have a memory, where it could not be played rightly."""
    q_values: Callable[[State], Floats] | None = None


@dataclass(frozen=True)
class Adapter:
    """A policy that waits to be told its game."""

    bind: Callable[[Game], Policy]


def batched(function: Callable[[Any], Any]) -> Adapter:
    """A function from a batch of observations to a batch of actions."""

    def bind(game: Game) -> Policy:
        policy = Policy(lambda state: chosen(game, function(observe(game, state)), state))
        return resetting(policy, function, game)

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
            batch = observe(game, state)
            rows = function(batch) if batched else [function(one) for one in unbatch(batch)]
            return checked(rows, (len(state["spread"]), len(game.actions.raises)))

        return resetting(Policy(probabilities), function, game)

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
    return Adapter(lambda game: resetting(_one_by_one(function, game), function, game))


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
        return _forgetting(replace(policy, remembers=True), forget, game)

    return Adapter(bind)


def _one_by_one(function: Callable[[Any], Any], game: Game) -> Policy:
    def raise_on(observation: Any) -> float:
        return game.actions.read(function(observation))

    def probabilities(state: State) -> Floats:
        return mix(game, np.array([raise_on(one) for one in unbatch(observe(game, state))]))

    return Policy(probabilities, raise_on=raise_on)


def resetting(policy: Policy, source: Any, game: Game) -> Policy:
    """`policy`, with the `reset()` of the object behind it called before each episode."""
    if callable(reset := getattr(source, "reset", None)):
        return _forgetting(policy, reset, game)
    if hasattr(owner := getattr(source, "__self__", None), "reset"):
        # That reset may as well wipe what the agent has learned, so it is not ours to call.
        refusal = (
            f"{source.__name__} has a memory or is random, and its {type(owner).__name__} has a "
            "reset(): make the object callable and pass it, or use reddog_env.stateful"
        )
        return replace(policy, refusal=refusal)
    return policy


def _forgetting(policy: Policy, reset: Callable[[], Any], game: Game) -> Policy:
    def forget() -> None:
        if policy.forget:
            policy.forget()
        reset()

    def afresh(state: State, row: int) -> Floats:
        forget()
        return policy.probabilities(select(state, slice(row, row + 1)))

    if not is_single_step(game):
        return replace(policy, forget=forget, can_restart=True, side_by_side=False)
    # Each decision is a whole episode, which leaves nothing to remember.
    return Policy(
        lambda state: np.vstack([afresh(state, at) for at in range(len(state["spread"]))])
    )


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


def is_single_step(game: Game) -> bool:
    return isinstance(game, OneHand)
