"""Calls a policy's own `reset()` before each episode, unless that would do harm."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.actions import Choices
from reddog_env.arrays import ALL, State, select
from reddog_env.games import Game
from reddog_env.policies.base import Policy
from reddog_env.streams import Streams, split_seed

_REMEDY = "reddog_env.stateful grades a policy with a memory, and a lambda one without"


def resetting(build: Callable[[Any], Policy], source: Any, game: Game) -> Policy:
    """`build(source)`, told of each new episode if `source` has a `reset()`."""
    policy, reset = build(source), getattr(source, "reset", None)
    if callable(reset) and _takes_nothing(reset):
        if _wipes_what_it_learned(build, source, game):
            raise ValueError(f"its reset() changes how the policy plays, for good: {_REMEDY}")
        return forgetting(policy, reset, game)
    if (reset or hasattr(getattr(source, "__self__", None), "reset")) and not game.single_step:
        refusal = "the policy has a memory or is random, and has a reset() that is not ours to call"
        return replace(policy, refusal=f"{refusal}: {_REMEDY}")
    return policy


def forgetting(policy: Policy, reset: Callable[[], Any], game: Game) -> Policy:
    def forget() -> None:
        if policy.forget:
            policy.forget()
        reset()

    def afresh(state: State) -> Choices:
        answers = []
        for row in range(len(state["spread"])):
            forget()
            answers.append(policy.choose(select(state, slice(row, row + 1))))
        return Choices.concatenate(answers)

    if game.single_step:  # Each decision is a whole episode, which leaves nothing to remember.
        return Policy(afresh)
    # In a shoe it will be played anyway, and a count may take many shoes to show itself.
    remembers = policy.remembers or game.keeps_shoe
    return replace(policy, forget=forget, can_restart=True, side_by_side=False, remembers=remembers)


def _takes_nothing(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    return True


def _wipes_what_it_learned(build: Callable[[Any], Policy], source: Any, game: Game) -> bool:
    """Tried on a copy: it shows no memory either before a reset or after, yet plays otherwise."""
    tables = game.tables(Streams(split_seed(0, 200)))
    tables.start(ALL)
    with suppress(Exception):  # It may not be fit to copy, or to play before its first reset.
        policy = build(twin := deepcopy(source))

        def answers() -> list[Any]:
            return [np.hstack(np.broadcast_arrays(*policy.choose(tables.state()))) for _ in (1, 2)]

        before = answers()
        twin.reset()
        after = answers()
        steady = np.array_equal(*before) and np.array_equal(*after)
        return steady and not np.array_equal(before[0], after[0])
    return False
