"""The answer key to the counter's game.

An ante multiplies its own hand and changes no card, so it too is a decision that stands alone. It
is worth its size times the exact value of a hand dealt from the unseen cards.
"""

import numpy as np

from reddog_env.core.arrays import Floats, State, select
from reddog_env.core.rules import MAY_RAISE
from reddog_env.games import Counter
from reddog_env.games.counter import FACE_DOWN
from reddog_env.keys.shoe import ROUNDING, ShoeKey


class CounterKey(ShoeKey):
    """Before the deal `q` is the worth of the hand to come, with its best raise.

    That hand pays one step later, so `gamma` discounts it once.
    """

    game: Counter

    def edges(self, state: State) -> Floats:
        """The expected net win for each unit staked, or before the deal for each unit anted."""
        state = {name: np.asarray(part) for name, part in state.items()}
        before = state["spread"] == FACE_DOWN
        edges = np.zeros(before.shape)
        if before.any():
            values = self.hand_values(state["unseen"][before])
            edges[before] = np.where(abs(values) < ROUNDING, 0, values)
        if not before.all():
            edges[~before] = super().edges(select(state, ~before))
        return edges

    def worth(self, state: State, raises: Floats) -> Floats:
        least, more = self._stakes(state)
        edges = self._discounted(state)[..., None]
        worth: Floats = (least[..., None] + more[..., None] * raises) * edges
        return worth

    def cost(self, state: State, raises: Floats) -> Floats:
        slopes = (self._stakes(state)[1] * self._discounted(state))[..., None]
        cost: Floats = abs(((slopes > 0) - raises) * slopes)
        return cost

    def best_raise(self, state: State) -> Floats:
        best: Floats = np.where(self._stakes(state)[1] * self._discounted(state) > 0, 1.0, 0.0)
        return best

    def value_before_deal(self, state: State) -> float:
        value = super().value_before_deal(state)
        return value * float(self.game.max_ante) if value > 0 else value

    def tally(self, state: State) -> dict[str, Floats]:
        """The gain is over a player who antes the least, and raises by the spread alone."""
        edges, before = self._discounted(state), state["spread"] == FACE_DOWN
        on_antes = before * self._stakes(state)[1] * np.maximum(edges, 0)
        spreads = np.where(before, 0, state["spread"])
        on_raises = (MAY_RAISE[spreads] * (edges > 0) - self._best_by_spread[spreads]) * edges
        return {
            "hands": 1.0 * before,
            "best": before * edges + on_antes,
            "gain": on_antes + on_raises,
        }

    def _discounted(self, state: State) -> Floats:
        return np.where(state["spread"] == FACE_DOWN, self.gamma, 1.0) * self.edges(state)

    def _stakes(self, state: State) -> tuple[Floats, Floats]:
        """What is at stake after the smallest action, and how much more after the largest."""
        before, ante = state["spread"] == FACE_DOWN, self.game.ante_in(state)
        more = np.where(before, self.game.ante_for(1) - 1, ante * self.game.max_raise(state))
        return np.asarray(ante, float), more
