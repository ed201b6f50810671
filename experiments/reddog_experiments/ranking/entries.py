"""Graded policies, and their places."""

from dataclasses import dataclass
from typing import Any

from reddog_env import Game, Grade


@dataclass(frozen=True)
class Entry:
    name: str
    game: Game
    grade: Grade

    def to_dict(self) -> dict[str, Any]:
        about = {"policy": self.name, "env": self.game.id, "options": self.game.options}
        return about | self.grade.to_dict()


def ranks(entries: list[Entry]) -> list[int]:
    """By regret. Those that differ only by rounding share a place."""
    regrets = [entry.grade.regret for entry in entries]
    return [1 + sum(other < own - 1e-9 * abs(own) for other in regrets) for own in regrets]
