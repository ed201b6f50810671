"""Policies in the forms that people hold them, and how each is bound to a game."""

from collections.abc import Callable
from typing import Any

from reddog_env import checks
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Model, Policy, PolicyLike
from reddog_env.policies.baselines import BUILT_IN
from reddog_env.policies.functions import batched, plain, stateful, stochastic
from reddog_env.policies.models import greedy, sampled
from reddog_env.policies.tabular import table
from reddog_env.policies.values import action_array, adding_critic, q_values

__all__ = [
    "BUILT_IN",
    "Adapter",
    "Model",
    "Policy",
    "PolicyLike",
    "batched",
    "bind",
    "q_values",
    "sampled",
    "stateful",
    "stochastic",
    "table",
    "with_critic",
]


def bind(policy: PolicyLike, game: Game) -> Policy:
    if isinstance(policy, Adapter):
        return policy.bind(game)
    if isinstance(policy, str):
        return BUILT_IN[checks.known("policy", policy, BUILT_IN)].bind(game)
    if hasattr(policy, "predict"):
        return greedy(policy).bind(game)
    if callable(policy):
        return plain(policy).bind(game)
    if hasattr(policy, "shape") or isinstance(policy, list):
        return action_array(policy).bind(game)
    raise TypeError(
        f"a policy is a function, a model with predict, or a built-in name, not {policy!r:.200}; "
        "a table of raises goes through reddog_env.table(), and a dict of Q-values through "
        "reddog_env.q_values()"
    )


def with_critic(policy: PolicyLike, function: Callable[[Any], Any]) -> Adapter:
    """`policy`, with a critic to be held against its own true values.

    Args:
        policy: Anything that `grade` takes.
        function: From a batch of observations to `(batch,)` state values.
    """
    if not callable(function):
        raise TypeError(f"with_critic() needs a function of a batch of observations: {function!r}")
    return Adapter(lambda game: adding_critic(bind(policy, game), function, game))
