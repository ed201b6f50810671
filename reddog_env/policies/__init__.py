"""Policies in the forms that people hold them, and how each is bound to a game."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.core import checks
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, select
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Model, Policy, PolicyLike
from reddog_env.policies.baselines import BUILT_IN, BestPlay, table
from reddog_env.policies.functions import (
    Greedy,
    action_array,
    adding_critic,
    batched,
    check_function,
    plain,
    q_values,
    stateful,
    stochastic,
)
from reddog_env.policies.models.predicting import adapt_model, sampled
from reddog_env.policies.resetting import fit_to_episodes


def bind(policy: PolicyLike, game: Game, gamma: float = 1) -> Policy:
    """`policy`, ready to play `game`. Only the built-in best play depends on `gamma`."""
    bound = adapt(policy).bind(game)
    if isinstance(bound.choose, BestPlay):
        return replace(bound, choose=BestPlay(game, gamma))
    return fit_to_episodes(bound, game)


def adapt(policy: PolicyLike) -> Adapter:
    """The adapter that suits the form in which a policy was given."""
    if isinstance(policy, Adapter):
        return policy
    if isinstance(policy, str):
        return BUILT_IN[checks.known("policy", policy, BUILT_IN)]
    if hasattr(policy, "predict"):
        return adapt_model(policy)
    if callable(policy):
        return plain(policy)
    if hasattr(policy, "shape") or isinstance(policy, list):
        return action_array(policy)
    raise TypeError(
        f"a policy is a function, a model with predict, or a built-in name, not {policy!r:.200}; "
        "a table of raises goes through reddog_env.table(), and a dict of Q-values through "
        "reddog_env.q_values()"
    )


def memoryless(policy: PolicyLike) -> Adapter:
    """Your word that the answer of `policy` depends on the observation alone.

    In one grade it is asked once for each distinct observation. It is neither probed nor reset.
    """
    if hasattr(policy, "predict") and not isinstance(policy, Adapter):
        inner = adapt_model(policy, may_probe=False)
    else:
        inner = adapt(policy)
    return Adapter(lambda game: asking_once(inner.bind(game), game), inner.attachment)


def asking_once(policy: Policy, game: Game) -> Policy:
    """`policy`, asked about each observation only once."""
    if policy.memory is Memory.NONE:
        return policy
    if policy.memory.is_certain:
        raise ValueError("this policy has a memory: grade it without memoryless()")
    if isinstance(policy.choose, Greedy):  # Its choices and its values come from the same call.
        q = _cached(policy.choose.q, game)
        return Policy(Greedy(q, game), Memory.NONE, values=policy.values._replace(q=q))
    rows = _cached(lambda state: policy.choose(state).as_rows(), game)
    return Policy(lambda state: Choices.from_rows(rows(state)), Memory.NONE, values=policy.values)


def _cached(ask: Callable[[State], Floats], game: Game) -> Callable[[State], Floats]:
    """`ask` gives a row for each state. Rows are kept as bytes, since a shoe may have millions."""
    answers: dict[bytes, bytes] = {}

    def look_up(state: State) -> Floats:
        seen = np.column_stack([state[name] for name in game.features()]).astype(np.int32)
        keys = [row.tobytes() for row in seen]
        new = {key: row for row, key in enumerate(keys) if key not in answers}
        if new:
            rows = ask(select(state, list(new.values()))).astype(float)
            answers.update(zip(new, (row.tobytes() for row in rows), strict=True))
        return np.frombuffer(b"".join(answers[key] for key in keys)).reshape(len(keys), -1).copy()

    return look_up


def with_critic(policy: PolicyLike, function: Callable[[Any], Any]) -> Adapter:
    """`policy`, with a critic to be held against its own true values.

    Args:
        policy: Anything that `grade` takes.
        function: From a batch of observations to `(batch,)` state values.
    """
    check_function("with_critic", function)
    inner = adapt(policy)
    return Adapter(lambda game: adding_critic(inner.bind(game), function, game), inner.attachment)
