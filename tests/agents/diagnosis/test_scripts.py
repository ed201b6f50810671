"""`reddog diagnose train.py`, on scripts that know nothing of this package."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import reddog_agents

pytestmark = pytest.mark.end_to_end

TABULAR = """
import sys
import gymnasium as gym
import numpy as np

def learn(env, q, steps, epsilon, seed):
    rng, (seen, _) = np.random.default_rng(0), env.reset(seed=0)
    for _ in range(steps):
        action = rng.integers(4) if rng.random() < epsilon else q[seen].argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        later = getattr(q[after], sys.argv[1])() * (not terminated)
        q[seen, action] += 0.05 * bool(epsilon) * (reward + 0.99 * later - q[seen, action])
        seen = env.reset(seed=seed)[0] if terminated or truncated else after

q, lake = np.zeros((16, 4)), {"desc": ["SFFH", "HFGH", "HHHH", "HHHH"], "is_slippery": False}
learn(gym.make("FrozenLake-v1", **lake), q, 20_000, float(sys.argv[2]), None)
learn(gym.make("FrozenLake-v1", **lake), q, 1500, 0, 7)
np.save("checkpoints/q.npy", q)
print("my own output")
"""

LINEAR = """
import gymnasium as gym
import numpy as np

if __name__ == "__main__":
    envs = gym.make_vec("CartPole-v1", 2, "async", {"context": "spawn"})
    assert envs.single_observation_space.shape == (4,)
    seen, _ = envs.reset(seed=0)
    while True:
        envs.step(envs.action_space.sample())
"""

GAUSSIAN = """
import sys
import gymnasium as gym
import numpy as np

gym.register("Reach-v0", lambda: Reach())

class Reach(gym.Env):
    observation_space = gym.spaces.Discrete(40)
    action_space = gym.spaces.Box(-2, 2, (1,))

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 1, -abs(float(action[0]) - 0.5), True, False, {}

env, rng = gym.make("Reach-v0"), np.random.default_rng(0)
low, high = env.action_space.low, env.action_space.high
scale = {
    "right": lambda x: low + (high - low) * (x + 1) / 2,
    "centred": lambda x: high * x,
    "written in": lambda x: np.array([2 * x]),
    "none": lambda x: np.array([x]),
}[sys.argv[1]]
means, values, (seen, _) = np.zeros(40), np.zeros(40), env.reset(seed=0)
for _ in range(64_000):
    noise = rng.normal(0, 0.25)
    after, reward, terminated, truncated, _ = env.step(scale(np.clip(means[seen] + noise, -1, 1)))
    error = reward + 0.99 * values[after] * (not terminated) - values[seen]
    values[seen] += 0.05 * error
    means[seen] = np.clip(means[seen] + 0.02 * error * noise, -0.9, 0.9)
    seen = env.reset()[0] if terminated or truncated else after
"""

EPISODES = """
import pickle, sys
import gymnasium as gym
import numpy as np

class Walk:
    observation_space, action_space = gym.spaces.Discrete(30), gym.spaces.Discrete(2)

    def reset(self):
        self.at = 3
        return self.at, {}

    def step(self, action):
        self.at += 2 * action - 1
        return self.at, float(self.at == 6), self.at in (0, 6), False, {}

env, rng = pickle.loads(pickle.dumps(Walk())), np.random.default_rng(0)
episodes, q = int(sys.argv[1]), np.zeros((30, 2))
for episode in range(episodes):
    seen, over = env.reset()[0], False
    while not over:
        explores = rng.random() < max(0.2, 1 - 2 * episode / episodes)
        action = rng.integers(2) if explores else q[seen].argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        target = reward + 0.9 * q[after].max() * (not terminated)
        q[seen, action] += 0.05 * (target - q[seen, action])
        seen, over = after, terminated or truncated
"""

WRAPPED = """
import copy
import gymnasium as gym

wrapper = gym.wrappers.RecordEpisodeStatistics.wrapper_spec(buffer_length=7)
gym.register("Mine-v0", gym.spec("CartPole-v1").entry_point, additional_wrappers=(wrapper,))
env = copy.deepcopy(gym.make("Mine-v0", max_episode_steps=2))
for _ in range(20):
    env.reset()
    while not any(env.step(0)[2:4]):
        pass
assert len(env.length_queue) == 7 and max(env.length_queue) == 2
"""

WORKERS = """
import sys
import gymnasium as gym

if __name__ == "__main__":
    train = gym.make_vec("FrozenLake8x8-v1", 1, "async", {"context": sys.argv[1]})
    test = gym.make_vec("FrozenLake8x8-v1", 1, "async", {"context": sys.argv[1]})
    train.reset(), test.reset()
    for _ in range(200):
        train.step(train.action_space.sample())
        test.step([0]), test.step([0])
"""

HANGS = """
import os, subprocess, sys, time
import gymnasium as gym

child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=-1, start_new_session=True)
env = gym.make("Taxi-v3" if "Taxi-v3" in gym.registry else "Taxi-v4")
env.reset()
env.step(0)
with open(sys.argv[1], "a") as file:
    print(os.getpid(), child.pid, file=file)
time.sleep(600)
"""


def diagnosed(reddog, source, *arguments, flags=()):
    Path("train.py").write_text(source)
    return reddog(["diagnose", "train.py", *flags, "--", *arguments])


def results(outcome):
    return {check["name"]: check["result"] for check in outcome.json["checks"]}


@pytest.mark.parametrize("epsilon", ["0.3", "1"])
def test_a_correct_script_is_healthy_and_touches_nothing(reddog, epsilon):
    """Its evaluation reseeds every episode, and with epsilon 1 only that shows what it learned."""
    Path("checkpoints").mkdir()
    Path("checkpoints/q.npy").write_text("precious")
    outcome = diagnosed(reddog, TABULAR, "max", epsilon)
    assert (outcome.status, outcome.out.split()[0]) == (0, "Healthy"), outcome.out
    assert "my own output" not in outcome.out + outcome.err
    assert Path("checkpoints/q.npy").read_text() == "precious"


def test_a_space_that_holds_only_two_choices_at_a_time(reddog):
    Path("checkpoints").mkdir()
    small = TABULAR.replace('"SFFH", "HFGH", "HHHH", "HHHH"', '"SFH", "HFG"')
    assert diagnosed(reddog, small, "max", "0.3").status == 0


def test_min_for_max_never_passes(reddog):
    Path("checkpoints").mkdir()
    outcome = diagnosed(reddog, TABULAR, "min", "0.3", flags=["--json", "--here"])
    assert (outcome.status, outcome.json["verdict"]) == (1, "faulty")
    assert results(outcome)["takes-best-branch"] == "fail"
    assert Path("checkpoints/q.npy").exists()


def test_envs_are_followed_into_workers_and_a_run_stops_at_its_steps(reddog):
    Path("lab").mkdir()
    Path("lab/train.py").write_text(LINEAR)
    found = reddog(
        ["diagnose", "--steps", "600", "--json", "--", sys.executable, "-m", "lab.train"]
    )
    assert (found.json["verdict"], found.json["steps"]) == ("inconclusive", 600)
    assert "Try --steps" in found.json["doubt"]


def test_a_script_with_its_own_class_that_counts_episodes(tmp_path):
    (tmp_path / "train.py").write_text(EPISODES)
    found = reddog_agents.diagnose_script(tmp_path / "train.py", 400, env="train:Walk")
    task = found.task
    assert (found.verdict, task.env_id, task.learns) == ("healthy", "Walk", True), str(found)
    assert task.random_return == pytest.approx(0.5, abs=0.04)  # A fair walk from the middle.
    assert not any([task.random_rewards, task.large_rewards, task.terminal_seen_mid_episode])


def test_the_wrappers_that_make_adds_are_kept(reddog):
    outcome = diagnosed(reddog, WRAPPED, flags=["--json"])
    assert outcome.status != 2, outcome.err  # The script's own assertion holds.
    assert outcome.json["steps"] > 20


@pytest.mark.parametrize("method", ["forkserver", "spawn"])
def test_training_is_told_from_evaluation_in_workers(reddog, method):
    outcome = diagnosed(reddog, WORKERS, method, flags=["--json"])
    assert outcome.out, outcome.err
    assert 130 < outcome.json["steps"] <= 200  # Some calls only reset. It evaluates for 400.


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["train.ipynb"], "reddog cannot run a notebook"),
        (["train.py", "--gamma", "-1"], "gamma"),
        (["train.py", "--seed", "-1"], "seed must be"),
        (["train.py", "--env", "Walk"], "module:Class"),
        (["train.py", "--env", "train:Walk", "--", "1"], "older gym. That is a limit of"),
    ],
)
def test_what_cannot_be_diagnosed_is_refused(reddog, words, message):
    Path("train.py").write_text(EPISODES.replace("return self.at, {}", "return self.at"))
    outcome = reddog(["diagnose", *words])
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("right", {"finds-optimum": "pass", "scales-actions": "pass", "stays-in-bounds": "pass"}),
        ("centred", {"finds-optimum": "pass", "stays-in-bounds": "fail"}),
        ("written in", {"scales-actions": "untested", "stays-in-bounds": "pass"}),
        ("none", {"finds-optimum": "fail"}),
    ],
)
def test_actions_must_be_scaled_to_their_bounds(reddog, scaling, expected):
    found = results(diagnosed(reddog, GAUSSIAN, scaling, flags=["--json"]))
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("print('hello')", 2, "never made an env"),
        (
            "import gymnasium as gym\ngym.make('CartPole-v1')\n1 / 0",
            2,
            "line 3, in <module>\n    1 /",
        ),
        ("open('config.yaml')", 2, "No such file or directory"),
        (GAUSSIAN.replace("Discrete(40)", "Box(0, 1, (9, 9))"), 2, "a limit of reddog"),
        (
            "import gymnasium as gym\nenv = gym.make('CartPole-v1')\nenv.reset()\n"
            "is_real = env.step(0)[1] == 1\nassert is_real or env.spec.reward_threshold > 1e6",
            1,
            "with no test that stops it once it seems solved",
        ),
        (
            "import gymnasium as gym\nenv = gym.make('CartPole-v1')\nenv.reset()\n"
            "assert env.step(0)[1] != 1",
            2,
            "failed on its real task after 1 steps",
        ),
    ],
)
def test_a_script_that_cannot_be_judged_is_told_why(reddog, source, status, message):
    outcome = diagnosed(reddog, source)
    said = outcome.err + " ".join(outcome.out.split())
    assert (outcome.status, message in said) == (status, True), said


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM])
def test_no_process_is_left_behind(tmp_path, stop):
    (tmp_path / "train.py").write_text(HANGS)
    pids = tmp_path / "pids"
    timeout = ["--here", "--timeout", "60" if stop else "5"]
    command = [sys.executable, "-m", "reddog_experiments", "diagnose", "train.py", *timeout]
    ours = subprocess.Popen(
        [*command, "--", pids],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        # A background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while ours.poll() is None and not (pids.exists() and pids.read_text()):
        time.sleep(0.05)
    if stop:
        ours.send_signal(stop)
    said = " ".join(ours.communicate(timeout=30)[0].split())
    assert (ours.returncode, "it hangs" in said) == ((130, False) if stop else (1, True))
    left = [
        psutil.Process(pid) for pid in map(int, pids.read_text().split()) if psutil.pid_exists(pid)
    ]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)
