"""In-Between, or Acey-Deucey: no ante, and the best bet may be only part of the pot."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from reddog_env.core import checks
from reddog_env.core.amounts import amount
from reddog_env.core.arrays import Amount
from reddog_env.core.rules import MAX_PAYOUT, PAIR, SPREADS, spread
from reddog_env.games.base import Continuous, Prize, Stepped
from reddog_env.games.hand import OneHand


@dataclass(frozen=True, kw_only=True)
class InBetweenRules(OneHand):
    """The player bets a share of the pot, and is rewarded with the growth of their chips."""

    title = "IN-BETWEEN"
    unit = "pot"
    bet = "bet"
    decisions = ("bet",)
    value_unit = "log growth a hand"
    base_stake = 0

    pot: Fraction = Fraction(2, 5)
    """As a share of the player's chips."""
    post: Fraction = Fraction(2)
    """How many times the bet is lost when the third card matches one of the two."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("pot", checks.fraction, 0, 1)
        self._check("post", checks.fraction, 1, MAX_PAYOUT)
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

    def utility(self, win: Amount) -> Amount:
        """log(chips after / chips before)"""
        if isinstance(win, float | int):
            return float(np.log1p(self._pot * win)) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        growth: Amount = win.__array_namespace__().log1p(self._pot * win)  # NumPy's or JAX's.
        return growth + 0.0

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


@dataclass(frozen=True, kw_only=True)
class InBetween(Stepped, InBetweenRules):
    name = "in-between"
    stem = "InBetween"

    raise_steps: int = 10


@dataclass(frozen=True, kw_only=True)
class ContinuousInBetween(Continuous, InBetweenRules):
    name = "in-between-continuous"
    stem = "InBetweenContinuous"
