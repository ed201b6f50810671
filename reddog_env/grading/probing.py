"""Finds out whether a policy's answer depends on the observation alone.

Asking out of order would ruin a memory that cannot be reset. So the policy is first watched in
ordinary play, and only one that shows no memory there is asked out of order.
"""

from dataclasses import replace

import numpy as np

from reddog_env.core.arrays import select
from reddog_env.core.streams import split_seed
from reddog_env.games import Game
from reddog_env.policies import Memory, Policy
from reddog_env.policies.resetting import REMEDY
from reddog_env.policies.rollouts import by_episode, rollout

PROBE_HANDS = 4096
SLOW_PROBE_HANDS = 512
"""For a policy that must be asked with batches of one."""
ROUNDING = 1e-5
"""A network's float32 sums may round differently at another place in a batch."""


def probed(policy: Policy, game: Game) -> Policy:
    """`policy`, marked as having no memory if it always gives one observation the same answer."""
    if policy.memory is Memory.NONE or policy.memory.is_certain:
        return policy
    if _is_repeatable(policy, game):
        return replace(policy, memory=Memory.NONE)
    if policy.memory is Memory.OUT_OF_REACH:
        raise ValueError(
            "the policy has a memory or is random, and has a reset() that is not ours to call: "
            + REMEDY
        )
    return policy


def _is_repeatable(policy: Policy, game: Game) -> bool:
    quick = policy.act_one or game.single_step
    seeds = split_seed(0, max((PROBE_HANDS if quick else SLOW_PROBE_HANDS) // game.length, 6))
    # The first episodes come again at the end, so that randomness shows even if no state recurs.
    seeds = np.append(seeds, seeds[: len(seeds) // 2])
    states, choices = by_episode(rollout(policy, game, seeds, np.random.default_rng(0)))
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
    if policy.memory.can_reset or game.single_step:
        return False
    raise ValueError(
        "the policy answered differently when it was asked out of order, which may have upset a "
        "memory that it keeps. Make a new one, and grade it through reddog_env.stateful, or give "
        "it a reset(). If it is random, give its probabilities through reddog_env.stochastic"
    )
