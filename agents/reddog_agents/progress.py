"""Shows how far some work has come. Trainings, gradings and studies all report through `Update`."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from reddog_agents.wording import printable

SLOW_SECONDS, REDRAW_SECONDS = 1.0, 0.2
BAR, LABEL, WIDTH = 16, 20, 79


class Update(Protocol):
    def __call__(self, done: float, note: str = "", /) -> None: ...


@contextmanager
def progress_bar(
    label: str, total: int = 1, done: int = 0, *, only_if_slow: bool = False
) -> Iterator[Update]:
    """A command's bar. With `only_if_slow`, it appears after a second and is erased at the end."""
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console, start = Console(stderr=True), time.monotonic()
    bar = Progress(*columns, "{task.fields[note]}", console=console, transient=only_if_slow)
    task = bar.add_task(label, total=total, completed=done, note="")

    def update(done: float, note: str = "") -> None:
        bar.update(task, completed=done, note=note)
        if not bar.live.is_started and time.monotonic() - start > SLOW_SECONDS:
            if not console.is_terminal:
                print(f"{label}…", file=sys.stderr)
            bar.start()

    if not only_if_slow:
        bar.start()
    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


@contextmanager
def progress_line(label: str, total: int, amount: Callable[[int], str]) -> Iterator[Update]:
    """The bar as plain text, for Python callers: Rich's needs widgets that many notebooks lack.

    `amount` puts the work done into words. Nothing is shown but in a terminal or a notebook.
    """
    in_notebook = Console().is_jupyter
    screen = sys.stdout if in_notebook else sys.stderr  # Notebooks paint stderr as a warning.
    is_seen = in_notebook or (screen and screen.isatty())
    line, drawn = "", -math.inf

    def draw(end: str = "") -> None:
        with suppress(OSError):  # A terminal that has gone must not cost the run.
            print(f"\r{line:{WIDTH}}", end=end, file=screen, flush=True)

    def update(done: float, note: str = "") -> None:
        nonlocal line, drawn
        if not is_seen:
            return
        bar = "#" * int(BAR * min(done, total) // total)
        line = f"{printable(label)[-LABEL:]} [{bar:.<{BAR}}] {amount(int(done))}, {note}"
        if time.monotonic() - drawn > REDRAW_SECONDS:
            drawn = time.monotonic()
            draw()

    try:
        yield update
    finally:
        if line:
            draw("\n")
