"""`reddog grade`: one policy's grade, or a leaderboard of several."""

import sys
from contextlib import redirect_stdout
from glob import glob
from pathlib import Path
from typing import Annotated

import typer

from reddog_agents.files import write_figure
from reddog_agents.progress import progress_bar
from reddog_agents.runs.formats.decisions_npz import NOTE, Replay
from reddog_agents.wording import printable, slug
from reddog_env import Game, Grade
from reddog_env.display import grades
from reddog_env.display.blocks import Grid, Row, Text, figure, with_error
from reddog_env.grading import grade_in
from reddog_env.policies import BUILT_IN
from reddog_experiments.arguments import (
    GameFlags,
    Opener,
    blaming,
    players_in,
    read_hints,
    shared_game,
)
from reddog_experiments.cli.common import (
    BAD_INPUT,
    FELL_SHORT,
    Force,
    Gamma,
    IgnoreWrappers,
    Json,
    Seed,
    Statistics,
    Trust,
    check_plot,
    complain,
    console,
    emit,
    option,
    refuse_existing,
    show,
    with_game_flags,
)
from reddog_experiments.sheets.formats import without_addresses
from reddog_experiments.sheets.forms import NO_HINTS
from reddog_experiments.teaching.ranking import Entry, ranks, write_report

POLICY_HELP = (
    f"{', '.join(BUILT_IN)}; a run folder; a model .zip; a strategy, a class's sheet or a Q-table; "
    "or module:name."
)


@with_game_flags()
def grade(
    flags: GameFlags,
    policies: Annotated[list[str], typer.Argument(help=POLICY_HELP)],
    sampled: Annotated[
        bool, typer.Option("--sampled", help="Let models sample their actions, not play greedily.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with status 1 if a policy's regret is above 0.")
    ] = False,
    tolerance: Annotated[float | None, option("X", "The regret that --check lets pass.")] = None,
    episodes: Annotated[
        int | None, option("N", "Episodes to play, where a grade is estimated.")
    ] = None,
    gamma: Gamma = 1,
    plot: Annotated[Path | None, option("FILE", "Draw learned values against true ones.")] = None,
    report: Annotated[
        Path | None, option("FILE", "Write the ranking as a page to project.")
    ] = None,
    hide_names: Annotated[
        bool, typer.Option("--hide-names", help="Leave all names out of the --report page.")
    ] = False,
    force: Force = False,
    seed: Seed = 0,
    trust: Trust = False,
    statistics: Statistics = None,
    ignore_wrappers: IgnoreWrappers = False,
    as_json: Json = False,
    names: Annotated[str, option("WORDS", "Words in the heading of a sheet's names.")] = "",
    answers: Annotated[str, option("WORDS", "Words in every heading of a sheet's answers.")] = "",
    choice: Annotated[
        list[str] | None, option("ANSWER=RAISE", "What an answer in a sheet means. Repeatable.")
    ] = None,
    encoding: Annotated[str, option("NAME", "A sheet's text encoding, such as cp1250.")] = "",
) -> None:
    """Grade policies against the answer key. Several make a leaderboard."""
    if tolerance is not None and not (check and tolerance >= 0):
        raise ValueError(f"--tolerance goes with --check, and is 0 or more; it is {tolerance}")
    if hide_names and not report:
        raise ValueError("--hide-names goes with --report")
    check_plot(plot, force)
    refuse_existing(report, force)
    policies = [name for given in policies for name in _expanded(given)]
    hints = read_hints(names, answers, choice or [], encoding)
    players = players_in(policies, hints, by_stem=bool(report))
    several = len(policies) > 1 or len(players) > 1 or hints != NO_HINTS
    if (statistics or plot) and several:
        raise ValueError("--vec-normalize and --plot are for one policy: grade it alone")
    shared, entries, errors = shared_game(policies, flags), [], {}
    if report and not shared.by_spread_alone:
        raise ValueError(f"--report is for one-hand games, and {shared.id} is not one")
    opener = Opener(flags, shared, trust, statistics, ignore_wrappers, sampled, encoding)
    for name, player in players.items():
        try:
            with blaming(name), redirect_stdout(sys.stderr):
                policy, game = opener.open(player)
                with progress_bar(f"grading {slug(name)}", only_if_slow=True) as progress:
                    result = grade_in(game, policy, episodes, seed, progress, gamma)
            if isinstance(policy, Replay):
                print(f"{printable(name)}: {NOTE}. Those are graded here.", file=sys.stderr)
            entries.append(Entry(name, game, result))
        except ValueError as error:
            errors[name] = without_addresses(str(error).removeprefix(f"{name}: "))
            complain(f"{name}: {errors[name]}")
    entries.sort(key=lambda entry: entry.grade.regret)
    if not as_json:
        _show(entries, errors, several)
    elif several:
        failed = [{"policy": name, "error": error} for name, error in errors.items()]
        emit({"grades": [entry.to_dict() for entry in entries], "errors": failed})
    elif entries:
        emit(entries[0].to_dict())
    if report and entries:
        write_report(report, entries, len(errors), not hide_names, seed)
        print(f"Wrote {printable(str(report))}: open it in any browser.", file=sys.stderr)
    if plot and entries:
        write_figure(plot, entries[0].grade.plot())
    short = [entry for entry in entries if check and entry.grade.regret > (tolerance or 0)]
    for entry in short:
        complain(f"{entry.name}: regret {figure(entry.grade.regret)} exceeds {tolerance or 0:g}")
    raise typer.Exit(BAD_INPUT if errors else FELL_SHORT if short else 0)


def _expanded(name: str) -> list[str]:
    """Expand a wildcard, which shells on Windows leave to the program."""
    return (sorted(glob(name)) if "*" in name else []) or [name]  # noqa: PTH207


def _show(entries: list[Entry], errors: dict[str, str], several: bool) -> None:
    for game in dict.fromkeys(entry.game for entry in entries):
        if several:
            _show_leaderboard(game, [entry for entry in entries if entry.game == game])
        else:
            console().print(f"{printable(entries[0].name)} on {game}", style="bold")
            show_grade(entries[0].grade, game)
    if several and errors:
        console().print(f"Not graded: {printable(', '.join(errors))}")


def show_grade(result: Grade, game: Game, heading: str | None = None) -> None:
    """Print one policy's grade. `heading` names the column of its choices."""
    show(*grades.decision_blocks(result, game, heading or game.bet.capitalize()))
    style = "bold green" if result.is_optimal else "bold yellow"
    console().print(grades.verdict(result, game), style=style)
    show(*map(Text, grades.remarks(result, game)))


def _show_leaderboard(game: Game, entries: list[Entry]) -> None:
    shares = [grades.share_won(entry.grade) for entry in entries]
    won = ["Value won"] if None not in shares else []
    rows = []
    for rank, entry, share in zip(ranks(entries), entries, shares, strict=True):
        result = entry.grade
        figures = [
            with_error(result.regret, result.stderr),
            with_error(result.value, result.value_stderr),
            *([grades.share_cell(share)] if won else []),
        ]
        wrong = grades.runs_of(grades.wrong_spreads(result)) or "none"
        rows.append(Row([str(rank), printable(entry.name), *figures, wrong]))
    kind = "exact" if all(entry.grade.exact for entry in entries) else "± marks an estimate"
    kind += grades.discounting(entries[0].grade.gamma)
    console().print(f"{game}, in {game.value_unit}; {kind}", style="bold")
    show(Grid(["#", "Policy", "Regret", "Value", *won, "Wrong at spreads"], rows, labels=2))
    if any(entry.grade.regret < 0 for entry in entries):
        console().print(f"Regret below 0: {game.bet}s between the steps beat the best on them.")
