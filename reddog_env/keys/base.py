"""What every answer key provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Action, Floats, Ints, Observation, Observations, State, select
from reddog_env.core.dispatch import display
from reddog_env.games import Game
from reddog_env.keys.counting import Counting, Moments

MAX_DENSE = 2**25
MAX_MOVES = 2**25

Transitions = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class MDP(NamedTuple):
    """States are in the order of `key.observations`, and then one more, in which episodes end."""

    P: Any
    """`P[a][s, t]` is the chance of `t` after `a` in `s`. It is one array, or, where that would
    take over 256 MB, a sparse matrix for each action."""
    R: Floats
    """`R[s, a]` is the expected reward."""
    start: Floats


def build_mdp(following: Ints, chances: Floats, rewards: Floats, start: Floats) -> MDP:
    """`following[s, a]` lists the states that may come next, and `chances[s, a]` their chances."""
    end, actions = rewards.shape
    size, sources = end + 1, np.arange(end).repeat(following.shape[-1])
    moves = [
        (np.append(chances[:, a], 1), (np.append(sources, end), np.append(following[:, a], end)))
        for a in range(actions)
    ]
    if actions * size**2 <= MAX_DENSE:
        transitions = np.zeros((actions, size, size))
        for matrix, (weights, cells) in zip(transitions, moves, strict=True):
            np.add.at(matrix, cells, weights)
    else:
        from scipy.sparse import csr_matrix  # The light install may lack SciPy.

        transitions = np.empty(actions, object)
        for action, move in enumerate(moves):
            transitions[action] = csr_matrix(move, (size, size))
    return MDP(transitions, np.vstack([rewards, np.zeros(actions)]), np.append(start, 0))


class Stage(NamedTuple):
    """One batch of states from `ExactKey.walk`, and what a policy does in them."""

    states: State
    choices: Choices
    met: Floats
    """How often an episode meets each state."""
    visits: Floats
    """The same, with each step discounted."""
    value: float
    """The expected reward of this stage and those before it."""
    progress: float
    own_values: Floats | None = None
    """The policy's V in each state, if it was asked for."""


class Returns(NamedTuple):
    """The possible returns of an episode, lowest first, and the probability of each."""

    values: Floats
    probabilities: Floats


class Key(ABC):
    """The true value of every action in one game.

    A `state` argument is one state or a batch. A `raises` argument has one more axis, for the
    raises to be valued, which may lie between the game's actions.
    """

    game: Game
    situation: tuple[str, ...] = ("spread",)
    """The parts of the state by which mistakes are grouped."""
    looks_ahead = False
    """Whether `raise_values` includes later hands. If not, it is this step's expected reward."""

    def __init__(self, game: Game, gamma: float = 1) -> None:
        self.game, self.gamma = game, gamma

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.game.id}, gamma={self.gamma:g})"

    def _repr_html_(self) -> str:
        return str(display("key_html", self))

    def q(self, observation: Observation, action: Action | None = None) -> Floats:
        """Q*: the value of each action, or only of `action`, which may be continuous.

        `observation` is one observation or a batch, of the plain id or of its flat variant.
        """
        state = self._read(observation)
        if action is None:
            return self.values(state).copy()
        actions, shape = self.game.actions, state["spread"].shape
        raised = actions.read_batch(action, shape[0]) if shape else np.array(actions.read(action))
        return self.raise_values(state, raised[..., None])[..., 0]

    def best_action(self, observation: Observation) -> Any:
        """The best action, or a batch of them; of equally good ones, the smallest raise."""
        return self.game.actions.action_for(self.best_raise(self._read(observation)))

    @property
    def unknown_values(self) -> str | None:
        """Why `raise_values` is not the whole of Q* under this `gamma`, if it is not."""
        if self.looks_ahead or self.game.single_step or not self.gamma:
            return None
        return (
            f"The key knows each hand's value, but not that of the whole {self.game.episode}: "
            "values can be graded only with gamma=0."
        )

    @abstractmethod
    def raise_values(self, state: State, raises: Floats) -> Floats:
        """Q*: the value of each raise, with the best play after it."""

    @abstractmethod
    def cost(self, state: State, raises: Floats) -> Floats:
        """The regret of each raise. It is exactly 0 for the best raise and any that tie."""

    @abstractmethod
    def value_before_deal(self, state: State) -> float:
        """The best play's value before a hand is dealt, on the scale of `raise_values`."""

    def values(self, state: State) -> Floats:
        """`raise_values`, for each of the game's actions."""
        return self.raise_values(state, self.game.actions.raises)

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

    # The methods below are for grades that are estimated by playing.

    def tally(self, state: State) -> dict[str, Floats]:
        """Extra figures for each decision. An estimate sums them by episode into `played`.

        If the best play's value must itself be estimated, the figure for it is named "best".
        """
        return {}

    def is_precise(self, played: Moments) -> bool:
        """Whether the figures of `tally` are known well enough to stop playing."""
        return True

    @abstractmethod
    def optimal_value(self, played: Moments) -> float: ...

    def counting(self, played: Moments) -> Counting | None:
        return None

    def _read(self, observation: Observation) -> State:
        try:
            return self._whole_game.state_of(observation)
        except ValueError as error:
            plain = self.game.fully_observed().id
            raise ValueError(f"the key needs an observation of {plain}: {error}") from None

    @cached_property
    def _whole_game(self) -> Game:
        return replace(self.game.fully_observed(), flat=self.game.flat)


class ExactKey(Key):
    """A key to a game whose states can be listed, so that a policy's value can be computed."""

    @property
    @abstractmethod
    def states(self) -> State:
        """Every state that play can reach."""

    @abstractmethod
    def walk(self, policy: Callable[[State], Choices], valued: bool = False) -> Iterator[Stage]:
        """Compute how often a policy visits `states`, in stages that fit in memory.

        If `valued`, each stage also has the policy's own values.
        """

    @property
    @abstractmethod
    def value(self) -> float | Fraction:
        """The expected return of the best policy."""

    def optimal_value(self, played: Moments) -> float:
        return float(self.value)

    @property
    def observations(self) -> Observations:
        """Every state that play can reach, as one batch of the id that was solved."""
        return self.game.observe({name: part.copy() for name, part in self.states.items()})

    def index(self, observation: Observation) -> Any:
        """An observation's row in `observations`, or the rows of a batch."""
        state = self._read(observation)
        is_one = not state["spread"].shape
        rows = self.rows(select(state, None) if is_one else state)
        if (rows < 0).any():
            missing = state if is_one else select(state, int(rows.argmin()))
            parts = ", ".join(f"{name} {missing[name]}" for name in self.situation)
            raise ValueError(f"{parts} has no row: the episode is over, or play cannot reach it")
        return int(rows[0]) if is_one else rows

    @abstractmethod
    def rows(self, state: State) -> Ints:
        """The row in `states` of each state in a batch, or -1 if it has none."""

    @abstractmethod
    def own_values(self, choices: Choices) -> tuple[Floats, Floats]:
        """V and Q of the policy that makes these choices in `states`."""

    @abstractmethod
    def returns(self, choices: Choices) -> Returns: ...

    @abstractmethod
    def mdp(self) -> MDP:
        """The game as arrays `P`, `R` and `start`, for planners."""

    def visits(self, choices: Choices) -> tuple[float, Floats]:
        """For a policy's choices in `states`: its value, and how often it visits each state."""
        visits = np.zeros(len(choices.chances))
        for stage in self.walk(lambda states: choices.select(self.rows(states))):
            visits[self.rows(stage.states)] = stage.visits
        return stage.value, visits
