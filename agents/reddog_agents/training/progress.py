"""A line that shows how a training is going, in a terminal or a notebook."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from rich.console import Console

from reddog_agents.training.monitoring import Point
from reddog_agents.training.recipes import Recipe
from reddog_agents.wording import count, hands_in, printable
from reddog_env import Game
from reddog_env.display.wording import figure

Report = Callable[[int, list[Point]], None]
"""Told the steps taken and the curve so far."""

BAR, NAME, WIDTH = 16, 20, 79
REDRAW_SECONDS = 0.2


@contextmanager
def progress_line(recipe: Recipe, game: Game, wanted: bool) -> Iterator[Report]:
    """The line is plain text, since Rich's bar needs widgets that many notebooks lack."""
    screen, line, drawn = _screen() if wanted else None, "", -math.inf

    def draw(end: str = "") -> None:
        if screen and line:
            with suppress(OSError):  # A terminal that has gone must not cost the run.
                print(f"\r{line:{WIDTH}}", end=end, file=screen, flush=True)

    def report(steps: int, curve: list[Point]) -> None:
        nonlocal line, drawn
        if not screen:
            return
        bar = "#" * (BAR * min(steps, recipe.steps) // recipe.steps)
        line = f"{printable(recipe.agent)[-NAME:]} [{bar:.<{BAR}}] "
        line += f"{count(hands_in(steps, game))} hands, regret {figure(curve[-1].regret)}"
        if time.monotonic() - drawn > REDRAW_SECONDS:
            drawn = time.monotonic()
            draw()

    try:
        yield report
    finally:
        draw("\n")


def _screen() -> TextIO | None:
    if Console().is_jupyter:
        return sys.stdout  # Notebooks paint stderr as a warning.
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None
