"""A learner that is written once works in `train`, `benchmark` and `diagnose`."""

import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import A2C

import reddog_agents
import reddog_env
from snippets import BLOCK, ROOT

LONG_SHOTS = {"payouts": (5, 6, 4, 1)}
MANUAL = {"mine:q_learning": "mine.py", "buggy:train": "buggy.py"}


@pytest.fixture
def examples(reddog):
    """The manual's two learners, saved as it tells its readers to."""
    for page in ROOT.glob("docs/**/*.md"):
        for block in BLOCK.finditer(page.read_text("utf-8")):
            name = block["code"].partition("\n")[0].removeprefix("# ")
            if name in MANUAL.values():
                Path(name).write_text(block["code"], "utf-8")
    yield
    for name in MANUAL.values():  # Other tests have modules of these names.
        sys.modules.pop(name.removesuffix(".py"), None)


@pytest.mark.end_to_end
@pytest.mark.usefixtures("examples", "no_picture")
@pytest.mark.parametrize(
    ("learner", "faults"), [("mine:q_learning", []), ("buggy:train", ["truncation-as-terminal"])]
)
def test_the_manuals_learners_work_in_all_three(reddog, learner, faults):
    trained = reddog(f"train {learner} --steps 5000 --seed 1000 --json").json
    assert trained["regret"] < reddog_env.grade("random").regret
    study = reddog(f"benchmark --agents {learner},ucb --steps 5000 --seeds 1 --jobs 1 --json").json
    [board] = study["games"]
    regrets = {row["agent"]: row["regret"]["value"] for row in board["leaderboard"]}
    assert (regrets[learner], board["problems"]) == (trained["regret"], [])
    assert reddog(f"diagnose {learner} --gamma 0.99 --json --here").json["faults"] == faults


def best_for(env_id, steps, seed, n_envs=3):
    """It cheats, to show which game its id makes."""
    assert n_envs == 3
    assert gym.make(env_id).unwrapped.game == gym.make_vec(env_id, 2).unwrapped.game
    return reddog_env.solve(env_id).best_action


@pytest.mark.end_to_end
def test_a_function_gets_the_games_options_through_its_id():
    run = reddog_agents.train(best_for, steps=50, **LONG_SHOTS)
    assert run.grade.regret == 0 < reddog_env.grade(run.policy, "RedDog-v0").regret
    [point] = run.record.curve
    assert (point.steps, point.regret_paid, run.record.game) == (0, None, "RedDog-v0")


def play(env, steps):
    env.reset(seed=0)
    for _ in range(steps):
        env.step(env.action_space.sample())


def plays_its_own(env_id, steps, seed):
    for _ in range(7):
        play(gym.make(env_id), 1)
    play(gym.make_vec(env_id, 100, autoreset_mode="SameStep"), 3)
    play(gym.make_vec(env_id, 1000), 4)  # Every second step only resets.
    play(gym.make_vec(env_id, 5, "sync"), 4)
    reddog_env.grade("seven", "RedDogShoe-v0", episodes=10)
    return lambda spread: 0


def test_the_steps_in_a_learners_own_envs_are_counted():
    def generator(envs, steps, seed):
        play(envs, 2)
        yield plays_its_own("RedDog-v0", steps, seed)

    def nested(env_id, steps, seed):
        return reddog_agents.train("model-based", env_id, steps=300).policy

    ends = [reddog_agents.train(one).record.curve[-1] for one in (plays_its_own, generator, nested)]
    assert [(end.steps, end.regret_paid) for end in ends] == [(n, None) for n in (2317, 2319, 300)]


def test_a_learner_is_stopped_when_it_ignores_its_budget():
    calls = []

    def function(env_id, steps, seed):
        calls.append(env_id)
        play(gym.make_vec(env_id, 256, autoreset_mode="SameStep"), steps)

    def generator(envs, steps, seed):
        play(envs, steps)
        yield "seven"

    for learner, settings in ((function, {}), (generator, {"n_envs": 256})):
        with pytest.raises(ValueError, match="stopped after 70,656 steps, on a budget of 5,000"):
            reddog_agents.train(learner, steps=5000, settings=settings)
    assert calls == ["RedDog-v0"]
    play(gym.make("RedDog-v0"), 1)  # The limit has ended with the training.


@pytest.mark.usefixtures("no_picture")
def test_a_learner_that_needs_the_flat_id_gets_it_and_is_told(capsys, tmp_path):
    def flat_only(env_id, steps, seed):
        gym.make(env_id).observation_space.shape[0]
        return lambda seen: 4 * (np.argmax(seen) >= 7)

    reddog_agents.train(flat_only).save(tmp_path / "run")
    assert "It trained on RedDogFlat-v0 instead" in capsys.readouterr().err
    stored = json.loads((tmp_path / "run/run.json").read_text())
    assert (stored["game"], stored["grade"]["regret"]) == ("RedDogFlat-v0", 0)


def test_a_learner_that_fails_on_both_ids_has_both_errors_told():
    def broken(env_id, steps, seed):
        raise KeyError(type(gym.make(env_id).observation_space).__name__)

    with pytest.raises(ValueError, match=r"'Discrete'.*On RedDogFlat-v0 too.*'Box'"):
        reddog_agents.train(broken)
    with pytest.raises(Exception, match=r"(?s)'Box'.*With Discrete observations.*'Discrete'"):
        reddog_agents.diagnose(broken, here=True)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (lambda env_id, steps, seed: None, "must return a policy, not None"),
        (lambda env_id, steps, seed: "optimal", "must return a policy, not 'optimal'"),
        (lambda name, steps, seed: gym.make(name), "name its first parameter env_id"),
        (lambda env_id, steps, seed: A2C("MlpPolicy", "RedDog-v0"), "ignored its id"),
    ],
)
def test_what_is_no_learner_is_refused(learner, message):
    with pytest.raises(ValueError, match=message):
        reddog_agents.train(learner, **LONG_SHOTS)


def test_many_paytables_are_graded_less_often():
    def idle(envs, steps, seed):
        while True:
            play(envs, 1)
            yield "never"

    run = reddog_agents.train(idle, "RedDogPaytables-v0", steps=20, num_paytables=17)
    assert [point.steps for point in run.record.curve] == [1, 2, 4, 8, 12, 16, 20]
