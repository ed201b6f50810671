"""Holds learned values against the true ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, concatenate, select
from reddog_env.grading.results import Comparison
from reddog_env.keys import Key
from reddog_env.policies import Memory, Policy

POINTS_KEPT = 2000


@dataclass
class CriticErrors:
    """Adds up learned minus true values. A critic, if there is one, goes before Q-values."""

    policy: Policy
    key: Key

    def __post_init__(self) -> None:
        self._weight = self._errors = self._squares = 0.0
        self._largest_q_error: float | None = None
        self._points: list[State] = []

    def add_q_values(self, state: State, met: Floats) -> None:
        if not self.policy.values.q:
            return
        learned, true = self.policy.values.q(state), self.key.values(state)
        # -inf is how people rule out the actions that do not differ.
        differ = self.key.game.action_masks(state)
        errors = abs(learned - true)[differ | np.isfinite(learned)]
        self._largest_q_error = max(self._largest_q_error or 0.0, float(errors.max()))
        if not self.policy.values.critic:
            weights = differ * (met / differ.sum(axis=1))[:, None]
            self._add(learned[differ], true[differ], weights[differ])

    def add_critic(self, state: State, true: Floats, met: Floats) -> None:
        if self.policy.values.critic:
            self._add(self.policy.values.critic(state), true, met)

    def add_played(self, state: State, choices: Choices) -> None:
        """For decisions that came up in play, as far as their true values are known."""
        # Asking again would upset a memory.
        if self.policy.memory is Memory.NONE and not self.key.unknown_values:
            once = np.ones(len(choices.chances))
            self.add_q_values(state, once)
            if self.policy.values.critic and not self.key.looks_ahead:
                self.add_critic(state, choices.mean(self.key.worth(state, choices.raises)), once)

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
        """For a `Grade`."""
        fields = {"q_error": self._largest_q_error if exact else None, "critic_note": self._note()}
        if not self._weight:
            return fields
        [points] = self._points
        return fields | {
            "critic_bias": self._errors / self._weight,
            "critic_rmse": (self._squares / self._weight) ** 0.5,
            "comparison": Comparison("V" if self.policy.values.critic else "Q*", **points),
        }

    def _note(self) -> str | None:
        values, key = self.policy.values, self.key
        if not (values.critic or values.q):
            return values.note or None
        if key.unknown_values:
            return key.unknown_values
        if not self._weight:
            return "The true values of a policy with a memory, or a random one, are not known."
        notes = [values.note]
        if values.gamma not in (None, key.gamma) and not key.game.single_step:
            notes += [
                f"It learned with gamma={values.gamma:g}: grade with that to judge its values."
            ]
        return " ".join(notes).strip() or None
