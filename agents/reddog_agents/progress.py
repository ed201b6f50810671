"""The progress bar of trainings, gradings and studies."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

SLOW_SECONDS, LINE_SECONDS = 1.0, 10


class Update(Protocol):
    def __call__(self, done: float, note: str = "", /) -> None: ...


def progress_console() -> Console:
    """Standard error. A notebook is treated as a terminal, since Rich's widgets may be missing."""
    if Console().is_jupyter:  # Notebooks show standard error as a warning.
        return Console(force_jupyter=False, force_terminal=True, color_system=None, width=79)
    return Console(stderr=True)


@contextmanager
def progress_bar(
    label: str, total: int = 1, done: int = 0, *, only_if_slow: bool = False
) -> Iterator[Update]:
    """With `only_if_slow`, the bar appears after a second and is erased at the end.

    A pipe cannot show that bar, so it gets a line then, and another every ten seconds.
    """
    console, due = progress_console(), time.monotonic() + SLOW_SECONDS
    # Rich swaps the standard streams to print above the bar, which threads would undo out of order.
    may_redirect = threading.current_thread() is threading.main_thread()
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns,
        "{task.fields[note]}",
        console=console,
        transient=only_if_slow,
        redirect_stdout=may_redirect and sys.stdout.isatty(),  # Output to a file stays there.
        redirect_stderr=may_redirect,
    )
    task = bar.add_task(label, total=total, completed=done, note="")

    def update(done: float, note: str = "") -> None:
        nonlocal due
        bar.update(task, completed=done, note=note)
        if only_if_slow and time.monotonic() > due:
            due = time.monotonic() + LINE_SECONDS
            if console.is_terminal:
                bar.start()
            else:
                print(f"{label}: {done / total:.0%} {note}".rstrip(), file=sys.stderr)

    if not only_if_slow:
        bar.start()
    try:
        yield update
    finally:
        with suppress(OSError):  # A closed terminal must not lose the result.
            if bar.live.is_started:
                bar.stop()
