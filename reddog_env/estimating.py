"""Grades by playing, where states cannot be listed or a policy cannot be tabulated.

The cards only choose which decisions come up. Each decision is charged its exact regret, so the
luck of the third card stays out of the score.
"""

from collections.abc import Callable, Iterator

import numpy as np

from reddog_env.arrays import Floats
from reddog_env.grades import Counting, Grade, Ledger
from reddog_env.keys import ExactKey, HandKey, Key
from reddog_env.moments import Moments
from reddog_env.playing import Turn, rollout
from reddog_env.policies import Policy
from reddog_env.streams import spread_out

LANES = 4096
"""Episodes played at a time."""
HANDS = 200_000
"""Played by default; a shoe goes on until its counting gain is known to `GAIN_ERROR`."""
GAIN_ERROR = 0.015
MAX_HANDS = 4_000_000
UNMEASURED = 1 / 3
"""A counting gain with a larger relative error than this is no yardstick for a policy."""

Progress = Callable[[float], None]
"""Told the share of the work that is done."""


def estimate(
    policy: Policy, key: Key, episodes: int | None, seed: int, progress: Progress
) -> Grade:
    """A seed deals the same episodes to every policy."""
    ledger, rng, played = Ledger(key), np.random.default_rng(seed), Moments()
    while (done := played.count / episodes if episodes else _share_done(played, key)) < 1:
        progress(done)
        lanes = min(LANES, episodes - played.count) if episodes else LANES
        turns = rollout(policy, key.game, spread_out(seed, lanes, played.count), rng)
        played.add(_totals(turns, ledger, lanes))
    return _grade(played, ledger)


def _share_done(played: Moments, key: Key) -> float:
    if not played.count:
        return 0
    hands = played.total("hands")
    if isinstance(key, ExactKey) or played.stderr(gain=1) <= GAIN_ERROR * played.mean("gain"):
        return hands / HANDS
    return hands / MAX_HANDS


def _totals(turns: Iterator[Turn], ledger: Ledger, episodes: int) -> dict[str, Floats]:
    """For each episode: its hands, its regret, the summed worth of the best raises, and the regret
    of the best policy that sees only the spread. The last two are for shoes.
    """
    key = ledger.key
    totals = {name: np.zeros(episodes) for name in ("hands", "regret", "best", "gain")}
    one_hand = HandKey(key.game)
    by_spread = one_hand.costs(one_hand.states).argmin(axis=1)
    for rows, state, probabilities in turns:
        costs = key.costs(state)
        totals["hands"][rows] += 1
        totals["regret"][rows] += ledger.add(state, probabilities, costs, np.ones(len(rows)))
        totals["best"][rows] += key.values(state)[:, 0] + costs[:, 0]
        totals["gain"][rows] += costs[np.arange(len(rows)), by_spread[state["spread"]]]
        ledger.merge()
    return totals


def _grade(played: Moments, ledger: Ledger) -> Grade:
    key, regret = ledger.key, played.mean("regret")
    solved = isinstance(key, ExactKey)
    best = float(key.value) if isinstance(key, ExactKey) else played.mean("best")
    return Grade(
        value=best - regret,
        value_stderr=played.stderr(best=not solved, regret=-1),
        optimal_value=best,
        regret=regret,
        exact=False,
        stderr=played.stderr(regret=1),
        is_optimal=not regret,
        mistakes=ledger.mistakes(played.count),
        spreads=ledger.spreads(played.count),
        episodes=played.count,
        counting=None if solved else _counting(played),
    )


def _counting(played: Moments) -> Counting:
    per_hand, stderr_per_hand = played.ratio("regret", "hands")
    gain, gain_stderr = played.mean("gain"), played.stderr(gain=1)
    measured = gain_stderr < UNMEASURED * gain
    lost, lost_stderr = played.ratio("regret", "gain") if measured else (None, None)
    return Counting(
        hands_per_shoe=played.mean("hands"),
        regret_per_hand=per_hand,
        stderr_per_hand=stderr_per_hand,
        gain=gain,
        gain_stderr=gain_stderr,
        share=None if lost is None else 1 - lost,
        share_stderr=lost_stderr,
    )
