"""Learners, each short enough to read in a lesson.

A learner is a generator, `learn(envs, steps, seed, **settings)`. It plays `envs`, a Gymnasium
vector env in same-step mode, and yields its current policy after each update. The caller stops
iterating after `steps` steps.
"""

from typing import Any, Protocol, TypeVar

from gymnasium.spaces import Discrete

from reddog_env.core.arrays import Actions, Bools, Floats, Observations
from reddog_env.games import Game

Space = TypeVar("Space", covariant=True)


class Envs(Protocol[Space]):
    """What the learners use of a vector env. `Space` is the kind of its observation space."""

    game: Game
    num_envs: int
    single_action_space: "Discrete[Any]"

    @property
    def single_observation_space(self) -> Space: ...

    def reset(self, *, seed: int | None = None) -> tuple[Observations, object]: ...

    def step(self, actions: Actions) -> tuple[Observations, Floats, Bools, Bools, object]: ...


SpreadEnvs = Envs["Discrete[Any]"]
"""Envs whose observation is the spread alone."""
