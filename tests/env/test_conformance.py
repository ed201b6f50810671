"""What every id owes to Gymnasium and Stable-Baselines3."""

import copy
import pickle
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

from reddog_agents import RedDogVecEnv
from reddog_env.games import IDS

every_id = pytest.mark.parametrize("env_id", IDS)


def play(env, steps=40):
    space, record = copy.deepcopy(env.action_space), []
    space.seed(0)
    for _ in range(steps):
        record.append(env.step(space.sample()))
        if record[-1][2]:
            record.append(env.reset())
    return record


def same(a, b):
    return data_equivalence(tuple(a), tuple(b), exact=True)


def test_the_ids():
    games = [f"RedDog{game}" for game in ("", "Continuous", "Shoe", "Memory", "Bankroll")]
    games += ["InBetween", "InBetweenContinuous", "RedDogCounter", "RedDogCounterMemory"]
    games += ["RedDogPaytables", "RedDogBankrollPaytables"]
    assert set(IDS) == {f"{game}{twin}-v0" for game in games for twin in ("", "Flat")}


@every_id
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:pygame")
def test_both_checkers_pass_without_a_warning(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(gym.make(env_id).metadata, "render_fps", 1000)
    check_env(gym.make(env_id))
    check_env_for_sb3(gym.make(env_id))


@every_id
def test_a_seed_fixes_the_cards_whatever_came_before(env_id):
    env = gym.make(env_id)
    first = [env.reset(seed=7), *play(env)]
    env.reset(options={"cards": [2, 9, 4, 3, 12]})
    assert same(first, [env.reset(seed=7), *play(env)])
    assert not same(first, [env.reset(seed=8), *play(env)])


@every_id
def test_observations_lie_in_the_space_and_infos_keep_their_keys(env_id):
    env = gym.make(env_id)
    _, first_info = env.reset(seed=0)
    for observation, *_, info in play(env, 300):
        assert observation in env.observation_space
        assert {k: type(v) for k, v in info.items()} == {k: type(v) for k, v in first_info.items()}


@every_id
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_episode_plays_on_identically(env_id, clone):
    env = gym.make(env_id)
    env.reset(seed=1)
    play(env, 3)
    twin = clone(env)
    assert same(play(twin, 600), play(env, 600))


@every_id
def test_the_spec_survives_json(env_id):
    rules = {"payouts": [6, 3, 1]} if "RedDog" in env_id else {"post": "3/2"}
    rules = {"first_paytable": 7} if "Paytables" in env_id else rules
    env = gym.make(env_id, decks=2, **rules)
    twin = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert same([env.reset(seed=2), *play(env)], [twin.reset(seed=2), *play(twin)])


@every_id
def test_stock_ppo_trains_on_it_unwrapped(env_id):
    env = gym.make(env_id)
    policy = (
        "MultiInputPolicy" if isinstance(env.observation_space, gym.spaces.Dict) else "MlpPolicy"
    )
    model = PPO(policy, env, n_steps=32, batch_size=32, n_epochs=1, seed=0)
    before = model.policy.parameters_to_vector()
    after = model.learn(32).policy.parameters_to_vector()
    assert np.isfinite(after).all()
    assert (after != before).any()


@pytest.mark.parametrize("env_id", [one for one in IDS if "Flat" not in one])
@pytest.mark.end_to_end
def test_module_and_id_work_in_a_spawned_process(env_id):
    make = partial(gym.make, f"reddog_env:{env_id}")
    far, near = gym.vector.AsyncVectorEnv([make], context="spawn"), gym.vector.SyncVectorEnv([make])
    assert data_equivalence(far.reset(seed=3), near.reset(seed=3))
    far.close()


@pytest.mark.end_to_end
def test_importing_and_playing_load_nothing_heavy():
    program = (
        "import sys, gymnasium, reddog_env;"
        "gymnasium.make('RedDog-v0', render_mode='rgb_array').reset(); reddog_env.grade('seven');"
        "print({'torch', 'matplotlib', 'scipy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@every_id
def test_gymnasiums_own_seed_replays_an_unseeded_env(env_id):
    env = gym.make(env_id)
    first = [env.reset(), *play(env)]
    assert same(first, [env.reset(seed=env.np_random_seed), *play(env)])


@pytest.mark.parametrize("make", [gym.make, gym.make_vec, RedDogVecEnv])
@pytest.mark.parametrize("name", ["frameskip", "chips"])
def test_an_unknown_option_is_refused_in_pythons_words(make, name):
    with pytest.raises(TypeError, match=f"got an unexpected keyword argument '{name}'") as refusal:
        make("RedDog-v0", **{name: 1})
    assert isinstance(refusal.value, ValueError)


def test_a_time_limit_reaches_stable_baselines():
    envs = RedDogVecEnv("RedDogBankroll-v0", 2, max_episode_steps=1, goal=1000)
    envs.reset()
    seen, _, done, infos = envs.step(np.zeros(2, int))
    assert done.all()
    assert seen["hands_left"].tolist() == [20, 20]
    assert infos[0]["TimeLimit.truncated"]
    assert infos[0]["terminal_observation"]["hands_left"] == 19


def raise_made(env_id, action, make=gym.make, **options):
    env = make(env_id, **options)
    env.reset(options={"cards": [5, 10, 7]})
    return np.asarray(env.step(action)[4]["raise"]).tolist()


two_tables = partial(gym.make_vec, num_envs=2)


@pytest.mark.parametrize("kind", [bool, np.bool_, np.array, torch.tensor])
def test_a_bool_is_an_action_only_where_there_are_two(kind):
    assert raise_made("RedDog-v0", kind(True), raise_steps=1) == 1
    assert raise_made("RedDog-v0", kind(False), raise_steps=1) == 0
    assert raise_made("RedDogBankroll-v0", kind(True), ante=1) == 1
    assert raise_made("RedDog-v0", [kind(True), 0], two_tables, raise_steps=1) == [1, 0]
    for refused in [
        ("RedDog-v0", kind(True)),
        ("RedDog-v0", [kind(True), 3], two_tables),
        ("RedDogContinuous-v0", kind(True)),
        ("RedDogContinuous-v0", [[kind(True)], [0.5]], two_tables),
    ]:
        with pytest.raises(ValueError, match=r"an action must be.*True"):
            raise_made(*refused)


@pytest.mark.parametrize("kind", [list, np.array, torch.tensor])
def test_a_batch_of_bools(kind):
    assert raise_made("RedDog-v0", kind([True, False]), two_tables, raise_steps=1) == [1, 0]
    with pytest.raises(ValueError, match="not True or False"):
        raise_made("RedDog-v0", kind([True, False]), two_tables)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_tensor_with_a_gradient_is_a_continuous_action(dtype):
    actions = torch.tensor([[0.5], [-1]], dtype=dtype, requires_grad=True)
    assert raise_made("RedDogContinuous-v0", actions[0]) == 0.75
    assert raise_made("RedDogContinuous-v0", actions, two_tables) == [0.75, 0]
    assert raise_made("RedDogContinuous-v0", list(actions), two_tables) == [0.75, 0]


@pytest.mark.end_to_end
def test_playing_loads_few_modules():
    code = (
        "import sys, gymnasium, reddog_env; gymnasium.make('RedDog-v0').reset();"
        "print(sum(name.startswith('reddog') for name in sys.modules))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code])) <= 25
