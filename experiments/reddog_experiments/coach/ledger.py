"""Splits a result into the house edge, the player's mistakes, and luck.

The first two are expected values from the answer key, and luck is the rest. However the player
plays, and whenever they stop, luck averages to nothing.
"""

from typing import NamedTuple

from reddog_env.games import Bankroll, Game
from reddog_env.keys import BankrollKey, key_of
from reddog_experiments.coach.session import Played


class Parts(NamedTuple):
    """In antes; in a visit, in percentage points of the chance of the goal."""

    house: float
    mistakes: float
    result: float

    @property
    def luck(self) -> float:
        return self.result - self.house - self.mistakes

    def rounded(self) -> "Parts":
        """Luck is found after the rounding, so the parts add up as they are printed."""
        return Parts(*(round(part, 2) for part in self))


def split(game: Game, hands: list[Played]) -> Parts:
    mistakes = -sum(hand.cost for hand in hands)
    if isinstance(game, Bankroll):
        fair = fair_chance(game)
        house, result = best_chance(game, []) - fair, best_chance(game, hands) - fair
        return Parts(100 * house, 100 * mistakes, 100 * result)
    return Parts(sum(hand.par for hand in hands), mistakes, hands[-1].total if hands else 0)


def fair_chance(game: Bankroll) -> float:
    """In a game with no edge, played on until the chips are gone or exactly at the goal."""
    return game.chips / game.goal


def best_chance(game: Bankroll, hands: list[Played]) -> float:
    """Of the goal, with the best play after these hands: 1 or 0 once the visit is over."""
    key = key_of(game)
    assert isinstance(key, BankrollKey)
    chips = round(hands[-1].total) if hands else game.chips
    return float(key.chances[game.hands - len(hands), min(chips, game.goal)])
