"""Calls the `reset()` of a user's object before each episode, unless that would do harm."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import ALL, Floats, State, select
from reddog_env.core.streams import Streams, split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Memory, Policy, nothing_to_reset

REMEDY = "reddog_env.stateful grades a policy with a memory, and reddog_env.memoryless one without"

Answer = TypeVar("Answer")


def resetting(build: Callable[[Any], Policy], source: object, game: Game) -> Policy:
    """`build(source)`, with the kind of memory that a `reset()` on `source` implies."""
    policy = build(source)

    def answers_of(twin: object) -> Callable[[State], Floats]:
        copy = build(twin)
        return lambda state: copy.choose(state).as_rows()

    own_reset = safe_reset(source, answers_of, game)
    if own_reset is nothing_to_reset:
        has_one = hasattr(source, "reset") or hasattr(getattr(source, "__self__", None), "reset")
        if has_one and not policy.memory.is_certain and not game.single_step:
            return replace(policy, memory=Memory.OUT_OF_REACH)
        return policy

    def reset() -> None:
        policy.reset()
        own_reset()

    memory = Memory.PER_EPISODE if policy.memory.is_certain else Memory.RESETTABLE
    return replace(policy, memory=memory, reset=reset)


def safe_reset(
    source: object, answers_of: Callable[[Any], Callable[[State], Floats]], game: Game
) -> Callable[[], None]:
    """The `reset()` of `source`, if it has one. Its first call is tried on a copy."""
    own_reset = getattr(source, "reset", None)
    if not callable(own_reset) or not _takes_nothing(own_reset):
        return nothing_to_reset
    does_harm = cache(lambda: _wipes_what_it_learned(source, answers_of, game))

    def reset() -> None:
        if does_harm():
            raise ValueError(f"its reset() changes how the policy plays, for good: {REMEDY}")
        own_reset()

    return reset


def fit_to_episodes(policy: Policy, game: Game) -> Policy:
    """What the length of the game's episodes settles about a policy that is reset for each."""
    if policy.memory not in (Memory.RESETTABLE, Memory.PER_EPISODE):
        return policy
    if game.keeps_shoe:  # It will be played anyway, and a count may take many shoes to show itself.
        return replace(policy, memory=Memory.PER_EPISODE)
    if not game.single_step:
        return policy
    # Each decision is a whole episode, which leaves nothing to remember. It may still be random.
    q = policy.values.q and in_chunks(policy.values.q, 1, np.concatenate, policy.reset)
    choose = in_chunks(policy.choose, 1, Choices.concatenate, policy.reset)
    return Policy(choose, Memory.UNKNOWN, values=policy.values._replace(q=q))


def in_chunks(
    ask: Callable[[State], Answer],
    size: int,
    join: Callable[[list[Answer]], Answer],
    reset: Callable[[], None] = nothing_to_reset,
) -> Callable[[State], Answer]:
    """`ask`, for `size` states at a time, with a reset before each call."""

    def ask_each(state: State) -> Answer:
        answers = []
        for start in range(0, len(state["spread"]), size):
            reset()
            answers.append(ask(select(state, slice(start, start + size))))
        return join(answers)

    return ask_each


def _takes_nothing(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    return True


def _wipes_what_it_learned(
    source: object, answers_of: Callable[[Any], Callable[[State], Floats]], game: Game
) -> bool:
    """Tried on a copy: it shows no memory either before a reset or after, yet answers otherwise."""
    tables = game.tables(Streams(split_seed(0, 200)))
    tables.start(ALL)
    with suppress(Exception):  # It may not be fit to copy, or to play before its first reset.
        twin: Any = deepcopy(source)
        ask = answers_of(twin)
        before = ask(tables.state()), ask(tables.state())
        twin.reset()
        after = ask(tables.state()), ask(tables.state())
        steady = np.array_equal(*before) and np.array_equal(*after)
        return steady and not np.array_equal(before[0], after[0])
    return False
