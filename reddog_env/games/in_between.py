"""In-Between, or Acey-Deucey: no ante, and a bet whose best size lies inside its range."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from reddog_env.core import checks
from reddog_env.core.arrays import State
from reddog_env.core.rules import MAX_PAYOUT, PAIR, SPREADS, spread
from reddog_env.display.wording import amount
from reddog_env.games.base import Continuous, Stepped
from reddog_env.games.commentary import Commentary, Draws
from reddog_env.games.description import Prize, Status
from reddog_env.games.hand import OneHand


@dataclass(frozen=True, kw_only=True)
class InBetweenRules(OneHand):
    """The player bets a share of the pot, and is rewarded with the growth of their chips."""

    title = "IN-BETWEEN"
    unit = "pot"
    bet = "bet"
    decisions = ("bet",)
    value_unit = "log growth a hand"

    pot: Fraction = Fraction(2, 5)
    """As a share of the player's chips."""
    post: Fraction = Fraction(2)
    """How many times the bet is lost when the third card matches one of the two."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("pot", checks.fraction("pot", self.pot, 0, 1))
        self._set("post", checks.fraction("post", self.post, 1, MAX_PAYOUT))
        if not 0 < float(self.pot) * float(self.post) < 1:
            raise ValueError(
                f"pot × post is {float(self.pot * self.post):g}. It must be above 0, and below 1 "
                "so that no bet can cost all the chips"
            )

    def payoff(self, first: int, second: int, third: int) -> Fraction:
        if spread(first, second) not in SPREADS:
            return Fraction(0)
        if third in (first, second):
            return -self.post
        return Fraction(1 if min(first, second) < third < max(first, second) else -1)

    def draws_third(self, spread: int) -> bool:
        return spread in SPREADS

    @property
    def base_stake(self) -> int:
        return 0

    def utility(self, win: Any) -> Any:
        """log(chips after / chips before)"""
        growth = np.log1p(self._pot * win) + 0.0  # A bet of nothing must not lose -0.0.
        return growth if growth.ndim else float(growth)

    @cached_property
    def _pot(self) -> float:
        return float(self.pot)

    @property
    def paytable(self) -> list[Prize]:
        lost = f"-{amount(float(self.post))}x"
        lines = ("In between", "+1x"), ("Outside", "-1x"), ("On the post", lost)
        return [Prize(range(0), name, pays) for name, pays in lines]

    def offer(self, spread: int) -> str:
        if spread in SPREADS:
            return f"Spread {spread}: even money"
        return f"{'A pair' if spread == PAIR else 'Consecutive'}: no bet"

    @property
    def commentary(self) -> Commentary:
        return InBetweenCommentary(self)

    def money(self, size: float) -> str:
        return f"{amount(100 * size)}% of the pot"

    def reason(self, first: int, second: int, third: int) -> str:
        if first == second:
            return "A pair"
        return "On the post" if third in (first, second) else super().reason(first, second, third)

    def status(self, state: State) -> Status:
        return Status(f"Pot: {amount(100 * float(self.pot))}% of chips")


class InBetweenCommentary(Commentary):
    """Growth is told in points, 100 times the reward, which add up as percentages do not."""

    game: InBetweenRules
    scale = 100
    expectation = "Expected growth"
    edge_name = "Your edge"
    slack = 0.015  # Nobody can type Kelly's bet exactly.
    typing_hint = "Type one of those shares, with its % sign."
    cost_unit = "points"
    review_unit = "points of growth (a point is about 1% of your chips)"

    def rules(self, best: float) -> list[str]:
        pot, post = self.size(float(self.game.pot)), amount(float(self.game.post))
        return [
            "Bet that the third card falls strictly between the first two, or pass.",
            f"If it matches either card (the post), you lose {post} times your bet.",
            f"You start with {_chips(0)} chips, and the pot is always {pot} of what you hold.",
            "Make them grow. A point of growth is about 1% more chips.",
        ]

    def edge(self, best: float, hand: str = "each hand") -> list[str]:
        if not best:
            return ["Play money only. No bet on offer makes the chips grow in the long run."]
        return [
            "Play money only. You have the edge, since you may pass on any hand.",
            f"On average the best play grows the chips by {self.scale * best:.3g} points a hand.",
        ]

    def on_offer(self, largest: float) -> str:
        if self.game.actions.continuous:
            return "anything from 0% to 100% of the pot"
        steps = len(self.game.actions.raises) - 1
        step = f"1/{steps}" if 100 % steps else self.size(1 / steps)
        return f"0% to 100% of the pot, in steps of {step}"

    def size(self, raised: float) -> str:
        return f"{amount(100 * raised)}%"

    def chances(self, first: int, second: int, draws: Draws) -> str:
        left, winners = sum(draws.values()), self.winners(first, second, draws)
        posts = draws[first] + draws[second]
        return (
            f"Of the {left:,} {'cards left' if self.game.decks else 'ranks'}, {winners:,} would "
            f"win, {left - winners - posts:,} lose, and {posts:,} hit the post."
        )

    def lesson(self, raised: float, best: float) -> list[str]:
        if not best:
            return []
        if raised < best:
            return ["The odds were good, and deserved a larger bet."]
        return ["The odds were good, but a loss hurts growth more than an equal win helps."]

    def gain(self, reward: float, win: float) -> str:
        return f"{self.scale * reward:+.2f}" if reward else "0"

    def score(self, total: float) -> str:
        return f"Chips: {_chips(total)}"

    def house(self, pars: list[float]) -> tuple[float, str]:
        return sum(pars[:-1]), "what the best play expects"

    def result(self, pars: list[float], total: float) -> tuple[float, str]:
        return total, f"from {_chips(0)} chips to {_chips(total)}"


def _chips(growth: float) -> str:
    """What 100 chips have become. A long session would overflow a float."""
    chips = 100 * Decimal(growth).exp()
    return amount(float(chips)) if 1 <= chips < 10**9 else f"{chips:.3g}"


@dataclass(frozen=True, kw_only=True)
class InBetween(Stepped, InBetweenRules):
    name = "in-between"
    stem = "InBetween"

    raise_steps: int = 10


@dataclass(frozen=True, kw_only=True)
class ContinuousInBetween(Continuous, InBetweenRules):
    name = "in-between-continuous"
    stem = "InBetweenContinuous"
