"""Reads faults from the values that a learner gives the hands of the value probe."""

from dataclasses import dataclass, field, replace

import numpy as np

from reddog_agents.diagnosis import equations
from reddog_agents.diagnosis.equations import IS_CHOICE, IS_GAMBLE, Fit, fit_equation
from reddog_agents.diagnosis.faults import FAULTS
from reddog_agents.diagnosis.probe.values import HANDS
from reddog_agents.diagnosis.report import Evidence
from reddog_agents.diagnosis.training import LONG_ENOUGH
from reddog_env.core.arrays import Floats

# Distances are in units of reward, on a table whose sure hands have values from -2 to 5.
GOOD_FIT, NOISE = 0.3, 0.07
"""A fit must be this close; and no fit counts as closer than that."""
BETTER_BY = 1.8
"""Each fault must bring the fit this many times closer."""
NO_DISCOUNT = 0.2
MEDIAN_LIKELY, MEDIAN_POSSIBLE = 0.4, 0.28
FLAT = 0.1
"""Values count as flat if their trend with the true ones is below this share of their level."""

USUAL_GAMMA = 0.99
_RAISES = np.array([bool(hand.raises) for hand in HANDS.values()])
_NEED_BOOTSTRAPPING = "terminal-bootstrap", "truncation-as-terminal", "final-observation"


@dataclass(frozen=True)
class ValueReading:
    """What a training's values show."""

    steps: int
    trainings: int = 1
    faults: tuple[str, ...] = ()
    doubt: str = ""
    """Why nothing can be concluded, if it cannot."""
    untested: dict[str, str] = field(default_factory=dict)
    """Faults that could be neither found nor ruled out, and why."""
    evidence: tuple[Evidence, ...] = ()
    gamma: float | None = None
    scale: float | None = None
    """The learner's values for each unit of reward."""
    is_settled: bool = False
    """Whether it is so plainly correct that a longer training could not show otherwise."""


def read_values(
    values: Floats | None, raises: Floats, gamma: float | None, steps: int
) -> ValueReading:
    """`values` and `raises` are by hand: its learned value, and the raise made."""
    if values is None or not np.isfinite(values).all():
        return ValueReading(steps, doubt="they have diverged")
    true = equations.true_values(USUAL_GAMMA if gamma is None else gamma)
    if _is_broadcast(values, true):
        level = np.full(len(values), values.mean())
        return ValueReading(
            steps,
            faults=("broadcast",),
            untested=dict.fromkeys(FAULTS.keys() - {"broadcast"}, "all its values are the same"),
            evidence=_evidence(values, true, level),
            scale=float(values.mean()),
        )
    fit = min((fit_equation(one, values) for one in equations.EQUATIONS), key=_penalised)
    # Bootstrapping for ever makes values large, and their noise with them.
    allowed = GOOD_FIT * (3 if fit.equation.after_terminated == "reset" else 1)
    if fit.misfit > allowed or not -NO_DISCOUNT < fit.gamma < 1.15:
        doubt = "its values fit neither the true equation nor a faulty one"
        return ValueReading(steps, doubt=doubt, evidence=_evidence(values, true, values * np.nan))

    untested: dict[str, str] = {}
    # For each fault, how far it moves the values: the one that moves them most is named first.
    sizes = {name: fit_equation(rest, values).misfit for name, rest in fit.equation.faults.items()}
    slack = max(0.04, 0.7 * fit.misfit)
    if fit.gamma < NO_DISCOUNT:
        untested |= dict.fromkeys((*_NEED_BOOTSTRAPPING, "discount"), "it passes no value back")
        if gamma is None or gamma > 2 * NO_DISCOUNT:
            sizes["no-bootstrap"] = 2
    elif gamma is None:
        untested["discount"] = "no gamma was stated"
    elif abs(fit.gamma - gamma) > slack:
        sizes["discount"] = abs(fit.gamma - gamma)
    pull, predicted = _median_pull(values, fit)
    # A gamble's standard deviation is about 1.5 times the gap between its mean and its median.
    luck = 1.5 / np.sqrt(steps * IS_GAMBLE.mean())
    if pull > max(MEDIAN_LIKELY, 4 * luck):
        sizes["median-seeking"] = pull / 2
    elif pull > MEDIAN_POSSIBLE or 2 * luck > MEDIAN_POSSIBLE:
        untested["median-seeking"] = "its values for the gambles are too noisy to tell"
    wrong = ((raises >= 0.5) != _RAISES)[IS_CHOICE]
    doubt = ""
    if wrong.all() and _expects_the_worst(values, fit):
        sizes["advantage-sign"] = 3
    elif wrong.any() and not sizes:
        doubt = "its values fit, but its policy still gets easy choices wrong"
    elif wrong.any():
        untested["advantage-sign"] = "its policy gets some easy choices right and some wrong"
    predicted = predicted if "median-seeking" in sizes else fit.predicted
    is_scaled = abs(fit.scale - 1) > 0.15 or abs(fit.shift) > 0.5
    as_expected = abs(fit.gamma - (gamma or 1)) < 0.1 and (gamma is not None or not is_scaled)
    return ValueReading(
        steps,
        faults=tuple(sorted(sizes, key=sizes.__getitem__, reverse=True)),
        doubt=doubt,
        untested=untested,
        evidence=_evidence(values, true, predicted, fit if is_scaled else None),
        gamma=float(np.clip(fit.gamma, 0, 1)),
        scale=fit.scale,
        is_settled=as_expected and "median-seeking" not in untested,
    )


def conclusion(readings: list[ValueReading], gamma: float | None) -> ValueReading | None:
    """The last reading, less what only one training showed; None if it takes another training."""
    last = readings[-1]
    if last.is_settled and not (last.faults or last.doubt):
        return last
    if len(readings) == 1:
        return None
    before = readings[-2]
    if last.doubt or before.doubt or _still_moving(before, last, gamma):
        return last if last.doubt and before.doubt else None
    both = tuple(fault for fault in last.faults if fault in before.faults)
    if not both and (last.faults or "median-seeking" in last.untested):
        return None
    # A target network may not be due for an update yet, and a young network is flat.
    may_be_undertrained = {"no-bootstrap", "broadcast"} & {*both}
    if may_be_undertrained and last.steps < LONG_ENOUGH:
        return None
    once = dict.fromkeys({*last.faults, *before.faults} - {*both}, "only one training showed it")
    return replace(last, faults=both, untested=last.untested | once)


def _still_moving(before: ValueReading, last: ValueReading, gamma: float | None) -> bool:
    """Values that are still growing look like a smaller scale and a smaller discount."""
    if before.scale and last.scale and abs(last.scale / before.scale - 1) > 0.2:
        return True
    # No slow learning looks like terminal-bootstrap, under which values may grow for long.
    if before.gamma is None or last.gamma is None or "terminal-bootstrap" in last.faults:
        return False
    if gamma is not None and "discount" in last.faults:
        return abs(before.gamma - gamma) > 1.3 * abs(last.gamma - gamma)
    return abs(last.gamma - before.gamma) > 0.1


def _penalised(fit: Fit) -> float:
    return float(np.hypot(fit.misfit, NOISE) * BETTER_BY ** len(fit.equation.faults))


def _median_pull(values: Floats, fit: Fit) -> tuple[float, Floats]:
    """How far the gambles' values lie towards their medians, and the values that this predicts.

    A long shot's median is below its mean and a favourite's above, so slow learning cancels out.
    """
    pays, chances = fit.equation.seen(equations.PAYS), equations.CHANCES
    medians = pays[np.arange(len(pays)), chances.argmax(axis=1)]
    gaps = fit.scale * IS_GAMBLE * (medians - (pays * chances).sum(axis=1))
    pull = float(np.mean((values - fit.predicted)[IS_GAMBLE] / gaps[IS_GAMBLE]))
    return pull, fit.predicted + pull * gaps


def _expects_the_worst(values: Floats, fit: Fit) -> bool:
    """A critic that expects the worse action shows that the wrong choices are no accident."""
    shortfall = (fit.predicted - values)[IS_CHOICE].mean() / fit.scale
    return bool(shortfall > 1.4)  # The worse action gives away 2, and a coin gives away 1.


def _is_broadcast(values: Floats, true: Floats) -> bool:
    """All values have learned the mean target, and show nothing of their own."""
    level, signal = values.mean(), np.cov(values, true)[0, 1] / true.std()
    is_near = 0.25 < level / equations.REWARDS.mean() < 3
    is_untrained = (values == level.round(2)).all()  # A table that still holds its first value.
    return bool(
        is_near
        and not is_untrained
        and values.std() < 3 * FLAT * level
        and abs(signal) < FLAT * level
    )


def _evidence(
    learned: Floats, true: Floats, predicted: Floats, undo: Fit | None = None
) -> tuple[Evidence, ...]:
    """`undo` has a scale and shift of rewards to take out of the figures."""
    if undo:
        learned, predicted = ((one - undo.shift) / undo.scale for one in (learned, predicted))
    figures = np.column_stack([learned, true, predicted]).tolist()
    shown = np.flatnonzero(equations.IS_SURE | IS_GAMBLE)
    return tuple(Evidence(list(HANDS)[hand], *figures[hand]) for hand in shown)
