"""The rules of Red Dog, written once. Every game, solver and picture reads them from here."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from reddog_env.core import checks
from reddog_env.core.arrays import Floats

RANKS = range(2, 15)
NO_CARD = 0
CONSECUTIVE, SPREADS, PAIR = 0, range(1, 12), 12

MAX_DECKS = 1000
MAX_PAYOUT = 10_000


def spread(first: int, second: int) -> int:
    """The number of ranks strictly between two cards, or `PAIR`."""
    return PAIR if first == second else abs(first - second) - 1


def _payout(name: str, value: object) -> Fraction:
    """A number, or odds as a paytable prints them: "3:2" wins 3 for each 2 staked."""
    odds = re.fullmatch(r"\s*(\d{1,9}(?:\.\d{1,9})?)\s*:\s*([1-9]\d{0,8})\s*", str(value))
    if odds:
        value = str(Fraction(odds[1]) / int(odds[2]))
    return checks.fraction(name, value, 0, MAX_PAYOUT)


@dataclass(frozen=True, kw_only=True)
class CardRules(ABC):
    """Any game that compares a third card with two. `decks` is None for infinitely many."""

    decks: int | None = 1

    @abstractmethod
    def payoff(self, first: int, second: int, third: int) -> Fraction:
        """The net win for each unit staked."""

    def draws_third(self, spread: int) -> bool:
        return spread != CONSECUTIVE

    @cached_property
    def payoffs(self) -> Floats:
        """`payoff` for each of `DEALS`."""
        return np.array([float(self.payoff(*cards)) for cards in DEALS])

    @cached_property
    def cards_dealt(self) -> list[tuple[int, int, int]]:
        """The cards that are dealt in each of `DEALS`, and then in `NO_DEAL`."""
        dealt = [(a, b, c if self.draws_third(spread(a, b)) else NO_CARD) for a, b, c in DEALS]
        return [*dealt, (NO_CARD, NO_CARD, NO_CARD)]

    def __post_init__(self) -> None:
        if self.decks is not None:
            self._check("decks", checks.whole, 1, MAX_DECKS)

    def _check(self, option: str, check: Callable[..., object], low: int, high: int) -> None:
        """Replace an option with its checked value."""
        self._set(option, check(option, getattr(self, option), low, high))

    def _set(self, option: str, checked: object) -> None:
        object.__setattr__(self, option, checked)


@dataclass(frozen=True, kw_only=True)
class Rules(CardRules):
    """Red Dog, with the house's paytable."""

    payouts: tuple[Fraction, ...] = tuple(map(Fraction, (5, 4, 2, 1)))
    trips: Fraction = Fraction(11)

    def payoff(self, first: int, second: int, third: int) -> Fraction:
        if first == second:
            return self.trips if third == first else Fraction(0)
        if spread(first, second) == CONSECUTIVE:
            return Fraction(0)
        if min(first, second) < third < max(first, second):
            return self.payout(spread(first, second))
        return Fraction(-1)

    def payout(self, spread: int) -> Fraction:
        """The last entry of the paytable covers all wider spreads."""
        return self.payouts[min(spread, len(self.payouts)) - 1]

    def __post_init__(self) -> None:
        super().__post_init__()
        payouts = checks.sequence("payouts", self.payouts, "numbers such as (5, 4, 2, 1)")
        if not 1 <= len(payouts) <= len(SPREADS):
            raise ValueError(f"payouts must hold 1 to 11 numbers, not {self.payouts!r}")
        self._set("payouts", tuple(_payout("a payout", one) for one in payouts))
        self._set("trips", _payout("trips", self.trips))


# A deal is an index into all 13³ rank triples, so that a hand is settled by table look-ups.
DEALS = list(product(RANKS, RANKS, RANKS))
SPREAD_OF = [spread(first, second) for first, second, _ in DEALS]
NO_DEAL = len(DEALS)
"""In place of a deal, where a step settled no hand."""

SPREAD_TABLE = np.array(SPREAD_OF)
MAY_RAISE = np.array([seen in SPREADS for seen in range(PAIR + 1)])


def deal_of(first: Any, second: Any, third: Any) -> Any:
    """The index in `DEALS` of three cards that count from 0 for the deuce; ints or arrays."""
    return (first * 13 + second) * 13 + third


def ways(cards: tuple[int, ...], decks: int | None) -> int:
    """How many orderings of physical cards show these ranks."""
    if decks is None:
        return 1
    count = 1
    for place, rank in enumerate(cards):
        count *= 4 * decks - cards[:place].count(rank)
    return count
