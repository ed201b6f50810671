"""`reddog diagnose`: what is wrong with an RL algorithm."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from reddog_agents.diagnosis import functions
from reddog_agents.diagnosis.calling import call_protected
from reddog_agents.diagnosis.report import Diagnosis, TrainError
from reddog_agents.diagnosis.scripts import MOST_STEPS, TIMEOUT, diagnose_script
from reddog_agents.files import write_figure
from reddog_agents.training.recipes import PRESETS
from reddog_agents.training.signals import catching
from reddog_env import PolicyLike
from reddog_experiments.cli.common import (
    BAD_INPUT,
    FELL_SHORT,
    Force,
    Json,
    Seed,
    check_plot,
    emit,
    option,
)
from reddog_experiments.cli.train import Settings, read_settings

TARGET_HELP = (
    "A script, with its own arguments after --; any command that starts Python, after --; "
    "a learner as module:name; a preset; or a Stable-Baselines3 class."
)
STEPS_HELP = (
    f"For a script, the steps of each run: default {MOST_STEPS:,}. Otherwise, those of the first "
    "training: default 20,000, or the preset's."
)


def diagnose(
    target: Annotated[list[str], typer.Argument(help=TARGET_HELP)],
    steps: Annotated[int | None, option("N", STEPS_HELP)] = None,
    seed: Seed = 0,
    gamma: Annotated[float | None, option("X", "The discount that the code should use.")] = None,
    allow: Annotated[
        list[str] | None, option("NAME,…", "Faults or checks that you accept.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count notes as faults.")] = False,
    env: Annotated[
        str | None, option("MODULE:CLASS", "The script's env class, if it does not call gym.make.")
    ] = None,
    timeout: Annotated[
        float | None, option("SECONDS", f"For each run of a script. Default {TIMEOUT}.")
    ] = None,
    here: Annotated[
        bool, typer.Option("--here", help="Let the code change the files in this folder.")
    ] = False,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Give a function continuous actions.")
    ] = False,
    discrete: Annotated[
        bool, typer.Option("--discrete", help="Give a function Discrete observations.")
    ] = False,
    settings: Settings = None,
    plot: Annotated[Path | None, option("FILE", "Draw the evidence.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Train RL code on probes, and say what is wrong with it. Exit status 1 unless it is healthy.

    What the code saves or deletes goes to a scratch folder, so your files stay as they are.
    """
    allowed = [name for names in allow or [] for name in names.split(",")]
    shared: dict[str, Any] = {"seed": seed, "gamma": gamma, "allow": allowed, "strict": strict}
    is_script = len(target) > 1 or target[0].endswith((".py", ".ipynb")) or "/" in target[0]
    if not is_script and Path(f"{target[0]}.py").is_file() and target[0] not in PRESETS:
        raise ValueError(f"name the script with its suffix: {target[0]}.py")
    if is_script and (continuous or discrete or settings):
        raise ValueError("--continuous, --discrete and --set are not for a script")
    if not is_script and (timeout is not None or env):
        raise ValueError("--timeout and --env are for a script")
    check_plot(plot, force)
    try:
        # SIGTERM and SIGHUP act like Ctrl-C, so that the child processes are stopped too.
        with catching(fatal=True) as signals, signals.breakable(), redirect_stdout(sys.stderr):
            if is_script:
                shared |= {"env": env, "timeout": TIMEOUT if timeout is None else timeout}
                found = diagnose_script(*target, steps=steps, here=here, progress=True, **shared)
            else:
                shared["observations"] = "discrete" if discrete else "box"
                call = partial(_function, target[0], settings or [], steps, continuous, shared)
                # Importing the user's module may write files, so the child does that too.
                found = call() if here else call_protected(call)
    except TrainError as error:  # The user needs their traceback, which takes more than one line.
        print(f"reddog: {error}", file=sys.stderr)
        raise typer.Exit(BAD_INPUT) from None
    if as_json:
        emit(found.to_dict())
    else:
        print(found)
    if plot:
        write_figure(plot, found.plot())
    raise typer.Exit(0 if found.verdict == "healthy" else FELL_SHORT)


def _function(
    target: str, settings: list[str], steps: int | None, continuous: bool, options: dict[str, Any]
) -> Diagnosis:
    def train(env_id: str, budget: int, seed: int) -> PolicyLike:
        print(f"training on {env_id.partition(':')[2]} for {budget:,} steps", file=sys.stderr)
        return subject.train(env_id, budget, seed)

    subject = functions.subject_for(target, read_settings(settings))
    steps = subject.steps if steps is None else steps
    continuous = continuous or subject.continuous
    return functions.diagnose(train, steps=steps, continuous=continuous, here=True, **options)
