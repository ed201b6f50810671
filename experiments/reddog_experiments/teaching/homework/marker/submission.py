"""Runs one submission in this process, and leaves what it did in a file."""

from __future__ import annotations

import errno
import importlib
import json
import multiprocessing.context
import os
import random
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reddog_experiments.teaching.homework.marker.assignment import Assignment, UnmarkableError
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS
from reddog_experiments.teaching.homework.marker.source import IMPORT_RULE

MODULE, JOB_VARIABLE = "submission", "REDDOG_MARKING_JOB"
MEMORY_MB = 600
"""With the marker's own processes, it fits the 768 MB of Gradescope's default machine."""
MACHINE_FAULT = 74
"""The exit status that says the machine failed, and not the student. It is sysexits' EX_IOERR."""
_MACHINE_ERRORS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.ENFILE
_INSTALLED = {"gymnasium", "numpy", "cloudpickle", "farama_notifications", "typing_extensions"}
"""What `pip install gymnasium numpy` brings."""


class Job(NamedTuple):
    assignment: str
    seed: int
    cpu_seconds: float
    result: str
    """The file for the result. It is made, empty, just before the student's code starts."""


class ImportRule:
    """Hides the packages that this machine has and Gradescope's lacks."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        is_standard = name in sys.stdlib_module_names or name.startswith("_sysconfigdata")
        if path is None and not (is_standard or name in _INSTALLED or name == MODULE):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _prepare(job: Job) -> None:
    """For the student's process, and for each worker of a process pool that it starts afresh."""
    sys.meta_path.insert(0, ImportRule())
    # A file that forgets to use its seed still gets the same mark each time.
    random.seed(job.seed)
    np.random.seed(job.seed)  # noqa: NPY002
    # Every generator that NumPy makes without a seed draws one from here.
    np.random.bit_generator.randbits = random.Random(job.seed).getrandbits  # type: ignore[attr-defined]
    ASSIGNMENTS[job.assignment].prepare(job.seed)


def _run(assignment: Assignment, seed: int) -> dict[str, object]:
    # An ordinary import, so that `__file__`, pickle and process pools work as they do in a script.
    defined = vars(importlib.import_module(MODULE))
    functions = {
        name: defined[name] for name in assignment.functions if callable(defined.get(name))
    }
    if not functions:
        name, parameters = next(iter(assignment.functions.items()))
        raise UnmarkableError(f"It has no function {name}({parameters}).")
    return assignment.run(functions, seed)


def _explained(error: BaseException) -> str:
    if isinstance(error, UnmarkableError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        one.lineno for one in frames if Path(one.filename).parts[-2:] == ("work", f"{MODULE}.py")
    ]
    place = f" at line {lines[-1]}" if lines else ""
    if isinstance(error, SystemExit | EOFError):
        did = "exited" if isinstance(error, SystemExit) else "asked for input"
        return (
            f"It {did}{place}, before it had given its answer. Put your own tests and prompts "
            'under `if __name__ == "__main__":`.'
        )
    if isinstance(error, MemoryError):
        return f"It passed the limit of {MEMORY_MB} MB of memory{place}."
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"It imports {error.name}{place}. {IMPORT_RULE}"
    message = "".join(letter if letter.isprintable() else " " for letter in str(error)[:300])
    return f"It raised {type(error).__name__}{place}: {message}"


_finishing = threading.Lock()


def _finish(job: Job, result: dict[str, object]) -> None:
    """Exits at once, whatever threads and pools the student has left open."""
    with _finishing:
        try:
            Path(job.result).write_text(json.dumps(result), encoding="utf-8")
        except OSError:
            os._exit(MACHINE_FAULT)
        os._exit(0)


def _limit_cpu(job: Job) -> None:
    """A thread, since Windows has no RLIMIT_CPU. A busy machine does not use this time up."""
    end = time.process_time() + job.cpu_seconds
    while time.process_time() < end:
        time.sleep(0.25)
    _finish(job, {"error": f"It passed the time limit of {job.cpu_seconds:g} s of CPU."})


def main(job: Job) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB << 20, MEMORY_MB << 20))
        # The default before Python 3.14. `set_start_method` would stop the student from calling it.
        fork = multiprocessing.get_context("fork")
        multiprocessing.context._default_context._default_context = fork  # type: ignore[attr-defined]
        os.register_at_fork(after_in_child=lambda: random.seed(job.seed))
    sys.path.insert(0, str(Path.cwd()))
    _prepare(job)
    threading.Thread(target=_limit_cpu, args=[job], daemon=True).start()
    Path(job.result).touch()
    try:
        result = _run(ASSIGNMENTS[job.assignment], job.seed)
    except BaseException as error:
        is_machines = isinstance(error, OSError) and error.errno in _MACHINE_ERRORS
        result = {"fault": str(error)} if is_machines else {"error": _explained(error)}
    _finish(job, result)


if __name__ == "__main__":
    main(Job(*json.loads(os.environ[JOB_VARIABLE])))
elif __name__ == "__mp_main__":
    _prepare(Job(*json.loads(os.environ[JOB_VARIABLE])))
