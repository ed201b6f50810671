"""Runs a student's `train` on a small game whose best actions are known."""

from __future__ import annotations

import os
import random
from dataclasses import dataclass
from itertools import count
from multiprocessing import parent_process
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np

from reddog_agents.diagnosis.probe.choices import CHOICES, Choice, Dealer, Play, hands_of
from reddog_agents.diagnosis.probe.env import ProbeEnv
from reddog_agents.diagnosis.probe.log import LOG_VARIABLE, STEP, Log, Misuse
from reddog_experiments.teaching.homework.marker.assignment import (
    Assignment,
    Functions,
    UnmarkableError,
)

ENV_ID = "Homework-v0"
EASY = "easy", "easy 2", "easy 3", "easy 4", "easy 5"
"""Ten hands, which a table that was not learned gets right once in a thousand times."""
GAMBLES = tuple(f"gamble {number}" for number in range(15))
"""Thirty hands with the same gamble, which is enough to measure the noise in a table."""
RIVALS = tuple(f"rival gambles {number}" for number in range(20))
"""Forty hands with two gambles each, in which a policy that follows its luck can get stuck."""
HOMEWORK_CHOICES = {
    **CHOICES,
    **dict.fromkeys(EASY, CHOICES["easy"]),
    # Even a lost gamble beats the other action, so a greedy agent keeps updating its value.
    **dict.fromkeys(GAMBLES, Choice(Play(10, chance=0.5, ends=True), Play(-4, ends=True), 0)),
    **dict.fromkeys(
        RIVALS, Choice(Play(10, chance=0.5, ends=True), Play(10, chance=0.2, ends=True), 0)
    ),
    "costly wait": Choice(Play(-3, "win"), Play(3, "loss")),
}


class HomeworkEnv(ProbeEnv, gym.Env[Any, Any]):
    """The states are shuffled, so that only playing can tell which is which."""

    def __init__(self, choices: tuple[str, ...], shown: list[int], seed: int) -> None:
        self.observation_space = gym.spaces.Discrete(len(shown))
        self.action_space = gym.spaces.Discrete(2, seed=seed)
        self.set_table(Dealer(choices, seed, HOMEWORK_CHOICES), shown, Log())


class Work(NamedTuple):
    """What a submission did and returned, with the states put back in the dealer's order."""

    assignment: LearningAssignment
    table: np.ndarray[Any, Any]
    tries: np.ndarray[Any, Any]
    """How often it took each action in each state."""
    misuses: dict[str, int]

    def right_and_wrong(self, *choices: str) -> np.ndarray[Any, Any]:
        """For each hand of these choices, its numbers for the right action and for the wrong."""
        raising, calling = np.transpose([hands_of(self.assignment.choices, one) for one in choices])
        return np.stack([self.table[raising, ::-1], self.table[calling]], axis=1).reshape(-1, 2)


@dataclass(frozen=True)
class LearningAssignment(Assignment):
    gives_q: bool
    """Whether `train` returns Q-values, and not probabilities."""
    steps: int
    choices: tuple[str, ...]

    functions: ClassVar = {"train": "env_id, steps, seed"}
    templates = "learning"
    first_part_is_required = True

    def _shuffle(self, seed: int) -> list[int]:
        states = 2 * len(self.choices) + 2
        return [int(one) for one in np.random.default_rng(seed).permutation(states)]

    def prepare(self, seed: int) -> None:
        shown, seeds = self._shuffle(seed), count(seed)

        def make(render_mode: object = None) -> HomeworkEnv:
            # Which worker of a pool takes which job is chance, so it must not affect the cards.
            return HomeworkEnv(self.choices, shown, seed if parent_process() else next(seeds))

        make.metadata = HomeworkEnv.metadata  # type: ignore[attr-defined]
        # The limit is for code that reads it from the spec: the env cuts episodes long before.
        spec: dict[str, Any] = {"entry_point": make, "max_episode_steps": 1000}
        gym.register(ENV_ID, order_enforce=False, disable_env_checker=True, **spec)

    def run(self, functions: Functions, seed: int) -> dict[str, Any]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            log = Path(folder, "steps")
            log.touch()
            os.environ[LOG_VARIABLE] = str(log)
            # The student's seed must not give the shuffle away.
            table = functions["train"](ENV_ID, self.steps, random.Random(seed).randrange(2**31))
            steps = np.fromfile(log, STEP)
        shown = self._shuffle(seed)
        states = len(shown)
        if isinstance(table, tuple) and len(table) != states:
            raise UnmarkableError("train gave a tuple. It must return only the array.")
        if np.shape(table) != (states, 2):
            found = f"shape {np.shape(table)}" if np.ndim(table) else f"{table!r:.60}"
            raise UnmarkableError(
                f"train must return an array of shape ({states}, 2), and gave {found}."
            )
        rows = np.asarray(table, float)[shown].tolist()
        tries = np.bincount(2 * steps["hand"] + (steps["position"] > 0), minlength=2 * states)
        misuses = {one.name: int(np.count_nonzero(steps["misuse"] & one.value)) for one in Misuse}
        return {"table": rows, "tries": tries.reshape(-1, 2).tolist(), "misuses": misuses}

    def work_of(self, result: dict[str, Any]) -> Work:
        table, tries = np.array(result["table"]), np.array(result["tries"])
        if tries.sum() < self.steps / 20:
            raise UnmarkableError(
                f"Your agent took only {tries.sum():,} of its {self.steps:,} steps. It must learn "
                "by playing gym.make(env_id): check that your loop runs for `steps` steps."
            )
        if not np.isfinite(table).all():
            raise UnmarkableError(
                "The array that train returned holds NaN or infinity. Look for a division by "
                "zero, np.exp of a large number, or an update that grows without limit."
            )
        if not self.gives_q and (table.min() < 0 or abs(table.sum(axis=1) - 1).max() > 1e-3):
            raise UnmarkableError(
                "Each row that train returns must hold probabilities, which are at least 0 and "
                "add up to 1. If your table holds logits, return their softmax."
            )
        return Work(self, table, tries, result["misuses"])
