"""What a script's logged steps show: which are its training, and how it does on its real task."""

import sys

import numpy as np
import pytest

from reddog_agents.diagnosis import checks, scripts
from reddog_agents.diagnosis.probe.choices import hands_of
from reddog_agents.diagnosis.probe.log import STEP
from reddog_agents.diagnosis.processes import Script
from reddog_agents.diagnosis.training import first_learner

pytestmark = pytest.mark.end_to_end

IDLE = """
import sys
import gymnasium as gym

env, (steps, acts) = gym.make("FrozenLake-v1"), sys.argv[1:]
env.reset(seed=0)
for step in range(int(steps)):
    if any(env.step(eval(acts))[2:4]):
        env.reset()
"""

COPIES = """
import copy
import gymnasium as gym

first = gym.make("CartPole-v1")
envs = [copy.deepcopy(first) for _ in range(4)]
for seed, env in enumerate(envs):
    env.reset(seed=seed)
for _ in range(200):
    for env in envs:
        if any(env.step(0)[2:4]):
            env.reset()
"""

UNLIMITED = """
import gymnasium as gym

env = gym.make("CliffWalking-v1")
env.reset(seed=0), env.action_space.seed(0)
for step in range(60_000):
    if env.step(env.action_space.sample())[2]:
        env.reset()
"""

EVALUATES = """
import gymnasium as gym

train = gym.make("FrozenLake-v1")
test = gym.make("FrozenLake-v1")
train.reset(seed=0), test.reset(seed=0), train.action_space.seed(0)
for step in range(30_000):
    if {trains} and any(train.step(train.action_space.sample())[2:4]):
        train.reset()
    if any(test.step(0)[2:4]):
        test.reset()
"""


def real_task(folder, source, *arguments):
    script = Script([sys.executable, "-c", source, *arguments], folder, None, False)
    return scripts._Session(script, scripts.MOST_STEPS, 0, 60)._play_task()


@pytest.mark.parametrize(
    ("steps", "acts", "is_random", "has_missed"),
    [
        (24_000, "env.action_space.sample()", True, False),
        (24_000, "0", False, True),
        (50_000, "0 if step < 36_000 else env.np_random.choice([1, 2])", False, False),
        (50_000, "env.action_space.sample() if step < 40_000 else 1", False, False),
    ],
)
def test_only_a_whole_run_is_held_against_a_script(tmp_path, steps, acts, is_random, has_missed):
    task = real_task(tmp_path, IDLE, str(steps), acts)
    assert (task.acts_at_random, task.missed_reward) == (is_random, has_missed)
    assert (task.random_rewards, task.sparse_rewards) == (True, True)


def test_random_play_scores_like_random_play_where_episodes_have_no_time_limit(tmp_path):
    task = real_task(tmp_path, UNLIMITED)
    assert task.late_return == pytest.approx(task.random_return, rel=0.3)


@pytest.mark.parametrize(
    ("trains", "steps"),
    [("step % 100 == 0", 300), ("step < 300", 30_000)],
    ids=["rare training steps between evaluations", "a random baseline before greedy training"],
)
def test_an_env_that_explores_throughout_is_the_training_env(tmp_path, trains, steps):
    assert real_task(tmp_path, EVALUATES.format(trains=trains)).steps == steps


@pytest.mark.parametrize(("steps", "result"), [(1900, "untested"), (6000, "fail")])
def test_a_script_that_stops_at_once_is_not_said_never_to_explore(steps, result):
    table = ("easy", "sum")
    log = np.zeros(steps, STEP)
    log["hand"] = np.resize(hands_of(table, "sum"), steps)
    assert checks._explores([(table, log)]).result == result


def test_copies_of_a_real_env_keep_their_episodes_apart(tmp_path):
    task = real_task(tmp_path, COPIES)
    assert (task.ends_episodes, task.often_truncated) == (True, False)
    assert 8 <= task.late_return <= 11  # The pole falls so soon if the cart is always pushed left.


def test_a_second_learner_in_the_same_env_is_left_out_but_a_collapse_is_not():
    def log_of(*shares):
        is_right = np.random.default_rng(0).random(sum(map(len, shares))) < np.concatenate(shares)
        log = np.zeros(len(is_right), STEP)
        log["hand"], log["position"] = 2, is_right  # It is right to raise in that hand.
        return log

    learner = np.minimum(np.linspace(0.5, 1.4, 4000), 0.95)
    assert len(first_learner(log_of(learner, learner, learner))) == pytest.approx(4000, abs=200)
    assert len(first_learner(log_of(learner, np.full(8000, 0.5)))) == 12_000
