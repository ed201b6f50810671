"""Casino Red Dog, and its one-hand games."""

from dataclasses import dataclass
from itertools import groupby

from reddog_env.core.amounts import odds
from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS, Rules
from reddog_env.games.base import Continuous, Game, Prize, Stepped
from reddog_env.games.hand import OneHand


@dataclass(frozen=True, kw_only=True)
class RedDog(Game, Rules):
    """Any game under Red Dog's `Rules`."""

    title = "RED DOG"

    @property
    def single_hand(self) -> Game:
        return Hand(decks=self.decks, payouts=self.payouts, trips=self.trips)

    @property
    def paytable(self) -> list[Prize]:
        """Neighbouring spreads that pay the same share a line."""
        prizes = []
        for payout, run in groupby(SPREADS, self.payout):
            low, *wider = run
            name = f"Spread {low}-{wider[-1]}" if wider else f"Spread {low}"
            prizes.append(Prize(range(low, low + len(wider) + 1), name, odds(payout)))
        return [*prizes, Prize(range(PAIR, PAIR + 1), "Three of a kind", odds(self.trips))]

    def offer(self, spread: int) -> str:
        if spread == CONSECUTIVE:
            return "Consecutive: no third card"
        if spread == PAIR:
            return f"A pair: a third pays {odds(self.trips)}"
        return f"Spread {spread} pays {odds(self.payout(spread))}"


@dataclass(frozen=True, kw_only=True)
class Hand(OneHand, Stepped, RedDog):
    name = "hand"
    stem = "RedDog"


@dataclass(frozen=True, kw_only=True)
class ContinuousHand(OneHand, Continuous, RedDog):
    name = "continuous"
    stem = "RedDogContinuous"
