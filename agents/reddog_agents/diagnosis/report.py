"""What a diagnosis says: as fields, as text and as a picture."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, replace
from textwrap import fill
from typing import TYPE_CHECKING, Any, Literal

from reddog_agents.diagnosis.faults import FAILED_CHECKS
from reddog_agents.diagnosis.task import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH, ROWS_SHOWN, NOTABLE = 80, 4, 0.25


class TrainError(ValueError):
    """The user's code raised an error, or gave nothing that can be diagnosed."""


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["pass", "fail", "untested"]
    evidence: str


@dataclass(frozen=True)
class Evidence:
    """One hand's value in units of reward; or, without values, how often it chooses rightly."""

    hand: str
    learned: float
    true: float
    predicted: float
    """By the faults that were found."""


@dataclass(frozen=True)
class Finding:
    """A named fault or a failed check, with its `Advice`."""

    name: str
    is_fault: bool
    does: str
    evidence: str
    bug: str
    fix: str
    hints: tuple[str, ...]
    excuse: str
    """Why it is only a note."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis:
    """Printing it gives the report."""

    verdict: Literal["healthy", "faulty", "inconclusive"]
    faults: list[str]
    """The faults whose cause is known, worst first."""
    notes: list[str]
    """The named causes and failed checks that do not change the verdict."""
    findings: tuple[Finding, ...]
    """All of those and the other failed checks, in the report's order."""
    task: Task | None
    checks: tuple[Check, ...]
    allowed: tuple[str, ...]
    """The faults and failed checks that the user accepts."""
    gamma: float | None
    """The discount that the values imply."""
    ruled_out: list[str]
    untested: dict[str, str]
    """Faults that could not be tested, and why."""
    evidence: tuple[Evidence, ...]
    doubt: str
    """What was left unsettled and what to try, if anything was."""
    has_values: bool
    scale: float | None
    stated_gamma: float | None
    trainings: int
    steps: int
    """Of the longest training."""

    def to_dict(self) -> dict[str, Any]:
        """As JSON holds it, with None for a figure that is missing or not finite."""
        unexplained = tuple(replace(row, predicted=math.nan) for row in self.evidence)
        shown = self if self._is_explained else replace(self, evidence=unexplained)
        return dict(json.loads(json.dumps(asdict(shown)), parse_constant=lambda _: None))

    def __repr__(self) -> str:
        parts = [
            _wrapped(self._headline(), 2),
            "\n".join(map(_wrapped, self._opening())),
            *("\n".join(self._lines_on(one)) for one in self.findings),
            self._value_table() if self.has_values and self._is_explained else "",
            _wrapped(self.doubt) if self.verdict == "inconclusive" else "",
            "\n".join(map(_wrapped, self._closing())),
        ]
        return "\n\n".join(filter(None, parts))

    def plot(self) -> "Figure":
        """Each hand's learned value or choice, beside the true one and the faults' prediction."""
        from reddog_env.display.plots import INK, RED, new_figure, tidy

        if not self.evidence:
            raise ValueError(f"there is nothing to draw: {self.doubt}")
        hands, learned, true, predicted = zip(*map(astuple, self.evidence[::-1]), strict=True)
        figure = new_figure(7.5, 4.8)
        axes = figure.subplots()
        axes.plot(true, hands, "|", color=INK, markersize=15, markeredgewidth=2, label="true")
        if self._is_explained:
            ring: dict[str, Any] = {"color": RED, "markersize": 12, "fillstyle": "none"}
            axes.plot(predicted, hands, "o", label="the fault predicts", **ring)
        axes.plot(learned, hands, "o", color=RED, label="learned")
        measure = "value" if self.has_values else "share of right actions"
        axes.set(title=fill(self._headline(), 50), xlabel=measure)
        if not self.has_values:  # Exploration keeps a correct agent below 1.
            axes.axvline(0.5, color=INK, linestyle=":", label="chance")
            axes.set_xlim(-0.05, 1.05)
        figure.legend(loc="outside lower right", ncols=4, frameon=False)
        tidy(axes)
        return figure

    @property
    def _is_explained(self) -> bool:
        return any(one.name not in FAILED_CHECKS for one in self.findings)

    def _kind_of(self, finding: Finding) -> str:
        return (
            "allowed" if finding.name in self.allowed else "fault" if finding.is_fault else "note"
        )

    def _headline(self) -> str:
        headline = self.verdict.capitalize()
        for kind, lead in ("fault", ": "), ("note", "; notes: "), ("allowed", "; allowing "):
            if names := [_label(one) for one in self.findings if self._kind_of(one) == kind]:
                headline += lead + ", ".join(names)
        return headline

    def _opening(self) -> Iterator[str]:
        if task := self.task:
            learns = "did not learn" if task.is_over else "has not yet learned"
            if task.learns:
                learns = "learned only a little of" if task.falls_short else "learns"
            returns = "No episode ended."
            if task.late_return is not None:
                returns = f"Its return was {task.late_return:.3g} by the end"
                chance = task.random_return
                returns += "." if chance is None else f", and random play gets {chance:.3g}."
            yield f"Your agent {learns} {task.env_id} in {task.steps:,} steps. {returns}"
        runs = "1 run of" if self.trainings == 1 else f"{self.trainings} runs of up to"
        yield (
            f"For the checks, its env was replaced with probes: small tasks whose right actions "
            f"are known ({runs} {self.steps:,} steps)."
        )

    def _lines_on(self, finding: Finding) -> Iterator[str]:
        yield f"{self._kind_of(finding).upper()}  {_label(finding)}"
        yield _wrapped(f"  Your agent {finding.does}.", 2)
        if finding.evidence:
            yield _wrapped(f"  Seen: {finding.evidence}.", 2)
        if finding.excuse:
            yield _wrapped(f"  This is only a note, since {finding.excuse}.", 2)
        if finding.fix:
            yield from (f"    - {finding.bug}", f"    + {finding.fix}")
            yield from (_wrapped(f"  {hint}", 2) for hint in finding.hints)
        elif finding.hints and finding.is_fault:
            yield "  The cause is not certain. Look for:"
            yield from (_wrapped(f"    * {hint}", 6) for hint in finding.hints)

    def _value_table(self) -> str:
        """The hands that the faults move furthest."""
        moved = [row for row in self.evidence if abs(row.predicted - row.true) > NOTABLE]
        shown = sorted(moved, key=lambda row: -abs(row.predicted - row.true))[:ROWS_SHOWN]
        lines = [
            f"  {row.hand:<34}{row.learned:8.2f}{row.true:8.2f}{row.predicted:16.2f}"
            for row in moved
            if row in shown
        ]
        heading = f"  {'Value of the hand':<34}{'learned':>8}{'true':>8}  fault predicts"
        return "\n".join([heading, *lines]) if lines else ""

    def _closing(self) -> Iterator[str]:
        if self.gamma is not None:
            stated = "" if self.stated_gamma is None else f" (stated: {self.stated_gamma:g})"
            yield f"Its values imply a discount of {self.gamma:.2f}{stated}."
        if self.scale and abs(self.scale - 1) > 0.15:
            yield f"It scales rewards by about {self.scale:.2g}, which is no fault."
        results = [one.result for one in self.checks if one.name != "values" or self.has_values]
        counts = [f"{results.count(result)} {word}" for result, word in _WORDS if result in results]
        yield f"Checks: {', '.join(counts)}. --json lists them all."
        if self.verdict == "healthy":
            yield "They cannot see a bug in your env, or one that only slows learning."


_WORDS = ("pass", "passed"), ("fail", "failed"), ("untested", "not settled")


def _wrapped(line: str, indent: int = 0) -> str:
    return fill(line, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


def _label(finding: Finding) -> str:
    return f"fails {finding.name}" if finding.name in FAILED_CHECKS else finding.name
