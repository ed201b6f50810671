"""A model is graded on what it was trained to see, or not at all."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, RescaleAction, TransformObservation
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from reddog_agents import RedDogVecEnv, RegretCallback
from reddog_env import batched, grade, solve, stateful

FLAT, MEMORY, MEMORY_FLAT = "RedDogFlat-v0", "RedDogMemory-v0", "RedDogMemoryFlat-v0"


def trained(algorithm, env):
    """Briefly, and then given opinions, so that a wrong input shows."""
    small = {"buffer_size": 100} if algorithm is DQN else {}
    model = algorithm("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [8]}, **small).learn(40)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights += torch.randn_like(weights)
    model.save("model.zip")
    return model


def acting(model):
    return lambda seen: model.predict(seen, deterministic=True)[0]


@pytest.mark.parametrize("env_id", [MEMORY, "RedDogShoe-v0", "RedDogBankroll-v0"])
def test_gymnasiums_flattening(reddog, env_id):
    options = {"hands": 3} if "Bankroll" in env_id else {}
    env = gym.make(env_id, **options)
    model = trained(A2C, FlattenObservation(env))
    flattened = stateful(
        lambda: lambda seen: acting(model)(gym.spaces.flatten(env.observation_space, seen))
    )
    true = grade(flattened, env_id, episodes=30, **options)
    flags = "".join(f" --{name} {value}" for name, value in options.items())
    for named in (env_id, env_id.replace("-", "Flat-")):
        regret = grade(model, named, episodes=30, **options).regret
        assert regret == pytest.approx(true.regret, abs=4 * true.stderr * bool(options) + 1e-12)
        line = f"grade model.zip --env {named} --episodes 30 --json{flags}"
        assert reddog(line).json["regret"] == regret


def test_a_flattening_that_looks_like_the_twin_is_refused(reddog):
    env = gym.wrappers.DtypeObservation(FlattenObservation(gym.make(MEMORY)), np.float32)
    trained(A2C, env)
    assert "does not show" in reddog(f"grade model.zip --env {MEMORY_FLAT}").err


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_vec_normalize_needs_its_statistics(reddog, algorithm):
    envs = VecNormalize(RedDogVecEnv(FLAT, 4))
    model = trained(algorithm, envs)
    envs.save("statistics.pkl")
    true = grade(batched(lambda seen: acting(model)(envs.normalize_obs(seen))), FLAT).regret
    assert true != grade(batched(acting(model)), FLAT).regret
    with pytest.raises(ValueError, match="VecNormalize"):
        grade(algorithm.load("model.zip"), FLAT)
    with pytest.raises(ValueError, match="has seen only 0 "):
        grade(algorithm.load("model.zip", VecNormalize(RedDogVecEnv(FLAT))), FLAT)
    (tried := VecNormalize(RedDogVecEnv(FLAT, 4))).reset()
    with pytest.raises(ValueError, match="has seen only 4 "):
        grade(algorithm.load("model.zip", tried), FLAT)
    line = f"grade model.zip --env {FLAT} --json"
    assert "--vec-normalize" in reddog(line).err
    assert "--trust" in reddog(f"{line} --vec-normalize statistics.pkl").err
    assert reddog(f"{line} --vec-normalize statistics.pkl --trust").json["regret"] == true
    loaded = algorithm.load("model.zip", VecNormalize.load("statistics.pkl", RedDogVecEnv(FLAT)))
    assert grade(loaded, FLAT).regret == grade(model, FLAT).regret == true


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_normalised_rewards_alone_do_not_matter(reddog, algorithm):
    model = trained(algorithm, VecNormalize(RedDogVecEnv(FLAT, 4), norm_obs=False))
    true = grade(batched(acting(model)), FLAT).regret
    assert grade(algorithm.load("model.zip"), FLAT).regret == true
    assert reddog(f"grade model.zip --env {FLAT} --json").json["regret"] == true


@pytest.mark.parametrize("order", ["stack", "normalize stack", "stack normalize"])
def test_stacked_frames_are_graded_as_they_play(reddog, order):
    envs = DummyVecEnv([lambda: gym.make(MEMORY_FLAT)])
    for wrapper in order.split():
        envs = VecFrameStack(envs, 3) if wrapper == "stack" else VecNormalize(envs)
    model = trained(A2C, envs)
    line = f"grade model.zip --env {MEMORY_FLAT} --episodes 5 --json"
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = False
        normalizer.save("statistics.pkl")
        line += " --vec-normalize statistics.pkl --trust"
    key, shoe, paid = solve("RedDogShoe-v0"), gym.make("RedDogShoe-v0"), 0
    for episode in range(5):
        envs.seed(episode * 2**40)
        seen, (state, _), over = envs.reset(), shoe.reset(seed=episode * 2**40), False
        while not over:
            action = acting(model)(seen)
            paid += key.q(state).max() - key.q(state)[action[0]]
            seen, (state, _, over, *_) = envs.step(action)[0], shoe.step(action[0])
    result = grade(model, MEMORY_FLAT, episodes=5)
    assert (result.exact, result.regret) == (False, pytest.approx(paid / 5))
    assert reddog(line).json["regret"] == result.regret


@pytest.mark.parametrize("wrap", [VecNormalize, lambda envs: VecFrameStack(envs, 2)])
def test_a_wrapper_that_is_applied_twice_is_refused(wrap):
    with pytest.raises(ValueError, match="stacks or normalises twice"):
        grade(A2C("MlpPolicy", wrap(wrap(RedDogVecEnv(FLAT)))))


def test_a_model_whose_vec_normalize_was_swapped_out_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = trained(A2C, VecNormalize(RedDogVecEnv(FLAT, 4)))
    model.env = RedDogVecEnv(FLAT, 4)
    with pytest.raises(ValueError, match="load its statistics"):
        grade(model)


def test_the_callback_follows_stacked_frames():
    callback = RegretCallback()
    A2C("MlpPolicy", VecFrameStack(RedDogVecEnv(FLAT), 2)).learn(5, callback)
    assert callback.points[-1].steps == 5


def test_a_shoe_is_not_taken_for_four_stacked_hands(reddog):
    trained(A2C, gym.make("RedDogShoeFlat-v0"))
    A2C("MlpPolicy", "RedDogShoeFlat-v0").save("untrained.zip")
    for name in ("model.zip", "untrained.zip"):
        assert reddog(f"grade {name} --env {FLAT}").status == 2


def test_other_wrappers_are_refused(reddog):
    env = gym.make(FLAT)
    model = trained(A2C, TransformObservation(env, lambda seen: 1 - seen, env.observation_space))
    with pytest.raises(ValueError, match="TransformObservation changes the observations"):
        grade(model, FLAT)
    assert "does not show" in reddog(f"grade model.zip --env {FLAT}").err
    trained(A2C, RescaleAction(gym.make("RedDogContinuous-v0"), np.float32(0), np.float32(1)))
    assert "Box(0.0, 1.0" in reddog("grade model.zip --env RedDogContinuous-v0").err


def test_look_alikes_are_told_apart(reddog):
    trained(A2C, FlattenObservation(gym.wrappers.FrameStackObservation(gym.make(FLAT), 2)))
    assert "not stacked as" in reddog(f"grade model.zip --env {FLAT}").err
    model = trained(A2C, gym.wrappers.DtypeObservation(gym.make(FLAT), np.float32))
    assert grade(model, FLAT).regret == grade(batched(acting(model)), FLAT).regret
    (envs := VecNormalize(RedDogVecEnv(FLAT, 4))).reset()
    envs.save("statistics.pkl")
    line = f"grade model.zip --env {FLAT} --vec-normalize statistics.pkl --trust"
    assert "did not train on normalised" in reddog(line).err
    trained(DQN, envs)
    with pytest.raises(ValueError, match="loaded onto a new env"):
        grade(DQN.load("model.zip", gym.make(FLAT)), FLAT)


def test_an_off_policy_model_on_a_new_env_can_be_vouched_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    true = grade(trained(DQN, gym.make(FLAT))).regret
    assert grade(DQN.load("model.zip"), FLAT).regret == true
    assert grade(DQN.load("model.zip", gym.make(FLAT)), ignore_wrappers=True).regret == true
