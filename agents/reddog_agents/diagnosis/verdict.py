"""Decides which findings are faults and which are notes, and so the verdict."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from reddog_agents.diagnosis.actions import History
from reddog_agents.diagnosis.checks import Checklist, read_checks
from reddog_agents.diagnosis.faults import ADVICE, FAILED_CHECKS, FAULTS, GRADIENT, TABLE, Advice
from reddog_agents.diagnosis.naming import name_faults
from reddog_agents.diagnosis.report import Check, Diagnosis, Evidence, Finding
from reddog_agents.diagnosis.task import Task
from reddog_agents.diagnosis.values import ValueReading
from reddog_env.core import checks

SHORTCUTS = {
    "terminal-bootstrap": ("terminal_seen_mid_episode", "never passes through a terminal state"),
    "truncation-as-terminal": ("often_truncated", "seldom reaches its time limit"),
    "final-observation": ("often_truncated", "seldom reaches its time limit"),
    "looks-past-truncated": ("often_truncated", "seldom reaches its time limit"),
    "keeps-truncations-apart": ("often_truncated", "seldom reaches its time limit"),
    "resets-after-ending": ("often_truncated", "seldom reaches its time limit"),
    "median-seeking": ("random_rewards", "has no random outcomes"),
    "backs-long-shot": ("random_rewards", "has no random outcomes"),
    "reward-clipping": ("large_rewards", "has no reward beyond 1 in size"),
}
"""Findings that matter only on some tasks: the `Task` field that says so, and what the rest do."""
OFTEN_HARMLESS = {
    *("replaced-last-reward", "per-episode-normalization", "varies-seeds"),
    *("stays-in-bounds", "scales-actions", "leaves-observations-alone"),
}
"""Many working scripts do these, so only a whole run that fails to learn counts against them."""
SHORT_SIGHTED = {
    *("no-bootstrap", "inverted-mask", "waits-for-reward", "takes-best-branch"),
    "keeps-episodes-apart",
}
"""An agent with one of these may beat random play, and still stay far from the best policy."""


def check_allowed(allow: Collection[str]) -> list[str]:
    names = allow.split(",") if isinstance(allow, str) else allow
    return [checks.known("finding", name.strip(), [*ADVICE]) for name in names]


def judge(
    histories: list[History],
    gamma: float | None,
    allow: list[str],
    strict: bool,
    advice: str,
    task: Task | None = None,
    values: ValueReading | None = None,
) -> Diagnosis:
    """`advice` says what to try, should the training turn out too short."""
    checklist = read_checks(histories, gamma)
    for name, evidence in task.failed_checks.items() if task else ():
        checklist.fail(name, evidence)
    named, untested = name_faults(checklist, values)
    findings = _weigh(named, checklist, task, values is not None, strict)
    if task and task.ends_far_below_chance and not any(one.is_fault for one in findings):
        checklist.fail("learns", f"on {task.env_id} it ends far below random play")
        findings = _weigh(named, checklist, task, values is not None, strict)
    # To allow a fault is to allow the checks that it fails, and the other way round.
    allowed_faults = [name for name in named if {name, *ADVICE[name].checks[:1]} & {*allow}]
    accepted = {*allow, *allowed_faults} | _explained_by([*allow, *allowed_faults])
    failed = [name for name in checklist.checks if name in checklist.failed]
    doubt = _doubt(checklist, accepted | _explained_by(named), values, task, advice)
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
        evidence=values.evidence if values else tuple(_shares(checklist)),
        doubt=doubt,
        has_values=values is not None,
        scale=fitted.scale if fitted and fitted.gamma is not None else None,
        stated_gamma=gamma,
        trainings=sum(one.trainings for one in histories) + (values.trainings if values else 0),
        steps=max(longest, values.steps if values else 0),
    )


def _explained_by(faults: list[str]) -> set[str]:
    return {check for name in faults for check in ADVICE[name].checks}


def _weigh(
    faults: list[str], checklist: Checklist, task: Task | None, has_values: bool, strict: bool
) -> list[Finding]:
    """The named faults and the failed checks that they leave unexplained: faults, then notes."""
    explained = _explained_by(faults)
    if checklist.failed & {"learns", "explores"}:  # Either leaves other choices unlearned.
        explained |= checklist.unlearned - {"learns"}
    if "explores" in checklist.failed:
        explained |= {"takes-best-branch", "backs-long-shot"}
    names = [*faults, *(name for name in FAILED_CHECKS if name in checklist.failed - explained)]
    findings = []
    for name in names:
        excuse = _excuse(name, checklist, task) if task else _trade_off(name, checklist, has_values)
        findings.append(_finding(name, checklist, "" if strict else excuse))
    # Several choices that are left to chance are one fault, and point to no particular bug.
    unlearned = [one for one in findings if one.is_fault and one.name in checklist.unlearned]
    if len(unlearned) >= 3:
        does = f"has not learned this choice, nor {len(unlearned) - 1} others"
        merged = replace(unlearned[0], does=does, hints=ADVICE["learns"].hints_for(checklist.kinds))
        findings = [merged, *(one for one in findings if one not in unlearned)]
    # What is often harmless, or harms only some tasks, is the least likely cause of a failure.
    minor = {*SHORTCUTS, *OFTEN_HARMLESS} - {"terminal-bootstrap"} if task else set()
    return sorted(findings, key=lambda one: (not one.is_fault, one.name in minor))


def _finding(name: str, checklist: Checklist, excuse: str) -> Finding:
    advice = ADVICE[name]
    if name in checklist.unlearned and advice.fix:  # Chance is no evidence of a particular bug.
        advice = Advice("has not learned one of the choices")
    elif checklist.kinds == TABLE and advice.in_table:
        advice = Advice(advice.does, *advice.in_table, checks=advice.checks)
    shown = [one for one in (*advice.checks, name) if one in checklist.failed]
    evidence = checklist.checks[shown[0]].evidence if shown else ""
    hints = advice.hints_for(checklist.kinds)
    return Finding(name, not excuse, advice.does, evidence, advice.bug, advice.fix, hints, excuse)


def _trade_off(name: str, checklist: Checklist, has_values: bool) -> str:
    """With no task to go by, only the known trade-offs are excused."""
    is_monte_carlo = checklist.kinds >= GRADIENT and not has_values
    is_known = name in ("median-seeking", "per-episode-normalization") or (
        name == "truncation-as-terminal" and is_monte_carlo
    )
    return "it is a known trade-off" if is_known else ""


def _excuse(name: str, checklist: Checklist, task: Task) -> str:
    """Why the finding is no fault on this task, if it is none."""
    if name == "skipped-last-step" and (task.large_rewards or task.sparse_rewards):
        return ""
    if name == "resets-after-ending" and not (task.ends_episodes or task.solves):
        return ""
    is_about_probes = name == "resets-after-ending" or not task.failed_checks
    if is_about_probes and _has_own_endings(checklist, task):
        return f"it ends episodes by a test that works on {task.env_id}, but not on the probes"
    if name in ("resets-after-ending", "finishes-episodes") and "learns" not in checklist.passed:
        return ""  # It misses true endings too, so its returns on the real task mean nothing.
    if _cannot_matter(name, task):
        return f"{task.env_id} {SHORTCUTS[name][1]}"
    if task.learns and not task.falls_short:
        is_serious = name in SHORT_SIGHTED - checklist.unlearned
        if name == "keeps-episodes-apart" and "stops-at-terminated" in checklist.wrong:
            is_serious = False  # It may only turn the last reward into a penalty.
        is_mostly_unlearned = len(checklist.unlearned) > len(checklist.tallies) / 2
        is_serious |= name in checklist.unlearned and is_mostly_unlearned
        if task.solves or not is_serious:
            return f"your agent learns {task.env_id} in spite of it"
        return ""
    is_weak = name in OFTEN_HARMLESS or name in checklist.unlearned - {"learns", *SHORT_SIGHTED}
    if is_weak and not task.is_over:
        return "it is often harmless, and the run on the real task was too short to show harm"
    return ""


def _cannot_matter(name: str, task: Task) -> bool:
    """Whether the task lacks what this shortcut would get wrong."""
    return name in SHORTCUTS and not getattr(task, SHORTCUTS[name][0])


def _has_own_endings(checklist: Checklist, task: Task) -> bool:
    """Whether it resets on its own task but not on the probes, as `while reward != 20` does."""
    steps_on = "resets-after-ending" in checklist.failed and "learns" not in checklist.passed
    return steps_on and task.ends_episodes


def _doubt(
    checklist: Checklist,
    accepted: set[str],
    values: ValueReading | None,
    task: Task | None,
    advice: str,
) -> str:
    """Why it cannot be called healthy, even with no fault."""
    unsettled = [name for name in checklist.doubts if name not in accepted | checklist.failed]
    # What could only turn out to be a note leaves the verdict in no doubt.
    unsettled = [name for name in unsettled if not (task and _cannot_matter(name, task))]
    if task and _has_own_endings(checklist, task) and not task.solves:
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


def _check_of(values: ValueReading | None) -> Check:
    if values is None:
        return Check("values", "untested", "it gave no values that can be read")
    if values.doubt:
        return Check("values", "untested", values.doubt)
    if values.faults:
        return Check("values", "fail", f"they fit {' with '.join(values.faults)}")
    return Check("values", "pass", "they fit the true Bellman equation")


def _shares(checklist: Checklist) -> Iterator[Evidence]:
    for name, (result, (first, second), _) in checklist.tallies.items():
        if name not in ("finds-optimum", "scales-actions") and result != "unmet":
            predicted = float(name not in checklist.wrong)
            yield Evidence(name, first, 1, predicted)
            yield Evidence(f"{name}, swapped", second, 1, predicted)
