"""Grades any policy against the answer key."""

from dataclasses import replace
from functools import partial
from typing import Any

from reddog_env import checks
from reddog_env.baselines import BUILT_IN
from reddog_env.estimating import Progress, estimate
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grades import Grade, Ledger
from reddog_env.keys import ExactKey, key_of
from reddog_env.models import greedy
from reddog_env.policies import Adapter, Policy, plain
from reddog_env.probing import ask, is_steady
from reddog_env.streams import check_seed

MAX_EPISODES = 10_000_000


def grade(
    policy: Any,
    env_id: str = DEFAULT_ID,
    *,
    episodes: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Grade:
    """How far a policy falls short of the best one, in the game `env_id` with `options`.

    `policy` is a function from one observation to one action, an object with Stable-Baselines3's
    `predict` (played greedily), a built-in name such as "seven", or an adapter: `table`,
    `stochastic`, `batched`, `stateful` or `sampled`. Its `reset()`, if it has one, is called before
    each episode.

    The grade is computed exactly, unless the game deals through a shoe, or the policy has a memory
    or answers differently when asked again. Then it is estimated by playing `episodes` dealt from
    `seed`, and says so.
    """
    return grade_in(make_game(env_id, **options), policy, episodes, seed)


def grade_in(
    game: Game,
    policy: Any,
    episodes: int | None = None,
    seed: int = 0,
    progress: Progress = lambda share: None,
) -> Grade:
    if episodes is not None:
        episodes = checks.whole("episodes", episodes, 2, MAX_EPISODES)
    seed, bound, key = check_seed(seed), bind(policy, game), key_of(game)
    # A function that will only be played, and in turn, has no need to be steady.
    matters = isinstance(key, ExactKey) or not bound.raise_on or bound.refusal
    if matters and not (bound.pure or bound.remembers) and is_steady(bound, game):
        bound = replace(bound, pure=True)
    if bound.pure and isinstance(key, ExactKey):
        return _compute(bound, key, progress)
    return estimate(bound, key, episodes, seed, progress)


def bind(policy: Any, game: Game) -> Policy:
    if isinstance(policy, str):
        policy = BUILT_IN[checks.known("policy", policy, BUILT_IN)]
    elif hasattr(policy, "predict"):
        policy = greedy(policy)
    elif callable(policy):
        policy = plain(policy)
    if not isinstance(policy, Adapter):
        raise TypeError(
            f"a policy is a function, a model with predict, or a built-in name, not {policy!r}; "
            "a table of raises goes through reddog_env.table()"
        )
    return policy.bind(game)


def _compute(policy: Policy, key: ExactKey, progress: Progress) -> Grade:
    ledger, regret, q_errors = Ledger(key), 0.0, []
    for stage in key.walk(partial(ask, policy)):
        regrets = ledger.add(
            stage.states, stage.probabilities, key.costs(stage.states), stage.visits
        )
        ledger.keep_costliest()
        # Summed over decisions, regret is best - value, but rounding cannot hide a 0 or fake one.
        regret += float(stage.visits @ regrets)
        if policy.q_values:
            q_errors.append(abs(policy.q_values(stage.states) - key.values(stage.states)).max())
        progress(stage.progress)
    return Grade(
        value=stage.value if regret else float(key.value),
        optimal_value=float(key.value),
        regret=regret,
        exact=True,
        stderr=0.0,
        is_optimal=not regret,
        mistakes=ledger.mistakes(1),
        spreads=ledger.spreads(1),
        q_error=float(max(q_errors)) if q_errors else None,
    )
