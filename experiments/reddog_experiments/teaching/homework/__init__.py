"""Homework that marks itself. `marker/` runs wherever Gymnasium and NumPy are, as one zip file."""

import csv
import io
import zipfile
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from reddog_agents.files import write_file
from reddog_agents.runs.folders import names_in
from reddog_agents.wording import escape_formula
from reddog_experiments.teaching.homework.marker.assignment import Assignment
from reddog_experiments.teaching.homework.marker.marking import TIMEOUT, Mark
from reddog_experiments.teaching.homework.marker.submission import MEMORY_MB

MARKER = "check.pyz"
_BUNDLED = "reddog_agents.diagnosis.probe", "reddog_agents.processes", f"{__name__}.marker"


def marker_zip() -> bytes:
    """The marker as a program that Python can run, with no learning algorithm in it."""
    members = {"__main__.py": f"from {__name__}.marker.marking import main\n\nmain()\n"}
    for package in _BUNDLED:
        folder = Path(*package.split("."))
        members |= {f"{one.as_posix()}/__init__.py": "" for one in folder.parents[:-1]}
        sources = (one for one in files(package).iterdir() if one.name.endswith(".py"))
        members |= {(folder / one.name).as_posix(): one.read_text("utf-8") for one in sources}
    return _zipped(members)


def write_homework(assignment: Assignment, out: Path) -> list[Path]:
    """A folder for the students, and beside it an autograder for Gradescope."""
    if out.is_file() or (out.is_dir() and names_in(out)):
        raise FileExistsError(f"{out} is in use: name a new or empty folder")
    templates = Environment(
        loader=PackageLoader(__name__),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )

    def filled(name: str) -> str:
        return templates.get_template(f"{name}.jinja").render(
            assignment=assignment, marker=MARKER, timeout=TIMEOUT, memory_mb=MEMORY_MB
        )

    marker = marker_zip()
    scripts = {name: filled(name) for name in ("setup.sh", "run_autograder")}
    written: dict[Path, str | bytes] = {
        out / "student" / "README.md": filled(f"{assignment.templates}/README.md"),
        out / "student" / assignment.file: filled(f"{assignment.templates}/starter.py"),
        out / "student" / MARKER: marker,
        out / "autograder.zip": _zipped({**scripts, MARKER: marker}),
    }
    (out / "student").mkdir(parents=True)
    for path, contents in written.items():
        write_file(path, contents)
    return list(written)


def marks_csv(marks: list[Mark]) -> bytes:
    """With a byte-order mark, by which Excel knows that names are in UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    parts = [part.name for part in marks[0].parts]
    writer.writerow(["name", "score", "max_score", *parts, "feedback", "file", "id", "late"])
    for mark in marks:
        name, number = mark.student
        scores = mark.score, mark.max_score, *(part.score for part in mark.parts)
        row = name, *scores, mark.feedback, mark.file, number, "late" if mark.late else ""
        writer.writerow(map(escape_formula, row))
    return text.getvalue().encode("utf-8-sig", "replace")


def _zipped(members: Mapping[str, str | bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, contents in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16  # An ordinary file that may be run.
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return file.getvalue()
