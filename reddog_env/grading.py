"""Grades any policy against the answer key."""

from typing import Any

import numpy as np

from reddog_env import checks, estimating
from reddog_env.arrays import Floats, State, select
from reddog_env.baselines import BUILT_IN
from reddog_env.games import DEFAULT_ID, Game, OneHand, make_game
from reddog_env.grades import Grade, Ledger
from reddog_env.keys import ExactKey, key_of
from reddog_env.models import greedy
from reddog_env.playing import sample_play
from reddog_env.policies import Adapter, Policy, plain
from reddog_env.streams import check_seed

MAX_EPISODES = 10_000_000
PROBE_HANDS = 4096
"""About how many hands a policy is tried on, to see whether it is random or has a memory."""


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
    bound, key = bind(policy, game), key_of(game)
    steady = bound.pure or (not bound.remembers and _repeats_itself(bound, game))
    if steady and isinstance(key, ExactKey):
        return _compute(bound, key)
    # A function may keep a memory of its own, which episodes side by side would muddle.
    alone = not (steady or bound.forget or isinstance(game, OneHand))
    return estimating.estimate(bound, key, episodes, seed, 1 if alone else estimating.LANES)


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


def _repeats_itself(policy: Policy, game: Game) -> bool:
    """Whether it answers alike in play, episode by episode, and in no order at all."""
    states, answers = sample_play(policy, game, max(PROBE_HANDS // game.length, 2))
    in_order = np.arange(len(answers))
    for order in (in_order, np.random.default_rng(0).permutation(in_order)):
        # A network's float32 sums may round differently at another place in a batch.
        if not np.allclose(_ask(policy, select(states, order)), answers[order], 0, 1e-5):
            return False
    return True


def _ask(policy: Policy, states: State) -> Floats:
    if policy.forget:
        policy.forget()
    return policy.probabilities(states)


def _compute(policy: Policy, key: ExactKey) -> Grade:
    probabilities = _ask(policy, key.states)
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
