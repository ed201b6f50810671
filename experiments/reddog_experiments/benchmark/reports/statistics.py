"""Summaries over seeds, with intervals that hold the truth at least 95% of the time."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from reddog_agents.runs.record import Record
from reddog_agents.training.monitoring import Point, resolution
from reddog_agents.wording import hands_in
from reddog_env.core.arrays import Floats

RESAMPLES = 5000
# A bootstrap of few seeds is too narrow: at 3 seeds, a nominal 95% interval covers 74%. From
# MIN_SEEDS up, one at NOMINAL_LEVEL covers 95% (the tests simulate it).
MIN_SEEDS, NOMINAL_LEVEL = 10, 0.99
SAME_BUDGET = 1.1
"""Budgets within this ratio count as equal: runs end on whole batches."""


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


def share(successes: int, trials: int) -> Estimate:
    """With Clopper and Pearson's interval, which holds at any count and any true share."""
    interval = stats.binomtest(successes, trials).proportion_ci(method="exact")
    return Estimate(successes / trials, float(interval.low), float(interval.high))


def iqm(samples: ArrayLike, axis: int = 0) -> Floats:
    """The interquartile mean: the mean of the middle half."""
    return np.asarray(stats.trim_mean(np.asarray(samples, float), 0.25, axis=axis))


def iqm_with_interval(samples: Sequence[float]) -> Estimate:
    """With a percentile bootstrap, if there are enough seeds for it."""
    if len(samples) < MIN_SEEDS:
        return Estimate(float(iqm(samples)), None, None)
    low, high = stats.bootstrap(
        (np.array(samples),),
        iqm,
        n_resamples=RESAMPLES,
        batch=500,
        confidence_level=NOMINAL_LEVEL,
        method="percentile",
        rng=0,
    ).confidence_interval
    return Estimate(float(iqm(samples)), float(low), float(high))


def settled_at(curve: Sequence[Point]) -> int | None:
    """The steps from which every check found the policy optimal; None if the last did not."""
    optimal = list(takewhile(lambda point: point.regret <= 0, reversed(curve)))
    return optimal[-1].steps if optimal else None


def checks_near(record: Record, steps: int) -> list[Point]:
    """The last check within `steps`. If that is early, the next too, unless it is much later."""
    before = [point for point in record.curve if point.steps <= steps][-1:]
    reach = 1 + resolution(record.make_game()) if before else SAME_BUDGET
    return before + [point for point in record.curve if steps <= point.steps <= reach * steps][:1]


def hands_to_optimal(record: Record, until: float = math.inf) -> int | None:
    """As it would have been measured if the run had been stopped after `until` steps."""
    curve = [point for point in record.curve if point.steps <= until]
    steps = settled_at(curve) if record.is_watched else None
    return steps and int(hands_in(steps, record.make_game()))


def median_and_95th(hands: Sequence[int | None]) -> list[int | None]:
    """The median and the 95th percentile. None means never, and ranks above every number."""
    ranked = [np.inf if one is None else one for one in hands]
    found = np.median(ranked), np.quantile(ranked, 0.95, method="higher")
    return [round(one) if np.isfinite(one) else None for one in found]
