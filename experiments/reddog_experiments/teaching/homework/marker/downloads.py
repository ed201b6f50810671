"""Finds each student's work among files, folders and zips, such as Canvas's and Moodle's.

Zips are read where they lie, so nothing in them is ever written to disk.
"""

from __future__ import annotations

import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo, is_zipfile

from reddog_experiments.teaching.homework.marker.assignment import Assignment, UnmarkableError

SOURCE_MB, STUDENT_ZIP_MB, STUDENT_PY_FILES, ZIP_FILES = 1, 100, 100, 50_000
VERSIONS = 10
"""The most files that are marked for one student."""
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(
    r"(?P<name>.*?(_\d\d?)?)(_LATE|_late)?"  # A group's name may end in a number.
    r"_(?P<id>\d+)_(\d+_(?P<file>.+\.\w+)|text\.html|link\.html)"
)
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|site-packages|venv|Thumbs\.db|desktop\.ini")
_TEACHERS_FILES = re.compile(r"README\.md|.*\.(pyz|csv|xlsx)|autograder\.zip")


class Student(NamedTuple):
    name: str
    id: str = ""
    """The course site's number for the student, if the download has one."""


class Submission(NamedTuple):
    student: Student
    place: str
    sources: dict[bytes, str]
    """Each different file that could be the work, with where it was found."""
    reason: str = ""
    """Why the work cannot be marked, unless one of the sources earns a point."""


class File(NamedTuple):
    """A file on disk or in a zip. A folder is listed too, as a file in it whose name is empty."""

    parts: tuple[str, ...]
    place: str
    read: Callable[[int], bytes]
    """Reads at most that many bytes."""

    def has_suffix(self, *suffixes: str) -> bool:
        return self.parts[-1].lower().endswith(suffixes)


def submissions_in(given: list[Path], assignment: Assignment) -> list[Submission]:
    """One for each student. Namesakes are told apart by their ids, or by where their work is."""
    students: list[tuple[Student, list[File]]] = []
    loose: list[File] = []
    for path in dict.fromkeys(given):
        if path.is_dir() and _MOODLE.fullmatch(path.name):
            loose += _walk(path, (path.name,))
        elif path.is_dir():
            files = list(_walk(path))
            inside = _unwrapped(files)
            students += _students(
                files if _is_one_students(inside, assignment) else inside, assignment
            )
        elif path.is_file():
            if path.suffix.lower() == ".zip" and len(given) == 1 and not is_zipfile(path):
                raise ValueError(f"{path} cannot be opened as a zip: download it again")
            loose.append(File((path.name,), str(path), partial(_read_file, path)))
        else:
            raise FileNotFoundError(f"there is no file or folder {path}")
    students += _students(loose, assignment)
    if not students:
        raise FileNotFoundError(f"there is no student's work in {', '.join(map(str, given))}")
    merged: dict[tuple[Student, str], list[File]] = defaultdict(list)
    for student, files in students:  # Several downloads may each hold work with the same id.
        merged[student, student.id or files[0].place] += files
    counts = Counter(student.name for student, _ in merged)
    submissions = []
    for (student, key), files in merged.items():
        name = student.name if counts[student.name] == 1 else f"{student.name} ({key})"
        submissions.append(_submission(Student(name, student.id), files, assignment))
    return submissions


def submission_at(path: Path, assignment: Assignment) -> Submission:
    """The work of one student, who handed in this file or all that this folder holds."""
    files = _walk(path) if path.is_dir() else [File((path.name,), "", partial(_read_file, path))]
    return _submission(Student(path.stem), list(files), assignment)


def _submission(student: Student, files: list[File], assignment: Assignment) -> Submission:
    place = files[0].place if files else ""
    try:
        files = [one for file in files for one in _opened(file)]
        sources = _sources(files, assignment)
    except UnmarkableError as error:
        return Submission(student, place, {}, str(error))
    if any(file.has_suffix(".ipynb") for file in files):
        reason = f"It is a notebook. Hand in its code as {assignment.file}."
    else:
        names = ", ".join("/".join(file.parts) for file in files if file.parts[-1]) or "empty"
        reason = (
            "" if sources else f"There is no .py file ({names:.200}). Hand in {assignment.file}."
        )
    return Submission(student, place, sources, reason)


def _students(files: list[File], assignment: Assignment) -> Iterator[tuple[Student, list[File]]]:
    """Each file or folder at the top is a student's, and a course site's names say whose."""
    # The key has a site's id, or else the place of a loose file. A folder has neither.
    groups: dict[tuple[str, str, str], list[File]] = defaultdict(list)
    sites = _site_names(files)
    if _would_merge_students(files, sites, assignment):
        sites = {top: site for top, site in sites.items() if site.re is _MOODLE}
    for file in files:
        top, *below = file.parts
        if site := sites.get(top):
            parts = (site["file"] or top, *below)
            groups[site["name"] or site["id"], site["id"], ""].append(file._replace(parts=parts))
        elif below:
            groups[top, "", ""].append(file._replace(parts=tuple(below)))
        elif not _TEACHERS_FILES.fullmatch(top):
            groups[PurePosixPath(top).stem.removesuffix(".py"), "", file.place].append(file)
    for (name, number, loose), group in sorted(groups.items()):
        inside = [] if number else _unwrapped(_download(group[0]) if loose else group)
        is_lone_zip = bool(loose) and len(groups) == 1
        if _is_from_site(inside) or (is_lone_zip and _has_several_authors(inside, assignment)):
            yield from _students(inside, assignment)
        else:
            yield Student(name, number), group


def _download(file: File) -> list[File]:
    """What a zip on disk holds. If it is damaged, its row will say so."""
    path = Path(file.place)
    if not (file.has_suffix(".zip") and path.is_file()):
        return []
    try:
        return _members(ZipFile(path), file.place, ValueError)
    except Exception:
        return []


def _is_one_students(files: list[File], assignment: Assignment) -> bool:
    """Whether they are one student's, which shows in a file of the assignment's name at the top."""
    return any(file.parts == (assignment.file,) for file in files)


def _has_several_authors(files: list[File], assignment: Assignment) -> bool:
    code = _code(files)[:STUDENT_PY_FILES]
    authors = {one.parts[0] for one in code if _defines(one, assignment)}
    authors |= {one.parts[0] for one in files if one.has_suffix(".zip")}
    return len(authors) > 1 and not _is_one_students(files, assignment)


def _is_from_site(files: list[File]) -> bool:
    return 2 * len(_site_names(files)) > len({file.parts[0] for file in files})


def _site_names(files: list[File]) -> dict[str, re.Match[str]]:
    """The names at the top that a course site gave."""
    tops = {file.parts[0] for file in files}
    moodle = {top: match for top in tops if (match := _MOODLE.fullmatch(top))}
    canvas = {top: match for top in tops - moodle.keys() if (match := _CANVAS.fullmatch(top))}
    # Names such as stat_101_2026_a.py fit Canvas's pattern, but all share a "name" or an "id".
    names, ids = ({match[field] for match in canvas.values()} for field in ("name", "id"))
    is_chance = len(ids) < len(canvas) and 1 in (len(names), len(ids))
    return moodle if is_chance else moodle | canvas


def _would_merge_students(
    files: list[File], sites: dict[str, re.Match[str]], assignment: Assignment
) -> bool:
    """Whether Canvas's "ids" average over two solutions of one file type, as a course's would."""
    ids = {top: site["id"] for top, site in sites.items() if site.re is _CANVAS}
    named = [file for file in files if file.parts[0] in ids]
    solutions = [file for file in _code(named) if _defines(file, assignment)]
    solutions += [file for file in named if file.has_suffix(".zip", ".ipynb")]
    kinds = [(ids[file.parts[0]], PurePosixPath(file.parts[-1]).suffix) for file in solutions]
    return len(kinds) > 2 * len(set(kinds))


def _unwrapped(files: list[File]) -> list[File]:
    """Without the folders that zipping or unzipping has put around the students."""
    tops = {file.parts[0] for file in files}
    inside = [one._replace(parts=one.parts[1:]) for one in files if one.parts[1:] != ("",)]
    is_wrapped = len(tops) == 1 and not _site_names(files) and all(one.parts for one in inside)
    return _unwrapped(inside) if is_wrapped and inside else files


def _sources(files: list[File], assignment: Assignment) -> dict[bytes, str]:
    """The files that define the assignment's functions, with the starter's name first."""
    code = _code(files)
    if len(code) > STUDENT_PY_FILES:
        raise UnmarkableError(f"It holds more than the limit of {STUDENT_PY_FILES} .py files.")
    code.sort(key=lambda file: file.parts[-1] != assignment.file)
    sources: dict[bytes, str] = {}
    for file in [file for file in code if _defines(file, assignment)] or code[:1]:
        sources.setdefault(_contents(file, SOURCE_MB), file.place)
    if len(sources) > VERSIONS:
        raise UnmarkableError(f"It has over {VERSIONS} versions. Hand in one {assignment.file}.")
    return sources


def _code(files: list[File]) -> list[File]:
    return [file for file in files if file.has_suffix(".py", ".py.txt")]


def _defines(file: File, assignment: Assignment) -> bool:
    names = "|".join(assignment.functions).encode()
    return bool(re.search(rb"\bdef +(%b)\b" % names, file.read(SOURCE_MB << 20)))


def _contents(file: File, megabytes: int) -> bytes:
    contents = file.read((megabytes << 20) + 1)
    if len(contents) > megabytes << 20:
        raise UnmarkableError(f"{file.parts[-1]} is larger than the limit of {megabytes} MB.")
    return contents


def _opened(file: File) -> list[File]:
    """What a student's zip holds, or else the file itself. A zip in that zip stays closed."""
    if not file.has_suffix(".zip"):
        return [file]
    contents = io.BytesIO(_contents(file, STUDENT_ZIP_MB))
    try:
        return _members(ZipFile(contents), file.place, UnmarkableError)
    except Exception as error:  # zipfile raises many kinds for a damaged zip.
        raise UnmarkableError(f"{file.parts[-1]} cannot be opened: {error}.") from None


def _members(archive: ZipFile, place: str, fault: type[Exception]) -> list[File]:
    """A member that cannot be read raises `fault`, which says whose trouble that is."""

    def read(member: ZipInfo, size: int) -> bytes:
        try:
            with archive.open(member) as file:
                return file.read(size)
        except Exception as error:
            cause = "it needs a password" if member.flag_bits & 1 else error
            raise fault(f"{member.filename} in {place} cannot be read: {cause}.") from None

    if len(archive.infolist()) > ZIP_FILES:
        raise ValueError(f"it holds more than the limit of {ZIP_FILES:,} files")
    files = []
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & 0x800:  # macOS and others write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        *folders, last = name.replace("\\", "/").split("/")
        parts = (*(one for one in folders if one not in ("", ".", "..")), last)
        if any(parts) and not any(map(_CLUTTER.fullmatch, parts)):
            files.append(File(parts, f"{place}/{name}", partial(read, member)))
    return files


def _walk(folder: Path, above: tuple[str, ...] = ()) -> Iterator[File]:
    """Unlike `rglob`, it raises if it may not read a folder, so that no student is passed over."""
    for path in sorted(folder.iterdir()):
        parts = (*above, os.fsencode(path.name).decode(errors="replace"))
        if _CLUTTER.fullmatch(path.name):
            continue
        if path.is_dir():
            yield File((*parts, ""), str(path), bytes)
            yield from () if above and path.is_symlink() else _walk(path, parts)
        elif path.is_file():
            yield File(parts, str(path), partial(_read_file, path))


def _read_file(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)
