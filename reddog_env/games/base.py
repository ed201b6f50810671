"""What every game provides: its options, its spaces, and the tables that play it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.actions import Slider, Steps
from reddog_env.core.arrays import (
    ALL,
    Amount,
    Bools,
    Floats,
    Ints,
    Observation,
    Observations,
    Rows,
    State,
    as_array,
    as_state,
    rows_of,
    unbatch,
)
from reddog_env.core.dealing import Cards, check_supply, read_cards
from reddog_env.core.rules import MAY_RAISE, NO_DEAL, SPREAD_TABLE, CardRules
from reddog_env.core.streams import Numbers, Streams
from reddog_env.games.features import Feature

MAX_RAISE_STEPS = 100


class Prize(NamedTuple):
    """A line of the paytable, which is highlighted when one of its `spreads` is dealt."""

    spreads: range
    name: str
    odds: str

    def __str__(self) -> str:
        return f"{self.name}{' pays' if ':' in self.odds else ':'} {self.odds}"


Outcome = tuple[int, float, float, bool, Observation]
"""The deal, the raise made, the reward, whether the episode is over, and the observation."""
Outcomes = tuple[Ints, Floats, Floats, Bools]
"""The first four of those, as arrays over a batch."""


class Table(ABC):
    """One game in progress, in plain Python: a batch of one would be many times slower."""

    deal: int
    """The hand on the table. Only its first two cards are face up."""

    @abstractmethod
    def seed(self, seed: int) -> None: ...

    @abstractmethod
    def start(self, cards: Cards) -> Observation:
        """Begin an episode that deals `cards` first, and return the observation."""

    @abstractmethod
    def play(self, raised: float) -> Outcome:
        """Settle the hand, and deal the next if there is one."""

    @abstractmethod
    def observe(self) -> Observation: ...

    def state(self) -> State:
        """The observation's parts, and whatever the game hides from its player."""
        return as_state(self.observe())


class Tables(ABC):
    """Many games in progress: `Table`, for any `rows` of a batch at once."""

    streams: Streams
    deals: Ints

    def seed(self, rows: Rows, seeds: Numbers) -> None:
        self.streams.seed(rows, seeds)

    @abstractmethod
    def start(self, rows: Rows, cards: Cards = ()) -> None: ...

    @abstractmethod
    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        """Settle a hand at each of `rows`. May overwrite `raised`."""

    def step(self, starting: Bools, raised: Floats) -> Outcomes:
        """Start an episode at the tables marked in `starting`, and play a hand at the others."""
        if not np.count_nonzero(starting):
            return self.play(ALL, raised)
        size, rows = len(raised), (~starting).nonzero()[0]
        deals, stood, rewards = np.full(size, NO_DEAL), np.zeros(size), np.zeros(size)
        over = np.zeros(size, bool)
        if len(rows):
            deals[rows], stood[rows], rewards[rows], over[rows] = self.play(rows, raised[rows])
        self.start(rows_of(starting))
        return deals, stood, rewards, over

    @abstractmethod
    def state(self, rows: Rows = ALL) -> State:
        """Every table's state, in new arrays that later steps do not change."""

    def seen(self, rows: Rows = ALL) -> State:
        """Like `state`, but may leave out the hidden parts to save time."""
        return self.state(rows)

    def observations(self, game: "Game", rows: Rows) -> list[Observation]:
        """Each table's observation, as a single env gives it."""
        return unbatch(game.observe(self.seen(rows)))


@dataclass(frozen=True, kw_only=True)
class Game(CardRules, ABC):
    """A game with its options fixed. It holds no cards, so any number of tables can share it."""

    stem: ClassVar[str]
    """The game's id, without the version."""
    name: ClassVar[str]
    """The game's key in presets.toml."""
    title: ClassVar[str]
    unit: ClassVar[str] = "ante"
    """What stakes are counted in."""
    bet: ClassVar[str] = "raise"
    """The word for what the player chooses."""
    episode: ClassVar[str] = "hand"
    value_unit: ClassVar[str] = "antes a hand"
    """What values and regret are counted in."""
    single_step: ClassVar[bool] = False
    """Whether every episode is one decision."""
    by_spread_alone: ClassVar[bool] = False
    """Whether the spread is all that there is to see, so that a strategy is a table of 13 rows."""
    keeps_shoe: ClassVar[bool] = False
    """Whether the cards of a hand stay out until the episode ends."""
    time_limit: ClassVar[int | None] = None
    """The steps after which an episode is truncated, if any."""
    decisions: ClassVar[tuple[str, ...]] = ("raise",)
    """The kinds of decision that the player makes."""
    small_batch: ClassVar[int] = 0
    """Up to this many tables, a loop over `table()` is faster than `tables()`."""
    flat: bool = False

    @property
    @abstractmethod
    def actions(self) -> Steps | Slider: ...

    @property
    @abstractmethod
    def length(self) -> int:
        """Roughly how many hands an episode may take."""

    @property
    def most_steps(self) -> float:
        """An upper bound on an episode's steps: a time limit this high changes nothing."""
        return 1 if self.single_step else math.inf

    @abstractmethod
    def features(self) -> dict[str, Feature]:
        """The parts of the state that the player sees, in the order of a flat observation."""

    @abstractmethod
    def table(self) -> Table: ...

    @abstractmethod
    def tables(self, streams: Streams) -> Tables: ...

    @property
    @abstractmethod
    def paytable(self) -> list[Prize]: ...

    @abstractmethod
    def offer(self, spread: int) -> str:
        """The rule that applies to two cards, in a few words."""

    @property
    def id(self) -> str:
        return f"{self.stem}{'Flat' if self.flat else ''}-v0"

    @property
    def base_stake(self) -> int:
        """What is at stake before any raise: the ante."""
        return 1

    @property
    def single_hand(self) -> "Game":
        """One hand under these rules, from a fresh shuffle: its value gives the house edge."""
        return self

    @property
    def paytable_numbers(self) -> range:
        """The paytables that an episode may draw. Empty if the options fix the payouts."""
        return range(0)

    def in_force(self, state: State) -> "Game":
        """The game with the payouts that apply in one table's state."""
        return self

    def utility(self, win: Amount) -> Amount:
        """The reward for a hand's net win, or for an array of them."""
        return win

    def before_deal(self, state: State) -> bool:
        """Whether one table's cards are still face down, while its player chooses the ante."""
        return False

    def last_ante(self, state: State) -> float:
        """The ante on the newest hand that has one, given one table's whole state."""
        return self.base_stake

    def decision(self, state: State) -> Ints:
        """Which of `decisions` each of a batch of states calls for."""
        return np.zeros(len(state["spread"]), np.int64)

    def amounts(self, state: State, raises: Floats) -> Floats:
        """The requested raises, cut to the largest that the rules allow."""
        amounts: Floats = np.minimum(raises, np.asarray(self.max_raise(state))[..., None])
        return amounts

    def raises_by_spread(self, shares: Floats) -> Floats:
        """Turn a share of the largest raise at each spread into raises in the game's unit."""
        return shares

    def fully_observed(self) -> "Game":
        """The game, under the same rules, whose observations hold the whole state."""
        return replace(self, flat=False)

    @classmethod
    def option_names(cls) -> list[str]:
        return [option.name for option in fields(cls) if option.init and option.name != "flat"]

    @property
    def options(self) -> dict[str, Any]:
        """Every option, in a form that survives JSON unchanged."""
        return {name: _for_json(getattr(self, name)) for name in self.option_names()}

    def __str__(self) -> str:
        """The id, and the options that are not the defaults."""
        defaults = type(self)().options
        changed = [
            f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in self.options.items()
            if value != defaults[name]
        ]
        return f"{self.id} ({', '.join(changed)})" if changed else self.id

    def observation_space(self) -> spaces.Space[Any]:
        if self.flat:
            return spaces.Box(0, 1, (self._flat_ends[-1],))
        # New spaces, since each has a random generator that belongs to its env.
        parts: dict[str, Any] = {name: one.space for name, one in self.features().items()}
        return spaces.Dict(parts) if len(parts) > 1 else next(iter(parts.values()))

    def observe(self, state: State) -> Observations:
        """What the players see of a batch of states."""
        return self.flatten(state) if self.flat else {name: state[name] for name in self._features}

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        """The flat form of one observation, or of a batch."""
        if type(observation[self._shown[0][0]]) is np.ndarray:  # `take` is faster for a batch.
            parts = [shown.take(observation[name], 0) for name, shown in self._shown]
            return np.concatenate(parts, -1)
        return np.concatenate([shown[observation[name]] for name, shown in self._shown], -1)

    def state_of(self, observations: Observations) -> State:
        """The inverse of `observe`, for one observation or a batch, plain or flat."""
        if isinstance(observations, Mapping):
            state = {name: as_array(part) for name, part in observations.items()}
        elif self._is_flat(array := as_array(observations)):
            return self._unflatten(array)
        else:
            state = {"spread": array}
        features = self._features
        if state.keys() != features.keys():
            raise ValueError(f"an observation of {self.id} has the parts {', '.join(features)}")
        for name, feature in features.items():
            part, space = state[name], feature.space
            if part.shape != state["spread"].shape + (space.shape or ()) or not feature.holds(part):
                raise ValueError(f"the observation's {name} must lie in {space}, not be {part}")
        return {name: part.astype(features[name].space.dtype) for name, part in state.items()}

    def _is_flat(self, array: NDArray[Any]) -> bool:
        """An array is a flat observation, unless the game shows only the spread."""
        if len(self._features) > 1:
            return True
        one_hot = array.shape[-1:] == (self._flat_ends[-1],) and array.max(initial=0) <= 1
        return bool(one_hot and (self.flat or array.dtype.kind == "f"))

    def _unflatten(self, flat: NDArray[Any]) -> State:
        if flat.shape[-1:] == (self._flat_ends[-1],):
            parts = dict(zip(self._features, np.split(flat, self._flat_ends[:-1], -1), strict=True))
            state = {name: feature.decode(parts[name]) for name, feature in self._features.items()}
            # Flattening again also catches parts that contradict one another.
            again = self.flatten(state if len(state) > 1 else state["spread"])
            if np.allclose(again, flat, 0, 1e-6):
                return state
        raise ValueError(f"this is no observation of {replace(self, flat=True).id}: {flat}")

    @property
    def largest_reward(self) -> float:
        """The largest absolute reward of one step."""
        stake = self.base_stake + self.actions.raises[-1] * MAY_RAISE[SPREAD_TABLE]
        return float(abs(self.utility(stake * self.payoffs)).max())

    def max_raise(self, state: State) -> Floats:
        """The largest raise that the player may make."""
        largest: Floats = MAY_RAISE[state["spread"]] * self.actions.raises[-1]
        return largest

    def action_masks(self, state: State) -> Bools:
        """Which actions the rules allow. Any other is cut to the largest of them."""
        if self.actions.continuous:
            raise AttributeError(f"{self.id} has continuous actions, and so no action masks")
        return self.actions.raises <= np.asarray(self.max_raise(state))[..., None]

    def stacked(self, cards: object) -> Cards:
        """Check the `cards` option of a reset."""
        ranks = read_cards(cards)
        check_supply(ranks, self.decks)
        return ranks

    @cached_property
    def _shown(self) -> list[tuple[str, NDArray[np.float32]]]:
        return [(name, feature.table()) for name, feature in self._features.items()]

    @cached_property
    def _features(self) -> dict[str, Feature]:
        return self.features()

    @cached_property
    def _flat_ends(self) -> list[int]:
        """Where each part ends in a flat observation."""
        return list(accumulate(feature.width for feature in self._features.values()))

    def __getstate__(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def __deepcopy__(self, memo: object) -> Self:
        return self


@dataclass(frozen=True, kw_only=True)
class Stepped(Game):
    """A game whose raises come in equal steps."""

    raise_steps: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("raise_steps", checks.whole, 1, MAX_RAISE_STEPS)

    @cached_property
    def actions(self) -> Steps:
        return Steps(self.raise_steps)


@dataclass(frozen=True, kw_only=True)
class Continuous(Game):
    """A game that allows any raise up to the largest."""

    @cached_property
    def actions(self) -> Slider:
        return Slider()


def _for_json(option: object) -> object:
    if isinstance(option, tuple):
        return [_for_json(item) for item in option]
    if not isinstance(option, Fraction):
        return option
    if option.denominator == 1:
        return int(option)
    return float(option) if Fraction(repr(float(option))) == option else str(option)
