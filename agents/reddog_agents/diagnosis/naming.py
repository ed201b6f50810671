"""Names the faults behind failed checks, and says which others were ruled out."""

from reddog_agents.diagnosis.checks import Checklist
from reddog_agents.diagnosis.faults import FAULTS
from reddog_agents.diagnosis.findings import Finding

_AT_TIME_LIMIT = "truncation-as-terminal", "final-observation"


def name_faults(checklist: Checklist, values: Finding | None) -> tuple[list[str], dict[str, str]]:
    """The faults that it has; and those that were not tested, each with the reason."""
    faults, untested = _by_choices(checklist)
    if values is None or values.doubt:
        return faults, untested
    # A user's own time limit may keep the table of values from ever cutting an episode short.
    unseen = {name: why for name, why in untested.items() if name in _AT_TIME_LIMIT}
    missed = [name for name in faults if name in _AT_TIME_LIMIT and not values.faults]
    return [*values.faults, *missed], unseen | values.untested


def _by_choices(checklist: Checklist) -> tuple[list[str], dict[str, str]]:
    results = {name: check.result for name, check in checklist.checks.items()}
    faults, untested = [], {}
    for name, fault in FAULTS.items():
        if not fault.checks:
            untested[name] = "only values can show it"
        elif fault.checks[0] in checklist.wrong:
            faults.append(name)
        elif results[fault.checks[0]] != "pass":
            untested[name] = "its choices do not settle it"
    # Each of these fails the same check as another cause does.
    unclear = {"final-observation": "its choices are those of truncation-as-terminal"}
    if "backs-long-shot" not in checklist.wrong:
        unclear["reward-clipping"] = "its choices do not settle it"
    elif "reward-clipping" in faults:
        unclear["median-seeking"] = "clipping spoils a long shot too"
    untested |= {name: why for name, why in unclear.items() if name in faults}
    if results["waits-for-reward"] != "pass" and "terminal-bootstrap" not in faults:
        untested["terminal-bootstrap"] = "its choices do not settle it"
    return [name for name in faults if name not in untested], untested
