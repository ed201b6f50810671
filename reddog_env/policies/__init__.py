"""Policies in the forms that people hold them, and how each is bound to a game."""

from reddog_env import checks
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Model, Policy, PolicyLike
from reddog_env.policies.baselines import BUILT_IN
from reddog_env.policies.functions import batched, plain, stateful, stochastic
from reddog_env.policies.models import greedy, sampled
from reddog_env.policies.tabular import table

__all__ = [
    "BUILT_IN",
    "Adapter",
    "Model",
    "Policy",
    "PolicyLike",
    "batched",
    "bind",
    "sampled",
    "stateful",
    "stochastic",
    "table",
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
    raise TypeError(
        f"a policy is a function, a model with predict, or a built-in name, not {policy!r}; "
        "a table of raises goes through reddog_env.table()"
    )
