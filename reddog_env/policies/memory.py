"""A policy's memory: what the user has declared, and a probe for what they have not.

Only a `reset` that was passed to `stateful` is ever called. An object's own `reset()` might just as
well erase what it has learned.
"""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, select
from reddog_env.core.streams import split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Policy, in_chunks
from reddog_env.policies.functions import Greedy
from reddog_env.policies.rollouts import by_episode, rollout

PROBE_HANDS = 4096
SLOW_PROBE_HANDS = 512
"""For a policy that must be asked with batches of one."""
ROUNDING = 1e-5
"""A network's float32 sums may round differently at another place in a batch."""
_DECLARE = (
    "wrap it in stateful(policy, reset=...) if it must be reset before each episode, or in "
    "memoryless(policy) if its answer depends on the observation alone"
)


def bind_if_declared(adapter: Adapter, game: Game) -> Policy:
    """Bind `adapter`, unless it has a `reset()` and its memory has not been declared."""
    if _has_reset(adapter.source):
        raise ValueError(f"the policy has a reset() method: {_DECLARE}")
    policy = adapter.bind(game)
    if _has_reset(getattr(adapter.source, "__self__", None)):
        policy = probed(policy, game)
        if policy.memory is Memory.UNKNOWN:
            raise ValueError(
                f"the policy has a memory or is random, and its object has a reset(): {_DECLARE}"
            )
    if game.single_step and policy.memory is Memory.EPISODE and not policy.per_table:
        # Each decision is a whole episode, which leaves nothing to remember. It may be random.
        q = policy.values.q and in_chunks(policy.values.q, 1, np.concatenate, policy.reset)
        choose = in_chunks(policy.choose, 1, Choices.concatenate, policy.reset)
        return Policy(choose, values=policy.values._replace(q=q))
    return policy


def with_reset(policy: Policy, users_reset: Callable[[], Any]) -> Policy:
    """`policy`, played one episode at a time with `users_reset` before each."""

    def reset() -> None:
        policy.reset()
        users_reset()

    return replace(policy, memory=Memory.EPISODE, reset=reset, per_table=False)


def asking_once(policy: Policy, game: Game) -> Policy:
    """`policy`, asked about each observation only once."""
    if policy.memory is Memory.NONE:
        return policy
    if policy.memory is Memory.EPISODE:
        raise ValueError("this policy has a memory: grade it without memoryless()")
    if isinstance(policy.choose, Greedy):  # Its choices and its values come from the same call.
        q = _cached(policy.choose.q, game)
        return Policy(Greedy(q, game), Memory.NONE, values=policy.values._replace(q=q))
    rows = _cached(lambda state: policy.choose(state).as_rows(), game)
    return Policy(lambda state: Choices.from_rows(rows(state)), Memory.NONE, values=policy.values)


def probed(policy: Policy, game: Game) -> Policy:
    """`policy`, marked as having no memory if it always gives one observation the same answer."""
    if policy.memory is Memory.UNKNOWN and _is_repeatable(policy, game):
        return replace(policy, memory=Memory.NONE)
    return policy


def takes_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    except ValueError:  # Some built-ins, such as dict.clear, have no signature.
        pass
    return True


def _has_reset(source: object) -> bool:
    return callable(getattr(source, "reset", None))


def _is_repeatable(policy: Policy, game: Game) -> bool:
    """Asking out of order would corrupt a memory, so the policy is first watched in normal play."""
    quick = policy.act_one or game.single_step
    seeds = split_seed(0, max((PROBE_HANDS if quick else SLOW_PROBE_HANDS) // game.length, 6))
    # The first episodes come again at the end, so that randomness shows even if no state recurs.
    seeds = np.append(seeds, seeds[: len(seeds) // 2])
    _, states, choices, *_ = by_episode(rollout(policy, game, seeds, np.random.default_rng(0)))
    answers = choices.as_rows()
    observations = np.column_stack([states[name] for name in game.features()])
    grouped = np.lexsort(observations.T)
    repeats = ~np.diff(observations[grouped], axis=0).any(axis=1)
    if not (abs(np.diff(answers[grouped], axis=0))[repeats] <= ROUNDING).all():
        return False
    order = np.random.default_rng(0).permutation(len(answers))
    shuffled = policy.choose_afresh(select(states, order)).as_rows()
    if np.allclose(shuffled, answers[order], 0, ROUNDING):
        return True
    if policy.can_reset or game.single_step:
        return False
    raise ValueError(
        "the policy answered differently when it was asked out of order, which may have corrupted "
        "its memory. Make a new one, and wrap it in reddog_env.stateful. If it is random, give its "
        "probabilities through reddog_env.stochastic"
    )


def _cached(ask: Callable[[State], Floats], game: Game) -> Callable[[State], Floats]:
    """`ask` gives a row for each state. Rows are kept as bytes, since a shoe may have millions."""
    answers: dict[bytes, bytes] = {}

    def look_up(state: State) -> Floats:
        seen = np.column_stack([state[name] for name in game.features()]).astype(np.float32)
        keys = [row.tobytes() for row in seen]
        new = {key: row for row, key in enumerate(keys) if key not in answers}
        if new:
            rows = ask(select(state, list(new.values()))).astype(float)
            answers.update(zip(new, (row.tobytes() for row in rows), strict=True))
        return np.frombuffer(b"".join(answers[key] for key in keys)).reshape(len(keys), -1).copy()

    return look_up
