"""Diagnoses an unedited script: runs it on its real task and at each table, until each is clear."""

import math
import os
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from reddog_agents.diagnosis.actions import LEAST_STEPS, History, read_log
from reddog_agents.diagnosis.checks import CHECKS
from reddog_agents.diagnosis.probe.log import STEP
from reddog_agents.diagnosis.processes import Script, ScriptRun, as_command
from reddog_agents.diagnosis.report import Diagnosis
from reddog_agents.diagnosis.task import ENDLESS, Task, read_task
from reddog_agents.diagnosis.training import LONG_ENOUGH, first_learner
from reddog_agents.diagnosis.verdict import SHORT_SIGHTED, check_allowed, judge
from reddog_agents.progress import Update, progress_bar
from reddog_env.core import checks

MOST_STEPS, TIMEOUT = 64_000, 600
FIRST_READING, USUAL_STEPS, SLOW_SECONDS = 2000, 16_000, 20
"""A run is read whenever its steps have doubled. Only a slow one stops before the usual steps."""
TASK_SECONDS, CHEAP_SECONDS, POLL_SECONDS = 90, 15, 0.03


def diagnose_script(
    path: str | os.PathLike[str],
    *arguments: object,
    steps: int | None = None,
    seed: int = 0,
    gamma: float | None = None,
    allow: Collection[str] = (),
    strict: bool = False,
    env: str | None = None,
    timeout: float = TIMEOUT,
    here: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Run a training script on its own task and on probes, as `reddog diagnose` does.

    Args:
        path: The script, or a program that starts Python, such as `"uv"`.
        arguments: Its own arguments.
        steps: The most steps of each run on a probe: 64,000 unless given.
        seed: For the probes and for random play.
        gamma: The script's discount. Below 0.2, it need not wait for later rewards.
        allow: The faults and checks that you accept.
        strict: Count notes as faults.
        env: `"module:Class"`, if the script builds its env without `gymnasium.make`.
        timeout: The most seconds of each run.
        here: Let the script change your files.
        jobs: How many runs go at once: one for each core unless given.
        progress: Show progress on standard error.
    """
    steps = MOST_STEPS if steps is None else checks.whole("steps", steps, 1, 10**8)
    seed = checks.whole("seed", seed, 0, 2**32 - 1)
    gamma = None if gamma is None else float(checks.fraction("gamma", gamma, 0, 1))
    timeout = float(checks.fraction("timeout", timeout, 0, 10**7))
    if not timeout:
        raise ValueError("timeout must be above 0")
    if any(isinstance(one, list | tuple) for one in arguments):
        raise TypeError("pass the script's arguments one by one: diagnose_script(path, *arguments)")
    # Runs in one folder would write over each other's files.
    jobs = 1 if here else checks.whole("jobs", jobs or os.cpu_count() or 1, 1, 10**4)
    if env is not None and not (env.rpartition(":")[0] and env.rpartition(":")[2].isidentifier()):
        raise ValueError(f"env must be module:Class, such as train:MyEnv, not {env!r}")
    allowed, command = check_allowed(allow), as_command([os.fspath(path), *map(str, arguments)])
    bar = progress_bar("running the script", only_if_slow=True) if progress else nullcontext()
    with TemporaryDirectory(prefix="reddog-", ignore_cleanup_errors=True) as folder, bar as update:
        session = _Session(Script(command, Path(folder), env, here), steps, seed, timeout)
        histories, task = session.run_all(jobs, update)
    if task and not histories[0].readings[-1].is_random:
        task = replace(task, acts_at_random=False)  # It does learn, where rewards guide it.
    return judge(histories, gamma, allowed, strict, session.advice(histories), task)


@dataclass
class _Session:
    """The runs of one diagnosis, each watched by a thread. The first tells the tables."""

    script: Script
    most_steps: int
    seed: int
    timeout: float
    tables: list[tuple[str, ...]] = field(default_factory=list)
    runs: list[ScriptRun] = field(default_factory=list)
    is_stopping: threading.Event = field(default_factory=threading.Event)
    timed_out: bool = False
    counts_steps: bool = False
    learns_task: bool = False
    is_slow: bool = False

    def run_all(self, jobs: int, update: Update | None) -> tuple[list[History], Task | None]:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                tables, task = [pool.submit(self._play_table, 0)], pool.submit(self._play_task)
                while True:
                    more = range(len(tables), len(self.tables))
                    tables += [pool.submit(self._play_table, number) for number in more]
                    futures: list[Future[Any]] = [*tables, task]
                    done, left = wait(futures, 0.1, FIRST_EXCEPTION)
                    for one in done:
                        one.result()  # Raises what the run raised.
                    if not left and len(tables) == len(self.tables):
                        return [one.result() for one in tables], task.result()
                    if update:
                        steps = sum(run.steps for run in self.runs)
                        update(len(done) / (len(tables) + 1), f"{steps:,} steps so far")
            finally:
                self.is_stopping.set()
                pool.shutdown(cancel_futures=True)

    def advice(self, histories: list[History]) -> str:
        """What to try, should the runs turn out too short."""
        steps = min(one.readings[-1].steps for one in histories)
        if self.timed_out:
            return (
                f"A run was stopped by the timeout of {self.timeout:g} s, after {steps:,} steps: "
                "it hangs, or it needs a longer --timeout."
            )
        if any(one.was_cut and len(one.log) >= self.most_steps for one in histories):
            return f"Try --steps {max(4 * self.most_steps, MOST_STEPS)}, or a shorter schedule."
        return (
            f"Its training ended after {steps:,} steps. Train it for "
            f"{max(4 * steps, 2 * LONG_ENOUGH):,}, with no test that stops it once it seems solved."
        )

    @contextmanager
    def _started(self, table: int | None, seed: int, rounds: int = 1) -> Iterator[ScriptRun]:
        run = ScriptRun(self.script, table, seed, rounds)
        self.runs.append(run)
        try:
            yield run
        finally:
            run.stop()

    def _reaches(self, run: ScriptRun, steps: int, seconds: float) -> bool:
        """Wait for so many steps. Readings are at fixed steps, so speed does not change them."""
        while not self.is_stopping.is_set():
            is_over = run.status is not None or run.seconds > seconds
            if not self.tables and run.tables:
                self.tables = run.tables
            if run.steps >= steps or is_over:
                return run.steps >= steps
            time.sleep(POLL_SECONDS)
        raise InterruptedError

    def _play_task(self) -> Task | None:
        """Briefly, unless it looks as if it never explores or never learns: then to its end."""
        with self._started(None, self.seed) as run:
            due = min(USUAL_STEPS, self.most_steps)
            while self._reaches(run, due, min(self.timeout, TASK_SECONDS)):
                task = read_task(run.log, due, has_ended=False)
                # A table takes many steps to learn, but it takes them quickly.
                is_cheap = run.seconds < CHEAP_SECONDS and self.most_steps >= MOST_STEPS
                most = ENDLESS if is_cheap else min(2 * USUAL_STEPS, self.most_steps)
                self.learns_task = task.learns
                # Beating random play is a low bar, so a fast script shows how far it gets.
                is_enough = task.solves or (task.learns and not is_cheap) or due >= most
                is_suspect = self.most_steps >= MOST_STEPS and due < ENDLESS
                if is_suspect:
                    if_ended = read_task(run.log, due, has_ended=True)
                    is_suspect = if_ended.acts_at_random or if_ended.missed_reward
                if is_enough and not is_suspect:
                    return task
                due *= 2
            if run.status:
                raise run.failure(self.timeout)
            return read_task(run.log, run.steps, run.status == 0) if run.steps else None

    def _play_table(self, number: int) -> History:
        history = self._train(number, 0, 1)
        is_short = not history.was_cut and len(history.log) < LONG_ENOUGH
        if is_short and not (history.is_clear or self.counts_steps):
            # If it counts episodes, longer ones give it the steps that it needs.
            longer = self._train(number, 0, math.ceil(1.5 * LONG_ENOUGH / len(history.log)))
            if len(longer.log) > 1.6 * len(history.log):  # Fewer resets alone give up to 1.5.
                history = longer
            else:
                self.counts_steps = True
        # Luck may lock a correct learner into a wrong choice, so it gets a second run.
        is_final = history.is_clear or (history.rounds > 1 and "fail" not in history.verdicts)
        is_final = is_final or self.timed_out or self._has_seen_enough(history)
        if is_final or not LEAST_STEPS <= len(history.log) < self.most_steps:
            return history
        again = self._train(number, 1, history.rounds)
        again.readings[:0], again.trainings = history.readings, 2
        return again

    def _has_seen_enough(self, history: History) -> bool:
        """A slow script that learns its own task is not kept running for what would be notes."""
        tallies = history.readings[-1].tallies
        results = {CHECKS[name][0]: one.result for name, one in tallies.items()}
        is_short_sighted = any(results.get(name) == "wrong" for name in SHORT_SIGHTED)
        is_fine = results.get("learns", "right") == "right" and not is_short_sighted
        return self.is_slow and self.learns_task and is_fine

    def _train(self, number: int, attempt: int, rounds: int) -> History:
        with self._started(number, 1000 * (self.seed + attempt) + number, rounds) as run:
            if not self._reaches(run, 1, self.timeout):
                raise run.failure(self.timeout)
            history = History(run.tables[number], trainings=1, rounds=rounds)
            due = min(FIRST_READING, max(self.most_steps // 2, 1))
            while has_more := self._reaches(run, due, self.timeout):
                history.log = first_learner(np.fromfile(run.log, STEP, due))
                if len(history.log) < due:
                    break
                history.readings.append(read_log(history.log, history.table))
                self.is_slow |= run.seconds > SLOW_SECONDS
                may_stop = due >= USUAL_STEPS or (self.is_slow and history.is_right)
                is_done = (may_stop and history.is_settled) or self._has_seen_enough(history)
                if due == self.most_steps or is_done:
                    history.was_cut = True
                    return history
                due = min(2 * due, self.most_steps)
            if not has_more:
                if run.status:
                    raise run.failure(self.timeout)
                history.log = first_learner(np.fromfile(run.log, STEP))
                history.was_cut = run.status != 0
                self.timed_out |= run.status is None
        halves = history.log[: len(history.log) // 2], history.log
        history.readings += [read_log(part, history.table) for part in halves]
        return history
