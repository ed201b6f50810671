"""How a class would rank if it were judged by what it won at the table."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from reddog_env.core.arrays import Floats, Ints
from reddog_env.core.rules import PAIR
from reddog_experiments.ranking.entries import Entry

HANDS, CONTESTS = 100, 200


@dataclass(frozen=True)
class Luck:
    places: Ints
    """By student and contest. Equal winnings share a place."""

    def usual_places(self, student: int) -> list[int]:
        """The best and the worst, once the luckiest and unluckiest twentieths are set aside."""
        return [
            int(one) for one in np.quantile(self.places[student], (0.05, 0.95), method="nearest")
        ]

    def share_won_by(self, students: list[int]) -> float:
        """Of the contests: those in which one of these students has or shares first place."""
        return float((self.places[students] == 1).any(axis=0).mean())


def play_contests(entries: list[Entry], seed: int) -> Luck:
    """In each contest, each student is dealt hands of their own."""
    game = entries[0].game
    env: Any = gymnasium.make_vec(game.id, HANDS * CONTESTS, **game.options)
    env.reset(seed=seed)
    totals = np.array([_winnings(env, entry) for entry in entries]).round(9)
    env.close()
    return Luck(np.array([1 + (totals > own).sum(axis=0) for own in totals]))


def _winnings(env: Any, entry: Entry) -> Floats:
    raises = np.zeros(PAIR + 1)
    for row in entry.grade.spreads:
        raises[row.spread] = row.chosen
    env.reset()
    rewards = env.step_raises(raises[env.state()["spread"]])[1]
    totals: Floats = rewards.reshape(CONTESTS, HANDS).sum(axis=1)
    return totals
