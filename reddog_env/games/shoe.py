"""Hand after hand from one shoe, with or without counts of the unseen cards.

Here a card is its rank minus 2, as in the observations.
"""

import math
from array import array
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.arrays import ALL, Floats, Ints, Observation, Rows, State, among
from reddog_env.core.dealing import Cards, Stacks
from reddog_env.core.rules import CONSECUTIVE, DEALS, PAIR, SPREAD_OF, SPREAD_TABLE, deal_of
from reddog_env.core.streams import BITS, Stream, Streams
from reddog_env.games.base import Game, Outcome, Outcomes, Stepped, Table, Tables
from reddog_env.games.features import Feature, one_hot
from reddog_env.games.hand import settle
from reddog_env.games.red_dog import RedDog

NO_THIRD = 13
MAX_SHOE_DECKS = 100

_LOW_TABLE, _HIGH_TABLE = np.sort(np.array(DEALS)[:, :2]).T.copy() - 2
_LOW_OF, _HIGH_OF = _LOW_TABLE.tolist(), _HIGH_TABLE.tolist()


@dataclass(frozen=True, kw_only=True)
class Shoe(Stepped, RedDog):
    name = "shoe"
    stem = "RedDogShoe"
    episode = "shoe"
    value_unit = "antes a shoe"
    keeps_shoe = True
    small_batch = 20
    aid: ClassVar[str] = "unseen"
    """The part of the observation that tells the player about the cards already dealt."""

    decks: int = 1
    penetration: Fraction = Fraction(3, 4)

    def __post_init__(self) -> None:
        checks.whole("decks, in a game that deals through its shoe,", self.decks, 1, MAX_SHOE_DECKS)
        super().__post_init__()
        self._check("penetration", checks.fraction, 0, 1)
        if not self.penetration:
            raise ValueError("penetration must be above 0, or no card is dealt")

    @property
    def cut(self) -> int:
        """The shoe ends when a hand leaves this many cards or fewer."""
        size = 52 * self.decks
        return max(size - math.ceil(self.penetration * size), 2)

    @property
    def length(self) -> int:
        return math.ceil((52 * self.decks - self.cut) / 3)

    @property
    def most_steps(self) -> float:
        return math.ceil((52 * self.decks - self.cut + 1) / 2) * len(self.decisions)

    def features(self) -> dict[str, Feature]:
        each = 4 * self.decks
        unseen = Feature(spaces.Box(0, each, (13,), np.int64), full=each)
        return {"spread": one_hot(13), "low": one_hot(13), "high": one_hot(13), "unseen": unseen}

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        faces, (aid, shown) = self._faces[observation["low"], observation["high"]], self._shown[-1]
        return np.concatenate((faces, shown[observation[aid]]), -1)

    @cached_property
    def _faces(self) -> NDArray[np.float32]:
        """The first three features of any two cards, concatenated in advance to save time."""
        low, high = np.indices((13, 13))
        seen = {"spread": SPREAD_TABLE[deal_of(low, high, 0)], "low": low, "high": high}
        return np.concatenate([shown[seen[name]] for name, shown in self._shown[:-1]], -1)

    def table(self) -> Table:
        return ShoeTable(self)

    def tables(self, streams: Streams) -> Tables:
        return ShoeTables(self, streams)

    def fully_observed(self) -> Game:
        return Shoe(**self.options)


@dataclass(frozen=True, kw_only=True)
class Memory(Shoe):
    name = "memory"
    stem = "RedDogMemory"
    aid = "last"

    def features(self) -> dict[str, Feature]:
        return {"spread": one_hot(13), "low": one_hot(13), "high": one_hot(13), "last": one_hot(14)}


class ShoeTable(Table):
    """Shuffles as it deals: a draw takes a random card, and the last card fills the gap."""

    def __init__(self, game: Shoe) -> None:
        self.payoffs: tuple[float, ...] = tuple(game.payoffs.tolist())
        self.each, self.cut = 4 * game.decks, game.cut
        self.aid = game.aid

    def seed(self, seed: int) -> None:
        self.numbers = Stream(seed)

    def start(self, cards: Cards) -> State:
        self.stack = [rank - 2 for rank in reversed(cards)]
        self.cards = list(range(13)) * self.each
        self.unseen = array("q", [self.each]) * 13
        self.last = NO_THIRD
        self.deal = deal_of(self._draw(), self._draw(), 0)
        return self.observe()

    def play(self, raised: float) -> Outcome:
        deal, raised, win, over = self._settle(raised)
        return deal, raised, win, over, self.observe()

    def observe(self) -> State:
        deal = self.deal
        seen = {"spread": SPREAD_OF[deal], "low": _LOW_OF[deal], "high": _HIGH_OF[deal]}
        seen[self.aid] = self.last if self.aid == "last" else np.asarray(self.unseen[:])
        return seen

    def state(self) -> State:
        return self.observe() | {"last": self.last, "unseen": np.array(self.unseen)}

    def _settle(self, raised: float) -> tuple[int, float, float, bool]:
        deal, self.last = self.deal, NO_THIRD
        spread = SPREAD_OF[deal]
        if spread != CONSECUTIVE:
            self.last = self._draw()
            deal += self.last
        if not CONSECUTIVE < spread < PAIR:
            raised = 0.0
        over = len(self.cards) <= self.cut
        if not over:
            self.deal = deal_of(self._draw(), self._draw(), 0)
        return deal, raised, (1 + raised) * self.payoffs[deal], over

    def _draw(self) -> int:
        cards = self.cards
        place = (self.numbers.ahead or self.numbers.refill()).pop() * len(cards) >> BITS
        if self.stack:
            place = cards.index(self.stack.pop())
        card, cards[place] = cards[place], cards[-1]
        cards.pop()
        self.unseen[card] -= 1
        return card


class ShoeTables(Tables):
    def __init__(self, game: Shoe, streams: Streams) -> None:
        size = len(streams)
        self.payoffs, self.each, self.cut = game.payoffs, 4 * game.decks, game.cut
        self.streams, self.aid = streams, game.aid
        self.stacks: Stacks[int] = Stacks(size)
        self.new_shoe = np.tile(np.arange(13, dtype=np.int8), self.each)
        self.cards = np.zeros((size, len(self.new_shoe)), np.int8)
        self.unseen = np.zeros((size, 13), np.int16)
        self.deals, self.left, self.last = (np.zeros(size, np.int64) for _ in range(3))
        self.indices = np.arange(size)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        self.stacks.put(rows, [rank - 2 for rank in cards])
        self.cards[rows], self.left[rows] = self.new_shoe, len(self.new_shoe)
        self.unseen[rows], self.last[rows] = self.each, NO_THIRD
        self.deals[rows] = deal_of(self._draw(rows), self._draw(rows), 0)

    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        drawing = among(rows, SPREAD_TABLE[self.deals[rows]] != CONSECUTIVE)
        self.last[rows] = NO_THIRD
        self.last[drawing] = self._draw(drawing)
        # With no third card the deal's last place is never read, so any card will do for it.
        deals = self.deals[rows] + np.minimum(self.last[rows], 12)
        over = self.left[rows] <= self.cut
        going = among(rows, ~over)
        self.deals[going] = deal_of(self._draw(going), self._draw(going), 0)
        return deals, *settle(deals, raised, 1.0, self.payoffs[deals]), over

    def state(self, rows: Rows = ALL) -> State:
        return self._parts(rows, ("last", "unseen"))

    def seen(self, rows: Rows = ALL) -> State:
        return self._parts(rows, (self.aid,))

    def _parts(self, rows: Rows, aids: tuple[str, ...]) -> State:
        deals = self.deals[rows]
        seen = {"spread": SPREAD_TABLE[deals], "low": _LOW_TABLE[deals], "high": _HIGH_TABLE[deals]}
        return seen | {name: getattr(self, name)[rows].astype(np.int64) for name in aids}

    def _draw(self, rows: Rows) -> Ints:
        tables, left = self.indices[rows], self.left[rows]
        places = (self.streams.next(rows) * left.view(np.uint64) >> BITS).view(np.int64)
        self.left[rows] = left = left - 1
        for place, card in self.stacks.take(rows):
            places[place] = np.argmax(self.cards[tables[place]] == card)
        # One flat index is much quicker than a row and a column.
        cards, starts = self.cards.reshape(-1), tables * len(self.new_shoe)
        places += starts
        drawn = cards[places].astype(np.int64)
        cards[places] = cards[starts + left]
        np.subtract.at(self.unseen.reshape(-1), tables * 13 + drawn, np.int16(1))
        return drawn
