"""A leaderboard in sentences: who won, if anyone did, what each agent is, and what it was told."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from reddog_agents.runs.record import Record
from reddog_agents.training.recipes import PRESETS
from reddog_agents.wording import count, hands_in
from reddog_env.display.blocks import figure
from reddog_experiments.reports import statistics
from reddog_experiments.reports.standings import Board, Standing

LEVEL = 0.05
"""A lead is clear if a rank test over the seeds gives it less than this chance of being luck."""
_LEARNERS = "reddog_agents.learners."
_ALGORITHMS = {
    "stable_baselines3:PPO": "Stable-Baselines3's PPO, a policy gradient with clipped updates.",
    "stable_baselines3:A2C": "Stable-Baselines3's A2C, a plain actor-critic.",
    "stable_baselines3:DQN": "Stable-Baselines3's DQN, whose Huber loss learns median returns.",
    "stable_baselines3:SAC": "Stable-Baselines3's SAC, an actor-critic with an entropy bonus.",
    "stable_baselines3:TD3": "Stable-Baselines3's TD3, a deterministic actor-critic.",
    "sb3_contrib:RecurrentPPO": "PPO with an LSTM for a memory.",
    "reddog_agents.dqn:MeanDQN": "DQN with squared error, so that it learns mean returns.",
    f"{_LEARNERS}bandits:ucb": "A bandit that tries the action whose mean could be the highest.",
    f"{_LEARNERS}bandits:thompson": "A bandit that tries each action as often as it may be best.",
    f"{_LEARNERS}model_based:model_based": "Estimates what a stake returns at each spread.",
    f"{_LEARNERS}neural_q:neural_q": "A network that learns each action's worth from random play.",
    f"{_LEARNERS}policy_gradient:policy_gradient": "REINFORCE with a baseline.",
    f"{_LEARNERS}q_learning:q_learning": "Q-learning with a table.",
}
_HELP = {
    f"{_LEARNERS}model_based:model_based": "is told that a raise multiplies the result",
    "ShoeFeatures": "is given a feature that does the counting for it",
    "BankrollFeatures": "is given its chips and hands recoded as gauges",
}


def conclusion(board: Board) -> list[str]:
    """The first sentence is the headline."""
    if not board.standings:
        return []
    sentences = [_contest(board.standings)]
    given = {one.name: help_given(one.record) for one in board.standings}
    helped = {name: told for name, told in given.items() if told}
    sentences += [f"{name} {told}." for name, told in helped.items()]
    alone = [one for one in board.standings if one.name not in helped]
    if board.standings[0].name in helped and len(alone) > 1:
        sentences.append(f"Of the agents with no such help: {_contest(alone)}")
    budgets = [hands_in(one.steps, board.game) for one in board.standings]
    if max(budgets) > 1.2 * min(budgets):
        sentences.append(
            f"The agents trained on {count(min(budgets))} to {count(max(budgets))} hands, so their "
            "final regrets are not at equal cost. The charts compare them at equal hands."
        )
    return sentences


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


def description(record: Record) -> str:
    """The algorithm, and the settings in which this run differs from its preset."""
    own = f"{record.algorithm}. This report cannot tell what its code knows of the game."
    preset = PRESETS.get(record.agent.lower(), {}).get(record.make_game().name, {"n_envs": 1})
    changed = [f"{k}={v}" for k, v in record.settings.items() if v != preset.get(k)]
    settings = f" Settings of its own: {', '.join(changed)}." if changed else ""
    return _ALGORITHMS.get(record.algorithm, own) + settings


def help_given(record: Record) -> str | None:
    """The rest of a sentence about the agent, if it is known to be helped."""
    features = (record.settings.get("policy_kwargs") or {}).get("features_extractor_class")
    return _HELP.get(record.algorithm) or _HELP.get(str(features))
