"""The answer key to a shoe.

A raise never changes which cards come, so each decision stands alone, and its worth follows from
the unseen cards. Action values here are those of the hand on the table, without later hands.
"""

import numpy as np

from reddog_env.arrays import Floats, State
from reddog_env.games import Shoe
from reddog_env.keys.base import Key
from reddog_env.rules import MAY_RAISE

ROUNDING = 1e-12


class ShoeKey(Key):
    def __init__(self, game: Shoe) -> None:
        self.game = game
        self._payoffs = game.payoffs.reshape(13, 13, 13)

    def edges(self, state: State) -> Floats:
        """The expected net win for each unit staked."""
        unseen = state["unseen"]
        wins = np.einsum("...i,...i", self._payoffs[state["low"], state["high"]], unseen)
        # A shoe that has just ended may have no cards left.
        edges = wins / np.maximum(unseen.sum(axis=-1), 1)
        return np.where(abs(edges) < ROUNDING, 0.0, edges)

    def values(self, state: State) -> Floats:
        raises = np.multiply.outer(MAY_RAISE[state["spread"]], self.game.actions.raises)
        values: Floats = (1 + raises) * self.edges(state)[..., None]
        return values

    def costs(self, state: State) -> Floats:
        values = self.values(state)
        costs: Floats = np.maximum(values[..., :1], values[..., -1:]) - values
        return costs
