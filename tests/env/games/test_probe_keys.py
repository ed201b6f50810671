"""The probe games: their keys against values worked out by hand, and against play."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from reddog_env import batched, grade, solve

GAMMA = 0.5
LONG_SHOT, FAVOURITE = 16 / 50, 36 / 50  # The cards between 5 and 10, and between 2 and Q.
VALUES = {
    "push": 0,
    "rich hand": 4,
    "poor hand": -2,
    "leads to the rich hand": 1 + GAMMA * 4,
    "leads to the poor hand": 1 - GAMMA * 2,
    "win": 4,
    "loss": -2,
    "ends, showing the win": 1,
    "ends, showing the loss": 1,
    "first of three, to the win": 1 + GAMMA + GAMMA**2 * 4,
    "first of three, to the loss": 1 + GAMMA - GAMMA**2 * 2,
    "cut short of the win": 1 + GAMMA * 4,
    "cut short of the loss": 1 - GAMMA * 2,
    "long shot, 5 and 10": 6 * LONG_SHOT - (1 - LONG_SHOT),
    "long shot, 8 and K": 6 * LONG_SHOT - (1 - LONG_SHOT),
    "favourite, 2 and Q": 3 * FAVOURITE - 4 * (1 - FAVOURITE),
    "favourite, 4 and A": 3 * FAVOURITE - 4 * (1 - FAVOURITE),
    "easy choice": (1, -1),
    "second easy choice": (1, -1),
}
CHOICES = {
    "push": 0,
    "win": 4,
    "loss": -4,
    "small win": 1,
    "easy choice": (0.5, -0.5),
    "pay now, win later": (-0.5 + GAMMA * 4, 0.5 - GAMMA * 4),
    "ends either way": (0.5, -0.5),
    "one large win or two small": (4, 1 + GAMMA),
    "long shot or a push": (8 * LONG_SHOT - (1 - LONG_SHOT), 0),
}
# Three opening hands have no choice and add up to 0, and each of five choices comes twice.
BEST_CHOICES = 2 * (0.5 + 3.5 + 0.5 + 4 + 1.88) / 13


@pytest.mark.parametrize(("stem", "hands"), [("ProbeValues", VALUES), ("ProbeChoices", CHOICES)])
def test_each_hand_is_worth_what_its_rule_says(stem, hands):
    key, expected = solve(f"{stem}-v0", gamma=GAMMA), {}
    for name, worth in hands.items():
        if isinstance(worth, tuple):
            expected |= {f"{name}: call": worth, f"{name}: raise": worth[::-1]}
        else:
            expected[name] = worth, worth
    seen = np.eye(len(expected), dtype=np.float32)
    assert key.q(seen) == pytest.approx(np.array([expected[name] for name in key.game.names]))
    assert key.best_action(seen).tolist() == [": raise" in name for name in key.game.names]


@pytest.mark.parametrize(
    ("env_id", "action"),
    [("ProbeChoices-v0", 0), ("ProbeChoices-v0", 1), ("ProbeChoicesContinuous-v0", [0.0])],
)
def test_play_returns_the_graded_value(env_id, action):
    envs = gym.make_vec(env_id, 4000)
    envs.reset(seed=0)
    actions = np.array([action] * 4000)
    _, first, over, *_ = envs.step(actions)
    returns = first + envs.step(actions)[1] * ~over
    result = grade(batched(lambda seen: actions[: len(seen)]), env_id, episodes=2000)
    error = np.hypot(stats.sem(returns), result.value_stderr)
    assert result.value == pytest.approx(returns.mean(), abs=4 * error)
    assert result.optimal_value == pytest.approx(BEST_CHOICES)


@pytest.mark.parametrize("twin", ["", "Continuous"])
def test_one_table_plays_as_a_batch_does_and_stops_after_two_hands(twin):
    env, envs = gym.make(f"ProbeValues{twin}-v0"), gym.make_vec(f"ProbeValues{twin}-v0", 60)
    seen, _ = envs.reset(seed=list(range(60)))
    envs.action_space.seed(0)
    actions = envs.action_space.sample()
    steps = [envs.step(actions)[:4] for _ in range(2)]
    for table in range(60):
        assert np.array_equal(env.reset(seed=table)[0], seen[table])
        for outcome in steps[: 1 if steps[0][2][table] else 2]:
            np.testing.assert_equal(env.step(actions[table])[:4], [one[table] for one in outcome])
    assert not steps[0][3].any()
    assert (steps[0][2] | steps[1][3]).all()


def test_the_best_play_wins_the_best_value():
    key, envs = solve("ProbeChoices-v0"), gym.make_vec("ProbeChoices-v0", 4000)
    seen, first, over, *_ = envs.step(key.best_action(envs.reset(seed=0)[0]))
    returns = first + envs.step(key.best_action(seen))[1] * ~over
    assert returns.mean() == pytest.approx(BEST_CHOICES, abs=4 * stats.sem(returns))
