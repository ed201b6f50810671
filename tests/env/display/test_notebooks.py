"""What a notebook's user meets: tables, progress, their own learners, and runs loaded again."""

import io
import pickle
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import A2C

import reddog_env
import truth
from reddog_agents import load, train
from reddog_agents.runs.playing import playable
from reddog_env.games import make_game

SMALL = {"chips": 8, "goal": 16, "hands": 4}


def seven(spread):
    return 4 * (spread >= 7)


def yielding(policy, env_id="RedDog-v0", **keywords):
    def learner(envs, steps, seed):
        while True:
            envs.step(envs.action_space.sample())
            yield policy

    return train(learner, env_id, steps=1, **keywords)


def shown(thing):
    assert len(repr(thing)) < 200
    return "|".join(ElementTree.fromstring(thing._repr_html_()).itertext())


def test_tables_hold_the_true_figures():
    never = truth.value(lambda spread: False)
    assert f"regret is {float(truth.best_value() - never):.5f}" in shown(reddog_env.grade("never"))
    assert f"Value|{float(never):.5f}" in shown(reddog_env.evaluate("never", "RedDogFlat-v0"))
    assert "3.155%" in shown(reddog_env.solve())
    assert "over 5 shoes" in shown(reddog_env.grade("never", "RedDogShoe-v0", episodes=5))


def test_a_key_shows_no_estimate_and_no_discounted_chance():
    assert "From 8 chips" in shown(reddog_env.solve("RedDogBankroll-v0", **SMALL))
    assert "%" not in shown(reddog_env.solve("RedDogBankroll-v0", gamma=0.9, **SMALL))
    assert "±" not in shown(reddog_env.solve("RedDogShoe-v0"))


def test_a_name_stays_text():
    run = yielding(seven)
    assert "<i>&" in shown(replace(run, record=replace(run.record, agent="<i>&")))


@pytest.mark.parametrize(("terminal", "wanted"), [(True, True), (True, False), (False, True)])
def test_progress_is_for_screens(monkeypatch, terminal, wanted):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    monkeypatch.setenv("COLUMNS", "200")
    screen.isatty = lambda: terminal
    yielding(seven, progress=wanted)
    if terminal and wanted:
        assert "100%" in screen.getvalue()
        assert "regret 0" in screen.getvalue()
    else:
        assert not screen.getvalue()


def test_a_class_trains_as_its_name_does():
    agents = A2C, "stable_baselines3:A2C"
    ours, named = (train(one, steps=10).policy.policy.parameters_to_vector() for one in agents)
    assert np.array_equal(ours, named)
    with pytest.raises(TypeError, match="an agent is"):
        train(3)


def test_a_yielded_function_is_still_one():
    policy = pickle.loads(pickle.dumps(yielding(seven).policy))
    assert (policy(7), policy.predict(7), policy.predict(6)) == (4, (4, None), (0, None))
    assert policy.predict(np.array([1, 9]))[0].tolist() == [0, 4]
    assert reddog_env.grade(policy) == reddog_env.grade(seven)


def test_predict_samples_unless_deterministic():
    policy = yielding(reddog_env.stochastic(lambda _: [0.25, 0, 0, 0, 0.75])).policy
    assert policy.predict(np.full(2000, 7))[0].mean() == pytest.approx(3, abs=0.15)
    assert set(policy.predict(np.full(50, 7), deterministic=True)[0]) == {4}


def test_predict_gives_continuous_actions():
    policy = yielding("seven", "RedDogContinuous-v0").policy
    assert policy.predict(7)[0].tolist() == [1]
    assert policy.predict(np.array([1, 9]), deterministic=True)[0].tolist() == [[-1], [1]]


def test_predict_keeps_a_memory_until_an_episode_starts():
    counter = reddog_env.stateful(lambda: partial(lambda turns, _: next(turns), iter(range(4))))
    policy = playable(counter, make_game("RedDogShoe-v0"), 0)
    seen, state, actions = gym.make("RedDogShoe-v0").reset(seed=0)[0], None, []
    for start in (True, False, False, True):
        action, state = policy.predict(seen, state, np.array([start]))
        actions.append(action)
    assert actions == [0, 1, 2, 0]
    with pytest.raises(ValueError, match="one env at a time"):
        policy.predict(gym.make_vec("RedDogShoe-v0", 2).reset(seed=0)[0])


def test_a_run_plots_itself():
    assert yielding(seven).plot()._repr_png_().startswith(b"\x89PNG")


def test_q_learning_is_played_judged_and_loaded(tmp_path, no_picture):
    run = train("q-learning", "RedDogBankroll-v0", steps=50_000, **SMALL)
    assert 0 < run.grade.critic_rmse < 0.1
    run.save(tmp_path)
    again = load(tmp_path)
    assert again.record == run.record
    evaluation = reddog_env.evaluate(run.policy, "RedDogBankroll-v0", **SMALL)
    for policy in (run.policy, again.policy):
        actions, _ = policy.predict(evaluation.observations)
        assert np.array_equal(actions, evaluation.probabilities.argmax(axis=1))


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("stored/*/*/run.json")))
def test_a_stored_run_loads_plays_and_saves(path, tmp_path, no_picture):
    run = load(path.parent)
    env = gym.make(run.record.game, **run.record.options)
    if path.with_name("decisions.npz").exists():
        with pytest.raises(ValueError, match="only the decisions"):
            run.policy.predict(env.reset(seed=0)[0])
    else:
        assert run.policy.predict(env.reset(seed=0)[0])[0] in env.action_space
    assert run.record.agent in shown(run)
    run.save(tmp_path)
    assert load(tmp_path).record == run.record
    for file in (*path.parent.glob("*.zip"), *path.parent.glob("*.npz")):
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no run\.json"):
        load(tmp_path)
    (tmp_path / "run.json").write_bytes(
        (Path(__file__).parents[2] / "stored/v1/learner/run.json").read_bytes()
    )
    with pytest.raises(ValueError, match=r"policy\.npz"):
        load(tmp_path).policy.predict(7)


def test_a_printed_grade_has_the_game_the_mistakes_and_the_verdict():
    text = str(reddog_env.grade(lambda spread: 4 * (spread >= 8), decks=6))
    regret = truth.best_value(6) - truth.value(lambda spread: spread >= 8, decks=6)
    assert text.startswith("RedDog-v0 (decks=6)\n")
    assert [line.split()[0] for line in text.splitlines() if line.endswith("wrong")] == ["7"]
    assert f"Not optimal: the exact regret is {float(regret):.6f}" in text
    assert "Optimal" in str(reddog_env.grade(seven))
