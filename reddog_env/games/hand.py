"""One hand from a fresh shuffle: the game as the casino deals it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reddog_env import checks
from reddog_env.actions import Slider, Steps
from reddog_env.arrays import Bools, Floats, Ints, Rows, State
from reddog_env.dealing import Cards, Stacks, shuffle, split_hands
from reddog_env.games.base import Feature, Game, Table, Tables, one_hot
from reddog_env.rules import MAY_RAISE, SPREAD_OF, SPREAD_TABLE
from reddog_env.streams import Streams

MAX_RAISE_STEPS = 100

_RAISE_TABLE = MAY_RAISE[SPREAD_TABLE].astype(np.float64)
_RAISE_OF: list[float] = _RAISE_TABLE.tolist()


@dataclass(frozen=True, kw_only=True)
class Stepped(Game):
    """A game whose raises come in equal steps of the ante."""

    raise_steps: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("raise_steps", checks.whole("raise_steps", self.raise_steps, 1, MAX_RAISE_STEPS))

    @cached_property
    def actions(self) -> Steps:
        return Steps(self.raise_steps)


@dataclass(frozen=True, kw_only=True)
class OneHand(Game):
    def features(self) -> dict[str, Feature]:
        return {"spread": one_hot(13)}

    def observe(self, state: State) -> Any:
        return self.flatten(state) if self.flat else state["spread"]

    def table(self) -> Table:
        return HandTable(self)

    def tables(self, streams: Streams) -> Tables:
        return HandTables(self, streams)


@dataclass(frozen=True, kw_only=True)
class Hand(OneHand, Stepped):
    name = "hand"
    stem = "RedDog"


@dataclass(frozen=True, kw_only=True)
class ContinuousHand(OneHand):
    name = "continuous"
    stem = "RedDogContinuous"

    @cached_property
    def actions(self) -> Slider:
        return Slider()


class HandTable(Table):
    def __init__(self, game: Game) -> None:
        self.shuffle = shuffle(game.decks)
        self.payoffs: tuple[float, ...] = tuple(game.payoffs.tolist())
        self.stack: list[Cards] = []

    def start(self, cards: Cards) -> None:
        if cards or self.stack:
            self.stack = split_hands(cards)[::-1]
        self.next_hand()

    def next_hand(self) -> None:
        if self.stack:
            self.deal = self.shuffle.stacked(self.stack.pop(), self.stream.next())
        else:
            self.deal = self.shuffle.deal(self.stream.next())

    def play(self, raised: float) -> tuple[int, float, float, bool]:
        deal = self.deal
        raised *= _RAISE_OF[deal]
        return deal, raised, (1 + raised) * self.payoffs[deal], True

    def observe(self) -> Any:
        return SPREAD_OF[self.deal]


class HandTables(Tables):
    def __init__(self, game: Game, streams: Streams) -> None:
        self.shuffle = shuffle(game.decks)
        self.payoffs = game.payoffs
        self.streams = streams
        self.stacks: Stacks[Cards] = Stacks(len(streams))
        self.deals, self.spreads = (np.zeros(len(streams), np.int64) for _ in range(2))

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        self.stacks.put(rows, split_hands(cards))
        self.next_hands(rows)

    def next_hands(self, rows: Rows) -> None:
        numbers = self.streams.next(rows)
        deals = self.shuffle.deals(numbers)
        for place, cards in self.stacks.take(rows):
            deals[place] = self.shuffle.stacked(cards, int(numbers[place]))
        self.deals[rows], self.spreads[rows] = deals, SPREAD_TABLE.take(deals, mode="clip")

    def play(self, rows: Rows, raised: Floats) -> tuple[Ints, Floats, Floats, Bools]:
        deals = self.deals[rows]
        return deals, *settle(deals, raised, self.payoffs), ~np.zeros(len(deals), bool)

    def state(self) -> State:
        return {"spread": self.spreads.copy()}


def settle(deals: Ints, raised: Floats, payoffs: Floats) -> tuple[Floats, Floats]:
    """The raises that the rules let stand, and the net wins in antes."""
    # Deals are always in range, and `take` is quicker when it may clip than when it must raise.
    raised *= _RAISE_TABLE.take(deals, mode="clip")
    wins = raised + 1.0
    wins *= payoffs.take(deals, mode="clip")
    return raised, wins
