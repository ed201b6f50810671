"""The results of `grade` and `evaluate`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Observations
from reddog_env.core.dispatch import display
from reddog_env.games import Game, make_game
from reddog_env.keys.base import Returns
from reddog_env.keys.counting import Counting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Progress = Callable[[float], None]
"""Called with the fraction of a grading that is done."""
Stored = TypeVar("Stored")


@dataclass(frozen=True, kw_only=True)
class Mistake:
    """Raises are in the game's unit, such as antes or chips; `chosen` is a mean if it varies."""

    situation: dict[str, int]
    """Empty for an ante, which is chosen before the deal."""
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


class Comparison(NamedTuple):
    """Learned values beside the true ones, in the states that a policy meets most."""

    name: str
    learned: Floats
    true: Floats
    weight: Floats


@dataclass(frozen=True, kw_only=True)
class Grade:
    """A policy against the best one. Values and regret are per episode."""

    env_id: str | None = field(default=None, compare=False)
    """The game that was graded. Grades that were stored by release 0.1.0 lack it."""
    options: dict[str, Any] | None = field(default=None, compare=False)
    """All of that game's options."""
    value: float
    optimal_value: float
    regret: float
    exact: bool
    """Whether the figures were computed. If not, they were estimated over `episodes`."""
    stderr: float
    """The standard error of the regret."""
    is_optimal: bool
    """Whether no decision has any regret. An estimate covers only the decisions played."""
    mistakes: tuple[Mistake, ...]
    spreads: tuple[SpreadGrade, ...]
    gamma: float = 1.0
    """The discount used for values and regret."""
    value_stderr: float = 0.0
    episodes: int | None = None
    counting: Counting | None = None
    q_error: float | None = None
    """For Q-values that are graded exactly: their largest distance from Q*."""
    critic_bias: float | None = None
    """The mean of learned minus true values, weighted by how often the policy visits each state."""
    critic_rmse: float | None = None
    critic_note: str | None = None
    """Why a policy that has learned values has no such figures, or how they were rescaled."""
    comparison: Comparison | None = field(default=None, compare=False)
    """The values behind them, for `plot`. They are not stored."""
    regret_by_decision: dict[str, float] | None = None
    """The regret, split among the game's kinds of decision. Early stored runs lack it."""
    by_paytable: dict[int, float] | None = None
    """For an exact grade in a game of many paytables: the regret under each, by its number."""

    @property
    def game(self) -> Game | None:
        return make_game(self.env_id, **self.options or {}) if self.env_id else None

    def __repr__(self) -> str:
        return (
            f"Grade({self.game or 'unknown game'}, value={self.value:.6g}, "
            f"optimal_value={self.optimal_value:.6g}, regret={self.regret:.6g}, "
            f"exact={self.exact}, stderr={self.stderr:.6g}, is_optimal={self.is_optimal}, "
            f"mistakes=<{len(self.mistakes)}>)"
        )

    def __str__(self) -> str:
        """The game, the policy beside the best one, and the verdict, as `reddog grade` prints."""
        return str(display("grade_text", self))

    def _repr_html_(self) -> str:
        return str(display("grade_html", self))

    def plot(self) -> "Figure":
        """A picture of the learned values against the true ones."""
        return cast("Figure", display("grade_figure", self))

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, comparison=None))
        del fields["comparison"]
        return fields | {name: list(fields[name]) for name in ("mistakes", "spreads")}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Grade":
        nested: dict[str, Any] = {
            "mistakes": tuple(revived(Mistake, one) for one in fields["mistakes"]),
            "spreads": tuple(revived(SpreadGrade, one) for one in fields["spreads"]),
            "counting": fields["counting"] and revived(Counting, fields["counting"]),
        }
        if regrets := fields.get("by_paytable"):  # JSON turns the numbers into text.
            nested["by_paytable"] = {int(number): one for number, one in regrets.items()}
        return revived(cls, fields | nested)


def revived(kind: type[Stored], fields: dict[str, Any]) -> Stored:
    """A dataclass from its stored fields, ignoring any that a later release has added."""
    names = getattr(kind, "__dataclass_fields__", ())
    return kind(**{name: fields[name] for name in names if name in fields})


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """A policy's exact values. Each array has a row for each of `observations`."""

    value: float
    """The expected discounted return."""
    observations: Observations
    v: Floats
    visits: Floats
    """How often an episode meets each state, with each step discounted."""
    returns: Returns
    """The undiscounted return's values, and their probabilities."""
    _game: Game
    _choices: Choices
    _q: Floats

    def __repr__(self) -> str:
        return f"Evaluation({self._game}, value={self.value:.6g}, states=<{len(self.v)}>)"

    def _repr_html_(self) -> str:
        return str(display("evaluation_html", self))

    @property
    def probabilities(self) -> Floats:
        return self._game.actions.probabilities(self._choices)

    @property
    def q(self) -> Floats:
        """Each action's value, when this policy plays the rest of the episode."""
        if self._game.actions.continuous:
            raise ValueError("continuous actions have no row of values: use key.q(seen, action)")
        return self._q

    @property
    def gradient(self) -> Floats:
        """The gradient of `value` with respect to each state's softmax logits."""
        advantages = self.q - self.v[:, None]
        return self.visits[:, None] * self.probabilities * advantages
