"""Decides which findings are faults, and which are notes that leave the verdict as it is."""

from typing import NamedTuple

from reddog_agents.diagnosis.checks import Checklist
from reddog_agents.diagnosis.faults import (
    ADVICE,
    FAILED_CHECKS,
    GRADIENT,
    TABLE,
    TABLE_FIXES,
    Advice,
)
from reddog_agents.diagnosis.task import Task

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


class Problem(NamedTuple):
    """One finding, as the report gives it."""

    name: str
    is_fault: bool
    does: str
    evidence: str
    bug: str
    fix: str
    hints: tuple[str, ...]
    excuse: str
    """Why it is only a note."""


def weigh(
    faults: list[str], checklist: Checklist, task: Task | None, has_values: bool, strict: bool
) -> list[Problem]:
    """The named faults and the failed checks that they leave unexplained: faults, then notes."""
    explained = {check for name in faults for check in ADVICE[name].checks}
    if checklist.failed & {"learns", "explores"}:  # Either leaves other choices unlearned.
        explained |= checklist.unlearned - {"learns"}
    if "explores" in checklist.failed:
        explained |= {"takes-best-branch", "backs-long-shot"}
    names = [*faults, *(name for name in FAILED_CHECKS if name in checklist.failed - explained)]
    problems = []
    for name in names:
        excuse = _excuse(name, checklist, task) if task else _trade_off(name, checklist, has_values)
        does, bug, fix, hints, checks = _advice(name, checklist)
        shown = [one for one in (*checks, name) if one in checklist.failed]
        evidence = checklist.checks[shown[0]].evidence if shown else ""
        fitting = _fitting(hints, checklist)
        excuse = "" if strict else excuse
        problems.append(Problem(name, not excuse, does, evidence, bug, fix, fitting, excuse))
    problems = _merged(problems, checklist)
    # What is often harmless, or harms only some tasks, is the least likely cause of a failure.
    return sorted(problems, key=lambda one: (not one.is_fault, bool(task) and _is_minor(one.name)))


def _merged(problems: list[Problem], checklist: Checklist) -> list[Problem]:
    """Several choices that are left to chance are one fault, and point to no particular bug."""
    unlearned = [one for one in problems if one.is_fault and one.name in checklist.unlearned]
    if len(unlearned) < 3:
        return problems
    merged = unlearned[0]._replace(
        does=f"has not learned this choice, nor {len(unlearned) - 1} others",
        hints=_fitting(ADVICE["learns"].hints, checklist),
    )
    return [merged, *(one for one in problems if one not in unlearned)]


def _fitting(hints: tuple[tuple[str, ...], ...], checklist: Checklist) -> tuple[str, ...]:
    return tuple(text for text, *kinds in hints if not kinds or checklist.kinds & {*kinds})


def cannot_matter(name: str, task: Task) -> bool:
    """Whether the task lacks what this shortcut would get wrong."""
    return name in SHORTCUTS and not getattr(task, SHORTCUTS[name][0])


def has_own_endings(checklist: Checklist, task: Task) -> bool:
    """Whether it resets on its own task but not on the probes, as `while reward != 20` does."""
    steps_on = "resets-after-ending" in checklist.failed and "learns" not in checklist.passed
    return steps_on and task.ends_episodes


def _is_mostly_unlearned(checklist: Checklist) -> bool:
    return len(checklist.unlearned) > len(checklist.tallies) / 2


def _is_minor(name: str) -> bool:
    return name in {*SHORTCUTS, *OFTEN_HARMLESS} - {"terminal-bootstrap"}


def _advice(name: str, checklist: Checklist) -> Advice:
    advice = ADVICE[name]
    if name in checklist.unlearned and advice.fix:  # Chance is no evidence of a particular bug.
        return Advice("has not learned one of the choices")
    if checklist.kinds == {TABLE} and name in TABLE_FIXES:
        bug, fix = TABLE_FIXES[name]
        return advice._replace(bug=bug, fix=fix, hints=())
    return advice


def _trade_off(name: str, checklist: Checklist, has_values: bool) -> str:
    """With no task to go by, only the known trade-offs are excused."""
    is_monte_carlo = GRADIENT in checklist.kinds and not has_values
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
    if is_about_probes and has_own_endings(checklist, task):
        return f"it ends episodes by a test that works on {task.env_id}, but not on the probes"
    if name in ("resets-after-ending", "finishes-episodes") and "learns" not in checklist.passed:
        return ""  # It misses true endings too, so its returns on the real task mean nothing.
    if cannot_matter(name, task):
        return f"{task.env_id} {SHORTCUTS[name][1]}"
    if task.learns and not task.falls_short:
        is_serious = name in SHORT_SIGHTED - checklist.unlearned
        if name == "keeps-episodes-apart" and "stops-at-terminated" in checklist.wrong:
            is_serious = False  # It may only turn the last reward into a penalty.
        is_serious |= name in checklist.unlearned and _is_mostly_unlearned(checklist)
        if task.solves or not is_serious:
            return f"your agent learns {task.env_id} in spite of it"
        return ""
    is_weak = name in OFTEN_HARMLESS or name in checklist.unlearned - {"learns", *SHORT_SIGHTED}
    if is_weak and not task.is_over:
        return "it is often harmless, and the run on the real task was too short to show harm"
    return ""
