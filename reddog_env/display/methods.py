"""What `print`, `plot` and notebooks show of grades, evaluations and keys."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from reddog_env.core.arrays import select, unbatch
from reddog_env.display import summaries
from reddog_env.display.blocks import Block, Grid, Row, Text, facts, figure, html, plain_text, title
from reddog_env.display.grades import grade_blocks
from reddog_env.grading import Evaluation, Grade, grade_in
from reddog_env.keys import Key, listed_key_of
from reddog_env.policies import table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_STATES = 13
SUMMARY_SECONDS = 1


def grade_text(grade: Grade) -> str:
    return plain_text([title(str(grade.game or "")), *grade_blocks(grade)])


def grade_html(grade: Grade) -> str:
    return html([title(str(grade.game or "")), *grade_blocks(grade)])


def grade_figure(grade: Grade) -> "Figure":
    from reddog_env.display.plots import draw_values, new_figure

    if grade.comparison is None:
        why = grade.critic_note or "Grade the policy with q_values or with_critic."
        raise ValueError(f"this grade has no learned values to draw. {why}")
    chart = new_figure(5, 4.4)
    axes = chart.subplots()
    draw_values(axes, grade.comparison)
    axes.set_title(f"Bias {grade.critic_bias:+.3g}, root-mean-square {grade.critic_rmse:.3g}")
    return chart


def evaluation_html(evaluation: Evaluation) -> str:
    game = evaluation._game
    visits, (returns, chances) = evaluation.visits, evaluation.returns
    shown = np.sort(np.argsort(-visits, kind="stable")[:MAX_STATES])
    states = game.state_of(select(evaluation.observations, shown))
    rows = []
    for at, state in zip(shown, unbatch(states), strict=True):
        parts = ", ".join(f"{name.replace('_', ' ')} {part}" for name, part in state.items())
        rows.append(Row([parts, figure(visits[at]), figure(evaluation.v[at])]))
    deviation = np.sqrt(chances @ (returns - chances @ returns) ** 2)
    named = {
        "Value": figure(evaluation.value),
        "Standard deviation of the undiscounted return": figure(float(deviation)),
    }
    heading = "State" if len(shown) == len(visits) else f"Most visited of {len(visits):,} states"
    grid = Grid([heading, "Visits", "V"], rows, labels=1)
    return html([title(f"A policy's exact values in {game}"), facts(named), grid])


def key_html(key: Key) -> str:
    return html(_key_blocks(key))


def _key_blocks(key: Key) -> list[Block]:
    """The key's summary, unless that needs an estimate or a wait."""
    game, deadline = key.game, time.monotonic() + SUMMARY_SECONDS

    def watch(_: float) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    def grade(policy: str | Mapping[int, float]) -> Grade:
        if not listed_key_of(game):
            raise TimeoutError
        return grade_in(game, policy if isinstance(policy, str) else table(policy), progress=watch)

    heading = f"The answer key to {game.id}"
    brief: list[Block] = [
        Text("key.q(observation) gives each action's Q-value, and key.best_action the best one."),
        Text('For the value of the best play, grade the policy "optimal" in this game.'),
    ]
    if key.gamma != 1 and not game.single_step:  # A summary speaks of undiscounted results.
        return [title(f"{heading}, with gamma={key.gamma:g}"), *brief]
    try:
        summary = summaries.summary(key, grade)
    except TimeoutError:
        return [title(heading), *brief]
    return [title(f"{heading}: {summary.subject}"), *summary.blocks]
