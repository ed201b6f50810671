"""`reddog train`: train an agent, grade it and save it."""

import ast
import sys
import tomllib
from contextlib import redirect_stdout, suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from reddog_agents.recipes import PRESETS, Recipe, recipe_for
from reddog_agents.runs import Run, claim
from reddog_agents.training import follow, uninterrupted
from reddog_agents.watching import Point
from reddog_agents.wording import describe, figure, slug
from reddog_env.games import Game
from reddog_experiments.cli.common import (
    INTERRUPTED,
    Json,
    Seed,
    console,
    emit,
    progress_bar,
    with_game_flags,
)
from reddog_experiments.cli.verdict import show_grade
from reddog_experiments.sources import GameFlags

PICTURE = "learning.png"

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Override a setting, such as learning_rate=0.01. May be repeated.",
    ),
]
Steps = Annotated[
    int | None, typer.Option(metavar="N", help="Hands to train on. Default: the preset's.")
]


@with_game_flags()
def train(
    flags: GameFlags,
    agent: Annotated[
        str,
        typer.Argument(
            help=f"{', '.join(PRESETS)}, or module:name. Default ppo.", show_default=False
        ),
    ] = "ppo",
    seed: Seed = 0,
    steps: Steps = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder. Default: one under runs/.")
    ] = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Train an agent from rewards alone, grade it and save it."""
    from reddog_agents.pictures import draw_run

    game = flags.game()
    recipe = recipe_for(agent, game, steps, read_settings(settings or []))
    folder = claim(out) if out else _new_folder(f"{slug(agent)}-{game.name}")
    try:
        run = train_with_progress(recipe, game, seed)
        with uninterrupted():
            run.save(folder)
    except BaseException:
        with suppress(OSError):
            folder.rmdir()
        raise
    draw_run(run, folder / PICTURE)
    record = run.record
    if as_json:
        names = "agent", "options", "seed", "steps", "seconds", "interrupted"
        facts = {name: getattr(record, name) for name in names}
        emit({"env": game.id, "out": str(folder)} | facts | record.grade.to_dict())
    else:
        _show(run, game, folder)
    if record.interrupted:
        raise typer.Exit(INTERRUPTED)


def train_with_progress(recipe: Recipe, game: Game, seed: int) -> Run:
    # Whatever the algorithm prints is progress too, and must stay out of --json's output.
    with redirect_stdout(sys.stderr), progress_bar() as bar:
        task = bar.add_task(slug(recipe.agent), total=recipe.steps, note="")

        def report(steps: int, curve: list[Point]) -> None:
            bar.update(task, completed=steps, note=f"regret {figure(curve[-1].regret)}")

        run = follow(recipe, game, seed, report)
        report(run.record.steps, run.record.curve)
    return run


def read_settings(assignments: list[str]) -> dict[str, Any]:
    """`a.b=1` becomes {"a": {"b": 1}}."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        *parents, name = path.strip().split(".")
        level = settings
        for parent in parents:
            level = level.setdefault(parent, {}) if isinstance(level, dict) else level
        if not equals or not name or not isinstance(level, dict):
            raise ValueError(f"--set takes NAME=VALUE, such as gamma=0.9, not {assignment!r}")
        level[name] = _value(text.strip())
    return settings


def _value(text: str) -> Any:
    """A TOML or Python literal, or else the text itself. Nothing is run."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text)
    return text


def _new_folder(stem: str) -> Path:
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
            return folder
    raise AssertionError


def _show(run: Run, game: Game, folder: Path) -> None:
    out, record = console(), run.record
    stopped = ", stopped early" if record.interrupted else ""
    played = f"{record.steps:,} hands in {record.seconds:.1f} s{stopped}"
    out.print(f"{record.agent} on {describe(game)}: {played}", style="bold")
    show_grade(record.grade, game, "Learned")
    out.print(f"Saved in {folder}: {', '.join(sorted(one.name for one in folder.iterdir()))}")
