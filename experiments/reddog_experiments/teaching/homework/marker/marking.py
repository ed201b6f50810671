"""Runs a submission in a process of its own, and turns what it did into a mark."""

from __future__ import annotations

import argparse
import json
import os
import sys
import textwrap
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

from reddog_agents.processes.child import POLL_SECONDS, Child
from reddog_agents.processes.protection import protect
from reddog_experiments.teaching.homework.marker import submission
from reddog_experiments.teaching.homework.marker.assignment import Assignment, Part, UnmarkableError
from reddog_experiments.teaching.homework.marker.downloads import Student, Submission, submission_at
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS
from reddog_experiments.teaching.homework.marker.source import fingerprint

TIMEOUT, OUTPUT_MB = 60, 20
WALL_FACTOR = 5
"""A file may take this many times its CPU limit by the clock. Gradescope gives half a CPU."""
_STEADY = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONOPTIMIZE": "",
    "PYTHONWARNINGS": "",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
"""Settings that differ between machines, and could change a mark."""
_KILLED = 128 + 9, 128 + 15
"""The statuses after SIGKILL and SIGTERM, as when the machine runs out of memory or shuts down."""


class Scored(NamedTuple):
    """One part of a mark, under Gradescope's names."""

    name: str
    score: int
    max_score: int
    output: str


class Mark(NamedTuple):
    student: Student
    parts: list[Scored]
    reason: str = ""
    """Why it earns nothing, if it could not be judged."""
    file: str = ""
    versions: int = 1
    """How many different files were marked, of which this is the best."""

    @property
    def late(self) -> bool:
        """Whether Canvas called the file late."""
        return f"_late_{self.student.id}_" in self.file.lower()

    @property
    def score(self) -> int:
        return sum(part.score for part in self.parts)

    @property
    def max_score(self) -> int:
        return sum(part.max_score for part in self.parts)

    @property
    def feedback(self) -> str:
        lost = [f"{one.name}: {one.output}" for one in self.parts if one.score < one.max_score]
        several = f"This is the best of {self.versions} files. " * (self.versions > 1)
        return several + (self.reason or "\n".join(lost) or "Every part passes.")

    def to_dict(self) -> dict[str, Any]:
        fields = "late", "score", "max_score", "feedback", "file"
        named = self.student._asdict() | {name: getattr(self, name) for name in fields}
        return named | {"parts": [part._asdict() for part in self.parts]}


def mark(
    assignment: Assignment,
    handed_in: Submission,
    marker: Path,
    timeout: float = TIMEOUT,
    seed: int = 0,
    cancelled: Event | None = None,
) -> Mark:
    """The mark of the student's best file. `marker` is the zip file of this package.

    Students can check each file's mark beforehand, so handing in several gains them nothing.
    A fault of this machine raises OSError.
    """
    student, marks = handed_in.student, []
    if handed_in.reason:
        marks.append(_nothing(assignment, student, handed_in.reason, handed_in.place))
    for source, file in handed_in.sources.items():
        try:
            result = _run(assignment, source, marker, seed, timeout, cancelled or Event())
            marks.append(Mark(student, _judged(assignment, assignment.work_of(result)), file=file))
        except UnmarkableError as error:
            marks.append(_nothing(assignment, student, str(error), file))
        except OSError as error:
            stopped = f"marking stopped at {student.name}, as this machine failed"
            raise OSError(f"{stopped}: {error}") from error
    return max(marks, key=lambda one: one.score)._replace(versions=len(handed_in.sources))


def _nothing(assignment: Assignment, student: Student, reason: str, file: str) -> Mark:
    parts = [Scored(one.name, 0, one.points, reason) for one in assignment.parts]
    return Mark(student, parts, reason, file)


def _judged(assignment: Assignment, work: object) -> list[Scored]:
    first, *others = (_scored(part, work) for part in assignment.parts)
    if assignment.first_part_is_required and not first.score:
        # Their hints assume an agent that learns, and would send the student the wrong way.
        waived = f"Not checked until `{first.name}` passes."
        others = [one._replace(score=0, output=waived) for one in others]
    return [first, *others]


def _scored(part: Part, work: object) -> Scored:
    fault = part.judge(work)
    output = f"{fault} {part.hint}" if fault else "Passed."
    return Scored(part.name, 0 if fault else part.points, part.points, output)


def _run(
    assignment: Assignment, source: bytes, marker: Path, seed: int, timeout: float, cancelled: Event
) -> dict[str, Any]:
    # The shuffle depends on the code, so no code can be written to suit its own shuffle.
    seed = zlib.crc32(f"{seed} {fingerprint(source)}".encode(errors="backslashreplace"))
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Far from the marker's own files, so that a path such as ../output is free.
        folder = Path(scratch, "home", "student", "course", "work")
        folder.mkdir(parents=True)
        (folder / f"{submission.MODULE}.py").write_bytes(source)
        result, log = Path(scratch, "result.json"), Path(scratch, "output.txt")
        job = json.dumps(submission.Job(assignment.name, seed, timeout, str(result)))
        env = {**os.environ, **_STEADY, submission.JOB_VARIABLE: job}
        env["PYTHONPATH"] = str(marker.absolute())
        command, env = protect([sys.executable, "-m", submission.__name__], env, Path(scratch))
        try:
            with log.open("wb") as output:
                child = Child(command, env, cwd=folder, stdout=output, stderr=output)
                try:
                    status = _wait(child, log, result, timeout, cancelled)
                finally:
                    child.stop()
            return _outcome(status, log, result)
        except UnmarkableError:
            # A full disk shows in many ways, so see that there is room before blaming the student.
            Path(scratch, "room").write_bytes(bytes(2**20))
            raise


def _wait(child: Child, log: Path, result: Path, timeout: float, cancelled: Event) -> int:
    """The exit status. The clock starts with the student's code, which makes `result`."""
    limit, began = WALL_FACTOR * timeout, 0.0
    while True:
        status = child.status
        if log.stat().st_size > OUTPUT_MB * 2**20:
            raise UnmarkableError(f"It printed more than the limit of {OUTPUT_MB} MB of output.")
        if status is not None:
            return status
        if not result.exists():
            began = child.seconds
        if began > WALL_FACTOR * TIMEOUT:
            raise OSError("Python did not start")
        if child.seconds - began > limit or cancelled.wait(POLL_SECONDS):
            raise UnmarkableError(f"It was still waiting at the time limit of {limit:g} s.")


def _outcome(status: int, log: Path, result: Path) -> dict[str, Any]:
    if not result.exists():
        said = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        raise OSError(f"Python did not start ({said or f'status {status}'})")
    if status == submission.MACHINE_FAULT:
        raise OSError(f"cannot write to {result.parent.parent}")
    if status < 0 or status in _KILLED:
        raise OSError("its process was killed from outside, perhaps for lack of memory")
    if not result.stat().st_size:
        raise UnmarkableError(f"It ended with status {status}, before it had given its answer.")
    outcome: dict[str, Any] = json.loads(result.read_bytes())
    if "fault" in outcome:
        raise OSError(outcome["fault"])
    if "error" in outcome:
        raise UnmarkableError(outcome["error"])
    return outcome


def main() -> None:
    """The students' check, and Gradescope's. Both give the mark that `reddog mark` gives."""
    parser = argparse.ArgumentParser(description="Check one submission.")
    parser.add_argument("assignment", choices=ASSIGNMENTS)
    parser.add_argument("file", type=Path, help="the file, or for Gradescope its folder")
    parser.add_argument("--gradescope", type=Path, metavar="RESULTS", help="write results.json")
    args = parser.parse_args()
    assignment = ASSIGNMENTS[args.assignment]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        result = mark(assignment, submission_at(args.file, assignment), Path(sys.argv[0]))
    except OSError as error:
        parser.exit(2, f"No mark was given: {error}\n")
    if args.gradescope:
        args.gradescope.write_text(json.dumps({"tests": result.to_dict()["parts"]}), "utf-8")
        return
    for part in [] if result.reason else result.parts:
        line = f"{part.score}/{part.max_score}  {part.name}: {part.output}"
        print(textwrap.fill(line, 79, subsequent_indent=" " * 5, break_on_hyphens=False))
    print(f"{result.score} of {result.max_score}. {result.reason}".strip())
    sys.exit(result.score < result.max_score)
