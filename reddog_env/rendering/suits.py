"""Suits for the eye. The games deal only ranks, so a card's suit is made up from its hand."""

from enum import Enum
from typing import NamedTuple

from reddog_env.core.rules import NO_CARD


class Suit(Enum):
    SPADES = "♠"
    HEARTS = "♥"
    CLUBS = "♣"
    DIAMONDS = "♦"

    @property
    def is_red(self) -> bool:
        return self in (Suit.HEARTS, Suit.DIAMONDS)


class Card(NamedTuple):
    rank: int
    suit: Suit


def laid_out(first: int, second: int, third: int = NO_CARD) -> tuple[Card, Card | None, Card]:
    """A hand from left to right: the low card, the third if it has fallen, and the high card."""
    # Three places, three suits, none of them set by the third card: so equal ranks differ, and
    # the first two cards stay as they are when it falls.
    start, stride = first + second // 2, 1 if (first + second // 3) % 2 else -1
    low, high, middle = (list(Suit)[(start + stride * place) % 4] for place in range(3))
    between = None if third == NO_CARD else Card(third, middle)
    return Card(min(first, second), low), between, Card(max(first, second), high)
