"""Casino Red Dog, and its one-hand games."""

import math
from dataclasses import dataclass
from itertools import groupby

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS, Rules
from reddog_env.display.wording import odds
from reddog_env.games.base import Continuous, Game, Stepped
from reddog_env.games.commentary import Commentary
from reddog_env.games.description import Prize
from reddog_env.games.hand import OneHand


@dataclass(frozen=True, kw_only=True)
class RedDog(Game, Rules):
    """Any game under Red Dog's `Rules`."""

    title = "RED DOG"

    @property
    def commentary(self) -> Commentary:
        return RedDogCommentary(self)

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

    @property
    def score_unit(self) -> str:
        return "% of the ante" if self.single_step else super().score_unit

    def score(self, number: float, stderr: float = 0) -> str:
        if not self.single_step:
            return super().score(number, stderr)
        return f"{_percent(number)} ± {_percent(stderr)}" if stderr else _percent(number)

    def offer(self, spread: int) -> str:
        if spread == CONSECUTIVE:
            return "Consecutive: no third card"
        if spread == PAIR:
            return f"A pair: a third pays {odds(self.trips)}"
        return f"Spread {spread} pays {odds(self.payout(spread))}"


def _percent(share: float) -> str:
    """Only 0 is shown as 0: a share that two places would hide gets more."""
    places = max(2, -math.floor(math.log10(abs(100 * share)))) if share else 0
    return f"{share:.{places}%}"


class RedDogCommentary(Commentary):
    def rules(self, best: float) -> list[str]:
        return [
            "You win if the third card falls strictly between the first two.",
            "Before it comes you may raise. Ante and raise win or lose together.",
        ]

    def no_third(self, spread: int) -> str:
        return "No rank lies between consecutive cards: a push."


@dataclass(frozen=True, kw_only=True)
class Hand(OneHand, Stepped, RedDog):
    name = "hand"
    stem = "RedDog"


@dataclass(frozen=True, kw_only=True)
class ContinuousHand(OneHand, Continuous, RedDog):
    name = "continuous"
    stem = "RedDogContinuous"
