"""What a grade says, and the ledger of decisions that it is drawn from."""

from dataclasses import asdict, dataclass
from typing import Any, TypeVar

import numpy as np

from reddog_env.arrays import Floats, State
from reddog_env.keys import Key
from reddog_env.rules import PAIR, SPREADS

MISTAKES_KEPT = 20

Stored = TypeVar("Stored")


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """Raises are in antes (chips, in the bankroll game); `chosen` is a mean if it varies."""

    situation: dict[str, int]
    chosen: float
    best: float
    cost: float
    """Its part of the regret: what it loses, times how often an episode meets it."""


@dataclass(frozen=True, kw_only=True)
class SpreadGrade:
    """The policy's mean raise at one spread, the mean best raise, and its part of the regret."""

    spread: int
    chosen: float
    best: float
    cost: float


@dataclass(frozen=True, kw_only=True)
class Counting:
    """A shoe's further figures, all estimates."""

    hands_per_shoe: float
    regret_per_hand: float
    stderr_per_hand: float
    gain: float
    """What perfect counting wins in a shoe over the best policy that sees only the spread."""
    gain_stderr: float
    share: float | None
    """How much of that gain the policy wins; None if the gain is too small to measure."""
    share_stderr: float | None


@dataclass(frozen=True, kw_only=True)
class Grade:
    """A policy against the best one. Values and regret are per episode."""

    value: float
    optimal_value: float
    regret: float
    exact: bool
    """Whether the figures were computed. If not, they were estimated over `episodes`."""
    stderr: float
    """Of the regret."""
    is_optimal: bool
    """No decision gave anything away; in an estimate, none of those played."""
    mistakes: tuple[Mistake, ...]
    spreads: tuple[SpreadGrade, ...]
    value_stderr: float = 0.0
    episodes: int | None = None
    counting: Counting | None = None
    q_error: float | None = None
    """For a Q-network that is graded exactly: its largest distance from Q*."""

    def __repr__(self) -> str:
        shown = "value", "optimal_value", "regret", "exact", "stderr", "is_optimal"
        fields = ", ".join(f"{name}={_brief(getattr(self, name))}" for name in shown)
        return f"Grade({fields}, mistakes=<{len(self.mistakes)}>)"

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields | {name: list(fields[name]) for name in ("mistakes", "spreads")}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Grade":
        nested = {
            "mistakes": tuple(revived(Mistake, one) for one in fields["mistakes"]),
            "spreads": tuple(revived(SpreadGrade, one) for one in fields["spreads"]),
            "counting": fields["counting"] and revived(Counting, fields["counting"]),
        }
        return revived(cls, fields | nested)


def revived(kind: type[Stored], fields: dict[str, Any]) -> Stored:
    """A dataclass from its stored fields, less any that a later release has added."""
    names = getattr(kind, "__dataclass_fields__", ())
    return kind(**{name: fields[name] for name in names if name in fields})


def _brief(value: float | bool) -> str:
    return str(value) if isinstance(value, bool) else f"{value:.6g}"


class Ledger:
    """Adds up decisions by spread, and wrong ones by situation."""

    def __init__(self, key: Key) -> None:
        self.key = key
        self._spreads = np.zeros((4, PAIR + 1))
        self._wrong: list[tuple[Any, Floats]] = []

    def add(self, state: State, probabilities: Floats, costs: Floats, weights: Floats) -> Floats:
        """Enter a batch of decisions, and return the regret of each."""
        game = self.key.game
        raises = np.minimum(game.actions.raises, game.most(state)[:, None])
        regrets: Floats = np.einsum("na,na->n", probabilities, costs)
        made, best = np.einsum("na,na->n", probabilities, raises), costs.argmin(axis=1)
        sums = np.array([np.ones(len(made)), made, game.actions.raises[best], regrets]) * weights
        self._spreads += [np.bincount(state["spread"], row, PAIR + 1) for row in sums]
        wrong = sums[-1] > 0
        groups = np.array([*(state[name] for name in self.key.situation), best])
        self._wrong.append((groups[:, wrong], sums[:, wrong]))
        return regrets

    def merge(self) -> None:
        """Save memory: one entry for each situation."""
        self._wrong = [_grouped(*map(np.hstack, zip(*self._wrong, strict=True)))]

    def keep_costliest(self) -> None:
        """Save memory, where no situation comes twice."""
        groups, sums = map(np.hstack, zip(*self._wrong, strict=True))
        if len(costs := sums[-1]) > MISTAKES_KEPT:
            kept = costs.argpartition(-MISTAKES_KEPT)[-MISTAKES_KEPT:]
            self._wrong = [(groups[:, kept], sums[:, kept])]

    def spreads(self, episodes: int) -> tuple[SpreadGrade, ...]:
        return tuple(
            SpreadGrade(spread=spread, **_means(self._spreads[:, spread], episodes))
            for spread in SPREADS
        )

    def mistakes(self, episodes: int) -> tuple[Mistake, ...]:
        self.merge()
        [(groups, sums)] = self._wrong
        return tuple(
            Mistake(
                situation=dict(zip(self.key.situation, groups[:-1, at].tolist(), strict=True)),
                **_means(sums[:, at], episodes),
            )
            for at in np.argsort(-sums[-1], kind="stable")[:MISTAKES_KEPT]
        )


def _grouped(groups: Any, sums: Floats) -> tuple[Any, Floats]:
    """Merge the columns that share a group."""
    labels = np.ravel_multi_index(groups, groups.max(axis=1, initial=0) + 1)
    _, firsts, members = np.unique(labels, return_index=True, return_inverse=True)
    return groups[:, firsts], np.array([np.bincount(members, row) for row in sums], float)


def _means(sums: Floats, episodes: int) -> dict[str, float]:
    weight, made, best, cost = sums.tolist()
    made, best = (round(total / weight, 12) if weight else 0.0 for total in (made, best))
    return {"chosen": made, "best": best, "cost": cost / episodes}
