"""Grades by playing, and finds out which policies must be graded so.

The cards only choose which decisions come up. Each decision is charged its exact regret, so the
luck of the third card stays out of the score.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from reddog_env.core.arrays import Floats, select
from reddog_env.core.streams import split_seed
from reddog_env.games import Game
from reddog_env.grading.ledger import CriticErrors, Ledger
from reddog_env.grading.results import Grade, Progress
from reddog_env.keys import Key
from reddog_env.keys.counting import Moments
from reddog_env.policies import Memory, Policy
from reddog_env.policies.resetting import REMEDY
from reddog_env.policies.rollouts import OnEpisodes, by_episode, rollout

BATCH = 4096
"""Episodes played at a time."""
HANDS, MAX_HANDS = 200_000, 4_000_000
"""The decisions played by default, and the most, where the key wants more for its own figures."""
PROBE_HANDS = 4096
SLOW_PROBE_HANDS = 512
"""For a policy that must be asked with batches of one."""
ROUNDING = 1e-5
"""A network's float32 sums may round differently at another place in a batch."""


def estimate(
    policy: Policy,
    key: Key,
    episodes: int | None,
    seed: int,
    progress: Progress,
    keep: OnEpisodes | None,
) -> Grade:
    """A seed deals the same episodes to every policy."""
    ledger, rng, played = Ledger(key), np.random.default_rng(seed), Moments()
    errors = CriticErrors(policy, key)
    while _share_done(played, key, episodes) < 1:
        progress(_share_done(played, key, episodes))
        size = min(BATCH, episodes - played.count) if episodes else BATCH
        turns = rollout(policy, key.game, split_seed(seed, size, played.count), rng, keep)
        sums = defaultdict[str, Floats](partial(np.zeros, size))  # By episode.
        for step, (rows, state, choices) in enumerate(turns):
            discount = key.gamma**step
            regrets = ledger.add(state, choices, np.ones(len(rows)), np.full(len(rows), discount))
            for name, figure in ({"regret": regrets} | key.tally(state)).items():
                sums[name][rows] += discount * figure
            sums["decisions"][rows] += 1
            errors.add_played(state, choices)
            ledger.merge()
        played.add(sums)
    best, regret = key.optimal_value(played), played.mean("regret")
    return Grade(
        value=best - regret,
        value_stderr=played.stderr(best=1, regret=-1),
        optimal_value=best,
        regret=regret,
        gamma=key.gamma,
        exact=False,
        stderr=played.stderr(regret=1),
        episodes=played.count,
        counting=key.counting(played) if key.gamma == 1 else None,
        **ledger.fields(played.count),
        **errors.fields(exact=False),
    )


def _share_done(played: Moments, key: Key, episodes: int | None) -> float:
    if episodes or not played.count:
        return played.count / (episodes or 1)
    wanted = HANDS if key.gamma < 1 or key.is_precise(played) else MAX_HANDS
    return played.total("decisions") / wanted


def probed(policy: Policy, game: Game) -> Policy:
    """`policy`, marked as having no memory if it always gives one observation the same answer.

    Asking out of order would ruin a memory that cannot be reset. So the policy is first watched in
    ordinary play, and only one that shows no memory there is asked out of order.
    """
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
