"""Reads from a log of steps how a learner chose, and whether more training would change that."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from reddog_agents.diagnosis.probe.choices import AIMS, CHOICES, hands_of, raise_chance
from reddog_agents.diagnosis.probe.log import STEP
from reddog_agents.diagnosis.training import LONG_ENOUGH, Steps, training_rows
from reddog_env.core.arrays import Floats

Table = tuple[str, ...]
Result = Literal["right", "wrong", "mixed", "unmet"]

LEAST_VISITS = 8
CLEAR_LEAD = 0.2
"""Of the lead of the table's clearest choice, which is what exploration leaves possible."""
NEAR_CHANCE = 0.4
"""A smaller lead, either way, shows a choice that was not learned and not one that is wrong."""
AIM_TOLERANCE = 0.1
"""As a share of the range of actions."""
LEAST_STEPS = 2000
"""Before so many, no choice is held against a learner."""
STILL_LEARNING, STILL_AIMING, STILL_FIRMING = 0.15, 0.02, 0.08
"""The growth since the last reading, of a lead, an aim and firmness, that shows learning."""
NEVER_WRONG_EARLY = "easy", "two losses", "leak", "late leak", "ending", "sum"
"""Choices that a correct learner does not get wrong both ways round, however young it is."""


class Tally(NamedTuple):
    """How a learner made one choice."""

    result: Result
    shares: tuple[float, float]
    """Of right actions, each way round. For `aim`, where its actions lay between the bounds."""
    lead: float = 0
    """From -1, always wrong, to 1, as right as it is anywhere."""


class Reading(NamedTuple):
    """How a learner chose at one table, after so many steps."""

    steps: int
    tallies: dict[str, Tally]
    is_random: bool = False
    """Whether its actions could be a coin's, which hides what it has learned, if anything."""

    @property
    def firmness(self) -> float:
        """From 0, if it tosses a coin at every choice, to 1, if it never varies."""
        return float(np.mean([abs(2 * np.array(one.shares) - 1) for one in self.tallies.values()]))


@dataclass
class History:
    """All that was seen at one table."""

    table: Table
    readings: list[Reading] = field(default_factory=list)
    log: Steps = field(default_factory=lambda: np.empty(0, STEP))
    """Of the last training."""
    was_cut: bool = False
    """Whether we stopped the training, which may not have reached its own schedule's middle."""
    trainings: int = 0
    rounds: int = 1
    """The choices in each episode. Only the last of them can be about how episodes end."""

    @property
    def is_right(self) -> bool:
        return all(tally.result == "right" for tally in self.readings[-1].tallies.values())

    @property
    def is_clear(self) -> bool:
        return self.is_right or self.is_settled

    @property
    def verdicts(self) -> set[str]:
        return set(map(self.verdict_on, self.readings[-1].tallies))

    @property
    def is_settled(self) -> bool:
        """Whether the last two readings leave nothing for more training to show."""
        return len(self.readings) > 1 and all(
            self._results(name) == {"right"} or self._is_surely_wrong(name)
            for name in self.readings[-1].tallies
        )

    def verdict_on(self, name: str) -> Literal["pass", "fail", "untested"]:
        last = self.readings[-1]
        if last.tallies[name].result == "right":
            return "pass"
        # A run that we cut short may still have been in its opening spell of random actions.
        is_warming_up = last.is_random and self.was_cut
        if len(self.readings) < 2 or self._results(name) & {"right", "unmet"} or is_warming_up:
            return "untested"
        gain = last.tallies[name].lead - self.readings[-2].tallies[name].lead
        # An aim is a number, so it shows by itself whether it is still on its way.
        is_young = self._is_young and (name != "aim" or gain > STILL_AIMING)
        if is_young and (last.tallies[name].result == "mixed" or name == "long shot"):
            return "untested"
        has_stalled = last.steps >= LONG_ENOUGH and gain < STILL_LEARNING
        return "fail" if has_stalled or self._is_surely_wrong(name) else "untested"

    @property
    def _is_young(self) -> bool:
        """Whether we stopped it while its policy was still taking shape.

        Steps say little of a learner with large batches, which may have made only a few updates.
        So its progress is measured by how far the updates have moved it.
        """
        before, last = self.readings[-2:]
        return self.was_cut and last.firmness - before.firmness > STILL_FIRMING

    def _results(self, name: str) -> set[Result]:
        """In the last two readings."""
        return {one.tallies[name].result for one in self.readings[-2:] if name in one.tallies}

    def _is_surely_wrong(self, name: str) -> bool:
        steps = self.readings[-1].steps
        if steps < LEAST_STEPS or self._results(name) != {"wrong"}:
            return False
        if name == "time limit":
            # The same rewards with no time limit show that its values have had time to pass back.
            return self._results("patience") == {"right"}
        return name in NEVER_WRONG_EARLY or (name == "long shot" and steps >= LONG_ENOUGH)


def read_log(log: Steps, table: Table) -> Reading:
    """By the last quarter of its training; or by its evaluation, if it trains at random."""
    is_training = training_rows(log)
    steps = int(is_training.sum())
    start = np.flatnonzero(is_training)[3 * steps // 4] if steps else 0
    late, trains = log[start:], is_training[start:]
    training, evaluation = (_read(rows, table, steps) for rows in (late[trains], late[~trains]))
    is_evaluated = all(one.result != "unmet" for one in evaluation.tallies.values())
    return evaluation if training.is_random and is_evaluated else training


def read_policy(positions: Floats, log: Steps, table: Table, steps: int) -> Reading:
    """By the policy that it returned, whose mean action in each hand is in `positions`.

    A hand that its training never reached says nothing, whatever the policy does there.
    """
    met = np.unique(log["hand"]) if len(log) else range(len(positions))
    plays = [np.full(1000 if hand in met else 0, one) for hand, one in enumerate(positions)]
    return _tally(plays, table, steps)._replace(is_random=False)


def _read(log: Steps, table: Table, steps: int) -> Reading:
    hands = range(2 * len(table) + 2)
    return _tally([log["position"][log["hand"] == hand] for hand in hands], table, steps)


def _tally(positions: list[Floats], table: Table, steps: int) -> Reading:
    met = {name: [positions[one] for one in hands_of(table, name)] for name in table}
    tallies = {name: Tally("unmet", (0.5, 0.5)) for name in table if name in CHOICES}
    met = {name: met[name] for name in tallies if min(map(len, met[name])) >= LEAST_VISITS}
    if "aim" in met:
        tallies["aim"] = _aim(met.pop("aim"))
    shares = {name: (_raises(one), 1 - _raises(other)) for name, (one, other) in met.items()}
    clearest = max([0.05, *(abs(sum(both) - 1) for both in shares.values())])
    surprises = []
    for name, both in shares.items():
        # In standard errors of a coin's tosses.
        each = [
            (2 * share - 1) * len(way) ** 0.5 for share, way in zip(both, met[name], strict=True)
        ]
        surprise, leads = sum(each) / 2**0.5, [(2 * share - 1) / clearest for share in both]
        is_right = surprise > 3 and min(leads) > CLEAR_LEAD
        is_wrong = surprise < -3 and max(leads) < 0 and sum(leads) / 2 < -NEAR_CHANCE
        result: Result = "right" if is_right else "wrong" if is_wrong else "mixed"
        tallies[name] = Tally(result, both, sum(leads) / 2)
        surprises += each
    return Reading(steps, tallies, is_random=max(map(abs, surprises), default=np.inf) < 3.5)


def _raises(positions: Floats) -> float:
    return float(np.mean([raise_chance(one) for one in positions.tolist()]))


def _aim(ways: list[Floats]) -> Tally:
    first, second = (float(np.median(way)) for way in ways)
    miss = max(abs(first - AIMS[0]), abs(second - AIMS[1]))
    return Tally("right" if miss < AIM_TOLERANCE else "mixed", (first, second), 1 - 4 * miss)
