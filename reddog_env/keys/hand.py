"""The answer keys to one hand from a fresh shuffle."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Ints, State
from reddog_env.core.rules import MAY_RAISE, SPREADS
from reddog_env.games import Game, InBetweenRules
from reddog_env.keys.base import MDP, ExactKey, Returns, Stage, Transitions, build_mdp
from reddog_env.keys.odds import Odds, hand_odds, outcome_table

ROUNDING = 1e-14


class OneHandKey(ExactKey):
    """Solves any one-hand game with stepped actions, from its `payoff` and its `utility`."""

    def __init__(self, game: Game, gamma: float = 1, odds: tuple[Odds, ...] = ()) -> None:
        super().__init__(game, gamma)
        self.odds = odds or hand_odds(game)
        self._wins, self._chances = outcome_table(self.odds)
        self._visits = np.array([odds.probability for odds in self.odds], float)

    @cached_property
    def best_raises(self) -> Floats:
        """The best raise for each observation."""
        if self.game.actions.continuous:
            raise ValueError(f"{self.game.id} needs a key of its own, which knows its best raises")
        values = self.values(self.states)
        is_best = values >= values.max(axis=1, keepdims=True) - ROUNDING
        best: Floats = self.game.actions.raises[is_best.argmax(axis=1)]
        return best

    @property
    def value(self) -> float | Fraction:
        return float(self._visits @ self.best_values)

    @property
    def states(self) -> State:
        return {"spread": np.arange(len(self.odds))}

    def raise_values(self, state: State, raises: Floats) -> Floats:
        rewards, chances = self._outcomes(state["spread"], raises)
        values: Floats = (rewards * chances).sum(axis=-1)
        return values

    def cost(self, state: State, raises: Floats) -> Floats:
        lost = self.best_values[state["spread"]][..., None] - self.raise_values(state, raises)
        # A raise between two steps may beat them both, and then its cost is below 0.
        return np.where(abs(lost) > ROUNDING, lost, 0.0)

    def best_raise(self, state: State) -> Floats:
        best: Floats = self.best_raises[state["spread"]]
        return best

    def value_before_deal(self, state: State) -> float:
        return float(self.value)

    def walk(self, policy: Callable[[State], Choices], valued: bool = False) -> Iterator[Stage]:
        choices = policy(self.states)
        regret = self._visits @ choices.mean(self.cost(self.states, choices.raises))
        value = float(self.value - regret)
        v = self.own_values(choices)[0] if valued else None
        yield Stage(self.states, choices, self._visits, self._visits, value, 1.0, v)

    def rows(self, state: State) -> Ints:
        spreads: Ints = state["spread"]
        return spreads

    def own_values(self, choices: Choices) -> tuple[Floats, Floats]:
        v = choices.mean(self.raise_values(self.states, choices.raises))
        return v, self.values(self.states)

    def returns(self, choices: Choices) -> Returns:
        rewards, chances = self._outcomes(self.states["spread"], choices.raises)
        chances = chances * (self._visits[:, None] * choices.chances)[..., None]
        # Rounding joins results that are the same but were reached by different sums.
        values, groups = np.unique(rewards[chances > 0].round(12) + 0.0, return_inverse=True)
        return Returns(values, np.bincount(groups, chances[chances > 0]).astype(float))

    def mdp(self) -> MDP:
        if self.game.actions.continuous:
            raise ValueError(f"{self.game.id} has continuous actions, which no array can list")
        rewards = self.values(self.states)
        end = np.full((*rewards.shape, 1), len(rewards))
        return build_mdp(end, np.ones(end.shape), rewards, self._visits)

    def transitions(self) -> Transitions:
        if self.game.actions.continuous:
            return super().transitions()
        return {
            odds.spread: {
                action: [
                    (float(chance), 0, float(self.game.utility(float(stake * win))), True)
                    for win, chance in odds.outcomes
                ]
                for action, stake in enumerate(self._stakes(odds, self.game.base_stake))
            }
            for odds in self.odds
        }

    def value_of(self, raises: Floats) -> float:
        """The value of the policy that makes `raises[observation]`."""
        return float(self._visits @ self.raise_values(self.states, raises[:, None])[:, 0])

    @cached_property
    def best_values(self) -> Floats:
        """The best raise's value for each observation."""
        return self.raise_values(self.states, self.best_raises[:, None])[:, 0]

    def _outcomes(self, spread: Ints, raises: Floats) -> tuple[Floats, Floats]:
        """Rewards and their chances, by spread, raise and outcome."""
        stakes = self.game.base_stake + MAY_RAISE[spread][..., None] * raises
        rewards = self.game.utility(stakes[..., None] * self._wins[spread][..., None, :])
        return rewards, self._chances[spread][..., None, :]

    def _stakes(self, odds: Odds, ante: int) -> list[Fraction]:
        steps, may_raise = len(self.game.actions.raises) - 1, odds.spread in SPREADS
        shares = (Fraction(step, steps) for step in range(steps + 1))
        return [ante + share * may_raise for share in shares]


class HandKey(OneHandKey):
    """Red Dog in exact fractions: `odds[observation]`, `q_table[observation][action]`, and more.

    In the continuous game `q_table` has two columns, for no raise and a full one.
    """

    def __init__(self, game: Game, gamma: float = 1, odds: tuple[Odds, ...] = ()) -> None:
        super().__init__(game, gamma, odds)
        # In antes, even for a game whose ante is several chips.
        self.q_table = [
            [stake * odds.edge for stake in self._stakes(odds, 1)] for odds in self.odds
        ]
        self.best_raises = np.array([odds.best_raise for odds in self.odds], float)
        self._edges = np.array([odds.edge for odds in self.odds], float)
        self._slopes = MAY_RAISE * self._edges

    @cached_property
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

    # A raise is paid at the ante's odds, so its value is linear, and ties are exact.

    def raise_values(self, state: State, raises: Floats) -> Floats:
        spread = np.asarray(state["spread"])[..., None]
        values: Floats = (1 + MAY_RAISE[spread] * raises) * self._edges[spread]
        return values

    def cost(self, state: State, raises: Floats) -> Floats:
        spread = np.asarray(state["spread"])[..., None]
        cost: Floats = self.best_raises[spread] - raises
        cost *= self._slopes[spread]
        return np.abs(cost, out=cost)


class InBetweenKey(OneHandKey):
    """`best_raises[observation]` is the best bet on offer, as a share of the pot."""

    game: InBetweenRules

    @cached_property
    def best_raises(self) -> Floats:
        return self.kelly_bets if self.game.actions.continuous else super().best_raises

    @cached_property
    def kelly_bets(self) -> Floats:
        """By observation, the bet of any size that makes the chips grow fastest."""
        # Growth is concave in the bet, so bisect for the point where its slope is 0.
        low, high = np.zeros(len(self.odds)), np.ones(len(self.odds))
        for _ in range(60):
            middle = (low + high) / 2
            chips = 1 + float(self.game.pot) * middle[:, None] * self._wins
            rising = (self._chances * self._wins / chips).sum(axis=1) > 0
            low, high = np.where(rising, middle, low), np.where(rising, high, middle)
        return np.where([odds.edge > 0 for odds in self.odds], high.round(14), 0.0)
