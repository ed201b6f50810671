"""One policy's grade, for the terminal."""

from collections.abc import Iterator

from rich.table import Table

from reddog_agents.wording import percent, share_won, verdict
from reddog_env import Counting, Game, Grade, Mistake, SpreadGrade
from reddog_env.display.wording import figure, with_error
from reddog_env.keys import listed_key_of
from reddog_experiments.cli.common import console, grid

MISTAKES_SHOWN = 6


def show_grade(grade: Grade, game: Game, heading: str | None = None) -> None:
    out, heading = console(), heading or game.bet.capitalize()
    out.print(_spreads(grade, game, heading))
    if (raises := [one for one in grade.mistakes if one.situation]) and not game.single_step:
        out.print("The costliest mistakes, given how often they come up:")
        out.print(_mistakes(raises, heading))
    for one in grade.mistakes:
        if not one.situation:
            antes = (
                f"Where the best ante is {one.best:.4g}, its wrong ones average {one.chosen:.4g}"
            )
            out.print(f"{antes}: regret {figure(one.cost)}.")
    out.print(verdict(grade, game), style="bold green" if grade.is_optimal else "bold yellow")
    for line in _remarks(grade, game):
        out.print(line)


def _spreads(grade: Grade, game: Game, heading: str) -> Table:
    mean, places = "" if game.single_step else " (mean)", 4 if game.actions.continuous else 2
    rows = grid("Spread", heading + mean, "Best" + mean, "Regret", "")
    for row in grade.spreads:
        sizes, mark = (
            (f"{size:.{places}f}" for size in (row.chosen, row.best)),
            _mark(row, grade, game),
        )
        style = "yellow" if mark == "wrong" else None
        rows.add_row(str(row.spread), *sizes, figure(row.cost), mark, style=style)
    return rows


def _mark(row: SpreadGrade, grade: Grade, game: Game) -> str:
    cost = row.cost
    if not (cost or grade.gamma or game.single_step or grade.is_optimal):
        return ""  # Its mistakes after the first step cost nothing here.
    if cost > 0:
        # In a longer game a spread holds many situations, and few of them may be wrong.
        return "wrong" if game.single_step else ""
    return "beats the steps" if cost else "ok"


def _mistakes(mistakes: list[Mistake], heading: str) -> Table:
    names = [name.replace("_", " ").capitalize() for name in mistakes[0].situation]
    rows = grid(*names, heading, "Best", "Regret")
    for one in mistakes[:MISTAKES_SHOWN]:
        situation = map(str, one.situation.values())
        rows.add_row(*situation, f"{one.chosen:.3g}", f"{one.best:.3g}", figure(one.cost))
    return rows


def _remarks(grade: Grade, game: Game) -> Iterator[str]:
    if grade.gamma == 1 or game.single_step:
        yield game.compare(grade.value, grade.value_stderr, grade.optimal_value)
    else:
        worth = f"It is worth {with_error(grade.value, grade.value_stderr)}"
        yield f"{worth}, and the best play {figure(grade.optimal_value)}{discounting(grade.gamma)}."
    if (share := share_won(grade)) is not None:
        about = "" if grade.exact else "about "
        yield f"It wins {about + percent(share) if share > 0 else 'none'} of the best value."
    if len(kinds := grade.regret_by_decision or {}) > 1:
        parts = (f"{kind} {figure(regret)}" for kind, regret in kinds.items())
        yield f"Regret by decision: {', '.join(parts)}."
    if counting := grade.counting:
        per_hand = with_error(counting.regret_per_hand, counting.stderr_per_hand)
        yield f"Regret a hand: {per_hand}, over {grade.episodes:,} {game.episode}s."
        yield _counting_gain(counting, game)
    elif not grade.exact:
        if listed_key_of(game):
            yield "It has a memory, or answers differently when asked again, so it was played."
        yield f"The estimate is over {grade.episodes:,} {game.episode}s."
    if grade.q_error is not None:
        yield f"Its Q-values are at most {grade.q_error:.3g} from the true ones."
    if grade.critic_bias is not None:
        subject = "Its Q-values" if grade.q_error is not None else "Its values"
        errors = (
            f"{grade.critic_bias:+.3g} on average, and {grade.critic_rmse:.3g} root-mean-square"
        )
        yield f"{subject} minus the true ones, where it plays: {errors}."
    if grade.critic_note:
        yield grade.critic_note


def discounting(gamma: float) -> str:
    return "" if gamma == 1 else f", with later rewards discounted by gamma={gamma:g}"


def _counting_gain(counting: Counting, game: Game) -> str:
    if counting.share is None:
        return f"In these {game.episode}s the counting gain is too small to measure."
    if counting.share < -1:
        return "It wins none of the counting gain: the best play by spread does better."
    return f"It wins {counting.share:.1%} ± {counting.share_stderr:.1%} of the counting gain."
