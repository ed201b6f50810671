"""Names a fault where the pattern of choices singles it out, and says which were not tested."""

from reddog_agents.diagnosis.checks import Checklist
from reddog_agents.diagnosis.faults import FAULTS, GRADIENT, LAST_STEP
from reddog_agents.diagnosis.values import ValueReading

_AT_TIME_LIMIT = "truncation-as-terminal", "final-observation"
_UNSETTLED = "its choices do not settle it"


def name_faults(
    checklist: Checklist, values: ValueReading | None
) -> tuple[list[str], dict[str, str]]:
    """The faults that it has; and those that were not tested, each with the reason."""
    faults = _by_choices(checklist)
    untested = {
        name: _UNSETTLED if fault.checks else "only values can show it"
        for name, fault in FAULTS.items()
        if name not in faults and not (fault.checks and fault.checks[0] in checklist.passed)
    }
    if "truncation-as-terminal" in faults:
        untested["final-observation"] = "its choices are those of truncation-as-terminal"
    if "waits-for-reward" not in checklist.passed and "terminal-bootstrap" not in faults:
        untested["terminal-bootstrap"] = _UNSETTLED
    if values is None or values.doubt:
        return faults, untested
    # A user's own time limit may keep the table of values from ever cutting an episode short.
    unseen = {name: why for name, why in untested.items() if name in _AT_TIME_LIMIT}
    missed = [name for name in faults if name in _AT_TIME_LIMIT or name not in FAULTS]
    return [*(values.faults or missed)], unseen | values.untested


def _by_choices(checklist: Checklist) -> list[str]:
    """Each fault must explain the failed choices, and needs others passed that rule out rivals."""
    wrong, passed, failed = checklist.wrong, checklist.passed, checklist.failed
    if "learns" in wrong:
        others = (checklist.tallies[name] for name in ("prefers-smaller-loss", *LAST_STEP))
        return [] if any(one.result == "right" for one in others) else ["advantage-sign"]
    faults = []
    is_gradient = checklist.kinds == GRADIENT
    if "stops-at-terminated" in wrong and checklist.tallies["waits-for-reward"].result == "wrong":
        faults.append("inverted-mask")
    elif "waits-for-reward" in wrong and _knows_next_rewards(checklist):
        faults.append("no-bootstrap")
    elif checklist.skips_last_step:
        faults.append("skipped-last-step")
    elif checklist.unlearned >= {*LAST_STEP} and passed >= {"learns", "prefers-smaller-loss"}:
        faults.append("replaced-last-reward")
    elif "stops-at-terminated" in wrong and "keeps-episodes-apart" not in wrong:
        faults.append("terminal-bootstrap")

    if wrong >= {"backs-long-shot", "adds-up-rewards"}:
        faults.append("reward-clipping")
    elif (
        "backs-long-shot" in wrong
        and checklist.kinds >= GRADIENT
        and passed >= {"learns", "waits-for-reward"}
        and failed & {"takes-best-branch", "prefers-smaller-loss"}
        and "looks-past-truncated" not in passed
    ):
        return ["per-episode-normalization"]
    elif "backs-long-shot" in wrong and "takes-best-branch" not in failed and not is_gradient:
        faults.append("median-seeking")

    if "looks-past-truncated" in wrong and "waits-for-reward" in passed:
        faults.append("truncation-as-terminal")
    return faults


def _knows_next_rewards(checklist: Checklist) -> bool:
    """Blurred values, as a broadcast in the loss leaves, also lose what comes later."""
    immediate = {"learns", *LAST_STEP}
    # A policy gradient learns small differences slowly, but a greedy learner is sure of them all.
    is_sharp = checklist.kinds >= GRADIENT or all(
        checklist.tallies[name].lead > 0.75 for name in immediate
    )
    return checklist.passed >= immediate and is_sharp
