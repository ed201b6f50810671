"""A diagnosis, in figures, in words and as a picture."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from textwrap import fill
from typing import TYPE_CHECKING, Any, Literal, Self

from reddog_agents.diagnosis.faults import FAULTS
from reddog_agents.diagnosis.findings import Evidence, Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH, ROWS_SHOWN = 100, 6
NOTABLE = 0.25
_TRY = "more steps first; then, if its values are noisy, larger batches or a falling learning rate"


def _wrapped(line: str, indent: int = 2) -> str:
    return fill(line, WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis:
    """Printing it gives the report."""

    verdict: Literal["healthy", "faulty", "inconclusive"]
    faults: list[str]
    """The likeliest first."""
    gamma: float | None
    """The discount that the values imply."""
    ruled_out: list[str]
    untested: dict[str, str]
    """Faults that could not be tested, and why."""
    evidence: tuple[Evidence, ...]
    doubt: str
    """Why it is inconclusive, if it is."""
    has_values: bool
    scale: float | None
    stated_gamma: float | None
    trainings: int
    steps: int
    """Of the last training."""

    @classmethod
    def of(cls, found: Finding, trainings: int, gamma: float | None, has_values: bool) -> Self:
        faults = [] if found.doubt else list(found.faults)
        untested = dict.fromkeys(FAULTS, "see above") if found.doubt else found.untested
        rest = [name for name in FAULTS if name not in faults]
        return cls(
            verdict="inconclusive" if found.doubt else "faulty" if faults else "healthy",
            faults=faults,
            gamma=None if found.doubt else found.gamma,
            ruled_out=[name for name in rest if name not in untested],
            untested={name: untested[name] for name in rest if name in untested},
            evidence=found.evidence,
            doubt=found.doubt,
            has_values=has_values,
            scale=found.scale if found.gamma is not None and not found.doubt else None,
            stated_gamma=gamma,
            trainings=trainings,
            steps=found.steps,
        )

    def to_dict(self) -> dict[str, Any]:
        rows = [
            row._asdict() | {"predicted": row.predicted if self.faults else None}
            for row in self.evidence
        ]
        return asdict(self) | {"evidence": rows}

    def __repr__(self) -> str:
        return "\n\n".join(part for part in self._paragraphs() if part)

    def plot(self) -> "Figure":
        """Each hand's learned value, beside the true one and the one that the faults predict."""
        from reddog_env.display.plots import INK, RED, new_figure, tidy

        if not self.evidence:
            raise ValueError(f"there is nothing to draw: {self.doubt}")
        hands, learned, true, predicted = zip(*self.evidence[::-1], strict=True)
        figure = new_figure(7.5, 4.8)
        axes = figure.subplots()
        axes.plot(true, hands, "|", color=INK, markersize=15, markeredgewidth=2, label="true")
        if self.faults:
            ring: dict[str, Any] = {"color": RED, "markersize": 12, "fillstyle": "none"}
            axes.plot(predicted, hands, "o", label="the fault predicts", **ring)
        axes.plot(learned, hands, "o", color=RED, label="learned")
        axes.set(title=self._headline(), xlabel="value" if self.has_values else "raise")
        figure.legend(loc="outside lower right", ncols=3, frameon=False)
        tidy(axes)
        return figure

    def _headline(self) -> str:
        return self.verdict.capitalize() + (f": {', '.join(self.faults)}" if self.faults else "")

    def _paragraphs(self) -> Iterator[str]:
        runs = "1 training" if self.trainings == 1 else f"{self.trainings} trainings, the last"
        yield f"{self._headline()} ({runs} of {self.steps:,} steps)"
        if self.doubt:
            yield _wrapped(f"No fault can be named, since {self.doubt}. Try {_TRY}.", 0)
        yield self._table()
        for name in self.faults:
            does, looks_like, mend = FAULTS[name]
            lines = f"{name}: it {does}.", f"  Usually:  {looks_like}", f"  To mend:  {mend}"
            yield "\n".join(_wrapped(line, 12) for line in lines)
        yield "\n".join(_wrapped(line) for line in self._notes())

    def _table(self) -> str:
        """The hands that the faults move furthest, or else those that are furthest off."""

        def error(row: Evidence) -> float:
            return abs((row.predicted if self.faults else row.learned) - row.true)

        ranked = sorted(self.evidence, key=error, reverse=True)[:ROWS_SHOWN]
        furthest = ranked[:2] + [row for row in ranked[2:] if error(row) > NOTABLE]
        heading = "Value of the hand" if self.has_values else "Raise on the hand"
        heading = heading if self.faults else "The hands that are furthest off"
        lines = [
            f"  {heading:<34}{'learned':>8}{'true':>8}" + "  fault predicts" * bool(self.faults)
        ]
        for hand, learned, true, predicted in (row for row in self.evidence if row in furthest):
            last = f"{predicted:16.2f}" if self.faults and math.isfinite(predicted) else ""
            lines.append(f"  {hand:<34}{learned:8.2f}{true:8.2f}{last}")
        return "\n".join(lines) if furthest else ""

    def _notes(self) -> Iterator[str]:
        if self.gamma is not None:
            stated = "" if self.stated_gamma is None else f" (stated: {self.stated_gamma:g})"
            yield f"Its values imply a discount of {self.gamma:.2f}{stated}."
        if self.scale and abs(self.scale - 1) > 0.15:
            yield f"It scales rewards by about {self.scale:.2g}, which is no fault."
        if not self.has_values:
            yield "It gave no values that can be read, so only its choices were judged."
        if self.ruled_out:
            yield f"Ruled out: {', '.join(self.ruled_out)}."
        for why in () if self.doubt else dict.fromkeys(self.untested.values()):
            names = [name for name, reason in self.untested.items() if reason == why]
            yield f"Not tested, since {why}: {', '.join(names)}."
