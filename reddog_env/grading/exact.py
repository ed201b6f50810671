"""Grades by computing, for a policy without a memory in a game whose states can be listed."""

from reddog_env.grading.ledger import Ledger
from reddog_env.grading.results import Grade, Progress
from reddog_env.keys import ExactKey
from reddog_env.policies import Policy


def compute(policy: Policy, key: ExactKey, progress: Progress) -> Grade:
    ledger, regret, q_errors = Ledger(key), 0.0, []
    for stage in key.walk(policy.choose_afresh):
        # Summed over decisions, regret is best - value, but rounding cannot hide a 0 or fake one.
        regret += float(stage.visits @ ledger.add(stage.states, stage.choices, stage.visits))
        ledger.keep_costliest()
        if policy.q_values:
            q_errors.append(abs(policy.q_values(stage.states) - key.values(stage.states)).max())
        progress(stage.progress)
    return Grade(
        value=stage.value if regret else float(key.value),
        optimal_value=float(key.value),
        regret=regret,
        regret_by_decision=ledger.by_decision(1),
        exact=True,
        stderr=0.0,
        is_optimal=ledger.flawless,
        mistakes=ledger.mistakes(1),
        spreads=ledger.spreads(1),
        q_error=float(max(q_errors)) if q_errors else None,
    )
