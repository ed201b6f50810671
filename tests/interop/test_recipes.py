"""Runs the scripts of docs/libraries.md against the real libraries. See `make interop`."""

import runpy

import gymnasium as gym
import numpy as np
import pytest
from torchrl.envs import GymEnv, check_env_specs

import reddog_env
from snippets import ROOT

NAMES = "d3rlpy_offline", "plain_dqn", "tianshou_dqn", "torchrl_ppo"
SCRIPTS = [ROOT / f"experiments/recipes/{name}.py" for name in NAMES]
every_script = pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)


@every_script
def test_it_learns_the_hand_game_and_its_values(script):
    grade = runpy.run_path(str(script), run_name="__main__")["grade"]
    assert grade.regret < 0.005
    assert abs(grade.critic_bias) < 0.03
    assert grade.critic_rmse < 0.1


class Treadmill(gym.Env):
    """Half of the episodes pay 1 and end. The rest pay 0.1 a step, until a time limit cuts them."""

    observation_space = gym.spaces.Box(0, 1, (2,))
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ends = bool(self.np_random.integers(2))
        return self.seen(), {}

    def step(self, action):
        return self.seen(), 1.0 if self.ends else 0.1, self.ends, False, {}

    def seen(self):
        return np.array([self.ends, not self.ends], np.float32)


@every_script
def test_it_bootstraps_at_a_time_limit_and_not_at_an_ending(script, monkeypatch):
    def batch(num_envs, autoreset_mode="NextStep", infos=True):
        makers = [lambda: gym.wrappers.TimeLimit(Treadmill(), 2)] * num_envs
        return gym.vector.SyncVectorEnv(makers, autoreset_mode=autoreset_mode)

    spec = gym.envs.registration.EnvSpec("Treadmill-v0", vector_entry_point=batch)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    monkeypatch.setattr(reddog_env, "q_values", lambda values: values)
    monkeypatch.setattr(reddog_env, "with_critic", lambda policy, values: values)
    train = runpy.run_path(str(script))["train"]
    train.__globals__.update(GAMMA=0.5, BATCH=64)  # So that the values settle soon.

    values = train(spec.id, 10_000, 1000)(np.eye(2, dtype=np.float32))
    assert [row.mean().item() for row in values] == pytest.approx([1, 0.1 / (1 - 0.5)], abs=0.02)


def test_torchrl_opens_an_id_with_gym_env():
    env = GymEnv("reddog_env:RedDogFlat-v0", categorical_action_encoding=True)
    check_env_specs(env)
    assert len(env.rollout(100, break_when_any_done=False)) == 100
