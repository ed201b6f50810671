"""Writes files atomically: completely, or not at all."""

import io
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_file(path: Path, text: str | bytes) -> None:
    """If the disk fills or the writer is killed, the earlier file is unchanged."""
    target = Path(os.path.realpath(path))  # A link stays a link.
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not an ordinary file")
        with draft.open("xb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There may be no earlier file, or a disk without permissions.
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def unused_path(path: Path) -> Path:
    """`path` if it is free, or else the first free one of name-2, name-3, …"""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(one for one in paths if not os.path.lexists(one))


def save_new_figure(figure: "Figure", name: str) -> None:
    """Save a script's picture without replacing an earlier one, and say where it is."""
    path = unused_path(figure_path(Path(name)))
    figure.savefig(path, dpi=150)
    print(f"Saved {path}")


def figure_path(path: Path) -> Path:
    """The file that `write_figure` writes: a name without a suffix gets .png."""
    return path if path.suffix else Path(f"{path}.png")


def write_figure(path: Path, figure: "Figure") -> None:
    """In the format that the suffix names."""
    path, image = figure_path(path), io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower(), dpi=110)
    write_file(path, image.getvalue())
