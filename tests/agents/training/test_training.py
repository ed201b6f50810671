import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3

import truth
from reddog_agents import train
from reddog_agents.training.recipes import PRESETS, recipe_for
from reddog_env import RecordVectorRegret, batched, grade
from reddog_env.games import IDS, make_game

PLAIN_ID = {kind.name: env_id for env_id, (kind, flat) in IDS.items() if not flat}
LONG_SHOT = {"payouts": (5, 6, 4, 1)}


def always_raise(envs, steps, seed):
    envs.reset(seed=seed)
    while True:
        envs.step(np.full(envs.num_envs, 4))
        yield batched(lambda spreads: np.full(len(spreads), 4))


@pytest.mark.end_to_end
def test_the_main_job(reddog, tmp_path):
    outcome = reddog("train --json")
    assert (outcome.status, outcome.json["regret"], outcome.json["exact"]) == (0, 0, True)
    folder = tmp_path / outcome.json["out"]
    model = stable_baselines3.PPO.load(folder / "model.zip")
    actions = [int(model.predict(spread, deterministic=True)[0]) for spread in range(1, 12)]
    assert actions == [0] * 6 + [4] * 5
    stored = json.loads((folder / "run.json").read_text())
    assert (stored["format_version"], stored["game"], stored["seed"]) == (1, "RedDog-v0", 0)
    curve = np.loadtxt(folder / "curve.csv", delimiter=",", skiprows=1)
    assert curve[0, 1] > 0 == curve[-1, 1]
    assert curve[-1, 0] == outcome.json["steps"]


@pytest.mark.parametrize(
    ("agent", "env_id"),
    [(agent, PLAIN_ID[game]) for agent, games in PRESETS.items() for game in games]
    + [("ppo", "RedDogShoeFlat-v0"), ("ppo", "RedDogBankrollFlat-v0")]
    + [("ppo", "RedDogBankrollPaytablesFlat-v0")],
)
@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
@pytest.mark.usefixtures("no_picture", "short_estimates")
@pytest.mark.end_to_end
def test_every_preset_learns_and_saves_what_it_graded(reddog, monkeypatch, agent, env_id):
    monkeypatch.setattr(
        "reddog_agents.training.monitoring.Curve.due", lambda curve, steps: not curve.points
    )
    steps = {"neural-q": 60_000, "dqn": 60_000, "sac": 20_000}.get(agent, 8000)
    line = f"train {agent} --env {env_id} --steps {steps} --set n_envs=256 --out run --json"
    if "batch_size" in PRESETS[agent][make_game(env_id).name] or agent == "neural-q":
        line += f" --set batch_size={16 if agent == 'neural-q' else 256}"
    if make_game(env_id).name == "paytables":  # Small batches are too noisy for its learning rate.
        line = f"train {agent} --env {env_id} --out run --json"
    line += " --set learning_starts=0" * (agent == "sac")
    visit = {"chips": 2, "goal": 6, "hands": 3, "ante": 1} if "Bankroll" in env_id else {}
    visit |= {"num_paytables": 10} if "Paytables" in env_id else {}
    trained = reddog(
        line + "".join(f" --{name.replace('_', '-')} {value}" for name, value in visit.items())
    )
    assert trained.status == 0, trained.err
    assert trained.json["regret"] < 0.8 * grade("random", env_id, **visit).regret
    assert reddog("grade run --json").json["regret"] == trained.json["regret"]


@pytest.mark.parametrize(
    ("agent", "env_id", "stock"),
    [
        ("ppo", "RedDogBankroll-v0", "PPO"),
        ("ppo", "RedDogShoe-v0", "PPO"),
        ("dqn", "RedDog-v0", "DQN"),
    ],
)
@pytest.mark.usefixtures("no_picture", "short_estimates")
@pytest.mark.end_to_end
def test_the_stock_class_loads_the_model(tmp_path, agent, env_id, stock):
    run = train(agent, env_id, steps=1)
    run.save(tmp_path)
    model, env = getattr(stable_baselines3, stock).load(tmp_path / "model.zip"), gym.make(env_id)
    for seed in range(5):
        seen, _ = env.reset(seed=seed)
        ours, theirs = (one.predict(seen, deterministic=True)[0] for one in (run.policy, model))
        assert ours == theirs


@pytest.mark.parametrize("agent", ["a2c", "dqn", "thompson"])
@pytest.mark.end_to_end
def test_the_seed_decides_the_run(agent):
    first, again, other = (train(agent, seed=seed, steps=30_000).record for seed in (1, 1, 2))
    assert first.curve == again.curve != other.curve


def test_a_wrong_answer_key_leaves_training_as_it_was(monkeypatch):
    honest = train("a2c", steps=30_000)
    monkeypatch.setattr("reddog_env.HandKey.cost", lambda key, *asked: -key.raise_values(*asked))
    misled = train("a2c", steps=30_000)
    assert misled.record.curve != honest.record.curve
    weights = [run.policy.policy.parameters_to_vector() for run in (honest, misled)]
    assert (weights[0] == weights[1]).all()


def test_model_based_finds_the_best_play():
    assert train("model-based", steps=150_000, **LONG_SHOT).grade.is_optimal


@pytest.mark.parametrize("agent", ["q-learning", "ucb", "thompson"])
@pytest.mark.end_to_end
def test_tabular_learners_come_close(agent):
    assert train(agent, steps=500_000).grade.regret < grade("never").regret / 10


@pytest.mark.end_to_end
def test_q_learning_plans_a_short_visit():
    game = {"chips": 2, "goal": 6, "hands": 3, "ante": 1}
    result = train("q-learning", "RedDogBankroll-v0", steps=1_000_000, **game).grade
    assert (
        result.value
        > 0.98 * truth.visit_chance(**game)
        > grade("seven", "RedDogBankroll-v0", **game).value
    )


@pytest.mark.end_to_end
def test_only_squared_error_backs_a_long_shot():
    quick = {"n_envs": 4096, "batch_size": 8192, "learning_rate": "lin_0.1"}
    mean = train("dqn", steps=500_000, settings=quick, **LONG_SHOT).grade
    huber = train("dqn-huber", steps=150_000, **LONG_SHOT).grade
    assert mean.spreads[2].chosen > 0.5 > huber.spreads[2].chosen
    assert mean.q_error < 0.4 < huber.q_error


def test_a_users_learner_is_metered():
    record = train("test_training:always_raise", steps=200_000, settings={"n_envs": 1000}).record
    regret = float(truth.best_value() - truth.value(lambda spread: 1))
    assert record.grade.regret == pytest.approx(regret)
    assert record.steps == 200_000
    assert record.curve[-1].regret_paid == pytest.approx(regret * 200_000, rel=0.01)


@pytest.mark.usefixtures("no_picture")
def test_ctrl_c_keeps_the_model_so_far(reddog, monkeypatch):
    step = RecordVectorRegret.step

    def impatient(recorder, actions):
        if recorder.steps > 20_000:
            raise KeyboardInterrupt
        return step(recorder, actions)

    monkeypatch.setattr(RecordVectorRegret, "step", impatient)
    stopped = reddog("train a2c --out run --json")
    assert (stopped.status, stopped.json["interrupted"], stopped.json["steps"]) == (
        130,
        True,
        24576,
    )
    assert reddog("grade run --json").json["regret"] == stopped.json["regret"]


@pytest.mark.usefixtures("no_picture")
def test_an_earlier_run_is_never_overwritten(reddog, tmp_path):
    folders = [reddog("train ucb --steps 1 --json").json["out"] for _ in range(2)]
    assert len(set(folders)) == 2
    before = (tmp_path / folders[0] / "run.json").read_text()
    refused = reddog(f"train ucb --steps 1 --seed 5 --out {folders[0]}")
    assert (refused.status, "already in use" in refused.err) == (2, True)
    assert (tmp_path / folders[0] / "run.json").read_text() == before


@pytest.mark.usefixtures("no_picture")
def test_any_setting_can_be_overridden(reddog, tmp_path):
    flags = "--set n_envs=4 --set gamma=0.5 --set policy_kwargs.net_arch=[3] --set verbose=1"
    assert reddog(f"train a2c --steps 8 --out run --json {flags}").json["steps"] == 8
    model = stable_baselines3.A2C.load(tmp_path / "run" / "model.zip")
    assert (model.gamma, model.policy.action_net.in_features, model.ent_coef) == (0.5, 3, 0.015)


def test_a_stock_class_runs_with_its_own_defaults():
    model = train("stable_baselines3:A2C", steps=10).policy
    assert (model.n_envs, model.n_steps, model.num_timesteps) == (1, 5, 10)


@pytest.mark.usefixtures("no_picture")
def test_a_users_prints_stay_out_of_json(reddog, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "print('importing')\n"
        "def learn(envs, steps, seed):\n"
        "    print('learning')\n"
        "    yield lambda spread: print('playing') or 0\n"
    )
    outcome = reddog("train chatty:learn --json")
    assert outcome.json["regret"] == grade("never").regret
    assert all(word in outcome.err for word in ("importing", "learning", "playing"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--env RedDogBankroll-v0 --chips 45000 --goal 90000 --hands 1 --ante 1", "flat id"),
        ("--env RedDogShoe-v0 --decks 100 --set n_envs=8388608", "the tables"),
        ("--set n_steps=100000", "n_steps"),
        ("--set policy_kwargs.net_arch=[200000]", "net_arch"),
        ("dqn --steps 1000000000 --set buffer_size=1000000000", "buffer_size"),
    ],
)
def test_a_training_that_cannot_fit_is_refused(reddog, tmp_path, monkeypatch, flags, cause):
    monkeypatch.setattr("reddog_experiments.cli.train.run_recipe", None)
    refused = reddog(f"train {flags}")
    assert refused.status == 2
    assert "GB of memory" in refused.err
    assert cause in refused.err
    assert not any(tmp_path.iterdir())


@pytest.mark.end_to_end
def test_both_remedies_for_a_large_goal_work(monkeypatch):
    game = {"chips": 45_000, "goal": 90_000, "hands": 1, "ante": 1}
    assert train("ppo", "RedDogBankrollFlat-v0", steps=1, **game).grade.exact
    monkeypatch.setenv("REDDOG_MEMORY_GB", "5")
    assert recipe_for("ppo", make_game("RedDogBankroll-v0", **game)).settings["n_envs"] == 4096


@pytest.mark.end_to_end
def test_an_additive_memory_learns_to_count(monkeypatch):
    monkeypatch.setattr(
        "reddog_agents.training.monitoring.Curve.due", lambda curve, steps: not curve.points
    )
    monkeypatch.setattr("reddog_env.grading.estimating.MAX_HANDS", 1)
    run = train("neural-q", "RedDogMemory-v0", steps=1_000_000, settings={"batch_size": 128})
    assert run.grade.counting.share > 0.3  # The best play without a memory wins 0.


@pytest.mark.end_to_end
def test_the_policy_gradient_finds_the_best_play_without_torch():
    program = (
        "import sys, reddog_agents;"
        "print(reddog_agents.train('policy-gradient').grade.is_optimal, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"
