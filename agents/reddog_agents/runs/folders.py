"""The folders that runs are saved in: reserving one, and writing its files."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from reddog_agents.files import write_file

RUNS = Path("runs")
LOCK = ".reddog.lock"
ROOM_BYTES = 2**18
"""The free space that a folder needs before a training: about what a preset's run needs."""
CLUTTER = (
    *(".DS_Store", "._*", ".localized", "Icon\r", "Thumbs.db", "desktop.ini", ".directory"),
    *("lost+found", ".ipynb_checkpoints", ".gitkeep", ".gitignore", ".keep", ".*.tmp", LOCK),
)
"""Files that operating systems, tools and killed runs leave in an otherwise empty folder."""


def names_in(folder: Path) -> list[str]:
    """The names in a folder, without the clutter."""
    names = sorted(one.name for one in folder.iterdir())
    return [name for name in names if not any(fnmatch(name.lower(), c.lower()) for c in CLUTTER)]


@contextmanager
def reserved(folder: Path, *, numbered: bool = False) -> Iterator[Path]:
    """Lock a new or empty folder against other runs. A new one is removed if it stays empty.

    With `numbered`, the folder is the first free one of folder-1, folder-2, …
    """
    if not numbered and folder.exists() and (not folder.is_dir() or names_in(folder)):
        raise FileExistsError(f"{folder} is already in use: name a new or empty folder")
    with ExitStack() as undo:
        try:
            if numbered:
                folder = _make_numbered(folder)
                undo.callback(_remove, folder)
            elif not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                undo.callback(_remove, folder)
            with tempfile.TemporaryFile(dir=folder) as trial:
                trial.write(bytes(ROOM_BYTES))
            undo.enter_context(FileLock(folder / LOCK, timeout=0))
        except Timeout:
            raise FileExistsError(f"{folder} is already in use by another training") from None
        except OSError as error:
            raise type(error)(f"cannot save in {folder}: {error.strerror}") from error
        undo.callback(_remove, folder / LOCK)
        yield folder


def _make_numbered(stem: Path) -> Path:
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = Path(f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def fill(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all the files in their order, or leave none. Nothing is overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for name, contents in files.items():
            if (folder / name).exists():
                raise FileExistsError(f"cannot write {folder / name}: it exists already")
            write_file(folder / name, contents)
            undo.callback(_remove, folder / name)
        undo.pop_all()


def _remove(path: Path) -> None:
    """Remove a file, or a folder if it is empty."""
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
