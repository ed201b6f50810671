import random

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax

import reddog_env
import truth
from reddog_env import collect, evaluate, grade, solve, stochastic
from reddog_env.core.arrays import select
from reddog_env.core.streams import split_seed

BANKROLL = "RedDogBankroll-v0"
SHORT = {"chips": 6, "goal": 14, "hands": 3, "ante": 2}
LISTED = [BANKROLL, "RedDogBankrollFlat-v0", "RedDogBankrollPaytables-v0"]


def small(env_id):
    return SHORT | ({"num_paytables": 3} if "Paytables" in env_id else {})


@pytest.mark.parametrize("env_id", LISTED)
def test_the_api_takes_its_own_arrays(env_id):
    options = small(env_id)
    key, mine = solve(env_id, **options), evaluate("random", env_id, **options)
    assert grade(stochastic(mine.probabilities), env_id, **options).value == pytest.approx(
        mine.value
    )
    assert grade(reddog_env.q_values(key.q(key.observations)), env_id, **options).q_error == 0
    assert grade(key.best_action(key.observations), env_id, **options).is_optimal
    assert np.array_equal(key.index(key.observations), np.arange(len(mine.v)))
    assert key.index(select(key.observations, 17)) == 17
    with pytest.raises(ValueError, match=r"rows, but key\.observations has"):
        grade(stochastic(mine.probabilities[1:]), env_id, **options)


@pytest.mark.parametrize("env_id", [BANKROLL, "RedDogPaytables-v0"])
def test_the_command_takes_them_too(reddog, env_id):
    options = SHORT if env_id == BANKROLL else {"num_paytables": 3}
    key = solve(env_id, **options)
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
    for array in (key.q(key.observations), key.best_action(key.observations)):
        np.save("table.npy", array)
        assert reddog(f"grade table.npy --json --env {env_id}{flags}").json["is_optimal"]


@pytest.mark.parametrize(("chips", "hands_left"), [(14, 1), (6, 0), (7, 3)])
def test_a_state_without_a_decision_has_no_row(chips, hands_left):
    with pytest.raises(ValueError, match="has no row"):
        solve(BANKROLL, **SHORT).index({"spread": 3, "chips": chips, "hands_left": hands_left})


def test_exact_gradient_ascent_nears_the_best_play():
    logits = np.zeros_like(evaluate("random", BANKROLL, **SHORT).q)
    for _ in range(60):
        mine = evaluate(stochastic(softmax(logits, axis=1)), BANKROLL, **SHORT)
        logits += 2000 * mine.gradient
    assert mine.value == pytest.approx(truth.visit_chance(**SHORT), abs=0.002)


@pytest.mark.parametrize(
    "env_id", [*LISTED, "RedDog-v0", "RedDogMemory-v0", "RedDogCounterFlat-v0"]
)
def test_the_log_is_what_an_env_gives_for_those_actions(env_id):
    options = small(env_id) if env_id in LISTED else {}
    log, env = collect("random", env_id, episodes=6, seed=3, **options), gym.make(env_id, **options)
    assert (log.states is None) == ("Memory" in env_id or "Counter" in env_id)
    assert np.allclose(log.probabilities, 1 / env.action_space.n)
    step = 0
    for episode, seed in enumerate(split_seed(3, 6).tolist()):
        (seen, _), over = env.reset(seed=seed), False
        while not over:
            np.testing.assert_equal(select(log.observations, step), seen)
            assert log.states is None or log.states[step] == solve(env_id, **options).index(seen)
            seen, reward, over, _, _ = env.step(log.actions[step])
            np.testing.assert_equal(select(log.next_observations, step), seen)
            found = log.episodes[step], log.rewards[step], log.terminated[step]
            assert found == (episode, reward, over)
            step += 1
    assert step == len(log.rewards)


def test_importance_sampling_on_the_log_finds_another_policys_value():
    log = collect(stochastic(lambda _: [0.5, 0.2, 0.3]), BANKROLL, episodes=60_000, **SHORT)
    assert np.array_equal(log.probabilities, np.array([0.5, 0.2, 0.3])[log.actions])
    weights = np.exp(np.bincount(log.episodes, np.log(1 / 3 / log.probabilities)))
    true = truth.visit_chance(**SHORT, policy=lambda *_: [1 / 3] * 3)
    assert np.mean(weights * np.bincount(log.episodes, log.rewards)) == pytest.approx(
        true, abs=0.008
    )


@pytest.mark.parametrize(
    ("policy", "env_id", "cause"),
    [
        (lambda _: random.randrange(5), "RedDog-v0", "probabilities of its actions are unknown"),
        (reddog_env.stateful(lambda: lambda _: random.randrange(5)), BANKROLL, "are unknown"),
        ("random", "RedDogContinuous-v0", "has a density"),
        (reddog_env.table(dict.fromkeys(range(1, 12), 0.1)), "RedDog-v0", "0.1 is not an action"),
    ],
)
def test_a_probability_that_is_not_known_is_not_made_up(policy, env_id, cause):
    with pytest.raises(ValueError, match=cause):
        collect(policy, env_id, episodes=10)


@pytest.mark.end_to_end
def test_a_recurrent_model_is_logged_only_when_it_is_greedy():
    from sb3_contrib import RecurrentPPO

    model = RecurrentPPO("MlpLstmPolicy", gym.make("RedDogMemoryFlat-v0"), seed=0)
    assert (collect(model, episodes=2).probabilities == 1).all()
    with pytest.raises(ValueError, match="are unknown"):
        collect(reddog_env.sampled(model), episodes=2)
