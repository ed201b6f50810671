"""Runs on a Dask cluster. Outcomes are sent back, so it needs no shared disk."""

import pickle
import re
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from reddog_agents.files import write_file
from reddog_agents.importing import is_own, resolve
from reddog_experiments.benchmark.studies.inputs import name_of
from reddog_experiments.benchmark.studies.worker import POLL_SECONDS, Job, Outcome, Worker

CONNECT_SECONDS = 10


def run_on_cluster(
    jobs: list[Job], scheduler: str, timeout: float | None, save: Callable[[Job, Outcome], None]
) -> None:
    """Save each job's outcome as it ends. Dask retries the jobs of a worker that dies."""
    files = _own_code({package for job in jobs for package in job.own_packages()})
    sent = {path: (name_of(file, Path.cwd()), file.read_bytes()) for path, file in files.items()}
    ended: SimpleQueue[Any] = SimpleQueue()
    with resolve("distributed:Client")(scheduler, timeout=CONNECT_SECONDS) as client:
        # As bytes, since Dask looks inside lists and dicts for tasks of its own.
        code = client.submit(bytes, pickle.dumps(sent))
        running = {client.submit(_run, job, code, timeout, pure=False): job for job in jobs}
        for future in running:
            future.add_done_callback(ended.put)
        while running:
            future = _next_ended(client, ended, timeout)
            try:
                outcome = future.result()
            except Exception as error:
                outcome = {"error": f"the cluster lost this run: {error!r}"}
            save(running.pop(future), outcome)
            future.release()


def _next_ended(client: Any, ended: SimpleQueue[Any], timeout: float | None) -> Any:
    """Wait for a finished future, and raise if the cluster is lost or stays without workers."""
    seconds_deserted = 0
    while client.status == "running":
        with suppress(Empty):
            if (future := ended.get(timeout=1)).cancelled():
                break
            return future
        try:
            seconds_deserted = 0 if client.nthreads() else seconds_deserted + 1
        except OSError:
            break
        if seconds_deserted == 1:
            print("The cluster has no workers: waiting for one.", file=sys.stderr)
        if timeout and seconds_deserted > timeout:
            raise ConnectionError(f"the cluster had no workers for {timeout:g} s")
    raise ConnectionError("the cluster's scheduler was lost, or cancelled the runs")


def _own_code(packages: set[str]) -> dict[str, Path]:
    """The user's modules, by the path to import them from: `packages`, and any that they name."""
    for package in packages:
        with suppress(ValueError):  # Not every text with a colon is meant as a reference.
            resolve(f"{package}:__name__")  # It may add the current folder to sys.path.
    found: dict[str, Path] = {}
    seen, names = {"__main__"}, packages
    while names := names - seen:
        seen |= names
        files = {path: file for name in names for path, file in _files_of(name).items()}
        found |= files
        sources = (file.read_text("utf-8", "replace") for file in files.values())
        names = {word for source in sources for word in re.findall(r"\w+", source)}
    return found


def _files_of(name: str) -> dict[str, Path]:
    """The files of a top-level module or package, if there is one and it is the user's."""
    spec = find_spec(name) if name else None
    if not spec or (spec.origin and not is_own(Path(spec.origin))):
        return {}
    if spec.submodule_search_locations is None:
        return {Path(str(spec.origin)).name: Path(str(spec.origin))}
    return {
        Path(name, file.relative_to(folder)).as_posix(): file
        for folder in spec.submodule_search_locations
        for file in Path(folder).rglob("*.py")
        if all(map(str.isidentifier, file.parent.relative_to(folder).parts)) and is_own(file)
    }


def _run(job: Job, code: bytes, timeout: float | None) -> Outcome:
    """Run one job on a Dask worker, in a subprocess so that the worker's modules stay clean."""
    host = resolve("distributed:get_worker")()
    task = host.state.tasks[host.get_current_task()]
    originals = {}
    with TemporaryDirectory() as folder, closing(Worker(timeout, folder)) as worker:
        for path, (original, source) in pickle.loads(code).items():
            file = Path(folder, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            write_file(file, source)
            originals[name_of(file, Path.cwd())] = original
        worker.start(job)
        while not (outcome := worker.poll()):
            if task.state == "cancelled":
                return {"error": "the run was cancelled"}
            time.sleep(POLL_SECONDS)
    inputs = {originals.get(name, name): one for name, one in outcome.get("inputs", {}).items()}
    return outcome | {"inputs": inputs}
