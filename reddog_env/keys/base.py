"""What every answer key provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import Space

from reddog_env.actions import Choices
from reddog_env.arrays import Floats, State, as_state
from reddog_env.games import Game
from reddog_env.keys.counting import Counting
from reddog_env.keys.moments import Moments
from reddog_env.keys.summaries import general
from reddog_env.keys.summaries.blocks import Grader, Summary

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class Stage(NamedTuple):
    """Some of a game's states, and what a policy does in them."""

    states: State
    choices: Choices
    visits: Floats
    """How often an episode meets each state."""
    value: float
    """The expected reward of this stage and those before it."""
    progress: float


class Key(ABC):
    """The true worth of every action in one game.

    Methods that take a `state` take one or a batch. `raises` has one more axis, which runs over
    the raises to be valued; they need not be among those that the game offers.
    """

    game: Game
    situation: tuple[str, ...] = ("spread",)
    """The parts of the state by which mistakes are grouped."""
    picture: Literal["history", "edges", "maps"] = "history"
    """How a run's play is drawn: by spread over time, against its `edges`, or by chips held."""
    column: Literal["Value won", "Gain won", "Goal"] = "Value won"
    """The leaderboard's column that puts a policy's value in proportion."""

    def __init__(self, game: Game) -> None:
        self.game = game

    def q(self, observation: Any) -> Floats:
        """The worth of each action, given one observation of the game's plain (not flat) id."""
        return self.values(self._read(observation)).copy()

    def best_action(self, observation: Any) -> Any:
        """The best action for that observation; of equally good ones, the smallest raise."""
        return self.game.actions.action_for(self.best_raise(self._read(observation)))

    @abstractmethod
    def worth(self, state: State, raises: Floats) -> Floats:
        """Q*: what each raise is worth, with the best play after it."""

    @abstractmethod
    def cost(self, state: State, raises: Floats) -> Floats:
        """What each raise gives away against the best: exactly 0 for the best and its ties."""

    @abstractmethod
    def value_before_deal(self, state: State) -> float:
        """What the best play can expect before a hand is dealt, on the scale of `worth`."""

    def values(self, state: State) -> Floats:
        """`worth`, for each of the game's actions."""
        return self.worth(state, self.game.actions.raises)

    def costs(self, state: State) -> Floats:
        """`cost`, for each of the game's actions."""
        return self.cost(state, self.game.actions.raises)

    def best_raise(self, state: State) -> Floats:
        best: Floats = self.game.actions.raises[self.costs(state).argmin(axis=-1)]
        return best

    def transitions(self) -> Transitions:
        """The game in the layout of Gymnasium's toy-text `P`."""
        raise AttributeError(
            f"P is for one-hand games with stepped actions, not for {self.game.id}"
        )

    def summary(self, grade: Grader) -> Summary:
        """The key in figures and words. `grade` grades a policy in this key's game."""
        return general.any_game(self.game, grade)

    # The rest serves grades that are estimated by playing.

    def tally(self, state: State) -> dict[str, Floats]:
        """Figures of the key's own for each decision, which `played` sums by episode.

        If the best play's value must itself be estimated, the figure for it is named "best".
        """
        return {}

    def is_precise(self, played: Moments) -> bool:
        """Whether its own figures are known well enough to stop playing."""
        return True

    @abstractmethod
    def optimal_value(self, played: Moments) -> float: ...

    def counting(self, played: Moments) -> Counting | None:
        return None

    def _read(self, observation: Any) -> State:
        if isinstance(observation, dict):
            observation = {name: np.asarray(part) for name, part in observation.items()}
        if observation not in self._space:
            plain = self.game.fully_observed().id
            raise ValueError(f"the key needs an observation of {plain}, not {observation!r}")
        return as_state(observation)

    @cached_property
    def _space(self) -> Space[Any]:
        return self.game.fully_observed().observation_space()


class ExactKey(Key):
    """A key to a game whose states can be listed, so that a policy's value can be computed."""

    @property
    @abstractmethod
    def states(self) -> State:
        """Every state that play can reach."""

    @abstractmethod
    def walk(self, policy: Callable[[State], Choices]) -> Iterator[Stage]:
        """Follow a policy through `states`, in stages that are small enough to hold."""

    @property
    @abstractmethod
    def value(self) -> Any:
        """The expected return of the best policy."""

    def optimal_value(self, played: Moments) -> float:
        return float(self.value)

    def evaluate(self, probabilities: Floats) -> tuple[float, Floats]:
        """For each action's probability in `states`: the value, and how often each state is met."""
        left = probabilities

        def policy(states: State) -> Choices:
            nonlocal left
            left, taken = np.split(left, [len(left) - len(states["spread"])])
            return Choices(self.game.actions.raises, taken)

        stages = list(self.walk(policy))
        return stages[-1].value, np.concatenate([stage.visits for stage in stages[::-1]])
