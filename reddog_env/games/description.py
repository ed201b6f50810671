"""What a game says about itself. Shared code asks this, and never asks which game it has."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from reddog_env.core.arrays import State
from reddog_env.core.rules import CONSECUTIVE, PAIR, spread
from reddog_env.display.wording import figure, plural, with_error


class Prize(NamedTuple):
    """A line of the paytable, which is lit when one of its `spreads` is dealt."""

    spreads: range
    name: str
    odds: str

    def __str__(self) -> str:
        return f"{self.name}{' pays' if ':' in self.odds else ':'} {self.odds}"


class Status(NamedTuple):
    """What the table shows beside the cards."""

    caption: str
    gauge: tuple[int, int] | None = None
    """The chips held, and the goal."""
    counts: Any = None
    """The unseen cards of each rank."""


class Description(ABC):
    """The defaults describe one hand, played for antes."""

    decks: int | None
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

    @property
    @abstractmethod
    def paytable(self) -> list[Prize]: ...

    @abstractmethod
    def offer(self, spread: int) -> str:
        """What two cards promise."""

    @property
    def dealing(self) -> str:
        if self.decks is None:
            return "Infinite shoe"
        return f"{plural(self.decks, 'deck')}, shuffled every hand"

    def money(self, size: float) -> str:
        return plural(size, self.unit)

    @property
    def score_unit(self) -> str:
        """What `score` counts in."""
        return self.value_unit

    def score(self, number: float, stderr: float = 0) -> str:
        """A value or a regret, as a ranking shows it."""
        return with_error(number, stderr)

    def reason(self, first: int, second: int, third: int) -> str:
        """Why a hand ended as it did."""
        if spread(first, second) == PAIR:
            return "Three of a kind" if third == first else "Only a pair"
        if spread(first, second) == CONSECUTIVE:
            return "Consecutive"
        if third in (first, second):
            return "Matches a card"
        return "In between" if min(first, second) < third < max(first, second) else "Outside"

    def status(self, state: State) -> Status:
        return Status("One hand")

    def ending(self, state: State) -> str | None:
        """Why an episode of many hands ended in this state."""
        return None

    def compare(self, value: float, stderr: float, best: float) -> str:
        """A policy's value beside the best one's, in a sentence."""
        worth = f"It is worth {with_error(value, stderr)} {self.value_unit}"
        return f"{worth}; the best play, {figure(best)}."
