"""Grades, evaluations and keys as tables in a notebook, which styles them as it does any table."""

import time
from collections.abc import Mapping

import numpy as np

from reddog_env.display.blocks import Block, Grid, Row, Text, facts, title
from reddog_env.display.wording import figure, with_error
from reddog_env.games import Game
from reddog_env.grading import Evaluation, Grade, grade_in
from reddog_env.keys import Key, listed_key_of
from reddog_env.policies import table

MAX_MISTAKES, MAX_STATES = 5, 13
PATIENCE_SECONDS = 1


def grade_blocks(grade: Grade) -> list[Block]:
    named = {
        "Regret": with_error(grade.regret, grade.stderr),
        "Value": with_error(grade.value, grade.value_stderr),
        "Best value": figure(grade.optimal_value),
    }
    if len(kinds := grade.regret_by_decision or {}) > 1:
        named |= {f"Regret on {kind}s": figure(regret) for kind, regret in kinds.items()}
    if (counting := grade.counting) and counting.share is not None:
        named["Counting gain won"] = f"{counting.share:.1%} ± {counting.share_stderr:.1%}"
    errors = {
        "Learned values: bias": grade.critic_bias,
        "Learned values: root-mean-square error": grade.critic_rmse,
        "Q-values: largest error": grade.q_error,
    }
    named |= {name: figure(error) for name, error in errors.items() if error is not None}
    kind = "Exact grade" if grade.exact else f"Grade estimated over {grade.episodes:,} episodes"
    notes = [Text(grade.critic_note)] if grade.critic_note else []
    return [title(kind), facts(named), *notes, *_mistakes(grade)]


def _mistakes(grade: Grade) -> list[Block]:
    if not (worst := sorted(grade.mistakes, key=lambda one: -one.cost)[:MAX_MISTAKES]):
        return [Text("No mistakes.")] if grade.is_optimal else []
    rows = [
        Row([_situation(one.situation), f"{one.chosen:.4g}", f"{one.best:.4g}", figure(one.cost)])
        for one in worst
    ]
    heading = "Costliest mistakes" if len(worst) < len(grade.mistakes) else "Mistakes"
    return [Grid([heading, "Chosen", "Best", "Cost"], rows, labels=1)]


def _situation(parts: Mapping[str, int]) -> str:
    named = (f"{name.replace('_', ' ')} {part}" for name, part in parts.items())
    return ", ".join(named) or "the ante"


def evaluation_blocks(evaluation: Evaluation, game: Game) -> list[Block]:
    visits, (returns, chances) = evaluation.visits, evaluation.returns
    shown = np.sort(np.argsort(-visits, kind="stable")[:MAX_STATES])
    states = game.state_of(evaluation.observations)
    rows = [
        Row(
            [
                _situation({name: column[at] for name, column in states.items()}),
                figure(visits[at]),
                figure(evaluation.v[at]),
            ]
        )
        for at in shown
    ]
    deviation = np.sqrt(chances @ (returns - chances @ returns) ** 2)
    named = {
        "Value": figure(evaluation.value),
        "Standard deviation of the undiscounted return": figure(float(deviation)),
    }
    heading = "State" if len(shown) == len(visits) else f"Most visited of {len(visits):,} states"
    return [
        title(f"A policy's exact values in {game.id}"),
        facts(named),
        Grid([heading, "Visits", "V"], rows, labels=1),
    ]


def key_blocks(key: Key) -> list[Block]:
    """The key's summary, unless that needs an estimate or a wait."""
    game, deadline = key.game, time.monotonic() + PATIENCE_SECONDS

    def watch(_: float) -> None:
        if time.monotonic() > deadline:
            raise TimeoutError

    def grade(policy: str | Mapping[int, float]) -> Grade:
        if not listed_key_of(game):
            raise TimeoutError
        return grade_in(game, policy if isinstance(policy, str) else table(policy), progress=watch)

    heading = f"The answer key to {game.id}"
    brief: list[Block] = [
        Text("key.q(observation) gives each action's worth, and key.best_action the best one."),
        Text('For the value of the best play, grade the policy "optimal" in this game.'),
    ]
    if key.gamma != 1 and not game.single_step:  # A summary speaks of undiscounted results.
        return [title(f"{heading}, with gamma={key.gamma:g}"), *brief]
    try:
        summary = key.summary(grade)
    except TimeoutError:
        return [title(heading), *brief]
    return [title(f"{heading}: {summary.subject}"), *summary.blocks]
