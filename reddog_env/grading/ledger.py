"""Adds up decisions: by kind, by spread, and the wrong ones by situation."""

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, concatenate, select
from reddog_env.core.rules import SPREADS
from reddog_env.grading.results import Mistake, SpreadGrade
from reddog_env.keys import Key

MISTAKES_KEPT = 20
_SUMS = "weight", "chosen", "best", "cost"
"""How often a decision is met; that times the raise made, and the best; its part of the regret."""


class Ledger:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.flawless = True
        """No decision so far has given anything away."""
        self._by_kind = np.zeros(len(key.game.decisions))
        self._by_spread = {name: np.zeros(SPREADS.stop) for name in _SUMS}
        self._wrong: list[State] = []

    def add(self, state: State, choices: Choices, met: Floats, visits: Floats) -> Floats:
        """Enter a batch of decisions, and return the regret of each.

        `met` is how often each comes up, and `visits` the same with each step discounted.
        """
        game, best = self.key.game, self.key.best_raise(state)
        regrets = choices.mean(self.key.cost(state, choices.raises))
        sums = {
            "weight": met,
            "chosen": met * choices.mean(game.amounts(state, choices.raises)),
            "best": met * game.amounts(state, best[:, None])[:, 0],
            "cost": visits * regrets,
        }
        self._by_kind += np.bincount(game.decision(state), sums["cost"], len(self._by_kind))
        for name, totals in self._by_spread.items():
            totals += np.bincount(state["spread"], sums[name], len(totals))[: len(totals)]
        # One situation may call for different raises, as in a shoe: those are different mistakes.
        situation = {name: state[name] for name in self.key.situation}
        situation["best_action"] = game.actions.raises.searchsorted(best)
        self._wrong.append(select(situation | sums, met * regrets > 0))
        self.flawless &= not len(self._wrong[-1]["cost"])
        return regrets

    def merge(self) -> None:
        """Save memory: keep one entry for each mistake, however often it was made."""
        wrong = concatenate(self._wrong)
        names = [name for name in wrong if name not in _SUMS]
        sizes = [wrong[name].max(initial=0) + 1 for name in names]
        codes = np.ravel_multi_index([wrong[name] for name in names], sizes)
        _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
        sums = {name: np.bincount(groups, wrong[name]) for name in _SUMS}
        self._wrong = [select(wrong, firsts) | sums]

    def keep_costliest(self) -> None:
        """Save memory, where no situation comes twice."""
        wrong = concatenate(self._wrong)
        if len(wrong["cost"]) > MISTAKES_KEPT:
            kept = wrong["cost"].argpartition(-MISTAKES_KEPT)[-MISTAKES_KEPT:]
            self._wrong = [select(wrong, kept)]

    def by_decision(self, episodes: int) -> dict[str, float]:
        return dict(zip(self.key.game.decisions, (self._by_kind / episodes).tolist(), strict=True))

    def spreads(self, episodes: int) -> tuple[SpreadGrade, ...]:
        return tuple(
            SpreadGrade(spread=spread, **_means(select(self._by_spread, spread), episodes))
            for spread in SPREADS
        )

    def mistakes(self, episodes: int) -> tuple[Mistake, ...]:
        self.merge()
        [wrong] = self._wrong
        costliest = np.argsort(-wrong["cost"], kind="stable")[:MISTAKES_KEPT]
        return tuple(
            Mistake(situation=self._situation(one), **_means(one, episodes))
            for one in (select(wrong, at) for at in costliest)
        )

    def _situation(self, entry: State) -> dict[str, int]:
        if self.key.game.before_deal(entry):
            return {}
        return {name: int(entry[name]) for name in self.key.situation}


def _means(sums: State, episodes: int) -> dict[str, float]:
    weight = float(sums["weight"]) or 1
    means = {name: round(float(sums[name]) / weight, 12) for name in ("chosen", "best")}
    return means | {"cost": float(sums["cost"]) / episodes}
