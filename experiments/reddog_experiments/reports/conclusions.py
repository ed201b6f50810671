"""What a leaderboard shows, in sentences: who won, if anyone did, and on what terms."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import stats

from reddog_agents.training.descriptions import help_given
from reddog_agents.wording import count, hands_in
from reddog_env.display.blocks import figure
from reddog_experiments.reports import statistics
from reddog_experiments.reports.standings import Board, Standing

LEVEL = 0.05
"""A lead is clear if a rank test over the seeds gives it less than this chance of being luck."""


def conclusion(board: Board) -> list[str]:
    """The first sentence is the headline."""
    return list(_sentences(board)) if board.standings else []


def _sentences(board: Board) -> Iterator[str]:
    yield _contest(board.standings)
    given = {one.name: help_given(one.record) for one in board.standings}
    helped = {name: told for name, told in given.items() if told}
    for name, told in helped.items():
        yield f"{name} {told}."
    alone = [one for one in board.standings if one.name not in helped]
    if board.standings[0].name in helped and len(alone) > 1:
        yield f"Of the agents with no such help: {_contest(alone)}"
    budgets = [hands_in(one.steps, board.game) for one in board.standings]
    if max(budgets) > 1.2 * min(budgets):
        yield (
            f"The agents trained on {count(min(budgets))} to {count(max(budgets))} hands, so their "
            "final regrets are not at equal cost. The charts compare them at equal hands."
        )


def _contest(ranked: list[Standing]) -> str:
    first, rivals = ranked[0], ranked[1:]
    if not rivals:
        return f"{first.name} ends with regret {figure(first.regret.value)}, and has no rival here."
    optimal = [one for one in ranked if one.hands_to_optimal is not None and not one.regret.value]
    if len(optimal) > 1:
        first = min(optimal, key=lambda one: one.hands_to_optimal or 0)
        rivals = [one for one in ranked if one is not first]
        feat = f"is optimal soonest, after {count(first.hands_to_optimal or 0)} hands"
        feat += f" ({len(optimal)} agents typically end optimal)"
        close = _too_close(first, rivals, _hands)
    else:
        feat = f"ends with the least regret, {figure(first.regret.value)}"
        close = _too_close(first, rivals, _regrets)
    if not close:
        return f"{first.name} wins: it {feat}."
    return f"No clear winner. {first.name} {feat}, but these seeds do not tell it from {close}."


def _too_close(
    first: Standing, rivals: list[Standing], scores: Callable[[Standing], list[float]]
) -> str:
    """The rivals that it does not clearly beat. The test is two-sided: the leader was picked."""

    def is_clear(rival: Standing) -> bool:
        test = stats.mannwhitneyu(scores(first), scores(rival))
        return bool(test.pvalue < LEVEL and test.statistic < first.runs * rival.runs / 2)

    return ", ".join(rival.name for rival in rivals if not is_clear(rival))


def _regrets(standing: Standing) -> list[float]:
    return [record.grade.regret for record in standing.results.records]


def _hands(standing: Standing) -> list[float]:
    hands = map(statistics.hands_to_optimal, standing.results.records)
    return [np.inf if one is None else one for one in hands]
