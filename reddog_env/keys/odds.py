"""The odds of one hand from a fresh shuffle, in exact fractions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.core.rules import DEALS, PAIR, RANKS, SPREADS, CardRules, spread, ways
from reddog_env.games import Game


@dataclass(frozen=True)
class Odds:
    """The exact odds of a hand, given its spread."""

    spread: int
    probability: Fraction
    outcomes: tuple[tuple[Fraction, Fraction], ...]
    """Each net win for a unit staked, with its chance once the spread is seen."""

    @property
    def win_probability(self) -> Fraction:
        return self._best_outcome[1]

    @property
    def payout(self) -> Fraction:
        return self._best_outcome[0]

    @cached_property
    def edge(self) -> Fraction:
        """The expected net win for each unit staked."""
        return sum((win * chance for win, chance in self.outcomes), Fraction(0))

    @property
    def best_raise(self) -> int:
        """The best raise, in antes: 1 if `p * payout - (1 - p) > 0`, and otherwise 0.

        Here `p` is the chance of winning, and the left side is `edge`. A raise is paid at the same
        odds as the ante, so the expected win is `(1 + raise) * edge`, which is linear in the raise.
        With one deck, 4 * spread of the other 50 cards win. At spread 7, `p` is 0.56 and the edge
        is +0.12; at spread 6, `p` is 0.48 and the edge is -0.04.
        """
        return int(self.spread in SPREADS and self.edge > 0)

    @property
    def _best_outcome(self) -> tuple[Fraction, Fraction]:
        """The largest win and its chance; zeros if the third card changes nothing."""
        return max(self.outcomes) if len(self.outcomes) > 1 else (Fraction(0), Fraction(0))


def outcome_table(odds: tuple[Odds, ...]) -> tuple[Floats, Floats]:
    """Wins and their chances, by spread and outcome. Short rows are padded with zeros."""
    wins, chances = np.zeros((2, len(odds), max(len(one.outcomes) for one in odds)))
    for one in odds:
        for outcome, (win, chance) in enumerate(one.outcomes):
            wins[one.spread, outcome], chances[one.spread, outcome] = win, chance
    return wins, chances


@lru_cache(maxsize=64)
def hand_odds(rules: CardRules) -> tuple[Odds, ...]:
    """The odds of each observation, from consecutive cards (0) to a pair (12)."""
    tallies: list[Counter[Fraction]] = [Counter() for _ in range(PAIR + 1)]
    for cards in DEALS:
        tallies[spread(*cards[:2])][rules.payoff(*cards)] += ways(cards, rules.decks)
    total = sum(tally.total() for tally in tallies)
    return tuple(
        Odds(
            seen,
            Fraction(tally.total(), total),
            tuple((win, Fraction(count, tally.total())) for win, count in sorted(tally.items())),
        )
        for seen, tally in enumerate(tallies)
    )


def with_payouts(odds: tuple[Odds, ...], payout: Callable[[int], Fraction]) -> tuple[Odds, ...]:
    """Red Dog's odds under another paytable, which changes no chance: no deal is counted again."""

    def paying(one: Odds) -> Odds:
        loss, (_, chance) = one.outcomes
        return replace(one, outcomes=(loss, (payout(one.spread), chance)))

    return tuple(paying(one) if one.spread in SPREADS else one for one in odds)


def raise_values_in_shoe(game: Game, low: int, high: int, unseen: list[int]) -> Floats:
    """The value of each raise on two cards that allow one, if the third comes from `unseen`."""
    wins = np.array([game.payoff(low, high, third) for third in RANKS], float)
    rewards = game.utility(np.outer(game.base_stake + game.actions.raises, wins))
    values: Floats = rewards @ unseen / sum(unseen)
    return values
