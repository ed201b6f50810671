"""What a grade says."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from reddog_env.keys.counting import Counting

Progress = Callable[[float], None]
"""Told the share of a grading that is done."""
Stored = TypeVar("Stored")


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """Raises are in the game's unit, such as antes or chips; `chosen` is a mean if it varies."""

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
    regret_by_decision: dict[str, float] | None = None
    """The regret, split among the game's kinds of decision. Early stored runs lack it."""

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
