"""Dealing from a fresh shuffle, and cards stacked on top of it."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from reddog_env import checks
from reddog_env.arrays import Ints, Rows, look_up
from reddog_env.rules import CONSECUTIVE, DEALS, RANKS, spread, ways
from reddog_env.streams import BITS, Numbers

Cards: TypeAlias = tuple[int, ...]
Item = TypeVar("Item")

_GUIDE_SHIFT = np.array(BITS - 18)
_UNSURE = np.array(-1, np.int16)


class Shuffle:
    """Turns one random number into a whole deal, by inverting the deals' distribution."""

    def __init__(self, decks: int | None) -> None:
        self.decks = decks
        self._bounds = np.array(_bounds([ways(cards, decks) for cards in DEALS]), np.uint64)
        # A number's top bits settle the deal 99 times in 100, which saves the binary search.
        starts = np.arange(0, 2**BITS + 1, 2 ** int(_GUIDE_SHIFT), dtype=np.uint64)
        edges = self._bounds.searchsorted(starts, "right").astype(np.int16)
        self._guide = np.where(edges[:-1] == edges[1:], edges[:-1], _UNSURE)

    def deals(self, numbers: Numbers) -> Ints:
        deals = look_up(self._guide, numbers.view(np.int64) >> _GUIDE_SHIFT)
        unsure = (deals == _UNSURE).nonzero()[0]
        if len(unsure):
            deals[unsure] = self._bounds.searchsorted(numbers[unsure], "right")
        return deals.astype(np.int64)

    def stacked(self, cards: Cards, number: int) -> int:
        """A deal that starts with `cards` and goes on at random."""
        deals, bounds = _completions(cards[:3], self.decks)
        return deals[bisect(bounds, number)]

    def __reduce__(self) -> tuple[Any, ...]:
        return shuffle, (self.decks,)


@cache
def shuffle(decks: int | None) -> Shuffle:
    return Shuffle(decks)


def _bounds(weights: list[int]) -> list[int]:
    total = sum(weights)
    return [(running << BITS) // total for running in accumulate(weights)]


@cache
def _completions(cards: Cards, decks: int | None) -> tuple[list[int], list[int]]:
    deals = [deal for deal, dealt in enumerate(DEALS) if dealt[: len(cards)] == cards]
    return deals, _bounds([ways(DEALS[deal], decks) for deal in deals])


def read_cards(cards: Any) -> Cards:
    ranks = checks.sequence("cards", cards, "ranks such as [5, 10, 7]")
    return tuple(checks.whole("a card's rank", rank, RANKS[0], RANKS[-1]) for rank in ranks)


def check_supply(cards: Cards, decks: int | None) -> None:
    for rank, count in Counter(cards).items():
        if decks is not None and count > 4 * decks:
            raise ValueError(
                f"cards holds rank {rank} {count} times, but decks={decks} has only {4 * decks}"
            )


def split_hands(cards: Cards) -> list[Cards]:
    """Cut stacked cards into hands; the last may be incomplete."""
    hands, start = [], 0
    while hand := cards[start : start + 3]:
        if len(hand) > 1 and spread(*hand[:2]) == CONSECUTIVE:
            hand = hand[:2]
        hands.append(hand)
        start += len(hand)
    return hands


class Stacks(Generic[Item]):
    """What is stacked at each table of a batch. Most batches have none, and pay nothing."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._left: dict[int, list[Item]] = {}

    def put(self, rows: Rows, items: Sequence[Item]) -> None:
        if items or self._left:
            for row in self._indices(rows):
                self._left.pop(row, None)
                if items:
                    self._left[row] = list(reversed(items))

    def take(self, rows: Rows) -> list[tuple[int, Item]]:
        """The top item of each stacked table, with the table's place among `rows`."""
        if not self._left:
            return []
        places = enumerate(self._indices(rows))
        taken = [(place, self._left[row].pop()) for place, row in places if row in self._left]
        self._left = {row: items for row, items in self._left.items() if items}
        return taken

    def _indices(self, rows: Rows) -> Sequence[int]:
        return range(self._size) if isinstance(rows, slice) else rows.tolist()
