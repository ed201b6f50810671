"""The answer key to one hand, in exact fractions."""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from reddog_env.arrays import Floats, State
from reddog_env.games import Game
from reddog_env.keys.base import ExactKey, Stage
from reddog_env.keys.odds import Odds, hand_odds
from reddog_env.rules import SPREADS


class HandKey(ExactKey):
    """`odds[observation]` and `q_table[observation][action]`, and what follows from them.

    In the continuous game `q_table` has two columns, for no raise and a full one.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.odds = hand_odds(game)
        self.q_table = [[stake * odds.edge for stake in self._stakes(odds)] for odds in self.odds]
        self._values = np.array(self.q_table, float)
        self._costs = np.array([[max(row) - q for q in row] for row in self.q_table], float)

    @property
    def value(self) -> Fraction:
        return sum((o.probability * max(self.q_table[o.spread]) for o in self.odds), Fraction(0))

    @property
    def house_edge(self) -> Fraction:
        """What the best play loses, as a fraction of the ante."""
        return -self.value

    @property
    def mean_stake(self) -> Fraction:
        """The ante and the raise together, under the best play."""
        return sum((o.probability * (1 + o.best_raise) for o in self.odds), Fraction(0))

    @property
    def variance(self) -> Fraction:
        """Of one hand's net win, under the best play."""
        squares = (
            odds.probability * chance * ((1 + odds.best_raise) * win) ** 2
            for odds in self.odds
            for win, chance in odds.outcomes
        )
        return sum(squares, Fraction(0)) - self.value**2

    @property
    def states(self) -> State:
        return {"spread": np.arange(len(self.odds))}

    def values(self, state: State) -> Floats:
        return self._values.take(np.asarray(state["spread"]), axis=0)

    def costs(self, state: State) -> Floats:
        return self._costs.take(np.asarray(state["spread"]), axis=0)

    def walk(self, policy: Callable[[State], Floats]) -> Iterator[Stage]:
        visits = np.array([odds.probability for odds in self.odds], float)
        probabilities = policy(self.states)
        regret = visits @ (probabilities * self._costs).sum(axis=1)
        yield Stage(self.states, probabilities, visits, float(self.value - regret), 1.0)

    def transitions(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The game in the layout of Gymnasium's toy-text `P`."""
        return {
            odds.spread: {
                action: [(float(p), 0, float(stake * w), True) for w, p in odds.outcomes]
                for action, stake in enumerate(self._stakes(odds))
            }
            for odds in self.odds
        }

    def _stakes(self, odds: Odds) -> list[Fraction]:
        steps = len(self.game.actions.raises) - 1
        may_raise = odds.spread in SPREADS
        return [1 + Fraction(step, steps) * may_raise for step in range(steps + 1)]
