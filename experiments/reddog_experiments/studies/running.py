"""Runs what a study still lacks, on this machine or on a Dask cluster.

Workers send records back, and only this process writes, so a cluster needs no shared disk.
"""

import gc
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky import BrokenProcessPool

from reddog_agents.importing import resolve
from reddog_agents.runs import versions, write_json
from reddog_agents.training import follow
from reddog_experiments.studies.own_code import own_files
from reddog_experiments.studies.plan import Entrant
from reddog_experiments.studies.store import failure, read_results, run_file, version_change

CONNECT_SECONDS = 10

# Stable-Baselines3 draws from process-wide generators, so a worker's threads must take turns.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Job:
    entrant: Entrant
    seed: int
    file: Path
    versions: dict[str, str]


Outcome = tuple[Job, dict[str, Any]]


def jobs_left(folder: Path, entrants: list[Entrant]) -> list[Job]:
    """Runs that failed are tried again: what they lacked may have been installed since."""
    here = versions()
    return [
        Job(entrant, seed, run_file(folder, place, entrant.name, seed), here)
        for place, (entrant, results) in enumerate(zip(entrants, read_results(folder), strict=True))
        for seed in sorted(set(entrant.seeds) - {record.seed for record in results.records})
    ]


def run_jobs(jobs: list[Job], workers: int | None, scheduler: str | None) -> Iterator[Job]:
    """Save each run as it ends, and yield its job."""
    for job, stored in _on_cluster(jobs, scheduler) if scheduler else _here(jobs, workers):
        write_json(job.file, stored)
        yield job


def perform(job: Job) -> Outcome:
    if change := version_change(job.versions):
        return job, failure(f"a worker does not match the study: {change}")
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        gc.collect()  # The last run's replay buffer hangs in a cycle.
        try:
            record = follow(job.entrant.recipe, job.entrant.game, job.seed).record
        except (Exception, SystemExit) as error:
            return job, failure(str(error) or repr(error), traceback.format_exc())
    if record.interrupted:
        raise KeyboardInterrupt
    return job, record.to_dict()


def _here(jobs: list[Job], workers: int | None) -> Iterator[Outcome]:
    left, workers = {job.file: job for job in jobs}, min(workers or cpu_count(), len(jobs))
    # joblib replaces a worker whose memory has grown, as with a replay buffer; nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    while left:
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            for job, stored in parallel([delayed(perform)(job) for job in left.values()]):
                yield left.pop(job.file), stored
        except BrokenProcessPool:
            yield from (_alone(left.pop(file)) for file in list(left)[:workers])


def _alone(job: Job) -> Outcome:
    """A worker died while this run was in flight. Was it to blame?"""
    try:
        outcome: Outcome = Parallel(2)([delayed(perform)(job)])[0]
    except BrokenProcessPool:
        return job, failure("the run killed its worker, perhaps for want of memory")
    return outcome


def _on_cluster(jobs: list[Job], scheduler: str) -> Iterator[Outcome]:
    """Dask gives a dead worker's runs to the others."""
    as_completed, connect = resolve("distributed:as_completed"), resolve("distributed:Client")
    with connect(scheduler, timeout=CONNECT_SECONDS) as client:
        recipes = {job.entrant.name: job.entrant.recipe for job in jobs}.values()
        for file in dict.fromkeys(file for recipe in recipes for file in own_files(recipe)):
            if file.parent.resolve() == Path.cwd().resolve():
                client.upload_file(str(file))  # Workers reload it, if they hold an older one.
        futures = {client.submit(perform, job, pure=False): job for job in jobs}
        for future in as_completed(futures):
            try:
                yield future.result()
            except Exception as error:
                yield futures[future], failure(f"the cluster lost this run: {error!r}")
            future.release()
