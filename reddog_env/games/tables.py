"""What plays a game: one table in plain Python, or a batch of them in NumPy."""

from abc import ABC, abstractmethod

from reddog_env.core.arrays import (
    ALL,
    Bools,
    Floats,
    Ints,
    Observation,
    Rows,
    State,
    as_state,
)
from reddog_env.core.dealing import Cards
from reddog_env.core.streams import Streams

Outcome = tuple[int, float, float, bool, Observation]
"""The deal, the raise that stood, the reward, whether the episode is over, and the observation."""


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

    @abstractmethod
    def start(self, rows: Rows, cards: Cards = ()) -> None: ...

    @abstractmethod
    def play(self, rows: Rows, raised: Floats) -> tuple[Ints, Floats, Floats, Bools]:
        """An `Outcome` of arrays, less the observations. It may write over `raised`."""

    @abstractmethod
    def state(self, rows: Rows = ALL) -> State:
        """Fresh arrays, which later play leaves alone."""

    def seen(self, rows: Rows = ALL) -> State:
        """`state`, less any hidden parts that it saves time to leave out."""
        return self.state(rows)
