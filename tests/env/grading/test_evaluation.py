"""`evaluate` and the keys' arrays, against play, finite differences and a planner."""

import gymnasium as gym
import numpy as np
import pytest
from mdptoolbox.mdp import FiniteHorizon
from scipy import special, stats

import truth
from reddog_env import evaluate, grade, solve, stateful, stochastic

BANKROLL = "RedDogBankroll-v0"
SMALL = {"chips": 4, "goal": 9, "hands": 4, "ante": 2}
GAMES = [("RedDog-v0", {}), ("InBetween-v0", {}), (BANKROLL, SMALL)]


def rows(seen):
    return (
        list(zip(*(seen[name] for name in sorted(seen)), strict=True))
        if type(seen) is dict
        else seen
    )


def softmax_policy(env_id, options):
    """Random logits, a function from observations to their rows, and the policy for any logits."""
    key = solve(env_id, **options)
    places = {one: place for place, one in enumerate(rows(key.observations))}

    def index(seen):
        return [places[one] for one in rows(seen)]

    def policy(logits):
        return stochastic(lambda seen: special.softmax(logits[index(seen)], axis=1), batched=True)

    return np.random.default_rng(0).normal(size=key.q(key.observations).shape), index, policy


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_against_played_episodes(env_id, options):
    logits, index, policy = softmax_policy(env_id, options)
    found, count, rng = (
        evaluate(policy(logits), env_id, gamma=0.8, **options),
        40_000,
        np.random.default_rng(0),
    )
    envs = gym.make_vec(env_id, count, **options)
    seen, playing, steps = envs.reset(seed=0)[0], np.ones(count, bool), []
    while playing.any():
        states, actions = np.zeros(count, int), np.zeros(count, int)
        live = {k: v[playing] for k, v in seen.items()} if type(seen) is dict else seen[playing]
        states[playing] = index(live)
        actions = (logits[states] + rng.gumbel(size=(count, logits.shape[1]))).argmax(axis=1)
        seen, rewards, over, *_ = envs.step(actions)
        steps.append((states, actions, rewards * playing, playing))
        playing = playing & ~over
    states, actions, rewards, playing = map(np.array, zip(*steps, strict=True))
    discounts = 0.8 ** np.arange(len(steps))[:, None]
    to_come = (rewards * discounts)[::-1].cumsum(axis=0)[::-1] / discounts
    assert found.value == pytest.approx(to_come[0].mean(), abs=4 * stats.sem(to_come[0]))
    visits = np.bincount(states.ravel(), (playing * discounts).ravel(), len(logits)) / count
    assert found.visits == pytest.approx(visits, abs=0.007)
    for estimates in (found.v[states], found.q[states, actions]):
        errors = ((to_come - estimates) * (estimates - estimates.mean()))[playing]
        assert abs(errors.mean()) < 4 * stats.sem(errors)
    values, chances = found.returns
    played = np.isclose(rewards.sum(axis=0)[:, None], values).mean(axis=0)
    assert (played.sum(), chances) == (pytest.approx(1), pytest.approx(played, abs=0.01))
    assert grade(policy(logits), env_id, gamma=0.8, **options).value == pytest.approx(found.value)


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_the_gradient_against_finite_differences(env_id, options):
    logits, _, policy = softmax_policy(env_id, options)
    step = 1e-5 * np.random.default_rng(1).normal(size=logits.shape)
    below, here, above = (
        evaluate(policy(logits + sign * step), env_id, gamma=0.9, **options) for sign in (-1, 0, 1)
    )
    assert (here.gradient * step).sum() == pytest.approx(
        (above.value - below.value) / 2, rel=1e-5, abs=0
    )


@pytest.mark.parametrize(("env_id", "options"), GAMES)
def test_a_planner_finds_the_keys_values(env_id, options):
    key = solve(env_id, gamma=0.9, **options)
    transitions, rewards, start = key.mdp()
    planner = FiniteHorizon(transitions, rewards, 0.9, 4)
    planner.run()
    assert planner.V[:-1, 0] == pytest.approx(key.q(key.observations).max(axis=1))
    assert start @ planner.V[:, 0] == pytest.approx(float(key.value))


def test_a_large_mdp_is_sparse():
    transitions, rewards, start = solve(BANKROLL, hands=8).mdp()
    v = np.zeros(len(start))
    for _ in range(8):
        v = np.max([rewards[:, a] + matrix @ v for a, matrix in enumerate(transitions)], axis=0)
    assert transitions[0].nnz < 30 * len(start)
    assert start @ v == pytest.approx(solve(BANKROLL, hands=8).value)


def test_a_continuous_policy_has_values_but_no_rows():
    found = evaluate(lambda spread: [0.2], "InBetweenContinuous-v0")
    assert found.visits @ found.v == pytest.approx(truth.mean_growth(lambda spread: 0.6))
    assert solve("InBetweenContinuous-v0").q(
        found.observations, np.full((13, 1), 0.2)
    ) == pytest.approx(found.v)
    with pytest.raises(ValueError, match="continuous"):
        _ = found.gradient


@pytest.mark.parametrize("game", ["RedDog", "RedDogShoe", "RedDogBankroll", "InBetweenContinuous"])
def test_keys_read_batches_and_flat_observations(game):
    plain, flat = (gym.make_vec(f"{game}{twin}-v0", 13).reset(seed=0)[0] for twin in ("", "Flat"))
    env = gym.make(f"{game}-v0")
    singly = [env.reset(seed=table * 2**40)[0] for table in range(13)]
    for key in (solve(f"{game}-v0"), solve(f"{game}Flat-v0")):
        for read in (key.q, key.best_action):
            expected = [read(one) for one in singly]
            for found in (read(plain), read(flat), [read(one) for one in flat]):
                assert np.array_equal(found, expected)
        with pytest.raises(ValueError, match="needs an observation"):
            key.q(flat[:, ::-1] - 0.5)


@pytest.mark.parametrize(
    ("policy", "env_id", "options", "message"),
    [
        ("seven", "RedDogShoe-v0", {}, "too many states"),
        (stateful(lambda: lambda seen: 0), BANKROLL, {}, "memory"),
        ("seven", BANKROLL, {"gamma": 1.5}, "gamma must"),
    ],
)
def test_what_is_not_known_is_refused(policy, env_id, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(policy, env_id, **options)
