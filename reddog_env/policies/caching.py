"""Asks a policy without a memory about each observation only once."""

from collections.abc import Callable

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, select
from reddog_env.games import Game
from reddog_env.policies.base import Memory, Policy
from reddog_env.policies.values import Greedy


def asking_once(policy: Policy, game: Game) -> Policy:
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
