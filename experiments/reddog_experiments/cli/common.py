"""What the subcommands share: the game's flags, consoles and exit statuses."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table

from reddog_agents.files import figure_path
from reddog_agents.wording import printable
from reddog_env.core import checks
from reddog_env.display.blocks import Block, Grid
from reddog_experiments.arguments import GameFlags

FELL_SHORT, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_ROW_STYLES = {"favourable": "bold green", "current": "bold", "wrong": "yellow", None: None}


def option(metavar: str, text: str, min: int | None = None, max: int | None = None) -> object:
    """A flag that takes a value. Typer shows no default, so `text` should give it."""
    return typer.Option(metavar=metavar, help=text, min=min, max=max, show_default=False)


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")]
Seed = Annotated[int, option("S", "The same seed gives the same result. Default 0.")]
Gamma = Annotated[float, option("X", "Discount later rewards. Default 1.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]
Trust = Annotated[
    bool, typer.Option("--trust", help="Let a model file run its own code when it is opened.")
]
IgnoreWrappers = Annotated[
    bool,
    typer.Option("--ignore-wrappers", help="Assume that a model's unknown wrappers do nothing."),
]
Statistics = Annotated[
    Path | None,
    typer.Option(
        "--vec-normalize",
        metavar="FILE",
        help="The saved statistics of a model that trained behind VecNormalize. Needs --trust.",
    ),
]

_GAME_FLAGS = {
    "env": (str, "ID", "The game: RedDog-v0 (default), RedDogShoe-v0, InBetween-v0, …"),
    "decks": (str, "N", "Decks in the shoe, or inf. Default 1."),
    "payouts": (
        str,
        "A,B,…",
        "Red Dog: from spread 1 up, as 5 or 5:1; the last covers the rest. Default 5,4,2,1.",
    ),
    "trips": (str, "X", "Red Dog: the payout for three of a kind. Default 11."),
    "raise_steps": (int, "N", "Steps to a full raise. Default 4 (In-Between: 10)."),
    "penetration": (str, "X", "Shoe, memory, counter: the share of the shoe dealt. Default 0.75."),
    "max_ante": (str, "X", "Counter: the largest ante; the smallest is 1. Default 8."),
    "chips": (int, "N", "Bankroll: chips at the start. Default 20."),
    "goal": (int, "N", "Bankroll: chips to reach. Default 40."),
    "hands": (int, "N", "Bankroll: hands allowed. Default 20."),
    "ante": (int, "N", "Bankroll: chips in the ante. Default 4."),
    "num_paytables": (int, "N", "Paytables: how many an episode draws from. Default 200."),
    "first_paytable": (int, "N", "Paytables: the number of the first. Default 0."),
    "pot": (str, "X", "In-Between: the pot, as a share of the player's chips. Default 0.4."),
    "post": (str, "X", "In-Between: times the bet lost when the third card matches. Default 2."),
}


def with_game_flags(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the game's flags to a command, which gets them as its first argument, a `GameFlags`."""
    flags = [_game_flag(name) for name in _GAME_FLAGS if name not in left_out]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_flags(**given: object) -> None:
            typed = {name: given.pop(name, None) for name in _GAME_FLAGS}
            command(GameFlags.read(typed), **given)

        _, *own = signature(command).parameters.values()
        with_flags.__signature__ = Signature([*own, *flags])  # type: ignore[attr-defined]
        with_flags.__annotations__ = {one.name: one.annotation for one in (*own, *flags)}
        return with_flags

    return decorate


def _game_flag(name: str) -> Parameter:
    kind, metavar, text = _GAME_FLAGS[name]
    flag = Parameter(name, Parameter.KEYWORD_ONLY, default=None)
    return flag.replace(annotation=Annotated[kind | None, option(metavar, text)])


def refuse_existing(path: Path | None, force: bool) -> None:
    """Refuse an output file that exists, unless `--force` was given. Call it before the work."""
    if path is None:
        return
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder: name a file to write")
    if path.exists() and not force:
        raise FileExistsError(f"{path} exists: name another file, or replace it with --force")


def check_plot(path: Path | None, force: bool) -> None:
    """Refuse a `--plot` file that could not be written. Call it before the work."""
    if path is None:
        return
    from matplotlib.backend_bases import FigureCanvasBase

    path = figure_path(path)
    refuse_existing(path, force)
    checks.known("picture format", path.suffix[1:].lower(), FigureCanvasBase.filetypes)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")


def console() -> Console:
    """Markup is off, so that users' names for things stay as they wrote them."""
    return Console(markup=False, highlight=False, emoji=False)


def show(*blocks: Block) -> None:
    """Print text and tables in the terminal."""
    for block in blocks:
        if isinstance(block, Grid):
            _show_grid(block)
        else:
            gap = "\n" if block.starts_section else ""
            console().print(gap + block.text, style="bold" if block.is_title else None)


def _show_grid(grid: Grid) -> None:
    """Wrap only at spaces, and never inside a figure. A table too wide for that is split in two."""
    out, labels = console(), max(grid.labels, 1)
    columns = list(zip(grid.headings, *(row.cells for row in grid.rows), strict=True))
    widths = [_widest(column) for column in columns]
    least = [
        _widest(" ".join(column).split() if at < labels else [*column[0].split(), *column[1:]])
        for at, column in enumerate(columns)
    ]
    room = out.width - 2 * len(columns)
    if sum(least) > room and len(columns) > labels + 1:
        middle = (len(columns) + labels) // 2
        for part in (slice(labels, middle), slice(middle, None)):
            rows = [row._replace(cells=row.cells[:labels] + row.cells[part]) for row in grid.rows]
            _show_grid(Grid(grid.headings[:labels] + grid.headings[part], rows, grid.labels))
        return
    # Rich narrows the widest column first, even if that breaks a word and others could wrap.
    for _ in range(sum(widths) - room):
        spare = [max(width - needed, 0) for width, needed in zip(widths, least, strict=True)]
        sizes = spare if any(spare) else widths  # Only a name longer than the line is broken.
        widths[sizes.index(max(sizes))] -= 1
    # Before Rich 14.3, pad_edge=False leaves the first column one character too wide.
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for at, (heading, width) in enumerate(zip(grid.headings, widths, strict=True)):
        side: JustifyMethod = "left" if at < grid.labels else "right"
        table.add_column(heading, justify=side, width=width, overflow="fold")
    for row in grid.rows:
        table.add_row(*row.cells, style=_ROW_STYLES[row.mark])
    out.print("", table, "")


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def complain(problem: object) -> None:
    print("reddog:", printable(" ".join(str(problem).split())), file=sys.stderr)


def emit(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))
