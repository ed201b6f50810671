"""Grades by computing, for a policy without a memory in a game whose states can be listed."""

from reddog_env.core.actions import Choices
from reddog_env.grading.ledger import Ledger
from reddog_env.grading.results import Grade, Progress
from reddog_env.grading.values import CriticErrors
from reddog_env.keys import ExactKey
from reddog_env.policies import Policy


def compute(policy: Policy, key: ExactKey, progress: Progress) -> Grade:
    ledger, errors, regret, stages = Ledger(key), CriticErrors(policy, key), 0.0, []
    for stage in key.walk(policy.choose_afresh):
        # Summed over decisions, regret is best - value, but rounding cannot hide a 0 or fake one.
        regrets = ledger.add(stage.states, stage.choices, stage.met, stage.visits)
        regret += float(stage.visits @ regrets)
        ledger.keep_costliest()
        errors.add_q_values(stage.states, stage.met)
        if policy.values.critic:  # Its truth is worked out backwards, from the whole policy.
            stages.append(stage)
        progress(stage.progress)
    if stages:
        v, _ = key.own_values(Choices.concatenate([one.choices for one in reversed(stages)]))
        for one in stages:
            errors.add_critic(one.states, v[key.index(one.states)], one.met)
    return Grade(
        value=stage.value if regret else float(key.value),
        optimal_value=float(key.value),
        regret=regret,
        regret_by_decision=ledger.by_decision(1),
        gamma=key.gamma,
        exact=True,
        stderr=0.0,
        is_optimal=ledger.flawless,
        mistakes=ledger.mistakes(1),
        spreads=ledger.spreads(1),
        **errors.fields(exact=True),
    )
