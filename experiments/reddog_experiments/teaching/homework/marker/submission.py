"""Runs one submission in this process, and leaves what it did in the current folder."""

from __future__ import annotations

import json
import random
import runpy
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import numpy as np

from reddog_experiments.teaching.homework.marker.assignment import Assignment, UnmarkableError
from reddog_experiments.teaching.homework.marker.parts import (
    ASSIGNMENTS,
)

SUBMISSION, RESULT = "submission.py", "result.json"
MEMORY_GB = 2


def run_submission(assignment: Assignment, seed: int) -> dict[str, object]:
    _seed_everything(seed)
    defined = runpy.run_path(SUBMISSION, run_name="submission")
    for name, parameters in assignment.functions.items():
        if not callable(defined.get(name)):
            raise UnmarkableError(f"It has no function {name}({parameters}).")
    return assignment.run(defined, seed)


def _seed_everything(seed: int) -> None:
    """So that a file which forgets to use its seed still gets the same mark each time."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    # Every generator that NumPy makes without a seed draws one from here.
    np.random.bit_generator.randbits = random.Random(seed).getrandbits  # type: ignore[attr-defined]


def _explained(error: BaseException) -> str:
    if isinstance(error, UnmarkableError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [one.lineno for one in frames if one.filename == SUBMISSION]
    place = f" at line {lines[-1]}" if lines else ""
    if isinstance(error, SystemExit):
        return f"It exited{place}, before it had given its answer."
    if isinstance(error, MemoryError):
        return f"It passed the limit on memory{place}."
    return f"It raised {type(error).__name__}{place}: {error!s:.300}"


def main() -> None:
    name, seed, memory = sys.argv[1], int(sys.argv[2]), MEMORY_GB << 30
    del sys.argv[1:]
    with suppress(ImportError, ValueError):  # Windows and macOS have no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    path = Path(RESULT).absolute()
    try:
        result = run_submission(ASSIGNMENTS[name], seed)
    except BaseException as error:
        result = {"error": _explained(error)}
    path.write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main()
