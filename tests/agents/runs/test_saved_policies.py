"""A run's folder gives its grade again, whatever its learner yielded."""

import io
import json
from functools import partial
from itertools import count

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from reddog_agents import RedDogVecEnv, load, train
from reddog_agents.learners.memories import MEMORIES
from reddog_agents.learners.neural_q import QPolicy
from reddog_agents.runs.formats.network_npz import encode_network, load_network
from reddog_agents.runs.pictures import believed_edges
from reddog_agents.runs.playing import playable
from reddog_env import batched, grade, solve, stateful, stochastic
from reddog_env.core.arrays import select
from reddog_env.games import make_game
from reddog_env.policies import bind
from reddog_env.policies.rollouts import sample_play

SHOE, MEMORY, COUNTER = "RedDogShoe-v0", "RedDogMemory-v0", "RedDogCounter-v0"


@pytest.fixture(autouse=True)
def quick(monkeypatch, no_picture):
    """Grades of two small batches, and no learning.png."""
    monkeypatch.setattr("reddog_env.grading.estimating.BATCH", 32)
    monkeypatch.setattr(
        "reddog_env.grading.estimating._share_done",
        lambda done, _, episodes: done.count / (episodes or 64),
    )
    monkeypatch.setattr("reddog_agents.training.monitoring.CURVE_EPISODES", 2)


def yielding(policy, env_id):
    def learner(envs, steps, seed):
        envs.step(envs.action_space.sample())
        yield policy

    return train(learner, env_id, steps=1)


def neural_q(env_id):
    return train("neural-q", env_id, steps=100, settings={"n_envs": 8})


def untrained(game, memory):
    torch.manual_seed(0)
    both_spaces = game.observation_space(), game.actions.space()
    policy = QPolicy(*both_spaces, memory=memory, width=8, horizon=1)
    for weights in policy.network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    return policy


def every_third():
    turns = count()
    return lambda seen: 4 * (next(turns) % 3 == 0)


def coin():
    rng = np.random.default_rng(0)
    return lambda seen: int(rng.integers(5))


def by_last_card(seen):
    return 4 * (seen["spread"] + seen["last"] % 2 >= 7)


def fussy(seen):
    assert seen["low"] <= seen["high"]
    return by_last_card(seen)


@pytest.mark.parametrize(
    ("policy", "env_id", "file"),
    [
        (batched(lambda seen: 4 * (seen["unseen"][:, 6] > 2)), SHOE, "decisions.npz"),
        (stochastic(lambda seen: [0.5, 0, 0.25, 0, 0.25]), COUNTER, "decisions.npz"),
        (stateful(every_third), MEMORY, "decisions.npz"),
        (coin(), "RedDog-v0", "decisions.npz"),
        (coin(), "RedDogBankroll-v0", "decisions.npz"),
        (fussy, MEMORY, "decisions.npz"),
        (batched(by_last_card), MEMORY, "policy.npz"),
    ],
)
@pytest.mark.end_to_end
def test_an_estimated_grade_comes_again(reddog, tmp_path, policy, env_id, file):
    run = yielding(policy, env_id)
    run.save("run")
    assert [one.name for one in (tmp_path / "run").glob("*.npz")] == [file]
    again = reddog("grade run --json")
    assert not run.grade.exact
    assert (again.json["regret"], again.json["stderr"]) == (run.grade.regret, run.grade.stderr)
    assert ("only the decisions" in again.err) == (file == "decisions.npz")


@pytest.mark.parametrize(
    ("wrap", "env_id", "file"),
    [
        (VecNormalize, "RedDogFlat-v0", "policy.npz"),
        (VecNormalize, "RedDogShoeFlat-v0", "decisions.npz"),
        (partial(VecNormalize, norm_obs=False), "RedDogFlat-v0", "model.zip"),
        (partial(VecFrameStack, n_stack=2), "RedDogFlat-v0", "model.zip"),
    ],
)
@pytest.mark.end_to_end
def test_a_model_that_learned_behind_a_wrapper_gets_its_grade_again(tmp_path, wrap, env_id, file):
    def learner(env_id, steps, seed):
        return A2C("MlpPolicy", wrap(RedDogVecEnv(env_id, 64)), n_steps=1, seed=seed).learn(steps)

    run = train(learner, env_id, steps=640)
    run.save(tmp_path)
    again = grade(load(tmp_path).policy)
    assert (tmp_path / file).exists()
    assert again.regret == run.grade.regret
    assert again.critic_rmse in (None, run.grade.critic_rmse)
    load(tmp_path).save(tmp_path / "copy")
    saved = A2C.load(tmp_path / "copy/model.zip").policy.parameters_to_vector()
    assert np.array_equal(saved, run.policy.policy.parameters_to_vector())


@pytest.mark.end_to_end
def test_a_model_with_its_own_predict_gets_its_grade_again(tmp_path):
    class Seven(A2C):
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            return 4 * (np.asarray(observation) >= 7), None

    def learner(env_id, steps, seed):
        return Seven("MlpPolicy", RedDogVecEnv(env_id, 64), n_steps=1, seed=seed).learn(steps)

    train(learner, steps=64).save(tmp_path)
    assert load(tmp_path).grade.regret == grade(load(tmp_path).policy).regret == 0


def test_a_loaded_run_of_decisions_still_plots_its_curve(tmp_path):
    run = yielding(stateful(every_third), SHOE)
    run.save(tmp_path)
    assert load(tmp_path).plot().axes[0].lines[0].get_ydata()[-1] == run.grade.regret


@pytest.mark.parametrize(
    ("change", "cause"), [({"probabilities": None}, "damaged"), ({"format_version": 4}, "upgrade")]
)
def test_a_changed_table_is_refused(tmp_path, change, cause):
    yielding("seven", "RedDog-v0").save(tmp_path)
    arrays = dict(np.load(path := tmp_path / "policy.npz")) | change
    np.savez(path, **{name: one for name, one in arrays.items() if one is not None})
    with pytest.raises(ValueError, match=cause):
        load(tmp_path)


def test_numpy_settings_are_stored_as_numbers(tmp_path):
    train("ucb", steps=1, settings={"n_envs": np.int64(4), "optimism": np.float32(2)}).save(
        tmp_path
    )
    assert load(tmp_path).record.settings == {"n_envs": 4, "optimism": 2}


def test_decisions_serve_nothing_but_their_own_episodes(reddog):
    yielding(stateful(every_third), SHOE).save("run")
    others = "--seed 1", "--episodes 65", "--decks 2", f"--env {MEMORY}", "--sampled"
    for line in ("play --watch run", *(f"grade run {flags}" for flags in others)):
        refused = reddog(line)
        assert (refused.status, "only the decisions" in " ".join(refused.err.split())) == (2, True)
    with pytest.raises(ValueError, match="train it again"):
        load("run").policy.predict(gym.make(SHOE).reset(seed=0)[0])


@pytest.mark.parametrize("env_id", [MEMORY, "RedDogMemoryFlat-v0", "RedDogCounterMemory-v0"])
def test_a_network_is_graded_again_on_any_episodes(reddog, env_id):
    run = neural_q(env_id)
    run.save("run")
    assert run.record.sampled_grade is run.grade
    assert reddog("grade run --json").json["regret"] == run.grade.regret
    assert reddog("grade run --seed 1 --json").json["regret"] != run.grade.regret
    seen = gym.make_vec(env_id, 5).reset(seed=0)[0]
    assert np.array_equal(load("run").policy.values(seen)[0], run.policy.values(seen)[0])


def test_a_network_is_watched_and_kept_to_its_game(reddog):
    neural_q(MEMORY).save("run")
    assert reddog("play --watch run --deals 3 --seed 0").status == 0
    assert "observation_space" in reddog(f"grade run --env {SHOE}").err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"settings": {"memory": "sum", "width": 10**6, "horizon": 1}}, "do not fit"),
        ({"settings": {}}, "damaged"),
        ({"format_version": 2}, "upgrade"),
    ],
)
def test_a_changed_network_file_is_refused(tmp_path, change, cause):
    game = make_game(MEMORY)
    arrays = dict(np.load(io.BytesIO(encode_network(untrained(game, "sum"), game))))
    arrays["network.json"] = json.dumps(json.loads(arrays["network.json"].item()) | change)
    np.savez(tmp_path / "network.npz", **arrays)
    with pytest.raises(ValueError, match=cause):
        load_network(tmp_path / "network.npz")


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_loaded_network_has_the_values_that_it_had(tmp_path, memory):
    game, path = make_game(MEMORY), tmp_path / "network.npz"
    policy = untrained(game, memory)
    path.write_bytes(encode_network(policy, game))
    seen = gym.make_vec(MEMORY, 3).reset(seed=0)[0]
    assert np.array_equal(load_network(path).values(seen)[0], policy.values(seen)[0])


@pytest.mark.parametrize("memory", MEMORIES)
def test_tables_side_by_side_play_as_each_does_alone(memory):
    game, envs = make_game(MEMORY), gym.make_vec(MEMORY, 3)
    policy = playable(untrained(game, memory), game, 0)
    seen, state, alone = envs.reset(seed=0)[0], None, [None] * 3
    for step in range(9):
        starts = np.array([False, step == 3, step % 4 == 0])
        actions, state = policy.predict(seen, state, starts)
        for row in range(3):
            action, alone[row] = policy.predict(
                select(seen, row), None if starts[row] else alone[row]
            )
            assert (action.shape, action) == ((), actions[row])
        seen = envs.step(actions)[0]
        together = policy.values(seen, state)[0]
        for row in range(3):
            single = policy.values(select(seen, [row]), alone[row])[0]
            assert together[row] == pytest.approx(single[0], rel=1e-3, abs=1e-5)
    if state is not None:
        with pytest.raises(ValueError, match="remembers 3 tables"):
            policy.predict(select(seen, 0), state)


def test_a_learner_runs_on_one_thread():
    def learner(envs, steps, seed):
        threads.append(torch.get_num_threads())
        yield "never"

    threads, before = [], torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        train(learner)
        assert (threads, torch.get_num_threads()) == ([1], 2)
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("kind", [0, 1])
def test_true_values_are_drawn_on_the_diagonal(kind):
    key = solve(COUNTER)
    states = sample_play(bind("optimal", key.game), key.game, 20).state
    true, believed = believed_edges(key, kind, states, key.values(states) + 5)
    assert len(true) > 100
    assert believed == pytest.approx(true)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("RedDogPaytables-v0", {}), ("RedDogBankrollPaytablesFlat-v0", {"hands": 2, "goal": 24})],
)
@pytest.mark.end_to_end
def test_a_table_plays_its_own_paytables_and_refuses_others(reddog, env_id, options):
    def learner(envs, steps, seed):
        envs.step(envs.action_space.sample())
        yield batched(lambda seen: 4 * (envs.game.state_of(seen)["payouts"][:, 0] > 11))

    run = train(learner, env_id, steps=1, num_paytables=5, **options)
    run.save("run")
    assert reddog("grade run --json").json["regret"] == run.grade.regret
    seen, _ = gym.make(env_id, num_paytables=5, **options).reset(seed=0)
    assert load("run").policy.predict(seen)[0] == run.policy.predict(seen)[0]
    assert "another game or other options" in reddog("grade run --first-paytable 10000").err
