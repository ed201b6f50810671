import math
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy import integrate, optimize, stats
from stable_baselines3 import PPO, SAC

import truth
from reddog_env import grade, sampled, solve, table

STEPPED, CONTINUOUS = "InBetween-v0", "InBetweenContinuous-v0"


def test_every_deal_pays_as_the_cards_say():
    env, envs = gym.make(STEPPED, post=1.5), gym.make_vec(STEPPED, 1, post=1.5)
    for a, b, c in product(truth.RANKS, repeat=3):
        assert env.reset(options={"cards": [a, b, c]})[0] == truth.observed(a, b)
        envs.reset(options={"cards": [a, b, c]})
        _, reward, over, _, info = env.step(7)
        assert reward == pytest.approx(truth.growth(a, b, c, 0.7, post=1.5)) == envs.step([7])[1][0]
        assert (over, info["third"], info["raise"]) == (
            True,
            *((c, 0.7) if abs(a - b) > 1 else (0, 0)),
        )


@pytest.mark.parametrize(
    ("policy", "env_id", "options", "value"),
    [
        ("optimal", CONTINUOUS, {}, 0.004902103),
        ("optimal", STEPPED, {}, 0.004893853),
        ("optimal", STEPPED, {"post": 1}, 0.012808581),
        (table({spread: int(spread >= 8) for spread in range(1, 12)}), STEPPED, {}, -0.003934195),
    ],
)
def test_reference_values(policy, env_id, options, value):
    result = grade(policy, env_id, **options)
    assert (result.exact, result.value) == (True, pytest.approx(value, abs=1e-9))


@pytest.mark.parametrize("rules", [{}, {"decks": None, "pot": 0.3, "post": 3}])
def test_the_best_bet_is_the_one_that_a_search_finds(rules):
    key = solve(CONTINUOUS, **rules)
    for spread in (3, 8, 11):

        def loss(bet, at=spread):
            return -truth.mean_growth(lambda seen: bet * (seen == at), **rules)

        found = optimize.minimize_scalar(loss, bounds=(0, 1)).x
        assert (key.best_action(spread)[0] + 1) / 2 == pytest.approx(found, abs=1e-4)
    assert grade(key.best_action, CONTINUOUS, **rules).is_optimal


@pytest.mark.parametrize("env_id", [STEPPED, CONTINUOUS])
def test_a_bet_between_the_steps_has_its_true_worth(env_id):
    bets = {spread: spread / 13 for spread in range(1, 12)}
    true = truth.mean_growth(lambda spread: bets.get(spread, 0))
    assert grade(table(bets), env_id).value == pytest.approx(true)


def test_random_continuous_bets_are_not_worth_their_mean():
    true = integrate.fixed_quad(np.vectorize(lambda x: truth.mean_growth(lambda _: x)), 0, 1, n=14)
    assert grade("random", CONTINUOUS).value == pytest.approx(true[0], abs=1e-9)


@pytest.mark.parametrize("algorithm", [PPO, SAC])
def test_a_sampling_model_is_graded_at_its_true_worth(algorithm):
    model = algorithm("MlpPolicy", CONTINUOUS, policy_kwargs={"net_arch": []})
    with torch.no_grad():  # Every action is drawn from a standard Gaussian.
        for weights in model.policy.parameters():
            weights.zero_()
    bets = np.linspace(0, 1, 13)
    worth = np.polynomial.Chebyshev.fit(
        bets, [truth.mean_growth(lambda _, x=x: x) for x in bets], 12
    )
    squash = math.tanh if algorithm is SAC else lambda x: min(max(x, -1), 1)
    true = integrate.quad(
        lambda x: worth((squash(x) + 1) / 2) * stats.norm.pdf(x), -9, 9, points=[-1, 1]
    )
    assert grade(sampled(model), CONTINUOUS).value == pytest.approx(true[0], abs=1e-6)
    assert grade(model, CONTINUOUS).value > true[0] + 0.005


def test_played_hands_grow_as_solved():
    envs = gym.make_vec(STEPPED, 500_000, infos=False)
    spreads, _ = envs.reset(seed=0)
    rewards = envs.step(np.array([0] * 8 + [3, 5, 7, 8, 0])[spreads])[1]
    assert rewards.mean() == pytest.approx(solve(STEPPED).value, abs=4 * stats.sem(rewards))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pot": 0.5}, "pot × post is 1"), ({"post": 0.5}, "post must"), ({"trips": 9}, "option of")],
)
def test_options_that_make_no_game(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(STEPPED, **options)
