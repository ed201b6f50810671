"""Decides the verdict, from the checks, the values and the run on the real task."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from reddog_agents.diagnosis.checks import CHECKS, NAMES, Check, Checklist, History
from reddog_agents.diagnosis.faults import ADVICE, FAULTS
from reddog_agents.diagnosis.findings import Evidence, Finding
from reddog_agents.diagnosis.naming import name_faults
from reddog_agents.diagnosis.report import Diagnosis
from reddog_agents.diagnosis.task import Task
from reddog_agents.diagnosis.weighing import cannot_matter, has_own_endings, weigh
from reddog_env.core import checks


def check_allowed(allow: Collection[str]) -> list[str]:
    names = allow.split(",") if isinstance(allow, str) else allow
    return [checks.known("finding", name.strip(), [*ADVICE]) for name in names]


def judge(
    histories: list[History],
    checklist: Checklist,
    values: Finding | None,
    gamma: float | None,
    allow: list[str],
    advice: str,
    task: Task | None = None,
    strict: bool = False,
) -> Diagnosis:
    """`advice` says what to try, should the training turn out too short."""
    checklist = _failing(checklist, task.failed_checks if task else {})
    named, untested = name_faults(checklist, values)
    findings = weigh(named, checklist, task, values is not None, strict)
    if task and task.ends_far_below_chance and not any(one.is_fault for one in findings):
        evidence = f"on {task.env_id} it ends far below random play"
        checklist = _failing(checklist, {"learns": evidence})
        findings = weigh(named, checklist, task, values is not None, strict)
    accepted = _accepted(allow, named)
    failed = [name for name in NAMES if name in checklist.failed]
    explained = {check for name in named for check in ADVICE[name].checks}
    doubt = _doubt(checklist, accepted | explained, values, task, advice)
    is_faulty = any(one.is_fault and one.name not in accepted for one in findings)
    fitted = values if values and not values.doubt else None
    longest = max(one.readings[-1].steps for one in histories)
    return Diagnosis(
        verdict="faulty" if is_faulty else "inconclusive" if doubt else "healthy",
        faults=[one.name for one in findings if one.is_fault and one.name in named],
        notes=[one.name for one in findings if not one.is_fault],
        findings=tuple(findings),
        task=task,
        checks=(*checklist.checks.values(), _check_of(values)),
        allowed=tuple(name for name in (*named, *failed) if name in accepted),
        gamma=fitted.gamma if fitted else None,
        ruled_out=[name for name in FAULTS if name not in (*named, *untested)],
        untested={name: untested[name] for name in FAULTS if name in untested.keys() - named},
        evidence=values.evidence if values else tuple(_shares(histories, checklist)),
        doubt=doubt,
        has_values=values is not None,
        scale=fitted.scale if fitted and fitted.gamma is not None else None,
        stated_gamma=gamma,
        trainings=sum(one.trainings for one in histories) + (values.trainings if values else 0),
        steps=max(longest, values.steps if values else 0),
    )


def _failing(checklist: Checklist, evidence: dict[str, str]) -> Checklist:
    failed = {name: Check(name, "fail", seen) for name, seen in evidence.items()}
    return replace(checklist, checks=checklist.checks | failed)


def _accepted(allow: list[str], named: list[str]) -> set[str]:
    """To allow a fault is to allow the checks that it fails, and the other way round."""
    faults = [name for name in named if {name, *ADVICE[name].checks[:1]} & {*allow}]
    return {one for name in (*allow, *faults) for one in (name, *ADVICE[name].checks)}


def _doubt(
    checklist: Checklist, accepted: set[str], values: Finding | None, task: Task | None, advice: str
) -> str:
    """Why it cannot be called healthy, even with no fault."""
    unsettled = [name for name in checklist.doubts if name not in accepted | checklist.failed]
    # What could only turn out to be a note leaves the verdict in no doubt.
    unsettled = [name for name in unsettled if not (task and cannot_matter(name, task))]
    if task and has_own_endings(checklist, task) and not task.solves:
        return "The probes cannot judge it, since it does not reset when `terminated` is true."
    if task and task.learns and not task.falls_short:
        if task.solves or "learns" in checklist.passed | accepted:
            return ""
        if "learns" in checklist.failed:
            return (
                "It learns its own task but not the probes, so they cannot judge it. That happens "
                "if a script computes its own rewards, or uses only part of the observation."
            )
    doubts = [f"Its choices do not yet settle {', '.join(unsettled)}."] if unsettled else []
    if values and values.doubt:
        doubts.append(f"Its values cannot be judged, since {values.doubt}.")
    if task and task.is_over and not doubts:
        return (
            f"No check explains why it did not solve {task.env_id}. Look at the learning rate, the "
            "exploration, the length of the training and how it reads the observations."
        )
    return " ".join([*doubts, advice]) if doubts else ""


def _check_of(values: Finding | None) -> Check:
    if values is None:
        return Check("values", "untested", "it gave no values that can be read")
    if values.doubt:
        return Check("values", "untested", values.doubt)
    if values.faults:
        return Check("values", "fail", f"they fit {' with '.join(values.faults)}")
    return Check("values", "pass", "they fit the true Bellman equation")


def _shares(histories: list[History], checklist: Checklist) -> Iterator[Evidence]:
    for history in histories:
        for name, (result, (first, second), _) in history.readings[-1].tallies.items():
            if name != "aim" and result != "unmet":
                check = CHECKS[name][0]
                predicted = float(check not in checklist.wrong)
                yield Evidence(check, first, 1, predicted)
                yield Evidence(f"{check}, swapped", second, 1, predicted)
