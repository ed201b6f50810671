"""Graded policies, their ranks by regret, and how they would rank by what they won."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from reddog_env import Game, Grade
from reddog_env.core.arrays import Ints
from reddog_env.core.rules import PAIR

HANDS, CONTESTS = 100, 200


@dataclass(frozen=True)
class Entry:
    name: str
    game: Game
    grade: Grade

    def to_dict(self) -> dict[str, Any]:
        about = {"policy": self.name, "env": self.game.id, "options": self.game.options}
        return about | self.grade.to_dict()


def ranks(entries: list[Entry]) -> list[int]:
    """Each entry's rank by regret. Those that differ only by rounding share one."""
    regrets = [entry.grade.regret for entry in entries]
    return [1 + sum(other < own - 1e-9 * abs(own) for other in regrets) for own in regrets]


@dataclass(frozen=True)
class Luck:
    places: Ints
    """By student and contest. Equal winnings share a place."""

    def usual_places(self, student: int) -> list[int]:
        """The 5th and 95th percentiles of a student's place."""
        return [
            int(one) for one in np.quantile(self.places[student], (0.05, 0.95), method="nearest")
        ]

    def share_won_by(self, students: list[int]) -> float:
        """The share of contests in which one of these students has or shares first place."""
        return float((self.places[students] == 1).any(axis=0).mean())


def play_contests(entries: list[Entry], seed: int) -> Luck:
    """Rank the students by their winnings many times, each on hands of their own."""
    game = entries[0].game
    env: Any = gymnasium.make_vec(game.id, HANDS * CONTESTS, **game.options)
    env.reset(seed=seed)
    totals = np.zeros((len(entries), CONTESTS))
    for student, entry in enumerate(entries):
        raises = np.zeros(PAIR + 1)
        for row in entry.grade.spreads:
            raises[row.spread] = row.chosen
        env.reset()
        rewards = env.step_raises(raises[env.state()["spread"]])[1]
        totals[student] = rewards.reshape(CONTESTS, HANDS).sum(axis=1).round(9)
    env.close()
    return Luck(np.array([1 + (totals > own).sum(axis=0) for own in totals]))
