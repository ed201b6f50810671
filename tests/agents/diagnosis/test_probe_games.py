"""The probe's ids, in every way that a training function may use them."""

import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import reddog_agents
from reddog_agents.diagnosis.equations import true_values
from reddog_agents.diagnosis.games import LopsidedGame, ProbeGame, ValueGame
from reddog_agents.diagnosis.probe.log import LOG_VARIABLE, STEP
from reddog_env import RecordRegret

GAMES = [ProbeGame(), ValueGame(flat=True), ValueGame(continuous=True, flat=True)]
IDS = [game.importing_id for game in (*GAMES, LopsidedGame(continuous=True, flat=True))]
VALUES = ValueGame().importing_id
LONG_SHOT, FAVOURITE = 0.32 * 6 - 0.68, 0.72 * 3 - 0.28 * 4
REWARDS = [0, 4, -2, 1, 1, 4, -2, *[1] * 6, *[LONG_SHOT] * 2, *[FAVOURITE] * 2, 1, -1, 1, -1]
"""For a raise."""


def test_the_true_values_are_those_worked_out_by_hand():
    sure = [0, 4, -2, 3, 0, 4, -2, 1, 1, 2.5, 1, 3, 0]
    assert true_values(0.5) == pytest.approx([*sure, *REWARDS[13:17], 1, 1, 1, 1])


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_the_table_of_values_pays_and_ends_as_stated(mode):
    envs = gym.make_vec(VALUES, 50, mode)
    seen, restarts, rows = envs.reset(seed=0)[0], np.zeros(50, bool), []
    for _ in range(200):
        after, rewards, terminated, truncated, _ = envs.step(np.ones(50, int))
        rows.append(np.column_stack([seen, rewards, terminated, truncated])[~restarts])
        seen, restarts = after, terminated | truncated
    hands, rewards, terminated, truncated = np.concatenate(rows).T
    for hand, expected in enumerate(REWARDS):
        paid = rewards[hands == hand]
        assert paid.mean() == pytest.approx(expected, abs=4 * paid.std() / len(paid) ** 0.5)
    assert set(hands[terminated == 0]) == {3, 4, 9, 10, 11, 12}
    assert set(hands[truncated > terminated]) == {11, 12}


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("env_id", IDS[1:])  # A choice may change the next episode's reward.
def test_a_probe_keeps_gymnasiums_contract_and_can_be_recorded(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)
    env = RecordRegret(gym.make(env_id))
    env.reset()
    env.step(env.action_space.sample())
    assert (env.steps, env.spec.max_episode_steps) == (1, gym.spec(env_id).max_episode_steps)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", IDS)
def test_a_copy_plays_alike_and_is_logged_apart(env_id, clone, make, tmp_path, monkeypatch):
    monkeypatch.setenv(LOG_VARIABLE, str(tmp_path / "log"))
    env = make(env_id)
    env.reset(seed=0)
    other = clone(env)
    for _ in range(10):
        action = env.action_space.sample()
        assert data_equivalence(env.step(action), other.step(action))
        assert data_equivalence(env.reset(), other.reset())
    assert len(set(np.fromfile(tmp_path / "log", STEP)["env"])) == 2


@pytest.mark.end_to_end
def test_only_a_probes_own_id_registers_it_in_a_new_process():
    program = f"""
import gymnasium as gym, reddog_env
assert not [one for one in gym.registry if "Probe" in one]
gym.make({VALUES!r}).reset()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.end_to_end
@pytest.mark.parametrize("continuous", [False, True])
def test_a_function_may_use_our_vec_env_and_callback(continuous):
    from stable_baselines3 import A2C

    def train(env_id, steps, seed):
        model = A2C("MlpPolicy", reddog_agents.RedDogVecEnv(env_id, 4), seed=seed)
        return model.learn(steps, reddog_agents.RegretCallback())

    found = reddog_agents.diagnose(train, steps=5, continuous=continuous, here=True)
    assert found.has_values
    assert not any(one.result == "fail" for one in found.checks)  # Grading is not training.
