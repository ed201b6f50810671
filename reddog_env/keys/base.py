"""What every answer key provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space

from reddog_env.arrays import Floats, State, as_state
from reddog_env.games import Game, Shoe


class Stage(NamedTuple):
    """Some of a game's states, and what a policy does in them."""

    states: State
    probabilities: Floats
    visits: Floats
    """How often an episode meets each state."""
    value: float
    """The expected reward of this stage and those before it."""
    progress: float


class Key(ABC):
    """The true worth of every action in one game."""

    game: Game
    situation: tuple[str, ...] = ("spread",)
    """The parts of the state by which mistakes are grouped."""

    @abstractmethod
    def values(self, state: State) -> Floats:
        """Q*, with the raises along the last axis."""

    @abstractmethod
    def costs(self, state: State) -> Floats:
        """What each raise gives away against the best: exactly 0 for the best and its ties."""

    def q(self, observation: Any) -> Floats:
        """The worth of each action, given one observation of the game's plain (not flat) id."""
        return self.values(self._read(observation)).copy()

    def best_action(self, observation: Any) -> Any:
        """The best action for that observation; of equally good ones, the smallest raise."""
        return self.game.actions.action(int(self.costs(self._read(observation)).argmin()))

    def _read(self, observation: Any) -> State:
        if isinstance(observation, dict):
            observation = {name: np.asarray(part) for name, part in observation.items()}
        plain, space = self._plain
        if observation not in space:
            raise ValueError(f"the key needs an observation of {plain}, not {observation!r}")
        return as_state(observation)

    @cached_property
    def _plain(self) -> tuple[str, Space[Any]]:
        """The id whose observations hold the whole state, and their space."""
        kind = Shoe if isinstance(self.game, Shoe) else type(self.game)
        plain = kind(**self.game.options)
        return plain.id, plain.observation_space()


class ExactKey(Key):
    """A key to a game whose states can be listed, so that a policy's value can be computed."""

    @property
    @abstractmethod
    def states(self) -> State:
        """Every state that play can reach."""

    @abstractmethod
    def walk(self, policy: Callable[[State], Floats]) -> Iterator[Stage]:
        """Follow a policy through `states`, in stages that are small enough to hold."""

    def evaluate(self, probabilities: Floats) -> tuple[float, Floats]:
        """For a policy over `states`: its value, and how often an episode meets each state."""
        left = probabilities

        def policy(states: State) -> Floats:
            nonlocal left
            rest, taken = np.split(left, [len(left) - len(states["spread"])])
            left = rest
            return taken

        stages = list(self.walk(policy))
        return stages[-1].value, np.concatenate([stage.visits for stage in stages[::-1]])

    @property
    @abstractmethod
    def value(self) -> Any:
        """The expected return of the best policy."""
