"""Monitors a learner's regret and its networks. No result reaches the learner.

torch is never loaded here, so learners that do not use it do not wait for it.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from gymnasium.vector import VectorEnv

from reddog_env import Adapter, Game, Grade, PolicyLike, RecordVectorRegret
from reddog_env.core.arrays import Actions, Bools, Observations
from reddog_env.grading import grade_in
from reddog_env.policies import bind
from reddog_env.policies.base import Values
from reddog_env.vector import RedDogVectorEnv, Step

CURVE_EPISODES = 1024
"""The episodes behind an estimated point of a curve. Every point plays the same ones."""
CURVE_SEED = 1
FEW_PAYTABLES = 16


@dataclass(frozen=True, kw_only=True)
class Point:
    """A policy's grade after a number of steps: one point of a learning curve."""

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


def resolution(game: Game) -> float:
    """The growth in steps between checks. Grading many paytables often would outlast training."""
    if len(game.paytable_numbers) <= FEW_PAYTABLES:
        return 0.1
    return 1 if game.single_step else 5


class Curve:
    """A learning curve. Its points lie `resolution` apart, or that share of a fifth of `total`."""

    def __init__(self, game: Game, total: int, every: int | None = None) -> None:
        self.game, self.total, self.every = game, total, every
        self.points: list[Point] = []
        self.grade: Grade | None = None
        """The full grade of the last point."""

    def due(self, steps: int) -> bool:
        if not self.points:
            return True
        last = self.points[-1].steps
        gap = min(last, self.total / 5) * resolution(self.game)
        return steps - last >= (self.every or max(gap, 1))

    def add(self, policy: PolicyLike, steps: int, paid: float | None = None) -> Point:
        # Drop the policy's value estimates: a point does not report on them, and they take time.
        player = Adapter(lambda game: replace(bind(policy, game), values=Values()))
        grade = grade_in(self.game, player, CURVE_EPISODES, CURVE_SEED)
        if self.points and self.points[-1].steps == steps:
            self.points.pop()
        self.points.append(Point.of(grade, steps, paid))
        self.grade = grade
        return self.points[-1]


class PlayerEnv(VectorEnv):  # No type arguments: older Gymnasium takes none.
    """The vector env that a learner plays: it has no `state()`, no regret, and nothing to unwrap.

    Regret is hidden because it would give away the edge, and so the memory game's card counts.
    """

    def __init__(self, recorder: RecordVectorRegret) -> None:
        envs = cast(RedDogVectorEnv, recorder.unwrapped)
        self._recorder, self._envs = recorder, envs
        self.game, self.num_envs, self.metadata = envs.game, envs.num_envs, envs.metadata
        self.autoreset_mode = envs.autoreset_mode
        self.max_episode_steps = envs.max_episode_steps
        self.observation_space, self.action_space = envs.observation_space, envs.action_space
        self.single_observation_space = envs.single_observation_space
        self.single_action_space = envs.single_action_space

    @property
    def np_random(self) -> np.random.Generator:
        return self._recorder.np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._recorder.np_random = rng

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        return self._recorder.reset(seed=seed, options=options)

    def step(self, actions: Actions) -> Step:
        step: Step = self._recorder.step(actions)
        return step

    def action_masks(self) -> Bools:
        return self._envs.action_masks()

    def render(self) -> None:
        """Training draws nothing."""


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and results would depend on how many."""
    torch = sys.modules.get("torch")
    if not torch:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def check_finite(policy: object) -> None:
    """Refuse a policy whose networks have diverged: it would still play, and so get a grade."""
    torch = sys.modules.get("torch")
    if not torch:
        return
    parts = policy, *getattr(policy, "__dict__", {}).values()
    for network in (part for part in parts if isinstance(part, torch.nn.Module)):
        made = (one for one in network.parameters() if not torch.nn.parameter.is_lazy(one))
        if not all(one.isfinite().all() for one in made if one.requires_grad):
            raise ValueError("it diverged: its weights are not finite. Try a lower learning_rate")
