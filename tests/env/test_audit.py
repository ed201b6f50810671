"""Whatever wraps an env, a grade is true, refused, or carries a warning that names the wrapper."""

import random
import threading
import warnings
from collections import Counter
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecMonitor,
    VecNormalize,
)

import truth
from reddog_agents import RedDogVecEnv, RegretCallback
from reddog_env import RecordRegret, evaluate, grade, memoryless, sampled, with_critic
from reddog_env.env import RedDogEnv

HAND, BANKROLL = "RedDog-v0", "RedDogBankroll-v0"
FROM_EIGHT = float(truth.best_value(1) - truth.value(lambda spread: spread >= 8))
Forked = partial(SubprocVecEnv, start_method="fork")


class Logs(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.raises = []

    def step(self, action):
        outcome = self.env.step(action)
        self.raises.append(outcome[-1]["raise"])
        return outcome


class LogsUnderLock(Logs):
    def __init__(self, env):
        super().__init__(env)
        self.lock = threading.Lock()


class StepsZero(gym.Wrapper):
    def step(self, action):
        return self.env.step(0)


class CallsAtEleven(gym.Wrapper):
    def step(self, action):
        return self.env.step(action * (self.unwrapped.state()["spread"] != 11))


class ShiftsSpread(gym.Wrapper):
    def reset(self, **keywords):
        seen, info = self.env.reset(**keywords)
        return min(seen + 1, 12), info


class Redeals(gym.Wrapper):
    def reset(self, **keywords):
        seen, info = self.env.reset(**keywords)
        return (seen, info) if seen else self.reset()


class SameSeed(gym.Wrapper):
    def reset(self, **keywords):
        return self.env.reset(seed=3)


class ScalesRewards(gym.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, reward / 10, *rest


class OneHot(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gym.spaces.Box(0, 1, (13,), np.float32)

    def reset(self, **keywords):
        seen, info = self.env.reset(**keywords)
        return np.eye(13, dtype=np.float32)[seen], info

    def step(self, action):
        seen, *rest = self.env.step(action)
        return np.eye(13, dtype=np.float32)[seen], *rest


class VecLogs(VecEnvWrapper):
    steps = 0

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        self.steps += 1
        return self.venv.step_wait()


class VecFlips(VecLogs):
    def step_async(self, actions):
        self.venv.step_async(4 - actions)


class VectorFlips(gym.vector.VectorWrapper):
    def step(self, actions):
        return self.env.step(4 - actions)


def flipped(env):
    return wrappers.TransformAction(env, lambda action: 4 - action, env.action_space)


def hand(*layers, **options):
    env = gym.make(HAND, **options)
    for layer in layers:
        env = layer(env)
    return env


def from_eight(env, algorithm=A2C):
    """A model that raises from spread 8, and whose critic says 0."""
    model = algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [], "ortho_init": False})
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.zero_()
        model.policy.action_net.weight[0, :8] = model.policy.action_net.weight[4, 8:] = 50
    return model


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Forked([hand, partial(hand, flipped)]), "TransformAction changes the actions"),
        (lambda: DummyVecEnv([hand, partial(hand, StepsZero)]), "StepsZero changes the actions"),
        (lambda: VecFlips(Forked([hand])), "VecFlips changes the actions"),
        (lambda: VecFlips(RedDogVecEnv(HAND, 4)), "VecFlips changes the actions"),
        (lambda: hand(CallsAtEleven), "CallsAtEleven changes the actions"),
        (lambda: hand(ShiftsSpread), "ShiftsSpread changes the observations"),
        (lambda: hand(Redeals), "Redeals changes how episodes begin"),
        (lambda: hand(SameSeed), "SameSeed changes how episodes begin"),
        (lambda: DummyVecEnv([hand, partial(hand, decks=2)]), "different games"),
    ],
)
def test_a_model_whose_env_plays_another_game_is_refused(make, message):
    model = from_eight(make())
    policy = memoryless(sampled(model))
    for judge in (grade, evaluate):
        with pytest.raises(ValueError, match=message):
            judge(policy)
    model.env.reset()  # The audit has left the workers alive.
    model.env.close()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gym.vector.AsyncVectorEnv([hand, partial(hand, flipped)]), "TransformAction"),
        (lambda: VectorFlips(gym.make_vec(HAND, 3)), "VectorFlips changes the actions"),
        (lambda: Forked([lambda: gym.make(BANKROLL, max_episode_steps=5)]), "time limit"),
        (lambda: RedDogVecEnv(BANKROLL, max_episode_steps=5), "time limit"),
        (lambda: hand(ScalesRewards), "ScalesRewards changes the rewards"),
        (lambda: hand(LogsUnderLock), "LogsUnderLock may change"),
    ],
)
def test_so_is_an_env_that_is_given_for_the_game(make, message):
    env = make()
    with pytest.raises(ValueError, match=message):
        grade("seven", env)
    env.close()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda: hand(Logs),
        lambda: hand(OneHot),
        lambda: hand(max_episode_steps=1),
        lambda: VecLogs(Forked([partial(hand, Monitor, Logs)] * 2)),
    ],
)
def test_what_only_looks_on_is_graded(make):
    model = from_eight(make())
    result = grade(model)
    assert result.regret == pytest.approx(FROM_EIGHT)
    assert result.critic_bias == pytest.approx(-result.value)
    model.env.close()


def test_a_time_limit_that_no_episode_reaches_is_harmless():
    assert grade("seven", gym.make(BANKROLL, max_episode_steps=20)) == grade("seven", BANKROLL)


def test_the_trial_leaves_the_users_env_alone():
    env = hand(Logs)
    first = env.reset(seed=5)[0]
    RecordRegret(env)
    assert (env.raises, env.unwrapped.state()["spread"]) == ([], first)


def test_the_game_is_that_of_the_models_env():
    options = {"payouts": (5, 4, 8, 1)}
    model = from_eight(hand(**options))
    true = grade(lambda spread: 4 * (spread >= 8), **options)
    assert true.regret == pytest.approx(0.13321, abs=5e-6)
    for policy in (model, sampled(model), with_critic(model, lambda seen: 0 * seen)):
        assert grade(policy).regret == pytest.approx(true.regret)
    assert evaluate(model).value == pytest.approx(true.value)
    assert grade(model, HAND).regret == pytest.approx(FROM_EIGHT)
    assert grade(model, decks=6) == grade(model, HAND, decks=6, **options)


def test_what_cannot_be_shown_is_named_in_a_warning():
    closed = from_eight(Forked([hand]))
    closed.env.close()
    for model, name in ((from_eight(hand(LogsUnderLock)), "LogsUnderLock"), (closed, "closed")):
        with pytest.warns(UserWarning, match=name):
            assert grade(model).regret == pytest.approx(FROM_EIGHT)


def test_a_critic_behind_changed_rewards_is_not_judged():
    result = grade(from_eight(hand(ScalesRewards)))
    assert (result.regret, result.critic_bias) == (pytest.approx(FROM_EIGHT), None)
    assert "ScalesRewards changes the rewards" in result.critic_note


def test_masks_of_the_users_own_are_not_passed_over():
    honest = ActionMasker(hand(), lambda env: env.unwrapped.action_masks())
    assert grade(from_eight(honest, MaskablePPO)).regret == pytest.approx(FROM_EIGHT)
    timid = ActionMasker(hand(), lambda env: np.arange(5) < 2)
    with pytest.raises(ValueError, match="ActionMasker changes the action masks"):
        grade(from_eight(timid, MaskablePPO))


def test_nor_are_those_of_a_batch():
    class VecMasks(VecLogs):
        def env_method(self, name, *arguments, **keywords):
            return [np.arange(5) < 2] * self.num_envs

    with pytest.raises(ValueError, match="VecMasks changes the action masks"):
        grade(from_eight(VecMasks(RedDogVecEnv()), MaskablePPO))


def test_a_subclass_of_the_env_is_tried_too():
    class Remembers(RedDogEnv):
        def step(self, action):
            self.last = action
            return super().step(action)

    class Calls(RedDogEnv):
        def step(self, action):
            return super().step(0)

    assert grade("never", RecordRegret(Remembers(decks=6))) == grade("never", decks=6)
    with pytest.raises(ValueError, match="Calls changes the actions"):
        grade(from_eight(Calls()))


def test_a_normalizer_that_may_not_be_undone_says_so():
    class Tenth(VecNormalize):
        def normalize_reward(self, reward):
            return reward / 10

    assert grade(from_eight(Tenth(RedDogVecEnv(), norm_obs=False))).critic_bias is None
    resting = VecNormalize(RedDogVecEnv(), training=False, norm_obs=False, norm_reward=False)
    assert "switched off" in grade(from_eight(resting)).critic_note


def test_the_callback_tries_a_wrapper_only_once():
    stepped = []

    class Counts(gym.Wrapper):
        def step(self, action):
            stepped.append(action)
            return self.env.step(action)

    callback = RegretCallback(every=5)
    from_eight(hand(Counts)).learn(30, callback)
    assert len(callback.points) > 5
    assert len(stepped) < 2 * 5000


def test_a_library_model_without_torch_weights():
    model = from_eight(hand())
    model.policy = type("Jax", (type(model.policy).__mro__[1],), {"_predict": jax_like})(
        model.observation_space, model.action_space
    )
    assert grade(model).regret == pytest.approx(FROM_EIGHT)


def jax_like(self, seen, deterministic=False):
    return 4 * (seen >= 8)


def value_through(model, envs):
    """Deals each table each spread, and reads from its info the raise that reached the game."""
    raised = []
    for spread in range(1, 12):
        envs.set_options({"cards": [2, 3 + spread, 2]})
        actions = model.predict(envs.reset(), deterministic=True)[0]
        raised.append([info["raise"] for info in envs.step(actions)[-1]])
    game = envs.get_attr("game")[0]
    rules = {"decks": game.decks, "payouts": game.payouts}
    return [
        float(
            truth.value(lambda spread, row=row: row[spread - 1] if 0 < spread < 12 else 0, **rules)
        )
        for row in np.transpose(raised).tolist()
    ]


HARMLESS = [Logs, Monitor, wrappers.OrderEnforcing, RecordRegret, ScalesRewards]
HARMFUL = [StepsZero, CallsAtEleven, ShiftsSpread, flipped]


def random_stack(rng):
    """A batch, and whether it is ordinary, in doubt or harmful."""
    options = rng.choice([{}, {"decks": 2}, {"payouts": (5, 4, 8, 1)}, {"max_episode_steps": 9}])
    kind = rng.choice(["ordinary", "ordinary", "doubtful", "harmful"])
    tables = [rng.sample(HARMLESS, rng.randrange(3)) for _ in range(rng.randint(1, 2))]
    outer = rng.sample([VecLogs, VecMonitor, partial(VecNormalize, norm_obs=False)], 1)
    if kind == "harmful" and rng.random() < 0.3:
        outer.insert(rng.randrange(2), VecFlips)
    elif kind != "ordinary":
        rng.choice(tables).append(rng.choice(HARMFUL if kind == "harmful" else [LogsUnderLock]))
    batch = rng.choice([DummyVecEnv, Forked])
    envs = batch([partial(hand, *layers, **options) for layers in tables])
    for layer in outer:
        envs = layer(envs)
    return envs, kind


@pytest.mark.end_to_end
def test_random_stacks_are_graded_truly_or_not_in_silence():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(20):
        with warnings.catch_warnings(action="ignore"):
            envs, kind = random_stack(rng)
        model = from_eight(envs)
        with warnings.catch_warnings(record=True, action="always") as said:
            try:
                value = grade(model).value
            except ValueError:
                outcomes[kind, "refused"] += 1
            else:
                warned = any("LogsUnderLock" in str(one.message) for one in said)
                outcomes[kind, "warned" if warned else "graded"] += 1
                assert value_through(model, envs) == pytest.approx([value] * envs.num_envs)
        envs.close()
    assert outcomes.keys() == {
        ("ordinary", "graded"),
        ("doubtful", "warned"),
        ("harmful", "refused"),
    }
