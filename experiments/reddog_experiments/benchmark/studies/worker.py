"""A child process that does one run at a time, so that a run which dies or hangs harms no other.

Jobs and outcomes pass through files, which nothing that a learner prints can spoil.
"""

import gc
import json
import math
import os
import pickle
import re
import sys
import traceback
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any, cast

from reddog_agents.files import write_file
from reddog_agents.importing import PACKAGES, is_library, resolve
from reddog_agents.processes.child import Child
from reddog_agents.runs.record import versions, write_json
from reddog_agents.training.loop import run_recipe
from reddog_env.games import make_game
from reddog_experiments.benchmark.studies.inputs import Inputs
from reddog_experiments.benchmark.studies.plan import Entrant
from reddog_experiments.benchmark.studies.store import version_change

POLL_SECONDS = 0.005
_STDERR = 2
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}

Outcome = dict[str, Any]
"""What a run's file will hold: a record and the `inputs` that the run read, or an `error`."""


class Job:
    """One run. It holds only the name of its game, so that it is small to send."""

    def __init__(self, entrant: Entrant, seed: int, file: Path, versions: dict[str, str]) -> None:
        self.planned, self.recipe, self.seed = entrant.to_dict(), entrant.recipe, seed
        self.file, self.versions = str(file), versions
        self.game_module = type(entrant.game).__module__  # Importing it registers the game.

    def own_packages(self) -> set[str]:
        """The user's top-level modules: the game's, and those of each `module:name` in the run."""
        named = re.findall(r"'([\w.\-]+):[\w.]+'", repr(self.recipe))
        packages = {module.partition(".")[0] for module in (*named, self.game_module)}
        return {one for one in packages if not is_library(one) and one not in PACKAGES}


class Worker:
    """Its process starts with its first job, and again after a job that ended it."""

    def __init__(self, timeout: float | None, sent: str = "") -> None:
        """`sent` is a folder of modules. Without it, the process imports from our `sys.path`."""
        self.job: Job | None = None
        self._timeout, self._temporary = timeout or math.inf, TemporaryDirectory(prefix="reddog-")
        self._folder = Path(self._temporary.name)
        self._child: Child | None = None
        paths = [] if sent else [str(Path(one).absolute()) for one in sys.path]
        # -P keeps files in the current folder from shadowing libraries.
        program = f"from {__name__} import serve; serve()"
        self._command = [sys.executable, "-P", "-c", program, str(self._folder), sent, *paths]

    def start(self, job: Job) -> None:
        for file in self._folder.iterdir():
            file.unlink()
        write_file(self._folder / "job", pickle.dumps(job))
        self._child = self._child or Child(self._command, _ONE_THREAD | os.environ, stdout=_STDERR)
        self.job, self._deadline = job, math.inf

    def poll(self) -> Outcome | None:
        """The job's outcome, if its run has ended, died or timed out. The worker is then free."""
        assert self._child
        if self._deadline == math.inf and (self._folder / "begun").exists():
            self._deadline = monotonic() + self._timeout
        if (self._folder / "outcome").exists():
            self.job = None
            return cast(Outcome, json.loads((self._folder / "outcome").read_bytes()))
        if (status := self._child.status) is not None:
            why = f"the run killed its worker (exit status {status}), perhaps out of memory"
        elif monotonic() > self._deadline:
            why = f"the run took longer than --timeout, {self._timeout:g} s"
        else:
            return None
        self._child.stop()
        self._child = self.job = None
        return {"error": why}

    def close(self) -> None:
        if self._child:
            self._child.stop()
        self._temporary.cleanup()


class _SentFirst(str):
    """An import finder: this folder's modules override any old copy on a cluster's machine."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return None if path else PathFinder.find_spec(name, [str(self)])


def serve() -> None:
    """The child's program. It runs until it is killed."""
    _, mailbox, sent, *paths = sys.argv
    sys.path[:0] = [one for one in (sent, *paths) if one and one not in sys.path]
    if sent:
        sys.meta_path.insert(0, _SentFirst(sent))
    folder = Path(mailbox)
    sys.addaudithook(inputs := Inputs(ignored=folder))
    while True:
        while not (folder / "job").exists():
            sleep(POLL_SECONDS)
        job = pickle.loads((folder / "job").read_bytes())
        (folder / "job").unlink()
        write_json(folder / "outcome", _run(job, inputs, folder / "begun"))
        gc.collect()  # A reference cycle keeps the last run's replay buffer alive.


def _run(job: Job, inputs: Inputs, begun: Path) -> Outcome:
    """The file `begun` starts the clock for --timeout, once the algorithm has loaded."""
    inputs.begin_run(job.own_packages())
    if change := version_change(job.versions, versions()):
        return {"error": f"a worker does not match the study: {change}"}
    try:
        import_module(job.game_module)
        game = make_game(job.planned["game"], **job.planned["options"])
        resolve(job.recipe.algorithm)
        begun.touch()
        record = run_recipe(job.recipe, game, job.seed).record
    except BaseException as error:
        return {"error": str(error) or repr(error), "traceback": traceback.format_exc()}
    if record.interrupted:
        return {"error": "it was cut short"}
    # A record lacks these parts of the plan, and may name the flat version of the game.
    planned = {part: job.planned[part] for part in ("agent", "steps", "game")}
    return record.to_dict() | {"planned": planned, "inputs": inputs.digests}
