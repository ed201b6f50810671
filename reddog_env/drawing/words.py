"""What the table says, in text and in pictures alike. Pillow's font has little beyond ASCII."""

from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.rules import CONSECUTIVE, PAIR, RANKS, SPREADS, spread
from reddog_env.scene import Scene, Settled

RANK_NAMES = dict(zip(RANKS, [*map(str, range(2, 11)), *"JQKA"], strict=True))


class Prize(NamedTuple):
    """A line of the paytable."""

    spreads: range
    name: str
    odds: str


def amount(number: float) -> str:
    if 0 < abs(number) < 0.01:
        return f"{number:.1g}"
    return f"{number:,.2f}".rstrip("0").rstrip(".")


def count(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if amount(number) == '1' else 's'}"


def odds(payout: Fraction) -> str:
    if payout.denominator <= 10:
        return f"{payout.numerator}:{payout.denominator}"
    return f"{float(payout):.5g}:1"


def paytable(game: Game) -> list[Prize]:
    """Neighbouring spreads that pay the same share a line."""
    prizes = []
    for payout, run in groupby(SPREADS, game.payout):
        low, *wider = run
        name = f"Spread {low}-{wider[-1]}" if wider else f"Spread {low}"
        prizes.append(Prize(range(low, low + len(wider) + 1), name, odds(payout)))
    return [*prizes, Prize(range(PAIR, PAIR + 1), "Three of a kind", odds(game.trips))]


def dealing(game: Game) -> str:
    if game.decks is None:
        return "Infinite shoe"
    decks = count(game.decks, "deck")
    if isinstance(game, Shoe):
        return f"{decks}, dealt to {amount(100 * float(game.penetration))}%"
    return f"{decks}, shuffled every hand"


def offer(game: Game, first: int, second: int) -> str:
    """What two cards promise."""
    seen = spread(first, second)
    if seen == CONSECUTIVE:
        return "Consecutive: no third card"
    if seen == PAIR:
        return f"A pair: a third pays {odds(game.trips)}"
    return f"Spread {seen} pays {odds(game.payout(seen))}"


def reason(hand: Settled) -> str:
    """Why a hand ended as it did."""
    low, high = sorted((hand.first, hand.second))
    if low == high:
        return "Three of a kind" if hand.third == low else "Only a pair"
    if spread(low, high) == CONSECUTIVE:
        return "Consecutive"
    if hand.third in (low, high):
        return "Matches a card"
    return "In between" if low < hand.third < high else "Outside"


def result(game: Game, hand: Settled) -> str:
    if not hand.win:
        return "Push"
    unit = "chip" if isinstance(game, Bankroll) else "ante"
    return f"{'Won' if hand.win > 0 else 'Lost'} {count(abs(hand.win), unit)}"


def verdict(game: Game, hand: Settled) -> str:
    return f"{reason(hand)}: {result(game, hand).lower()}"


def winners(scene: Scene) -> range:
    """The ranks that would win the waiting hand."""
    if scene.waiting is None:
        return range(0)
    low, high = sorted(scene.waiting)
    return range(low, low + 1) if low == high else range(low + 1, high)


def ending(scene: Scene) -> str | None:
    """Why an episode of many hands is over, if it is."""
    game = scene.game
    if not scene.over:
        return None
    if not isinstance(game, Bankroll):
        return "End of the shoe" if isinstance(game, Shoe) else None
    if scene.state["chips"] >= game.goal:
        return "Goal reached!"
    return "Cannot cover the ante" if scene.state["chips"] < game.ante else "Out of hands"
