"""The answer key to In-Between, whose best bet is Kelly's."""

from functools import cached_property

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.games import InBetweenRules
from reddog_env.keys.hand import OneHandKey


class InBetweenKey(OneHandKey):
    """`best_raises[observation]` is the best bet on offer, as a share of the pot."""

    game: InBetweenRules

    @cached_property
    def best_raises(self) -> Floats:
        return self.kelly_bets if self.game.actions.continuous else super().best_raises

    @cached_property
    def kelly_bets(self) -> Floats:
        """By observation, the bet of any size that makes the chips grow fastest."""
        # Growth is concave in the bet, so halve the range towards where its slope is 0.
        low, high = np.zeros(len(self.odds)), np.ones(len(self.odds))
        for _ in range(60):
            middle = (low + high) / 2
            chips = 1 + float(self.game.pot) * middle[:, None] * self._wins
            rising = (self._chances * self._wins / chips).sum(axis=1) > 0
            low, high = np.where(rising, middle, low), np.where(rising, high, middle)
        return np.where([odds.edge > 0 for odds in self.odds], high.round(14), 0.0)
