"""Grades any policy against the answer key."""

from typing import Any

import numpy as np

from reddog_env import checks, estimating
from reddog_env.arrays import Floats, State, select
from reddog_env.games import DEFAULT_ID, Game, OneHand, make_game
from reddog_env.grades import Grade, Ledger
from reddog_env.keys import ExactKey, key_of
from reddog_env.models import first_states, greedy
from reddog_env.policies import BUILT_IN, Adapter, Policy, plain
from reddog_env.streams import check_seed

MAX_EPISODES = 10_000_000
REPEATS = 8192
"""A policy that may be random gives at least about this many further answers, to be compared."""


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
    `stochastic`, `batched` or `sampled`.

    The grade is computed exactly, unless the game deals through a shoe, or the policy has a memory
    or answers differently when asked again. Then it is estimated by playing `episodes` dealt from
    `seed`, and says so.
    """
    game = make_game(env_id, **options)
    if episodes is not None:
        episodes = checks.whole("episodes", episodes, 2, MAX_EPISODES)
    return grade_in(game, policy, episodes, check_seed(seed))


def grade_in(game: Game, policy: Any, episodes: int | None = None, seed: int = 0) -> Grade:
    bound, key, lanes = bind(policy, game), key_of(game), estimating.LANES
    if bound.forget is None:
        states = key.states if isinstance(key, ExactKey) else first_states(game, 512)
        answers = bound.probabilities(states)
        if bound.pure or _answers_again(bound, states, answers):
            if isinstance(key, ExactKey):
                return _compute(bound, key, answers)
        elif not isinstance(game, OneHand):
            lanes = 1  # It may keep a memory of its own, which episodes side by side would muddle.
    return estimating.estimate(bound, key, episodes, seed, lanes)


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


def _answers_again(policy: Policy, states: State, answers: Floats) -> bool:
    """Whether the policy repeats itself when asked in another order, which a memory would not."""
    count = len(answers)
    order = np.random.default_rng(0).permutation(max(REPEATS // count, 1) * count) % count
    # A network's float32 sums may round differently at another place in a batch.
    return np.allclose(policy.probabilities(select(states, order)), answers[order], 0, 1e-5)


def _compute(policy: Policy, key: ExactKey, probabilities: Floats) -> Grade:
    value, visits = key.evaluate(probabilities)
    ledger, best, q_error = Ledger(key), float(key.value), None
    # Summed over decisions, regret equals best - value, but rounding cannot hide a 0 or fake one.
    regrets = ledger.add(key.states, probabilities, key.costs(key.states), visits)
    regret = float((visits * regrets).sum())
    if policy.q_values:
        q_error = float(abs(policy.q_values(key.states) - key.values(key.states)).max())
    return Grade(
        value=float(value) if regret else best,
        optimal_value=best,
        regret=regret,
        exact=True,
        stderr=0.0,
        is_optimal=not regret,
        mistakes=ledger.mistakes(1),
        spreads=ledger.spreads(1),
        q_error=q_error,
    )
