"""Zip and NumPy archives, with limits that are checked before anything is unpacked."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from reddog_env import Game

MB = 2**20
MAX_MODEL_BYTES = 256 * MB
MAX_MEMBERS = 10_000
Arrays = dict[str, Any]
_DAMAGE = (
    LookupError,
    TypeError,
    EOFError,
    RuntimeError,
    MemoryError,
    json.JSONDecodeError,
    zipfile.BadZipFile,
    zlib.error,
)


def check_size(size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise ValueError(f"{what} is {size / MB:,.1f} MB, beyond the limit of {limit // MB} MB")


def check_version(path: Path, found: object, newest: int) -> None:
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{path} has format version {found!r}, and this release reads up to version "
            f"{newest}: upgrade reddog-env"
        )


def check_archive(source: Path | IO[bytes], limit: int) -> list[str]:
    """Return the file names. Declared sizes can be trusted: zipfile never unpacks more."""
    if isinstance(source, Path):
        check_size(source.stat().st_size, limit)
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise ValueError("the file is damaged, or is not a zip archive") from None
    if len(members) > MAX_MEMBERS:
        raise ValueError(f"the archive has {len(members):,} files; the limit is {MAX_MEMBERS:,}")
    check_size(sum(member.file_size for member in members), limit, "unpacked, the archive")
    return [member.filename for member in members]


def members_of(path: Path) -> list[str]:
    """The names of the files in an archive: an empty list if it is no archive."""
    return check_archive(path, MAX_MODEL_BYTES) if zipfile.is_zipfile(path) else []


def write_arrays(kind: str, version: int, game: Game, arrays: Arrays, **about: object) -> bytes:
    """An .npz file, in which the text `KIND.json` holds the version, the game and `about`."""
    # A larger file could not be loaded again.
    check_size(sum(one.nbytes for one in arrays.values()) + MB, MAX_MODEL_BYTES, "unpacked, it")
    about = {"format_version": version, "game": game.id, "options": game.options} | about
    text = json.dumps(about, default=lambda number: number.item())
    members: Arrays = arrays | {f"{kind}.json": text}
    np.savez_compressed(file := io.BytesIO(), **members)
    return file.getvalue()


@contextmanager
def read_arrays(path: Path, kind: str, version: int) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield the text and the arrays that `write_arrays` stored."""
    with reading_archive(path), np.load(path, allow_pickle=False) as stored:
        arrays = dict(stored)
        about = json.loads(str(arrays.pop(f"{kind}.json", "{}")))
        if "format_version" in arrays:  # A table keeps it there, and the earliest have no text.
            about["format_version"] = arrays.pop("format_version").tolist()
        check_version(path, about["format_version"], version)
        yield about, arrays


@contextmanager
def reading_archive(path: Path) -> Iterator[None]:
    """Check an archive's size, and report a missing or invalid part as damage."""
    check_archive(path, MAX_MODEL_BYTES)
    try:
        yield
    except _DAMAGE as error:
        raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from error
