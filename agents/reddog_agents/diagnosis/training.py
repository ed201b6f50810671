"""Finds in a log the steps that belong to a script's training, and to its first learner."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Steps = NDArray[Any]
"""A log's records: a probe's `STEP`, or a recorder's `REAL_STEP`."""
LONG_ENOUGH = 20_000
"""Steps after which slow learning is no excuse."""
SHORT_LIVED, WHOLE_TRAINING = 100, 2000
"""Envs with fewer steps than these served one episode, and one part of a training."""
WINDOW, CLEAR_GAIN = 100, 0.2


def training_rows(log: Steps) -> NDArray[np.bool_]:
    """The steps of the envs that it trains in.

    Those were made by one line of code, and take most of the steps. But an evaluation seldom
    changes its mind about a hand, so the steps of a line whose envs do count tenfold. If they
    also last for the whole run, they are no random baseline, and they count however few they are.
    """
    sites, counts = np.unique(log["site"], return_counts=True)
    if not len(sites):
        return np.zeros(0, bool)
    varies = [_changes_of_mind(log[log["site"] == site]) > 0.01 for site in sites]
    quarter = len(log) // 4
    lasts = np.isin(sites, np.intersect1d(log["site"][:quarter], log["site"][3 * quarter :]))
    weight = len(log) if any(lasts & varies) else 10
    rows = log["site"] == sites[np.argmax(counts * np.where(varies, weight, 1))]
    _, env, counts = np.unique(log["env"], return_inverse=True, return_counts=True)
    usual = np.percentile(counts[env][rows], 50, method="higher")
    if usual >= SHORT_LIVED:  # Two batches may share a line. The envs of one take equal steps.
        rows &= (counts[env] < 1.2 * usual) & (1.2 * counts[env] > usual)
    return np.asarray(rows)


def until_new_envs(log: Steps) -> Steps:
    """The log until the line that made its training envs makes their successors."""
    if not len(log):
        return log
    rows = np.flatnonzero(log["site"] == log["site"][training_rows(log)][0])
    envs = log["env"][rows]
    last = np.flatnonzero(envs == envs[0])[-1]
    later = rows[~np.isin(envs, envs[: last + 1])]
    # The rest of a batch takes its first steps long before its first env takes its last.
    return log[: later[0]] if len(later) and last >= WHOLE_TRAINING else log


def first_learner(log: Steps) -> Steps:
    """A probe's log until a second learner starts, in new envs or in the same ones.

    In the same ones, a long spell of right choices gives way at once to a beginner's, which then
    improve again. A learner that merely collapses does not improve again.
    """
    log = until_new_envs(log)
    rows = np.flatnonzero(training_rows(log) & (log["hand"] >= 2))
    is_right = (log["position"][rows] > 0.5) == (log["hand"][rows] % 2 == 0)
    shares = is_right[: len(rows) // WINDOW * WINDOW].reshape(-1, WINDOW).mean(axis=1)
    for at in range(4, len(shares) - 4):
        learned = shares[at // 2 : at - 1].mean()
        falls = shares[at - 2] > learned - 0.1 and shares[at : at + 2].mean() < learned - CLEAR_GAIN
        repeats = shares[at : 2 * at]
        if falls and len(repeats) == at and abs(repeats - shares[:at]).mean() < 0.08:
            return log[: rows[(at - 1) * WINDOW]]
    return log


def _changes_of_mind(log: Steps) -> float:
    by_hand = log[np.argsort(log["hand"], kind="stable")]
    changes = (np.diff(by_hand["position"]) != 0) & (np.diff(by_hand["hand"]) == 0)
    return float(changes.sum() / len(log))
