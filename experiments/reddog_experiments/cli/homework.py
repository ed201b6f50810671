"""`reddog homework` and `reddog mark`: set an assignment, and mark what comes back."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Annotated

import typer

from reddog_agents.files import write_file
from reddog_agents.progress import progress_bar
from reddog_agents.training.signals import catching
from reddog_agents.wording import printable
from reddog_env.core import checks
from reddog_env.display.blocks import Grid, Row, Text
from reddog_experiments.cli.common import Force, Json, Seed, emit, option, refuse_existing, show
from reddog_experiments.teaching.homework import (
    MARKER,
    marker_zip,
    marks_csv,
    write_homework,
)
from reddog_experiments.teaching.homework.marker import marking
from reddog_experiments.teaching.homework.marker.assignment import Assignment
from reddog_experiments.teaching.homework.marker.downloads import Submission, submissions_in
from reddog_experiments.teaching.homework.marker.marking import TIMEOUT
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS

WORKERS = 8
"""At most. A container may see many more cores than it has the time or the memory for."""
Name = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help=" or ".join(ASSIGNMENTS))]


def homework(
    name: Name,
    out: Annotated[Path | None, option("FOLDER", "Default ASSIGNMENT-homework.")] = None,
) -> None:
    """Write a handout, a starter file, a check for students and a Gradescope autograder."""
    assignment = _assignment(name)
    folder = out or Path(f"{assignment.name}-homework")
    show(*(Text(f"Wrote {printable(str(path))}") for path in write_homework(assignment, folder)))
    show(Text(f"Hand out {printable(str(folder / 'student'))} to the class."))


def mark(
    name: Name,
    submissions: Annotated[list[Path], typer.Argument(help="Files, folders or zips of work.")],
    timeout: Annotated[float, option("SECONDS", f"Of CPU, each. Default {TIMEOUT}.")] = TIMEOUT,
    out: Annotated[Path | None, option("FILE", "Write the marks as CSV.")] = None,
    force: Force = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Mark homework, part by part. Each file runs with your rights: this is no sandbox."""
    assignment = _assignment(name)
    if not 0 < timeout <= 86_400:
        raise ValueError(f"--timeout must be above 0 and at most a day, not {timeout:g}")
    refuse_existing(out, force)
    if out and out.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
        raise ValueError(f"--out writes CSV: name it {out.with_suffix('.csv')}")
    if out and not out.parent.is_dir():
        raise ValueError(f"--out must name a file in a folder that exists, not {out}")
    marks = _mark_all(assignment, submissions_in(submissions, assignment), timeout, seed)
    try:
        if as_json:
            emit({"assignment": assignment.name, "marks": [one.to_dict() for one in marks]})
        else:
            _show(marks)
    finally:  # Save the marks even if the pipe is closed.
        if out:
            write_file(out, marks_csv(marks))


def _show(marks: list[marking.Mark]) -> None:
    rows = [Row([printable(one.student.name), _lost(one), str(one.score)]) for one in marks]
    show(Grid(["Name", "Lost", f"Of {marks[0].max_score}"], rows, labels=2))


def _assignment(name: str) -> Assignment:
    return ASSIGNMENTS[checks.known("assignment", name.lower(), ASSIGNMENTS)]


def _mark_all(
    assignment: Assignment, submissions: list[Submission], timeout: float, seed: int
) -> list[marking.Mark]:
    cancelled = Event()
    with (
        TemporaryDirectory() as folder,
        progress_bar("marking", len(submissions)) as update,
        ThreadPoolExecutor(min(os.cpu_count() or 1, WORKERS)) as pool,
        catching(fatal=True) as signals,
    ):
        write_file(Path(folder, MARKER), marker_zip())
        settings = Path(folder, MARKER), timeout, seed, cancelled
        jobs = [pool.submit(marking.mark, assignment, one, *settings) for one in submissions]
        try:
            with signals.breakable():
                for done, job in enumerate(as_completed(jobs), 1):
                    update(done, printable(job.result().student.name)[-30:])
        finally:  # After Ctrl-C, no submission may run on.
            cancelled.set()
            pool.shutdown(cancel_futures=True)
    return [job.result() for job in jobs]


def _lost(mark: marking.Mark) -> str:
    lost = [part.name for part in mark.parts if part.score < part.max_score]
    words = printable(mark.reason) or (", ".join(lost) if mark.score else "every part")
    return f"{words} (best of {mark.versions} files)".strip() if mark.versions > 1 else words
