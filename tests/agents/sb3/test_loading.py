import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3

from reddog_agents import train
from reddog_env import grade, sampled


class Payload:
    """Unpickling this leaves a file behind."""

    def __reduce__(self):
        return Path.touch, (Path("ran"),)


class Wiggle(torch.nn.Module):
    def forward(self, x):
        return torch.sin(9 * x)


def rewritten(path, data=None, **members):
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents["data"] = json.dumps(json.loads(contents["data"]) | (data or {}))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in (contents | members).items():
            archive.writestr(name, member)


@pytest.mark.parametrize(
    ("algorithm", "env_id", "settings"),
    [
        (PPO, "RedDog-v0", {"policy_kwargs": {"activation_fn": torch.nn.ReLU}}),
        (PPO, "RedDogContinuousFlat-v0", {"use_sde": True}),
        (A2C, "RedDogBankroll-v0", {}),
        (DQN, "RedDogFlat-v0", {"learning_rate": lambda left: left, "buffer_size": 1}),
        (SAC, "RedDogContinuous-v0", {"buffer_size": 1}),
        (TD3, "RedDogContinuous-v0", {"buffer_size": 1}),
        (ARS, "RedDogFlat-v0", {"zero_policy": False}),
        (A2C, "RedDog-v0", {"policy_kwargs": {"net_arch": [8192], "ortho_init": False}}),
        (QRDQN, "RedDog-v0", {"buffer_size": 1}),
        (MaskablePPO, "RedDogShoe-v0", {}),
        (RecurrentPPO, "RedDogMemory-v0", {"policy_kwargs": {"lstm_hidden_size": 8}}),
    ],
)
def test_a_model_trained_elsewhere_gets_its_own_grade(reddog, algorithm, env_id, settings):
    env = gym.make(env_id)
    inputs = "MultiInput" if isinstance(env.observation_space, gym.spaces.Dict) else "Mlp"
    policy = inputs + ("LstmPolicy" if algorithm is RecurrentPPO else "Policy")
    model = algorithm(policy, env, seed=0, **settings)
    model.exploration_rate = 0.25
    model.save("lr0.001")  # With a dot in its name, the file gets no .zip.
    line = f"grade lr0.001 --env {env_id} --episodes 50 --json"
    assert reddog(line).json["regret"] == grade(model, env_id, episodes=50).regret
    assert reddog(line + " --sampled").json["regret"] == pytest.approx(
        grade(sampled(model), env_id, episodes=50).regret
    )


@pytest.mark.parametrize("field", ["policy_class", "policy_kwargs", "lr_schedule", "policy.pth"])
def test_no_code_in_a_model_file_is_run(reddog, tmp_path, field):
    PPO("MlpPolicy", "RedDog-v0").save("model.zip")
    if field == "policy.pth":
        torch.save(Payload(), weights := io.BytesIO())
        rewritten("model.zip", **{field: weights.getvalue()})
    else:
        rewritten(
            "model.zip",
            {field: {":serialized:": base64.b64encode(pickle.dumps(Payload())).decode()}},
        )
    assert reddog("grade model.zip").status == (0 if field == "lr_schedule" else 2)
    assert not (tmp_path / "ran").exists()
    if field != "policy.pth":
        reddog("grade model.zip --trust")
        assert (tmp_path / "ran").exists() == (field != "lr_schedule")


def test_only_the_network_of_a_trusted_model_needs_its_modules(reddog):
    model = PPO("MlpPolicy", "RedDog-v0")
    model.save("model.zip")
    gone = {":serialized:": base64.b64encode(b"cgone_zoo\nSchedule\n.").decode()}
    rewritten("model.zip", dict.fromkeys(["lr_schedule", "learning_rate", "clip_range"], gone))
    assert reddog("grade model.zip --trust --json").json["regret"] == grade(model).regret
    rewritten("model.zip", {"policy_class": gone})
    assert "needs the module gone_zoo" in reddog("grade model.zip --trust").err


@pytest.mark.usefixtures("no_picture")
def test_a_large_goal_is_not_taken_for_a_large_network(reddog):
    game = {"chips": 9990, "goal": 10_000, "hands": 2}
    train(
        "ppo", "RedDogBankroll-v0", steps=1, settings={"n_envs": 2, "batch_size": 8}, **game
    ).save("run")
    assert reddog("grade run").status == 0


def test_a_custom_network_needs_trust(reddog):
    model = PPO("MlpPolicy", "RedDog-v0", policy_kwargs={"activation_fn": Wiggle})
    model.save("model.zip")
    refused = reddog("grade model.zip")
    assert refused.status == 2
    assert "Wiggle" in refused.err
    assert "--trust" in refused.err
    assert reddog("grade model.zip --trust --json").json["regret"] == grade(model).regret


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"padding": bytes(2**21)}, "", "beyond the limit of 1 MB"),
        ({"data": {"policy_kwargs": {"net_arch": [10**6, 10**6]}}}, "", "beyond the limit"),
        ({"policy.pth": b"junk"}, "", "damaged"),
        ({}, "--raise-steps 2", "action_space is Discrete(5)"),
        ({}, "--env RedDogShoe-v0", "observation_space is Discrete(13)"),
    ],
)
def test_unusable_models_are_refused(reddog, monkeypatch, change, flags, message):
    monkeypatch.setattr("reddog_agents.sb3.loading.MAX_MODEL_BYTES", 2**20)
    PPO("MlpPolicy", "RedDog-v0").save("model.zip")
    rewritten("model.zip", **change)
    refused = reddog(f"grade model.zip {flags}")
    assert refused.status == 2
    assert message in refused.err


def test_a_torch_file_is_told_how_to_be_graded(reddog):
    torch.save(torch.nn.Linear(13, 5).state_dict(), "net.pt")
    assert "grade(" in reddog("grade net.pt").err
