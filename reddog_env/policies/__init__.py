"""Turns each form of policy that users have into a `Policy` for one game."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reddog_env.core import checks
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Model, Policy, PolicyLike
from reddog_env.policies.baselines import BUILT_IN, BestPlay, table
from reddog_env.policies.functions import (
    adding_critic,
    batched,
    check_function,
    new_for_each_episode,
    plain,
)
from reddog_env.policies.memory import asking_once, bind_if_declared, takes_no_arguments, with_reset
from reddog_env.policies.models.predicting import adapt_model, sampled
from reddog_env.policies.tables import action_table, q_values, stochastic
from reddog_env.unwrapping import Change


def adapt(policy: PolicyLike, *, ignore_wrappers: bool = False) -> Adapter:
    """The adapter that suits the form in which a policy was given."""
    adapter = _adapt(policy)
    if ignore_wrappers and adapter.wrappers:
        return replace(adapter.rebound(adapter.bind), wrappers=adapter.wrappers.ignoring_unknown())
    return adapter


def bind(policy: PolicyLike, game: Game, gamma: float = 1) -> Policy:
    """`policy`, ready to play `game`. Only the built-in "optimal" depends on `gamma`."""
    adapter = adapt(policy)
    if adapter.wrappers and (unknown := adapter.wrappers.first(Change.UNKNOWN)):
        raise ValueError(f"in the model's env, {unknown}")
    bound = bind_if_declared(adapter, game)
    if isinstance(bound.choose, BestPlay):
        return replace(bound, choose=BestPlay(game, gamma))
    return bound


def stateful(
    policy: PolicyLike | Callable[[], Any], *, reset: Callable[[], Any] | None = None
) -> Adapter:
    """A policy with a memory, which is cleared before each episode.

    Args:
        policy: With `reset`, anything that `grade` takes. Without it, a class or a function of no
            arguments that makes a new policy, which is called for each episode.
        reset: Clears the memory of `policy`, as in `stateful(agent, reset=agent.reset)`.
    """
    given: Any = policy
    if reset is None:
        if not takes_no_arguments(given):
            raise TypeError(
                "stateful() needs a function of no arguments that makes a policy, or a policy and "
                f"its reset, as in stateful(agent, reset=agent.reset); it got {policy!r:.200}"
            )
        return new_for_each_episode(given)
    if not takes_no_arguments(reset):
        raise TypeError(
            f"stateful()'s reset must be a function of no arguments, not {reset!r:.200}"
        )
    inner = _adapt(given, may_probe=False)
    return inner.rebound(lambda game: with_reset(inner.bind(game), reset), declared=True)


def memoryless(policy: PolicyLike) -> Adapter:
    """Declares that the answer of `policy` depends on the observation alone.

    In one grade it is asked once for each distinct observation. It is neither probed nor reset.
    """
    inner = _adapt(policy, may_probe=False)
    return inner.rebound(lambda game: asking_once(inner.bind(game), game), declared=True)


def with_critic(policy: PolicyLike, function: Callable[[Any], Any]) -> Adapter:
    """`policy`, with a critic that is graded against the policy's true state values.

    Args:
        policy: Anything that `grade` takes.
        function: From a batch of observations to `(batch,)` state values.
    """
    check_function("with_critic", function)
    inner = _adapt(policy)
    return inner.rebound(lambda game: adding_critic(inner.bind(game), function, game))


def _adapt(policy: PolicyLike, may_probe: bool = True) -> Adapter:
    if isinstance(policy, Adapter):
        return policy
    if isinstance(policy, str):
        return BUILT_IN[checks.known("policy", policy, BUILT_IN)]
    if hasattr(policy, "predict"):
        return adapt_model(policy, may_probe)
    if callable(policy):
        return plain(policy)
    if hasattr(policy, "shape") or isinstance(policy, list):
        return action_table(policy)
    if hasattr(policy, "policy"):
        raise TypeError(f"a {type(policy).__name__} is not a policy: pass its .policy")
    raise TypeError(
        f"a policy is a function, a model with predict, or a built-in name, not {policy!r:.200}; "
        "a table of raises goes through reddog_env.table(), and a dict of Q-values through "
        "reddog_env.q_values()"
    )
