"""Summaries over seeds, with 95% intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from reddog_agents.watching import Point

RESAMPLES = 5000


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


def share(successes: int, trials: int) -> Estimate:
    """With Wilson's interval, which stays honest at none and at all."""
    interval = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(interval.low), float(interval.high))


def iqm(samples: Any, axis: int = 0) -> Any:
    """The interquartile mean: that of the middle half."""
    return stats.trim_mean(samples, 0.25, axis=axis)


def iqm_with_interval(samples: Sequence[float]) -> Estimate:
    """With a percentile bootstrap, for which one seed is too few."""
    if len(samples) < 2:
        return Estimate(samples[0], None, None)
    interval = stats.bootstrap(
        (np.array(samples),), iqm, n_resamples=RESAMPLES, batch=500, method="percentile", rng=0
    ).confidence_interval
    return Estimate(float(iqm(samples)), float(interval.low), float(interval.high))


def settled_at(curve: Sequence[Point]) -> int | None:
    """The hands from which every check found the policy optimal; None if the last did not."""
    settled = None
    for point in curve:
        if point.regret:
            settled = None
        elif settled is None:
            settled = point.steps
    return settled


def quantile_or_never(hands: Sequence[int | None], level: float) -> int | None:
    """Runs that never got there rank above all others, and are not dropped."""
    ranked = [np.inf if one is None else one for one in hands]
    quantile = np.quantile(ranked, level, method="higher")
    return int(quantile) if np.isfinite(quantile) else None
