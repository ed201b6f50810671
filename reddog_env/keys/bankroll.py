"""The answer key to a visit, by backward induction over (hands left, chips, spread)."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from reddog_env.arrays import Floats, State
from reddog_env.games import Bankroll
from reddog_env.keys.base import ExactKey
from reddog_env.keys.odds import hand_odds

TIE = 1e-13
"""Raises whose values differ by less than this share are equal but for rounding."""


class BankrollKey(ExactKey):
    """`chances[hands_left, chips]` is V* before the deal: the best chance of reaching the goal.

    `q_table[hands_left, chips, spread, raise]` is Q*. Chips at or past the goal count as the goal.
    """

    game: Bankroll
    situation = ("spread", "chips", "hands_left")

    def __init__(self, game: Bankroll) -> None:
        self.game = game
        odds = hand_odds(game)
        self._spread_chances = np.array([one.probability for one in odds], float)
        # Only consecutive cards lack a second outcome: give them one that never comes.
        outcomes = np.array([[*one.outcomes, (0, 0)][:2] for one in odds], float)
        wins, self._outcome_chances = outcomes.T[:, :, None, :, None]
        chips, spread = np.ogrid[: game.goal + 1, : len(odds)]
        most = game.most({"chips": chips, "spread": spread})
        stakes = game.ante + np.minimum(game.actions.raises, most[..., None])
        self._playing = (game.ante <= chips) & (chips < game.goal)
        moves = np.rint(stakes * wins).astype(int) * self._playing[..., None]
        self._next_chips = np.minimum(chips[..., None] + moves, game.goal)
        """By outcome, chips, spread and raise. A visit that has ended keeps its chips."""
        self.q_table = np.zeros((game.hands + 1, *stakes.shape))
        self.chances = self._sweep(self._best)

    @property
    def value(self) -> float:
        return float(self.chances[self.game.hands, self.game.chips])

    @cached_property
    def states(self) -> State:
        any_raise = np.broadcast_to(1 / self.q_table.shape[-1], self.q_table.shape)
        hands_left, chips, spread = self._visits(any_raise).nonzero()
        return {"spread": spread, "chips": chips, "hands_left": hands_left}

    def values(self, state: State) -> Floats:
        values: Floats = self.q_table[self._index(state)]
        return values

    def costs(self, state: State) -> Floats:
        values = self.values(state)
        best = values.max(axis=-1, keepdims=True)
        return np.where(best - values > TIE * best, best - values, 0.0)

    def evaluate(self, probabilities: Floats) -> tuple[float, Floats]:
        # Where there is no decision, any action will do.
        policy = np.zeros_like(self.q_table)
        policy[..., 0] = 1
        policy[self._index(self.states)] = probabilities
        chances = self._sweep(lambda left, q: np.einsum("csa,csa->cs", policy[left], q))
        visits = self._visits(policy)[self._index(self.states)]
        return float(chances[self.game.hands, self.game.chips]), visits

    def _best(self, hands_left: int, q: Floats) -> Floats:
        self.q_table[hands_left] = q
        best: Floats = q.max(axis=-1)
        return best

    def _sweep(self, choose: Callable[[int, Floats], Floats]) -> Floats:
        """Work back from the last hand; `choose` turns a hand's action values into state values."""
        chances = np.zeros((self.game.hands + 1, self.game.goal + 1))
        chances[:, -1] = 1
        for left in range(1, self.game.hands + 1):
            q = (self._outcome_chances * chances[left - 1].take(self._next_chips)).sum(axis=0)
            chances[left, :-1] = choose(left, q)[:-1] @ self._spread_chances
        return chances

    def _visits(self, policy: Floats) -> Floats:
        """Work on from the first hand: the chance that a visit meets each state."""
        visits = np.zeros(self.q_table.shape[:-1])
        holding = np.zeros(self.game.goal + 1)
        holding[self.game.chips] = 1
        for left in range(self.game.hands, 0, -1):
            visits[left] = holding[:, None] * self._playing * self._spread_chances
            flows = self._outcome_chances * (visits[left, ..., None] * policy[left])
            holding = np.bincount(self._next_chips.ravel(), flows.ravel(), len(holding))  # type: ignore[assignment]
        return visits

    def _index(self, state: State) -> tuple[np.ndarray, ...]:
        return state["hands_left"], np.minimum(state["chips"], self.game.goal), state["spread"]
