"""Runs a submission in a process of its own, and turns what it did into a mark."""

from __future__ import annotations

import argparse
import ast
import json
import os
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

from reddog_agents.processes.child import POLL_SECONDS, Child
from reddog_agents.processes.protection import protect
from reddog_experiments.teaching.homework.marker import submission
from reddog_experiments.teaching.homework.marker.assignment import Assignment, Part, UnmarkableError
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS

TIMEOUT, OUTPUT_MB, SOURCE_MB = 60, 20, 1
PRACTICE_SEED = -1
"""The students' own check uses it, so they never practise on the shuffle that is marked."""


class Scored(NamedTuple):
    """One part of a mark, under Gradescope's names."""

    name: str
    score: int
    max_score: int
    output: str


class Mark(NamedTuple):
    name: str
    parts: list[Scored]
    reason: str = ""
    """Why it earns nothing, if it could not be judged."""

    @property
    def score(self) -> int:
        return sum(part.score for part in self.parts)

    @property
    def max_score(self) -> int:
        return sum(part.max_score for part in self.parts)

    @property
    def feedback(self) -> str:
        lost = [f"{one.name}: {one.output}" for one in self.parts if one.score < one.max_score]
        return self.reason or "\n".join(lost) or "Every part passes."


def mark(
    assignment: Assignment,
    name: str,
    path: Path,
    marker: Path,
    timeout: float = TIMEOUT,
    seed: int = 0,
    cancelled: Event | None = None,
) -> Mark:
    """`marker` is the zip file of this package. The same code and seed get the same mark."""
    try:
        source, digest = _read(path)
        # The shuffle depends on the code, so no code can be written to suit its own shuffle.
        shuffle_seed = zlib.crc32(f"{seed} {digest}".encode())
        result = _run(assignment, source, marker, shuffle_seed, timeout, cancelled or Event())
        if "error" in result:
            raise UnmarkableError(result["error"])
        work = assignment.work_of(result)
    except UnmarkableError as error:
        return zero(assignment, name, str(error))
    first, *others = (_scored(part, work) for part in assignment.parts)
    if assignment.first_part_is_required and not first.score:
        waived = f"It earns nothing until `{first.name}` passes."
        others = [one._replace(score=0, output=waived) if one.score else one for one in others]
    return Mark(name, [first, *others])


def zero(assignment: Assignment, name: str, reason: str) -> Mark:
    return Mark(name, [Scored(one.name, 0, one.points, reason) for one in assignment.parts], reason)


def _scored(part: Part, work: object) -> Scored:
    fault = part.judge(work)
    output = f"{fault} {part.hint}" if fault else "Passed."
    return Scored(part.name, 0 if fault else part.points, part.points, output)


def _read(path: Path) -> tuple[bytes, str]:
    """The source, and its code without comments or layout."""
    if path.suffix.lower() == ".ipynb":
        raise UnmarkableError("It is a notebook: hand in its code as a .py file.")
    try:
        if path.stat().st_size > SOURCE_MB * 2**20:
            raise UnmarkableError(f"It is beyond the limit of {SOURCE_MB} MB.")
        source = path.read_bytes()
        if b"\0" in source:
            raise UnmarkableError("It does not parse: save it as plain text, in UTF-8.")
        return source, ast.unparse(ast.parse(source, path.name))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UnmarkableError(f"It does not parse: {error}.") from None
    except OSError as error:
        raise UnmarkableError(f"It cannot be read: {error.strerror}.") from None


def _run(
    assignment: Assignment, source: bytes, marker: Path, seed: int, timeout: float, cancelled: Event
) -> dict[str, Any]:
    steady = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    env = {**os.environ, **steady, "PYTHONPATH": str(marker.absolute()), "MPLBACKEND": "Agg"}
    command = [sys.executable, "-m", submission.__name__, assignment.name, str(seed)]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        (folder / submission.SUBMISSION).write_bytes(source)
        command, env = protect(command, env, Path(scratch))
        with Path(scratch, "output").open("wb") as output:
            child = Child(command, env, cwd=folder, stdout=output, stderr=output)
            try:
                _wait(child, output.fileno(), timeout, cancelled)
            finally:
                child.stop()
        try:
            return dict(json.loads((folder / submission.RESULT).read_bytes()))
        except (OSError, ValueError):
            ended = f"It ended with status {child.status}, before it had given its answer."
            raise UnmarkableError(ended) from None


def _wait(child: Child, output: int, timeout: float, cancelled: Event) -> None:
    while True:
        has_ended = child.status is not None
        if os.fstat(output).st_size > OUTPUT_MB * 2**20:
            raise UnmarkableError(f"It printed more than the limit of {OUTPUT_MB} MB of output.")
        if has_ended:
            return
        if child.seconds > timeout or cancelled.wait(POLL_SECONDS):
            raise UnmarkableError(f"It did not finish within the time limit of {timeout:g} s.")


def main() -> None:
    """The students' check, and Gradescope's."""
    parser = argparse.ArgumentParser(description="Check one submission.")
    parser.add_argument("assignment", choices=ASSIGNMENTS)
    parser.add_argument("file", type=Path, help="the file, or for Gradescope its folder")
    parser.add_argument("--gradescope", type=Path, metavar="RESULTS", help="write results.json")
    args = parser.parse_args()
    assignment, seed = ASSIGNMENTS[args.assignment], 0 if args.gradescope else PRACTICE_SEED
    found = list(args.file.rglob("[!.]*.py")) if args.file.is_dir() else [args.file]
    found = [one for one in found if one.name == assignment.file] or found
    if len(found) == 1:
        result = mark(assignment, found[0].stem, found[0], Path(sys.argv[0]), seed=seed)
    else:
        result = zero(assignment, "", f"Hand in one file, named {assignment.file}.")
    if args.gradescope:
        tests = [part._asdict() for part in result.parts]
        args.gradescope.write_text(json.dumps({"tests": tests}), encoding="utf-8")
        return
    for part in [] if result.reason else result.parts:
        print(f"{part.score}/{part.max_score}  {part.name}: {part.output}")
    print(f"{result.score} of {result.max_score}, on a practice table. {result.reason}".strip())
    sys.exit(result.score < result.max_score)
