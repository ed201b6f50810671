"""One policy's grade, for the terminal."""

from rich.table import Table

from reddog_agents.wording import verdict
from reddog_env import Grade
from reddog_env.games import Bankroll, Game, OneHand
from reddog_env.wording import figure, with_error
from reddog_experiments.cli.common import console, grid

MISTAKES_SHOWN = 6


def show_grade(grade: Grade, game: Game, heading: str = "Raise") -> None:
    out = console()
    out.print(_spreads(grade, game, heading))
    if grade.mistakes and not isinstance(game, OneHand):
        out.print("The costliest mistakes, given how often they come up:")
        out.print(_mistakes(grade, heading))
    out.print(verdict(grade, game), style="bold green" if grade.is_optimal else "bold yellow")
    for line in _remarks(grade, game):
        out.print(line)


def _spreads(grade: Grade, game: Game, heading: str) -> Table:
    mean = "" if isinstance(game, OneHand) else " (mean)"
    rows = grid("Spread", heading + mean, "Best" + mean, "Regret", "")
    for row in grade.spreads:
        cells = str(row.spread), f"{row.chosen:.2f}", f"{row.best:.2f}", figure(row.cost)
        mark = "ok" if not row.cost else "wrong" if isinstance(game, OneHand) else ""
        rows.add_row(*cells, mark, style="yellow" if mark == "wrong" else None)
    return rows


def _mistakes(grade: Grade, heading: str) -> Table:
    names = [name.replace("_", " ").capitalize() for name in grade.mistakes[0].situation]
    rows = grid(*names, heading, "Best", "Regret")
    for one in grade.mistakes[:MISTAKES_SHOWN]:
        situation = map(str, one.situation.values())
        rows.add_row(*situation, f"{one.chosen:.3g}", f"{one.best:.3g}", figure(one.cost))
    return rows


def _remarks(grade: Grade, game: Game) -> list[str]:
    if isinstance(game, Bankroll):
        value = f"It reaches the goal {grade.value:.2%} of the time"
        lines = [f"{value}; the best play, {grade.optimal_value:.2%}."]
    else:
        value = f"It is worth {with_error(grade.value, grade.value_stderr)} {game.value_unit}"
        lines = [f"{value}; the best play, {figure(grade.optimal_value)}."]
    if counting := grade.counting:
        per_hand = with_error(counting.regret_per_hand, counting.stderr_per_hand)
        lines.append(f"Regret a hand: {per_hand}, over {grade.episodes:,} shoes.")
        if counting.share is None:
            lines.append("In these shoes the counting gain is too small to measure.")
        elif counting.share < -1:
            lines.append("It wins none of the counting gain: the best play by spread does better.")
        else:
            lines.append(
                f"It wins {counting.share:.1%} ± {counting.share_stderr:.1%} of the counting gain."
            )
    elif not grade.exact:
        lines.append("It has a memory, or answers differently when asked again, so it was played.")
    if grade.q_error is not None:
        lines.append(f"Its Q-values are at most {grade.q_error:.3f} from the true ones.")
    return lines
