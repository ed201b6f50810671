"""`reddog train`: train an agent, grade it and save it."""

import ast
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from reddog_agents.runs.folders import fill, fill_spare, names_in, new_folder, reserved
from reddog_agents.runs.formats.choosing import DECISIONS
from reddog_agents.runs.formats.decisions_npz import NOTE
from reddog_agents.runs.record import Run
from reddog_agents.training.loop import TrainingError, run_recipe, run_stem
from reddog_agents.training.monitoring import Point
from reddog_agents.training.progress import Report
from reddog_agents.training.recipes import PRESETS, Recipe, recipe_for
from reddog_agents.training.signals import catching
from reddog_agents.wording import describe, hands_in, slug
from reddog_env import Game
from reddog_env.display.wording import figure
from reddog_experiments.arguments import GameFlags
from reddog_experiments.cli.common import (
    BAD_INPUT,
    INTERRUPTED,
    Json,
    Seed,
    complain,
    console,
    emit,
    progress_bar,
    with_game_flags,
)
from reddog_experiments.cli.verdict import show_grade

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Override a setting, such as learning_rate=0.01. May be repeated.",
    ),
]
Steps = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Steps to train on. Default: the preset's.",
    ),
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
    game = flags.game()
    # Whatever the user's code prints, even as it is imported, must stay out of --json's output.
    with redirect_stdout(sys.stderr):
        recipe = recipe_for(agent, game, steps, read_settings(settings or []))
        with catching(fatal=True) as signals:
            run, folder, problems = _train_and_save(recipe, game, seed, out)
    record = run.record
    if as_json:
        names = "agent", "options", "seed", "steps", "seconds", "interrupted"
        facts = {name: getattr(record, name) for name in names}
        facts |= {"failure": record.failure} if record.failure else {}
        emit({"env": game.id, "out": str(folder)} | facts | record.grade.to_dict())
    elif run._has_policy:  # The grade of a policy that is gone would pass for the result.
        _show(run, recipe, game, folder)
    if problems:
        complain(f"{'; '.join(problems)}. The run is saved in {folder}")
        raise typer.Exit(BAD_INPUT)
    if signals.caught or record.interrupted:
        raise typer.Exit(128 + signals.caught if signals.caught else INTERRUPTED)


def _train_and_save(
    recipe: Recipe, game: Game, seed: int, out: Path | None
) -> tuple[Run, Path, list[str]]:
    """The run, where it is, and what went wrong on the way."""
    problems = []
    # The saving comes before the bar's last line, which fails if the terminal has gone.
    with _folder(out, run_stem(recipe, game)) as folder, progress(recipe) as report:
        try:
            run = run_recipe(recipe, game, seed, report)
        except TrainingError as error:
            if error.run is None:
                raise
            run, problems = error.run, [str(error)]
        report(run.record.steps, run.record.curve)
        files = run.files()
        try:
            fill(folder, files)
        except OSError as error:
            problems.append(str(error))
            return run, fill_spare(folder, files), problems
        return run, folder, problems


@contextmanager
def _folder(out: Path | None, stem: Path) -> Iterator[Path]:
    folder = out or new_folder(stem)
    try:
        with reserved(folder):
            yield folder
    finally:
        if not out:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def progress(recipe: Recipe) -> Iterator[Report]:
    with progress_bar() as bar:
        task = bar.add_task(slug(recipe.agent), total=recipe.steps, note="")

        def report(steps: int, curve: list[Point]) -> None:
            bar.update(task, completed=steps, note=f"regret {figure(curve[-1].regret)}")

        yield report


def train_with_progress(recipe: Recipe, game: Game, seed: int) -> Run:
    with progress(recipe) as report:
        run = run_recipe(recipe, game, seed, report)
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


def _show(run: Run, recipe: Recipe, game: Game, folder: Path) -> None:
    out, record = console(), run.record
    stopped = ", stopped early" if record.interrupted and record.steps < recipe.steps else ""
    played = f"{hands_in(record.steps, game):,} hands in {record.seconds:.1f} s{stopped}"
    out.print(f"{record.agent} on {describe(game)}: {played}", style="bold")
    show_grade(record.grade, game, "Learned")
    out.print(f"Saved in {folder}: {', '.join(names_in(folder))}")
    if (folder / DECISIONS).exists():
        out.print(f"Only the learner's code can play this policy, so {NOTE}.")
