"""Records a learner's regret with the answer key, and gives the learner nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gymnasium.vector import VectorWrapper

from reddog_env import Game, Grade
from reddog_env.grading import grade_in
from reddog_env.keys import key_of
from reddog_env.vector import RedDogVectorEnv

CURVE_EPISODES = 1024
"""For each point of a curve that must be estimated. They are the same episodes every time."""
CURVE_SEED = 1


@dataclass(frozen=True, kw_only=True)
class Point:
    """How a policy stood after so many hands."""

    steps: int
    regret: float
    raises: list[float]
    """Its mean raise at spreads 1 to 11."""
    regret_paid: float | None = None
    """The summed regret of all the raises made so far in training, exploration included."""

    @classmethod
    def of(cls, grade: Grade, steps: int, paid: float | None) -> "Point":
        raises = [round(row.chosen, 4) for row in grade.spreads]
        return cls(steps=steps, regret=grade.regret, raises=raises, regret_paid=paid)


Look = Callable[[Any], Point | None]
"""Shown the policy between updates; returns the point, if it added one to the curve."""


class Curve:
    """Grades a policy ever less often: after each further 10% of hands, and each 2% of `total`."""

    def __init__(self, game: Game, total: int, every: int | None = None) -> None:
        self.game, self.total, self.every = game, total, every
        self.points: list[Point] = []

    def due(self, steps: int) -> bool:
        if not self.points:
            return True
        last = self.points[-1].steps
        return steps - last >= (self.every or max(min(last / 10, self.total / 50), 1))

    def add(self, policy: Any, steps: int, paid: float | None = None) -> Point:
        grade = grade_in(self.game, policy, CURVE_EPISODES, CURVE_SEED)
        if self.points and self.points[-1].steps == steps:
            self.points.pop()
        self.points.append(Point.of(grade, steps, paid))
        return self.points[-1]


class Meter(VectorWrapper):  # No type arguments: older Gymnasium takes none.
    """Counts the hands played, and the regret paid for the raises made in them."""

    def __init__(self, envs: RedDogVectorEnv) -> None:
        super().__init__(envs)
        self._envs, self._key = envs, key_of(envs.game)
        self.steps, self.paid = 0, 0.0

    def step(self, actions: Any) -> Any:
        game, state = self._envs.game, self._envs.state()
        outcome = self._envs.step(actions)
        raised = game.actions.read_batch(actions, self.num_envs)
        self.paid += float(self._key.cost(state, raised[:, None]).sum())
        self.steps += self.num_envs
        return outcome

    def action_masks(self) -> Any:
        return self._envs.action_masks()
