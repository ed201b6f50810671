"""One agent's seeds against another's, by their ranks alone. A lower score is a better one."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from reddog_env.core.arrays import Floats

LEVEL = 0.05
"""Two-sided, since the leader is picked after the scores are seen."""
FEWEST_SEEDS = 4
"""With three seeds each, one of two equal agents is ahead on every seed in 10% of studies."""
MOST_SEEDS = 1000
SHUFFLES = 20_000
"""Up to 8 seeds each, this covers every permutation. With more seeds it is a random sample."""
POWER = 0.8


class Scores(NamedTuple):
    """Each seed's score lies between two bounds. They differ if it never became optimal."""

    least: Floats
    most: Floats
    stderr: float = 0.0
    """Of an estimated grade. All seeds share its episodes, so more seeds do not shrink it."""


class Gap:
    """How far a rival is behind the leader, over all pairs of seeds. `--json` prints this."""

    def __init__(self, leader: Scores, rival: Scores, as_ratio: bool) -> None:
        margin = float(stats.norm.ppf(1 - LEVEL / 2)) * math.hypot(leader.stderr, rival.stderr)
        leader, rival = (Scores(*np.array(one[:2])[:, :MOST_SEEDS]) for one in (leader, rival))
        between = np.divide.outer if as_ratio else np.subtract.outer
        least = np.sort(between(rival.least, leader.most), axis=None)
        most = np.sort(between(rival.most, leader.least), axis=None)
        self.typical = float(np.median(least))
        self.is_bound = bool(np.median(most) > self.typical)  # Then `typical` is a lower bound.
        self.smallest = float(least[0]) - margin  # The rival's best seed to the leader's worst.

        # The 95% interval, if there are seeds enough for one.
        seeds = len(leader.most)
        rank = _interval_rank(seeds, len(rival.most))
        self.low = float(least[rank - 1]) - margin if rank else None
        self.high = float(most[-rank]) + margin if rank else None

        ranks = stats.rankdata([*leader.most, *rival.most])
        self.p, _ = _rank_test(tuple(sorted(ranks[:seeds])), tuple(sorted(ranks[seeds:])))
        # The chance that a seed of the leader's beats one of the rival's.
        ahead = 1 - (ranks[:seeds].sum() - seeds * (seeds + 1) / 2) / len(least)
        if margin and self.typical <= margin:
            ahead = min(ahead, 0.5)
        self.is_clear = bool(self.p <= LEVEL and ahead > 0.5)
        self.on_every_seed = bool(ahead == 1 and least[0] > margin)
        self.seeds_to_settle = None if self.is_clear else _seeds_to_settle(ahead, seeds)


@cache
def _rank_test(ours: tuple[float, ...], theirs: tuple[float, ...]) -> tuple[float, Floats]:
    """Wilcoxon's rank-sum test, by permutation to be exact under ties: p, and the null sums."""
    if min(len(ours), len(theirs)) < 2:  # SciPy needs two of each.
        return 1.0, np.zeros(1)
    test = stats.permutation_test(
        (np.array(ours), np.array(theirs)),
        lambda first, _, axis: first.sum(axis),
        vectorized=True,
        n_resamples=SHUFFLES,
        batch=1000,
        rng=0,
    )
    return float(test.pvalue), np.asarray(test.null_distribution)


def _interval_rank(ours: int, theirs: int) -> int:
    """The k for which the Hodges-Lehmann interval runs from the k-th gap to the k-th last."""
    _, sums = _rank_test(tuple(range(1, ours + 1)), tuple(range(ours + 1, ours + theirs + 1)))
    return max(int(np.sort(sums)[int(len(sums) * LEVEL / 2)]) - ours * (ours + 1) // 2, 0)


def _seeds_to_settle(ahead: float, seeds: int) -> int | None:
    """Seeds for each agent to confirm a lead, if there is one: by Noether's formula."""
    if ahead <= 0.5:
        return None
    if ahead == 1:  # The leader has not lost once.
        return FEWEST_SEEDS
    z = stats.norm.ppf(1 - LEVEL / 2) + stats.norm.ppf(POWER)
    return max(math.ceil(z**2 / (6 * (ahead - 0.5) ** 2)), seeds + 1)
