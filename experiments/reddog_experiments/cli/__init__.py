"""The `reddog` command. Each subcommand loads torch or matplotlib only if it needs them."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from reddog_experiments.cli import benchmark, classroom, diagnose, grade, odds, play, streams, train
from reddog_experiments.cli.common import BAD_INPUT, INTERRUPTED, PIPE_CLOSED, complain

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    odds.odds,
    train.train,
    grade.grade,
    diagnose.diagnose,
    benchmark.benchmark,
    play.play,
    classroom.classroom,
):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def reddog(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Casino Red Dog: the reinforcement-learning environment that comes with its answer key."""
    if show_version:
        typer.echo(f"reddog-env {version('reddog-env')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit status. Bad input gets one line, not a traceback."""
    try:
        return int(app(arguments, prog_name="reddog", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except Exception as error:
        # Typer's usage errors have no public base class, but all have this method.
        if hasattr(error, "format_message"):
            complain(error.format_message())
        elif isinstance(error, ValueError | OSError):
            complain(error)
        else:
            raise
        return BAD_INPUT


def main() -> None:
    streams.spell_plainly()
    try:
        status = run(sys.argv[1:])
    except BrokenPipeError:
        status = PIPE_CLOSED
    except SystemExit as stop:
        # Typer and Rich answer a closed pipe with status 1, which here means a failed check.
        if not isinstance(stop.__context__, BrokenPipeError):
            raise
        status = PIPE_CLOSED
    sys.exit(status if streams.flush() else PIPE_CLOSED)
