"""`reddog diagnose`: what is wrong with an RL algorithm."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from reddog_agents.diagnosis import TrainError
from reddog_agents.diagnosis import diagnose as run_diagnosis
from reddog_agents.diagnosis.subjects import subject_for
from reddog_agents.files import write_figure
from reddog_experiments.cli.common import BAD_INPUT, FELL_SHORT, Json, Seed, emit
from reddog_experiments.cli.train import Settings, read_settings

TARGET_HELP = "train(env_id, steps, seed) as module:name, a preset, or a Stable-Baselines3 class."


def diagnose(
    target: Annotated[str, typer.Argument(help=TARGET_HELP)],
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", help="For the first training. Default 20,000, or the preset's."),
    ] = None,
    seed: Seed = 0,
    gamma: Annotated[
        float | None, typer.Option(metavar="X", help="The discount that it is meant to use.")
    ] = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Give it continuous actions.")
    ] = False,
    settings: Settings = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the evidence.")] = None,
    as_json: Json = False,
) -> None:
    """Train RL code on probe tables, and name its fault. Exit status 1 unless it is healthy."""

    def train(env_id: str, budget: int, its_seed: int) -> Any:
        print(f"training on {env_id} for {budget:,} steps", file=sys.stderr)
        return subject.train(env_id, budget, its_seed)

    try:
        with redirect_stdout(sys.stderr):
            subject = subject_for(target, read_settings(settings or []))
            found = run_diagnosis(
                train,
                steps=subject.steps if steps is None else steps,
                seed=seed,
                gamma=gamma,
                continuous=continuous or subject.continuous,
            )
    except TrainError as error:  # The user needs their traceback, which is no single line.
        print(f"reddog: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    if as_json:
        emit(found.to_dict())
    else:
        print(found)
    if plot:
        write_figure(plot, found.plot())
    raise typer.Exit(0 if found.verdict == "healthy" else FELL_SHORT)
