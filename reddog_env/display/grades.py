"""A grade in words and rows: for the terminal, pictures, pages and notebooks."""

from collections.abc import Iterator
from itertools import groupby

from reddog_env.core.dispatch import ByClass
from reddog_env.display.blocks import Block, Grid, Row, Text, figure, with_error
from reddog_env.games import Bankroll, Game
from reddog_env.grading import Grade, SpreadGrade
from reddog_env.keys import BankrollKey, BankrollPaytablesKey, Key, ShoeKey, listed_key_of
from reddog_env.keys.counting import Counting

MISTAKES_SHOWN = 6


def grade_blocks(grade: Grade) -> list[Block]:
    """The policy's choices beside the best ones, and then the verdict."""
    game = grade.game
    if game is None:  # Release 0.1.0 did not store it.
        return [Text(repr(grade))]
    sentences = map(Text, [verdict(grade, game), *remarks(grade, game)])
    return [*decision_blocks(grade, game, "Policy"), *sentences]


# Sentences


def verdict(grade: Grade, game: Game) -> str:
    kind = "exact" if grade.exact else "estimated"
    regret = f"the {kind} regret is {with_error(grade.regret, grade.stderr)} ({game.value_unit})"
    if grade.regret < 0:
        despite = "" if grade.is_optimal else ", despite its mistakes"
        return f"Its {game.bet}s between the steps beat the best on them{despite}: {regret}."
    if grade.is_optimal:
        if grade.exact:
            return "Optimal: the exact regret is 0."
        return f"No mistake in {grade.episodes:,} {game.episode}s: the estimated regret is 0."
    if not grade.regret:
        return f"Not optimal, but gamma={grade.gamma:g} discounts its mistakes away: {regret}."
    return f"Not optimal: {regret}."


def remarks(grade: Grade, game: Game) -> Iterator[str]:
    """The sentences that follow the verdict."""
    share, kinds, counting = share_won(grade), grade.regret_by_decision or {}, grade.counting
    if grade.gamma == 1 or game.single_step:
        yield compare(game, grade.value, grade.value_stderr, grade.optimal_value)
    else:
        value = f"Its value is {with_error(grade.value, grade.value_stderr)}"
        yield f"{value}, and the best is {figure(grade.optimal_value)}{discounting(grade.gamma)}."
    if share is not None and share > 0:
        about = "" if grade.exact else "about "
        yield f"It wins {about}{percent(share)} of the best value."
    if grade.by_paytable and len(grade.by_paytable) > 1 and grade.regret:
        number, regret = max(grade.by_paytable.items(), key=lambda pair: pair[1])
        worst = f"the worst is number {number}, with {figure(regret)}"
        yield f"The regret is the mean over {len(grade.by_paytable):,} paytables; {worst}."
    if len(kinds) > 1:
        parts = (f"{kind} {figure(regret)}" for kind, regret in kinds.items())
        yield f"Regret by decision: {', '.join(parts)}."
    if counting:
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
        subject = "its Q-values" if grade.q_error is not None else "its value estimates"
        errors = f"{grade.critic_rmse:.3g} (root mean square), with bias {grade.critic_bias:+.3g}"
        yield f"Where it plays, {subject} are off by {errors}."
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


@ByClass
def compare(game: Game, value: float, stderr: float, best: float) -> str:
    """A policy's value beside the best one's, in a sentence."""
    return (
        f"Its value is {with_error(value, stderr)} {game.value_unit}; the best is {figure(best)}."
    )


@compare.register
def _(game: Bankroll, value: float, stderr: float, best: float) -> str:
    error = f" ± {stderr:.2%}" if stderr else ""
    return f"It reaches the goal {value:.2%}{error} of the time; the best play, {best:.2%}."


# The cells of a ranking


@ByClass
def column(key: Key) -> str:
    """The heading of the leaderboard's column that puts a policy's value in proportion."""
    return "Value won"


column.register(ShoeKey, lambda key: "Gain won")
column.register(BankrollKey | BankrollPaytablesKey, lambda key: "Goal")


def runs_of(spreads: list[int]) -> str:
    """Spreads in order, with neighbours joined: "1-3, 6"."""
    runs = [
        [one for _, one in run] for _, run in groupby(enumerate(spreads), lambda p: p[1] - p[0])
    ]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def wrong_spreads(grade: Grade) -> list[int]:
    """A bet between the steps can cost less than nothing, and is then no mistake."""
    return [row.spread for row in grade.spreads if row.cost > 0]


def share_won(grade: Grade) -> float | None:
    """Of the best value. None unless that is positive; a counting gain is the better yardstick."""
    if grade.optimal_value <= 0 or grade.counting:
        return None
    return grade.value / grade.optimal_value


def percent(share: float) -> str:
    """Only the whole is shown as 100%."""
    shown = f"{share:.2%}"
    if shown == "100.00%" and share != 1:
        return "over 99.99%" if share < 1 else "over 100%"
    return shown


def share_cell(share: float | None) -> str:
    return "" if share is None else percent(share) if share > 0 else "none"


# Tables


def decision_blocks(grade: Grade, game: Game, heading: str) -> Iterator[Block]:
    """The policy's choices beside the best ones. `heading` names the policy's column."""
    mean, places = "" if game.by_spread_alone else " (mean)", 4 if game.actions.continuous else 2
    rows = []
    for one in grade.spreads:
        sizes = [f"{size:.{places}f}" for size in (one.chosen, one.best)]
        mark = _mark(one, grade, game)
        cells = [str(one.spread), *sizes, figure(one.cost), mark]
        rows.append(Row(cells, "wrong" if mark == "wrong" else None))
    yield Grid(["Spread", heading + mean, "Best" + mean, "Regret", ""], rows)

    raises = [one for one in grade.mistakes if one.situation][:MISTAKES_SHOWN]
    if raises and not game.by_spread_alone:
        names = [name.replace("_", " ").capitalize() for name in raises[0].situation]
        rows = []
        for wrong in raises:
            figures = f"{wrong.chosen:.3g}", f"{wrong.best:.3g}", figure(wrong.cost)
            rows.append(Row([*map(str, wrong.situation.values()), *figures]))
        yield Text("The costliest mistakes, given how often they come up:")
        yield Grid([*names, heading, "Best", "Regret"], rows)

    for ante in (one for one in grade.mistakes if not one.situation):
        antes = f"It antes {ante.chosen:.4g} on average where it should ante {ante.best:.4g}"
        yield Text(f"{antes}: regret {figure(ante.cost)}.")


def _mark(row: SpreadGrade, grade: Grade, game: Game) -> str:
    cost = row.cost
    if not (cost or grade.gamma or game.single_step or grade.is_optimal):
        return ""  # Its mistakes after the first step cost nothing here.
    if cost > 0:
        # In other games a spread holds many situations, and few of them may be wrong.
        return "wrong" if game.by_spread_alone else ""
    return "beats the steps" if cost else "ok"
