"""`reddog benchmark`: many runs, one report."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.text import Text

from reddog_experiments.cli.common import (
    BAD_INPUT,
    Json,
    complain,
    console,
    emit,
    grid,
    progress_bar,
    with_game_flags,
)
from reddog_experiments.cli.train import Settings, Steps, read_settings
from reddog_experiments.sources import GameFlags
from reddog_experiments.studies.plan import Entrant, plan, read_study
from reddog_experiments.studies.store import open_study
from reddog_experiments.words import describe, printable, runs_of, slug, unit

if TYPE_CHECKING:
    from reddog_experiments.reports import Board

MAX_JOBS = 1024


def _option(metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, **limits)


@with_game_flags()
def benchmark(
    flags: GameFlags,
    study: Annotated[
        str | None, typer.Argument(help="A TOML file, quick or full. Flags override it.")
    ] = None,
    agents: Annotated[str | None, _option("A,B,…", "Presets, or module:name.")] = None,
    seeds: Annotated[int | None, _option("N", "Runs for each agent. Default 5.")] = None,
    first_seed: Annotated[int | None, _option("S", "The first seed. Default 1000.")] = None,
    steps: Steps = None,
    settings: Settings = None,
    jobs: Annotated[
        int | None, _option("J", "Worker processes. Default: one a core.", min=1, max=MAX_JOBS)
    ] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    out: Annotated[Path | None, _option("DIR", "Default: a folder under studies/.")] = None,
    report_only: Annotated[
        bool, typer.Option("--report-only", help="Run nothing: report on what --out holds.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train games × agents × seeds, and report on them. The same command resumes a study."""
    said: dict[str, Any] = {"seeds": seeds, "first_seed": first_seed, "steps": steps}
    said["agents"] = None if agents is None else re.findall(r"[^,\s]+", agents)
    said["settings"] = read_settings(settings) if settings else None
    if study is None and agents is None and flags == GameFlags(None, {}):
        study = "quick"
    folder = out or Path("studies", Path(study).stem if study else slug(agents or "ppo"))
    if not report_only:
        given = {name: value for name, value in said.items() if value is not None}
        _run(plan(read_study(study) if study else {}, given, flags), folder, jobs, scheduler)
    _report(folder, as_json)


def _run(entrants: list[Entrant], folder: Path, jobs: int | None, scheduler: str | None) -> None:
    from reddog_experiments.studies.running import jobs_left, run_jobs

    open_study(folder, entrants)
    left, total = jobs_left(folder, entrants), sum(len(entrant.seeds) for entrant in entrants)
    with progress_bar() as bar:
        task = bar.add_task(f"{total} runs", total=total, completed=total - len(left), note="")
        for job in run_jobs(left, jobs, scheduler):
            bar.update(task, advance=1, note=f"{slug(job.entrant.name)}, seed {job.seed}")


def _report(folder: Path, as_json: bool) -> None:
    from reddog_experiments.reports import write_report

    boards = write_report(folder)
    if as_json:
        emit({"out": str(folder), "games": [board.to_dict() for board in boards]})
    else:
        for board in boards:
            _show(board)
        console().print(f"Charts, and what the columns mean: {folder / 'report.html'}")
    for board in boards:
        for problem in board.problems:
            complain(f"{describe(board.game)}: {problem}")
    if not any(board.standings for board in boards):
        raise typer.Exit(BAD_INPUT)


def _show(board: "Board") -> None:
    if not board.standings:
        return
    headings = [heading.replace(" ", "\n") for heading in board.standings[0].cells()]
    rows = grid("Agent\nwrong at", *headings, left=1)
    for standing in board.standings:
        wrong = runs_of([at for at, seeds in enumerate(standing.wrong_by_spread, 1) if seeds])
        cells = [(printable(standing.results.agent), wrong), *standing.cells().values()]
        rows.add_row(*(Text.assemble(figure, "\n", (note, "dim")) for figure, note in cells))
    kind = "exact" if board.exact else "estimated"
    console().print(f"{describe(board.game)}: {kind} regret, {unit(board.game)}", style="bold")
    console().print(rows)
