"""Runs what a study still lacks, on this machine or on a cluster. Only this process writes."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

from joblib import cpu_count

from reddog_agents.files import unused_path
from reddog_agents.progress import progress_bar
from reddog_agents.runs.record import FORMAT_VERSION, versions, write_json
from reddog_agents.training.signals import uninterrupted
from reddog_agents.wording import printable, slug
from reddog_experiments.benchmark.studies.cluster import run_on_cluster
from reddog_experiments.benchmark.studies.inputs import digest
from reddog_experiments.benchmark.studies.plan import Entrant
from reddog_experiments.benchmark.studies.store import read_results, run_file
from reddog_experiments.benchmark.studies.worker import POLL_SECONDS, Job, Outcome, Worker

GRACE_SECONDS = 5


def run_study(
    folder: Path, entrants: list[Entrant], size: int | None, scheduler: str, timeout: float | None
) -> None:
    """Do an open study's missing runs, with `size` workers or on the cluster at `scheduler`.

    Runs that failed are done again, since the cause may be gone.
    """
    study, installed = read_results(folder), versions()
    inputs = {name: one for results in study for name, one in results.inputs.items()}
    for name, before in inputs.items():
        # A cluster's data files may be on its workers alone. `save` compares those.
        is_remote = scheduler and not Path(name).exists()
        if not is_remote and not (Path(name).is_file() and digest(Path(name)) == before):
            raise ValueError(f"{folder} holds another study ({name} has changed): name a new --out")
    for file in (file for results in study for file in results.unfit):
        kept = file.replace(unused_path(file.with_suffix(".unfit")))
        print(printable(f"{kept} is damaged or not of this study: set aside"), file=sys.stderr)
    jobs = [
        Job(entrant, seed, run_file(folder, index, entrant.name, seed), installed)
        for index, (entrant, results) in enumerate(zip(entrants, study, strict=True))
        for seed in sorted(set(entrant.seeds) - {record.seed for record in results.records})
    ]
    total = sum(len(entrant.seeds) for entrant in entrants)
    finished = count(total - len(jobs))

    def save(job: Job, outcome: Outcome) -> None:
        read = outcome.get("inputs", {})
        if edited := [name for name, one in read.items() if inputs.setdefault(name, one) != one]:
            outcome = {"error": f"{edited[0]} was edited after the study began"}
        write_json(Path(job.file), {"format_version": FORMAT_VERSION} | outcome)
        update(next(finished), f"{slug(job.planned['agent'])}, seed {job.seed}")

    print(f"{printable(str(folder))}: {len(jobs)} of {total} runs to do", file=sys.stderr)
    with progress_bar("study", total, next(finished)) as update:
        if scheduler and jobs:
            run_on_cluster(jobs, scheduler, timeout, save)
        else:
            _run_locally(jobs, size or cpu_count(), timeout, save)


def _run_locally(
    jobs: list[Job], size: int, timeout: float | None, save: Callable[[Job, Outcome], None]
) -> None:
    """Run jobs in worker processes. After Ctrl-C, those under way have a moment to finish."""

    def work(waiting: deque[Job], until: float) -> None:
        while (waiting or any(worker.job for worker in workers)) and time.monotonic() < until:
            with uninterrupted():  # Or an outcome could be taken, and never saved.
                for worker in workers:
                    if (job := worker.job) and (outcome := worker.poll()):
                        save(job, outcome)
                    if waiting and not worker.job:
                        worker.start(waiting.popleft())
            time.sleep(POLL_SECONDS)

    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(timeout))) for _ in jobs[:size]]
        try:
            work(deque(jobs), math.inf)
        except KeyboardInterrupt:
            print(f"Stopping within {GRACE_SECONDS} s, or at a second Ctrl-C.", file=sys.stderr)
            work(deque(), time.monotonic() + GRACE_SECONDS)
            raise
