"""Grades by playing, where states cannot be listed or a policy cannot be tabulated.

The cards only choose which decisions come up. Each decision is charged its exact regret, so the
luck of the third card stays out of the score.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reddog_env.arrays import Floats
from reddog_env.grades import Counting, Grade, Ledger
from reddog_env.keys import ExactKey, HandKey, Key
from reddog_env.playing import Turn, play
from reddog_env.policies import Policy
from reddog_env.streams import spread_out

LANES = 4096
HANDS = 200_000
"""Played by default; a shoe goes on until its counting gain is known to `GAIN_ERROR`."""
GAIN_ERROR = 0.015
MAX_HANDS = 4_000_000
LONE_HANDS = 20_000
"""The default where episodes must be played one at a time."""


@dataclass
class Episodes:
    """A figure for each episode played."""

    hands: Floats
    regret: Floats
    best: Floats
    """The summed worth of the best raises, in a shoe."""
    gain: Floats
    """The regret of the best policy that sees only the spread, in a shoe."""


def estimate(policy: Policy, key: Key, episodes: int | None, seed: int, lanes: int) -> Grade:
    """Play `lanes` episodes at a time. A seed deals the same episodes to every policy."""
    ledger, rng = Ledger(key), np.random.default_rng(seed)
    totals = np.zeros((4, 0))
    while not _enough(Episodes(*totals), key, episodes, lanes):
        done = totals.shape[1]
        seeds = spread_out(seed, min(lanes, episodes - done) if episodes else lanes, done)
        turns = play(policy, key.game, seeds, rng)
        totals = np.hstack([totals, _tally(turns, ledger, len(seeds))])
    return _grade(Episodes(*totals), ledger)


def _enough(played: Episodes, key: Key, episodes: int | None, lanes: int) -> bool:
    if episodes or len(played.hands) < 2:
        return len(played.hands) == episodes
    hands = played.hands.sum()
    if lanes == 1 or isinstance(key, ExactKey):
        return bool(hands >= (LONE_HANDS if lanes == 1 else HANDS))
    precise = _stderr(played.gain) <= GAIN_ERROR * played.gain.mean()
    return bool(hands >= (HANDS if precise else MAX_HANDS))


def _tally(turns: Iterator[Turn], ledger: Ledger, episodes: int) -> Floats:
    """The rows of `Episodes`."""
    key, totals = ledger.key, np.zeros((4, episodes))
    one_hand = HandKey(key.game)
    by_spread = one_hand.costs(one_hand.states).argmin(axis=1)
    for rows, state, probabilities in turns:
        costs, ones = key.costs(state), np.ones(len(rows))
        regrets = ledger.add(state, probabilities, costs, ones)
        gains = costs[np.arange(len(rows)), by_spread[state["spread"]]]
        totals[:, rows] += ones, regrets, key.values(state)[:, 0] + costs[:, 0], gains
    return totals


def _grade(played: Episodes, ledger: Ledger) -> Grade:
    key, count = ledger.key, len(played.hands)
    best = np.full(count, float(key.value)) if isinstance(key, ExactKey) else played.best
    return Grade(
        value=float(best.mean() - played.regret.mean()),
        value_stderr=_stderr(best - played.regret),
        optimal_value=float(best.mean()),
        regret=float(played.regret.mean()),
        exact=False,
        stderr=_stderr(played.regret),
        is_optimal=not played.regret.any(),
        mistakes=ledger.mistakes(count),
        spreads=ledger.spreads(count),
        episodes=count,
        counting=None if isinstance(key, ExactKey) else _counting(played),
    )


def _counting(played: Episodes) -> Counting:
    per_hand, stderr_per_hand = _ratio(played.regret, played.hands)
    lost, lost_stderr = _ratio(played.regret, played.gain) if played.gain.any() else (None, None)
    return Counting(
        hands_per_shoe=float(played.hands.mean()),
        regret_per_hand=per_hand,
        stderr_per_hand=stderr_per_hand,
        gain=float(played.gain.mean()),
        gain_stderr=_stderr(played.gain),
        share=None if lost is None else 1 - lost,
        share_stderr=lost_stderr,
    )


def _ratio(above: Floats, below: Floats) -> tuple[float, float]:
    """A ratio of means, and its standard error by the delta method."""
    ratio = float(above.sum() / below.sum())
    return ratio, _stderr(above - ratio * below) / float(below.mean())


def _stderr(samples: Floats) -> float:
    return float(samples.std(ddof=1) / np.sqrt(len(samples)))
