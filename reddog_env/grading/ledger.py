"""Adds up what a grade reports: the regret of decisions, and the errors of learned values."""

from typing import Any

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, concatenate, select
from reddog_env.core.rules import SPREADS
from reddog_env.grading.results import Comparison, Mistake, SpreadGrade
from reddog_env.keys import Key
from reddog_env.policies import Memory, Policy
from reddog_env.policies.base import Values

MISTAKES_KEPT = 20
POINTS_KEPT = 2000
_SUMS = "weight", "chosen", "best", "cost"
"""How often a decision comes up; that times the chosen raise, and times the best; its regret."""


class Ledger:
    """Adds up decisions: by kind, by spread, and the wrong ones by situation."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self._by_kind = np.zeros(len(key.game.decisions))
        self._by_spread = {name: np.zeros(SPREADS.stop) for name in _SUMS}
        self._wrong: list[State] = []

    def add(self, state: State, choices: Choices, met: Floats, visits: Floats) -> Floats:
        """Add a batch of decisions, and return the regret of each.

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
        """Save memory by dropping cheap mistakes. Only valid if no situation comes twice."""
        wrong = concatenate(self._wrong)
        if len(wrong["cost"]) > MISTAKES_KEPT:
            kept = wrong["cost"].argpartition(-MISTAKES_KEPT)[-MISTAKES_KEPT:]
            self._wrong = [select(wrong, kept)]

    def fields(self, episodes: int) -> dict[str, Any]:
        """The fields for a `Grade`, as means over `episodes`."""
        by_kind, mistakes = (self._by_kind / episodes).tolist(), self._mistakes(episodes)
        return {
            "env_id": self.key.game.id,
            "options": self.key.game.options,
            "gamma": self.key.gamma,
            "regret_by_decision": dict(zip(self.key.game.decisions, by_kind, strict=True)),
            "is_optimal": not mistakes,
            "mistakes": mistakes,
            "spreads": tuple(
                SpreadGrade(spread=spread, **_means(select(self._by_spread, spread), episodes))
                for spread in SPREADS
            ),
        }

    def _mistakes(self, episodes: int) -> tuple[Mistake, ...]:
        self.merge()
        [wrong] = self._wrong
        mistakes = []
        for at in np.argsort(-wrong["cost"], kind="stable")[:MISTAKES_KEPT]:
            entry = select(wrong, at)
            names = () if self.key.game.before_deal(entry) else self.key.situation
            situation = {name: int(entry[name]) for name in names}
            mistakes.append(Mistake(situation=situation, **_means(entry, episodes)))
        return tuple(mistakes)


def _means(sums: State, episodes: int) -> dict[str, float]:
    weight = float(sums["weight"]) or 1
    means = {name: round(float(sums[name]) / weight, 12) for name in ("chosen", "best")}
    return means | {"cost": float(sums["cost"]) / episodes}


class CriticErrors:
    """Adds up learned minus true values. If a policy has both, its critic is used, not its Q."""

    def __init__(self, policy: Policy, key: Key) -> None:
        self.key, self.values = key, _gradable_values(policy, key)
        self._weight = self._errors = self._squares = 0.0
        self._largest_q_error: float | None = None
        self._points: list[State] = []

    def add_q_values(self, state: State, met: Floats) -> None:
        if not self.values.q:
            return
        learned, true = self.values.q(state), self.key.values(state)
        # People mask the actions that the rules do not allow with -inf.
        differ = self.key.game.action_masks(state)
        errors = abs(learned - true)[differ | np.isfinite(learned)]
        self._largest_q_error = max(self._largest_q_error or 0.0, float(errors.max()))
        if not self.values.critic:
            weights = differ * (met / differ.sum(axis=1))[:, None]
            self._add(learned[differ], true[differ], weights[differ])

    def add_critic(self, state: State, true: Floats, met: Floats) -> None:
        if self.values.critic:
            self._add(self.values.critic(state), true, met)

    def add_played(self, state: State, choices: Choices) -> None:
        """For decisions that came up in play, as far as their true values are known."""
        once = np.ones(len(choices.chances))
        self.add_q_values(state, once)
        if self.values.critic and not self.key.looks_ahead:
            self.add_critic(state, choices.mean(self.key.raise_values(state, choices.raises)), once)

    def _add(self, learned: Floats, true: Floats, weights: Floats) -> None:
        if not np.isfinite(learned).all():
            raise ValueError("some learned values are not finite: the training may have diverged")
        errors = learned - true
        self._weight += float(weights.sum())
        self._errors += float(weights @ errors)
        self._squares += float(weights @ errors**2)
        points = concatenate([*self._points, {"learned": learned, "true": true, "weight": weights}])
        self._points = [select(points, np.argsort(-points["weight"], kind="stable")[:POINTS_KEPT])]

    def fields(self, exact: bool) -> dict[str, Any]:
        """The fields for a `Grade`."""
        largest = self._largest_q_error if exact else None
        fields = {"q_error": largest, "critic_note": self.values.note or None}
        if not self._weight:
            return fields
        [points] = self._points
        return fields | {
            "critic_bias": self._errors / self._weight,
            "critic_rmse": (self._squares / self._weight) ** 0.5,
            "comparison": Comparison("V" if self.values.critic else "Q*", **points),
        }


def _gradable_values(policy: Policy, key: Key) -> Values:
    """The policy's learned values, or only a note if the true ones are not known."""
    q, critic, gamma, _ = policy.values
    if not (q or critic):
        return policy.values
    if key.unknown_values:
        return Values(note=key.unknown_values)
    if not key.game.single_step and gamma not in (None, key.gamma):
        return Values(note=f"It learned with gamma={gamma:g}: use that gamma to grade its values.")
    if policy.memory is not Memory.NONE:  # Asking for its values would also corrupt a memory.
        return Values(
            note="The true values of a policy with a memory, or a random one, are not known."
        )
    return policy.values
