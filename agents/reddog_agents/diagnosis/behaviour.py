"""What the order of a learner's actions shows about how it is built."""

import numpy as np

from reddog_agents.diagnosis.actions import Table
from reddog_agents.diagnosis.faults import ANY, GRADIENT, GREEDY, TABLE
from reddog_agents.diagnosis.probe.choices import CLOSING, OPENING, OUTCOMES, hands_of
from reddog_agents.diagnosis.training import Steps

Logs = list[tuple[Table, Steps]]
"""The training steps at each table."""
ENOUGH_STEPS, ENOUGH_VISITS = 4000, 100


def kinds_of(logs: Logs) -> set[str]:
    """The kinds of learner that it could be, judged on a hand where the action changes nothing.

    A policy gradient keeps sampling there. A greedy learner varies only as much as it explores,
    or stays with each action for a while.
    """
    if not logs or len(logs[0][1]) < ENOUGH_STEPS or any("aim" in table for table, _ in logs):
        return ANY
    table, log = logs[0]
    # A policy gradient may settle even there, so the early steps are looked at most closely.
    parts = np.split(log, [n for n in 1000 * 2 ** np.arange(7) if n + 1000 <= len(log)])
    floor = np.array([_changes(part, *hands_of(table, "easy")) for part in parts])
    soon, later = (np.array([_changes(p, OPENING, lag=n) for p in parts]) - floor for n in (1, 20))
    if np.any((soon > 0.25) & (soon > 0.85 * later)):
        return GRADIENT
    if floor[-1] > 0.42:  # Only an off-policy learner can learn while it acts at random.
        return GREEDY
    closing = _changes(parts[-1], CLOSING) - floor[-1]
    if max(*soon[-3:], closing) > 0.12 or floor[-2:].mean() < 0.005:
        return ANY
    # The closing hand pays nothing, so a table's row stays at 0, and argmax takes the first action.
    is_table = all(_raises(log, CLOSING) < _explored(table, log) for table, log in logs)
    return TABLE if is_table else GREEDY


def never_updates_last_step(logs: Logs) -> bool:
    """Whether it has always kept to the first action on the choices that end an episode."""
    untouched = [
        np.sum(log["hand"] == hand) >= ENOUGH_VISITS
        and all(_raises(part, hand) < _explored(table, part) for part in (log[:ENOUGH_STEPS], log))
        for table, log in logs
        for name in {"leak", "ending"} & {*table}
        for hand in hands_of(table, name)
    ]
    return len(untouched) == 4 and all(untouched)


def _explored(table: Table, log: Steps) -> float:
    """A little above the share of raises that exploration alone accounts for."""
    calls = [hands_of(table, name)[1] for name in table if name != OUTCOMES]
    share = float(np.percentile([_raises(log, hand) for hand in calls], 25))
    return min(share + 0.02 + 3 * (share * 8 * len(table) / len(log)) ** 0.5, 0.7)


def _raises(log: Steps, hand: int) -> float:
    positions = log["position"][log["hand"] == hand]
    return float(np.mean(positions > 0.5)) if len(positions) else 0.5


def _changes(log: Steps, *hands: int, lag: int = 1) -> float:
    """How often its action in a hand differs from that of `lag` visits before."""
    visits = [log["position"][log["hand"] == hand] for hand in hands]
    differs = np.concatenate([one[lag:] != one[:-lag] for one in visits])
    return float(differs.mean()) if len(differs) else 0.5
