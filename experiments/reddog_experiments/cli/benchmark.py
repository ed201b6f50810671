"""`reddog benchmark`: many runs, one report."""

import re
import sys
import zlib
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from reddog_agents.wording import printable, slug
from reddog_env.display.blocks import Text, title
from reddog_experiments.arguments import GameFlags
from reddog_experiments.benchmark.studies.plan import plan, read_study
from reddog_experiments.benchmark.studies.store import open_study
from reddog_experiments.cli.common import (
    BAD_INPUT,
    Json,
    complain,
    console,
    emit,
    option,
    show,
    with_game_flags,
)
from reddog_experiments.cli.train import Settings, Steps, read_settings

MAX_JOBS = 1024
STUDY_HELP = "A TOML file, quick or full. Default: quick, unless flags name agents or games."


@with_game_flags()
def benchmark(
    flags: GameFlags,
    study: Annotated[str | None, typer.Argument(help=STUDY_HELP)] = None,
    agents: Annotated[str | None, option("A,B,…", "Presets, or module:name.")] = None,
    seeds: Annotated[int | None, option("N", "Runs for each agent. Default 5.")] = None,
    first_seed: Annotated[int | None, option("S", "The first seed. Default 1000.")] = None,
    steps: Steps = None,
    settings: Settings = None,
    jobs: Annotated[
        int | None, option("J", "Worker processes. Default: one a core.", min=1, max=MAX_JOBS)
    ] = None,
    scheduler: Annotated[str, option("ADDRESS", "Run on this Dask cluster.")] = "",
    timeout: Annotated[
        float | None, option("SECONDS", "Fail a run that takes longer. Default: no limit.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "Default: a folder under studies/.")] = None,
    report_only: Annotated[
        bool, typer.Option("--report-only", help="Run nothing: report on what --out holds.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train games × agents × seeds, and report on them. The same command resumes a study.

    Here --env may list several ids, with commas between.
    """
    if timeout is not None and not timeout > 0:
        raise ValueError(f"--timeout must be above 0 seconds, not {timeout:g}")
    typed: dict[str, Any] = {"seeds": seeds, "first_seed": first_seed, "steps": steps}
    typed["agents"] = None if agents is None else re.findall(r"[^,\s]+", agents)
    typed["settings"] = read_settings(settings) if settings else None
    if study is None and agents is None and flags == GameFlags(None, {}):
        study = "quick"
    given = {name: value for name, value in typed.items() if value is not None}
    folder = out or _default_folder(Path(study).stem if study else agents or "ppo", given, flags)
    if not report_only:
        from reddog_experiments.benchmark.studies.running import run_study

        with redirect_stdout(sys.stderr):  # Planning imports the user's code, which may print.
            entrants = plan(read_study(study) if study else {}, given, flags)
            try:
                with open_study(folder, entrants):
                    run_study(folder, entrants, jobs, scheduler, timeout)
            except (KeyboardInterrupt, ConnectionError):
                complain(f"stopped. Finished runs are kept in {folder}; the same command resumes")
                raise
    _report(folder, as_json)


def _default_folder(name: str, given: dict[str, Any], flags: GameFlags) -> Path:
    """A name with a hash of the flags, so that the same command resumes the same study."""
    changes = {key: value for key, value in given.items() if key != "seeds"}
    tag = f"-{zlib.crc32(repr((changes, flags)).encode()):08x}"
    return Path("studies", slug(name) + tag * bool(changes or flags.env_id or flags.options))


def _report(folder: Path, as_json: bool) -> None:
    from reddog_experiments.benchmark.reports import verdicts, write_report

    boards = write_report(folder)
    if as_json:
        emit({"out": str(folder), "games": [verdicts.as_dict(board) for board in boards]})
    else:
        for board in boards:
            if board.standings:
                headline, *rest = (Text(printable(one)) for one in verdicts.conclusion(board))
                show(title(f"{board.game}. {board.units}"), headline, *board.grids(), *rest)
            else:
                show(title(f"{board.game}."))
            for problem in board.problems:
                console().print(f"Left out: {printable(problem)}", style="yellow")
        console().print(f"\nIntervals, charts, and what the columns mean: {folder / 'report.html'}")
    problems = [problem for board in boards for problem in board.problems]
    if problems:
        complain(f"not every run has a result; {problems[0]}")
    if not any(board.standings for board in boards):
        raise typer.Exit(BAD_INPUT)
