"""The checks: what any correct learner must do, and whether the readings show that it does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reddog_agents.diagnosis.actions import LEAST_STEPS, History, Table, Tally
from reddog_agents.diagnosis.behaviour import Logs, kinds_of, never_updates_last_step
from reddog_agents.diagnosis.faults import LAST_STEP
from reddog_agents.diagnosis.probe.choices import AIMS, CHOICES, LOPSIDED, hands_of
from reddog_agents.diagnosis.probe.log import Misuse
from reddog_agents.diagnosis.report import Check
from reddog_agents.diagnosis.training import Steps, training_rows

CHECKS = {
    "easy": ("learns", "takes +4 over -4"),
    "two losses": ("prefers-smaller-loss", "takes -1 over -2"),
    "sum": ("adds-up-rewards", "takes +11 then -4 over +0.5 then +4"),
    "patience": ("waits-for-reward", "pays 0.5 now to win 4 next"),
    "fork": ("takes-best-branch", "prefers a choice of +4 or -4 to +0.5"),
    "long shot": ("backs-long-shot", "risks -1 for a 35% chance of +10"),
    "ending": ("stops-at-terminated", "ends with +1 rather than -1"),
    "time limit": ("looks-past-truncated", "pays 0.5 for a win beyond the time limit"),
    "leak": ("keeps-episodes-apart", "ends with +0.5 rather than -0.5"),
    "late leak": ("keeps-truncations-apart", "takes +0.5 over -0.5 at the time limit"),
    "aim": ("finds-optimum", ""),
    "lopsided": ("scales-actions", ""),
}
"""For each choice, its check and what it is right to do."""
MISUSES = {
    "resets-after-ending": (Misuse.AFTER_ENDING, "came after an episode's end"),
    "varies-seeds": (Misuse.SAME_SEED, "began an episode on a used seed"),
    "finishes-episodes": (Misuse.ABANDONED, "came after a reset in mid-episode"),
    "stays-in-bounds": (Misuse.OUT_OF_BOUNDS, "had an action outside the space"),
    "leaves-observations-alone": (Misuse.ALTERED, "followed a write into an observation"),
}
NAMES = ["explores", *(name for name, _ in CHECKS.values()), *MISUSES]


@dataclass
class Checklist:
    checks: dict[str, Check]
    tallies: dict[str, Tally]
    """Of the checks that are choices."""
    doubts: list[str]
    """The checks that more training might settle."""
    kinds: set[str]
    """The kinds of learner that its behaviour fits."""
    skips_last_step: bool

    def fail(self, name: str, evidence: str) -> None:
        self.checks[name] = Check(name, "fail", evidence)

    @property
    def passed(self) -> set[str]:
        return {name for name, check in self.checks.items() if check.result == "pass"}

    @property
    def failed(self) -> set[str]:
        return {name for name, check in self.checks.items() if check.result == "fail"}

    @property
    def wrong(self) -> set[str]:
        """The failed checks whose choice was clearly wrong, both ways round."""
        return self.failed & {name for name, one in self.tallies.items() if one.result == "wrong"}

    @property
    def unlearned(self) -> set[str]:
        """The failed checks whose choice was left to chance, or to a fixed action."""
        return (self.failed & self.tallies.keys()) - self.wrong


def read_checks(histories: list[History], gamma: float | None) -> Checklist:
    logs = [(one.table, one.log[training_rows(one.log)]) for one in histories if len(one.log)]
    found, tallies = {}, {}
    for history in histories:
        for choice, tally in history.readings[-1].tallies.items():
            name, right = CHECKS["lopsided" if history.table == LOPSIDED else choice]
            found[name] = Check(name, history.verdict_on(choice), _evidence(choice, right, tally))
            tallies[name] = tally
    is_fixed = all(tallies[name].shares[0] < 0.4 < tallies[name].shares[1] for name in LAST_STEP)
    skips = is_fixed and found["learns"].result == "pass" and never_updates_last_step(logs)
    if skips:
        found |= {name: replace(found[name], result="fail") for name in LAST_STEP}
    excuses = dict(_excuses(found, histories, gamma))
    doubts = [name for name in found if found[name].result == "untested" and name not in excuses]
    found |= {name: Check(name, "untested", why) for name, why in excuses.items()}
    found |= {check.name: check for check in _use_of_envs(logs)}
    in_order = {name: found[name] for name in NAMES if name in found}
    return Checklist(in_order, tallies, doubts, kinds_of(logs), skips)


def _evidence(choice: str, right: str, tally: Tally) -> str:
    first, second = tally.shares
    if tally.result == "unmet":
        return "it hardly met this choice"
    if choice == "aim":
        aims = " and ".join(f"{one:.0%}" for one in AIMS)
        return f"it acts at {first:.0%} and {second:.0%} of the range, where the best are {aims}"
    return f"it {right} in {first:.0%} of tries, and {second:.0%} with the actions swapped"


def _excuses(
    found: dict[str, Check], histories: list[History], gamma: float | None
) -> Iterator[tuple[str, str]]:
    """The checks that say nothing of this learner, each with the reason."""
    later = "waits-for-reward", "takes-best-branch", "looks-past-truncated"
    if found["learns"].result == "fail":
        yield from ((name, "it fails the easiest choice") for name in found if name != "learns")
    elif gamma is not None and gamma < 0.2:
        yield from ((name, f"with gamma={gamma:g} it is right not to wait") for name in later)
    elif found["waits-for-reward"].result == "fail":
        yield from ((name, "it does not wait for any reward") for name in later[1:])
    for history in histories:
        for choice, tally in history.readings[-1].tallies.items():
            is_rare = history.rounds > 1 and CHOICES[choice].is_last
            if is_rare and tally.result in ("unmet", "mixed"):
                yield CHECKS[choice][0], "it plays too few episodes to learn this from their ends"
    if _ignores_bounds(histories[-1].table, histories[-1].log):
        yield "scales-actions", "it kept to the usual bounds, as if they were written into it"


def _ignores_bounds(table: Table, log: Steps) -> bool:
    """Whether it fills the bounds of the env that it asked for, and not the lopsided ones."""
    if table != LOPSIDED or not len(log):
        return False
    return bool(-0.201 < log["position"].min() < 0.01 and 0.5 < log["position"].max() < 0.601)


def _use_of_envs(logs: Logs) -> Iterator[Check]:
    yield _explores(logs)
    if not any(log["site"].any() for _, log in logs):
        why = "our native batch does not watch for it" if logs else "its steps were not seen"
        yield from (Check(name, "untested", why) for name in MISUSES)
        return
    kept = np.concatenate([log for table, log in logs if not _ignores_bounds(table, log)])
    for name, (misuse, words) in MISUSES.items():
        count = int(np.count_nonzero(kept["misuse"] & misuse))
        # A checker or a last demonstration may misuse an env a few times.
        # A learner may also begin each rollout with a reset.
        failed = count > max(10, len(kept) * (0.25 if misuse is Misuse.ABANDONED else 0.001))
        evidence = f"{count:,} of {len(kept):,} steps {words}"
        yield Check(name, "fail" if failed else "pass", evidence)


def _explores(logs: Logs) -> Check:
    """Judged where both actions pay, since a loss drives even a greedy learner to the other."""
    raises = [
        log["position"][log["hand"] == hand] > 0.5
        for table, log in logs
        if "sum" in table
        for hand in hands_of(table, "sum")
    ]
    if not raises:
        return Check("explores", "untested", "its steps were not seen")
    tries = [int(raises[0].sum()), int((~raises[1]).sum())]
    way = int(np.argmin(tries))
    evidence = f"it tried the better of two gains in {tries[way]:,} of {len(raises[way]):,} chances"
    if tries[way]:
        return Check("explores", "pass", evidence)
    # A script that stops as soon as it seems solved may have done little but evaluate.
    is_long = len(raises[way]) >= 100 and max(len(log) for _, log in logs) >= LEAST_STEPS
    return Check("explores", "fail" if is_long else "untested", evidence)
