"""Estimates a grade by playing, where it cannot be computed.

The cards only choose which decisions come up. Each decision is charged its exact regret, so the
luck of the third card stays out of the score.
"""

from collections import defaultdict
from functools import partial

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.core.streams import split_seed
from reddog_env.grading.ledger import CriticErrors, Ledger
from reddog_env.grading.results import Grade, Progress
from reddog_env.keys import Key
from reddog_env.keys.counting import Moments
from reddog_env.policies import Policy
from reddog_env.policies.base import OnEpisodes, RecordedEpisodes
from reddog_env.policies.rollouts import by_episode, rollout

BATCH = 4096
"""Episodes played at a time."""
HANDS, MAX_HANDS = 200_000, 4_000_000
"""The decisions played by default, and the limit when the key needs more for precision."""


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
        seeds, kept = split_seed(seed, size, played.count), []
        sums = defaultdict[str, Floats](partial(np.zeros, size))  # By episode.
        for step, turn in enumerate(rollout(policy, key.game, seeds, rng)):
            rows, state, choices, *_ = turn
            discount = key.gamma**step
            regrets = ledger.add(state, choices, np.ones(len(rows)), np.full(len(rows), discount))
            for name, figure in ({"regret": regrets} | key.tally(state)).items():
                sums[name][rows] += discount * figure
            sums["decisions"][rows] += 1
            errors.add_played(state, choices)
            ledger.merge()
            if keep:  # The states take the most memory, and the seeds can deal them again.
                kept.append(turn._replace(state={}, following={}))
        played.add(sums)
        if keep:
            rows, _, choices, raised, *_ = by_episode(kept)
            keep(seeds, RecordedEpisodes(rows.searchsorted(np.arange(size)), raised, choices))
    best, regret = key.optimal_value(played), played.mean("regret")
    return Grade(
        value=best - regret,
        value_stderr=played.stderr(best=1, regret=-1),
        optimal_value=best,
        regret=regret,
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
