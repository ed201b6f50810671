"""What a report says about each agent: its algorithm, its settings, and any help it is given."""

from reddog_agents.runs.record import Record
from reddog_agents.training.recipes import PRESETS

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
    f"{_LEARNERS}neural_q:neural_q": "A network that learns each action's value from random play.",
    f"{_LEARNERS}policy_gradient:policy_gradient": "REINFORCE with a baseline.",
    f"{_LEARNERS}q_learning:q_learning": "Q-learning with a table.",
}
_HELP = {
    f"{_LEARNERS}model_based:model_based": "is told that a raise multiplies the result",
    "ShoeFeatures": "is given a feature that does the counting for it",
    "PaytableFeatures": "is shown which payout belongs to its spread",
    "BankrollPaytableFeatures": "is given gauges, and shown which payout belongs to its spread",
    "BankrollFeatures": "is given its chips and hands recoded as gauges",
}


def description(record: Record) -> str:
    """The algorithm, and the settings in which this run differs from its preset."""
    own = f"{record.algorithm}. This report cannot tell what its code knows of the game."
    preset = PRESETS.get(record.agent.lower(), {}).get(record.make_game().name, {"n_envs": 1})
    changed = [f"{k}={v}" for k, v in record.settings.items() if v != preset.get(k)]
    settings = f" Settings of its own: {', '.join(changed)}." if changed else ""
    return _ALGORITHMS.get(record.algorithm, own) + settings


def help_given(record: Record) -> str | None:
    """What the agent is told about the game, as the end of a sentence. None if nothing known."""
    features = (record.settings.get("policy_kwargs") or {}).get("features_extractor_class")
    return _HELP.get(record.algorithm) or _HELP.get(str(features))
