"""`reddog odds`: the answer key."""

from collections.abc import Mapping

from rich.table import Table

from reddog_agents.wording import describe
from reddog_env import Grade, solve, table
from reddog_env.grading import grade_in
from reddog_env.keys.summaries.blocks import Block, Grid
from reddog_experiments.arguments import GameFlags
from reddog_experiments.cli.common import Gamma, Json, console, emit, grid, waiting, with_game_flags

_STYLES = {"favourable": "bold green", "current": "bold", None: None}


@with_game_flags()
def odds(flags: GameFlags, gamma: Gamma = 1, as_json: Json = False) -> None:
    """Show the answer key: the odds, the best play, and what it is worth."""
    game = flags.game()
    key = solve(game.id, gamma=gamma, **game.options)

    def grade(play: str | Mapping[int, float]) -> Grade:
        policy = play if isinstance(play, str) else table(play)
        with waiting("working it out") as progress:
            return grade_in(game, policy, progress=progress, gamma=gamma)

    summary = key.summary(grade)
    if as_json:
        emit({"env": game.id, "options": game.options} | summary.figures)
        return
    console().print(f"{describe(game)}: {summary.subject}", style="bold")
    for block in summary.blocks:
        _show(block)


def _show(block: Block) -> None:
    if isinstance(block, Grid):
        console().print(_table(block))
    else:
        gap = "\n" if block.starts_section else ""
        console().print(gap + block.text, style="bold" if block.is_title else None)


def _table(block: Grid) -> Table:
    rows = grid(*block.headings, left=block.labels)
    for row in block.rows:
        rows.add_row(*row.cells, style=_STYLES[row.mark])
    return rows
