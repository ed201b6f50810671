"""Reads faults from the choices of a policy that shows no values."""

from reddog_agents.diagnosis.faults import FAULTS
from reddog_agents.diagnosis.findings import Evidence, Finding
from reddog_env.core.arrays import Floats
from reddog_env.keys.probe import ProbeKey

TELLS = {
    "pay now, win later": "no-bootstrap",
    "ends either way": "terminal-bootstrap",
    "one large win or two small": "reward-clipping",
    "long shot or a push": "median-seeking",
}
"""For each choice, the fault that gets it wrong."""
LEAST_GAMMA = 0.2
"""With less, it is right not to pay now for a later win."""


def read_behaviour(key: ProbeKey, raises: Floats, gamma: float | None, steps: int) -> Finding:
    """Each choice is put both ways round, and counts as wrong only if it is wrong both ways."""
    best = key.best_raise(key.states)
    errors: dict[str, list[bool]] = {}
    for name, made, right in zip(key.game.names, raises, best, strict=True):
        if choice := name.rpartition(":")[0]:
            errors.setdefault(choice, []).append((made >= 0.5) != right)
    wrong = {choice for choice, ways in errors.items() if all(ways)}
    mixed = {choice for choice, ways in errors.items() if any(ways)} - wrong
    faults, untested = _faults(wrong, mixed, gamma)
    unsure = "easy choice" in mixed or (mixed & TELLS.keys() and not faults)
    predicted = [
        abs(right - (name.rpartition(":")[0] in wrong))
        for name, right in zip(key.game.names, best, strict=True)
    ]
    rows = zip(key.game.names, raises.tolist(), best.tolist(), map(float, predicted), strict=True)
    return Finding(
        steps=steps,
        faults=() if unsure else faults,
        doubt="it gets some choices right one way round and wrong the other" if unsure else "",
        untested=untested,
        evidence=tuple(Evidence(*row) for row in rows if ":" in row[0]),
        is_settled=True,
    )


def _faults(
    wrong: set[str], mixed: set[str], gamma: float | None
) -> tuple[tuple[str, ...], dict[str, str]]:
    hidden = FAULTS.keys() - {*TELLS.values(), "advantage-sign"}
    untested = dict.fromkeys(hidden, "only values can show it")
    if "easy choice" in wrong:
        return ("advantage-sign",), untested | dict.fromkeys(
            TELLS.values(), "it climbs the wrong way"
        )
    untested |= {TELLS[choice]: "its choices there are mixed" for choice in mixed & TELLS.keys()}
    faults = [fault for choice, fault in TELLS.items() if choice in wrong]
    if "reward-clipping" in faults:
        untested["median-seeking"] = "clipping spoils a long shot too"
    if gamma is not None and gamma < LEAST_GAMMA:
        untested |= dict.fromkeys(set(TELLS.values()) - {"median-seeking"}, "gamma is near 0")
    return tuple(fault for fault in faults if fault not in untested), untested
