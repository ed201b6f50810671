import contextvars
import copy
import pickle
import platform
import subprocess
import sys
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from reddog_env.games import IDS, Bankroll, Shoe
from reddog_env.meter import STEP_COUNTER

SEEDS = [3, 1, 4, 1, 5]


@pytest.fixture(params=["a loop", "arrays"])
def either_engine(request, monkeypatch):
    """Five tables are few enough for a loop, so the arrays of a large batch must be forced."""
    if request.param == "arrays":
        for kind in (Shoe, Bankroll):
            monkeypatch.setattr(kind, "small_batch", 0)


def both(env_id, mode=AutoresetMode.NEXT_STEP, **options):
    native = gym.make_vec(env_id, 5, autoreset_mode=mode, **options)
    sync = gym.make_vec(env_id, 5, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    return native, sync


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.usefixtures("either_engine")
def test_it_cannot_be_told_from_sync_vector_env(env_id, mode):
    native, sync = both(env_id, mode)
    assert type(native).__name__ == "RedDogVectorEnv"
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == sync.observation_space
    stacked = {"cards": [5, 10, 7, 3, 4, 9]}
    assert_same(native.reset(seed=SEEDS, options=stacked), sync.reset(seed=SEEDS, options=stacked))
    native.action_space.seed(0)
    for _ in range(60):
        actions = native.action_space.sample()
        outcome = native.step(actions)
        assert_same(outcome, sync.step(actions))
        if mode is AutoresetMode.DISABLED and outcome[2].any():
            assert_same(
                *(envs.reset(options={"reset_mask": outcome[2]}) for envs in (native, sync))
            )
        if "Continuous" not in env_id:
            assert_same(native.action_masks(), np.array(sync.call("action_masks")))


@pytest.mark.parametrize("env_id", ["RedDog-v0", "RedDogShoe-v0", "RedDogBankroll-v0"])
@pytest.mark.usefixtures("either_engine")
def test_a_masked_reset_leaves_the_other_tables_alone(env_id):
    records = []
    for envs in both(env_id):
        envs.reset(seed=SEEDS, options={"cards": [2, 9, 4, 8]})
        envs.step(np.arange(5))
        options = {"reset_mask": np.array([True, False, True, True, False]), "cards": [14]}
        records.append([envs.reset(seed=[9, 9, None, 8, None], options=options)])
        records[-1] += [envs.step(np.arange(5)) for _ in range(20)]
    assert_same(*map(tuple, records))


@pytest.mark.parametrize("env_id", [one for one in IDS if "Flat" not in one])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_small_batch_has_the_states_of_a_large_ones_first_tables(env_id, mode):
    small, large = (gym.make_vec(env_id, size, autoreset_mode=mode) for size in (3, 64))
    for envs in (small, large):
        envs.reset(seed=7)
    large.action_space.seed(0)
    for step in range(40):
        actions = large.action_space.sample()
        for envs in (small, large):
            if step == 20:
                envs.np_random = np.random.default_rng(1)
            envs.step(actions[: envs.num_envs])
        assert_same(small.state(), {name: part[:3] for name, part in large.state().items()})


def test_the_callers_options_are_left_as_they_were():
    envs, options = gym.make_vec("RedDog-v0", 2), {"reset_mask": np.array([True, False])}
    envs.reset()
    envs.reset(options=options)
    assert options["reset_mask"].tolist() == [True, False]


def test_neighbouring_seeds_share_no_table():
    def shoes(seed):
        envs = gym.make_vec("RedDogShoe-v0", 50)
        envs.reset(seed=seed)
        return set(zip(*(envs.step([0] * 50)[4]["first"] for _ in range(10)), strict=True))

    assert shoes(0) == shoes(0)
    assert len(shoes(0) | shoes(1)) == 100


@pytest.mark.parametrize(
    ("env_id", "actions", "message"),
    [
        ("RedDog-v0", [0, 0, 5], "not 5"),
        ("RedDogShoe-v0", np.array([0, -1, 0], np.int8), "not -1"),
        ("RedDogBankroll-v0", [0, float("nan"), 0], "not nan"),
        ("RedDog-v0", [0, 1.5, 0], "not 1.5"),
        ("RedDog-v0", [0, 0], r"shape \(3,\), not \(2,\)"),
        ("RedDog-v0", [[0], [0], [0]], "shape"),
        ("RedDog-v0", 0, "shape"),
        ("RedDogContinuous-v0", [[0], [float("nan")], [0]], "not nan"),
        ("RedDogContinuous-v0", [0, 0, 0], r"shape \(3, 1\)"),
    ],
)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_bad_batch_is_refused_whole(env_id, actions, message, mode):
    envs = gym.make_vec(env_id, 3, autoreset_mode=mode)
    envs.reset(seed=0)
    untouched, counted, context = copy.deepcopy(envs), [], contextvars.Context()
    context.run(STEP_COUNTER.set, counted.append)
    with pytest.raises(ValueError, match=message):
        context.run(envs.step, actions)
    good = envs.action_space.sample()
    assert_same(context.run(envs.step, good), untouched.step(good))
    assert counted == [3]


@pytest.mark.parametrize(
    "bad",
    [{"seed": [1, 2]}, {"seed": -1}, {"seed": [1, 2, -3]}, {"options": {"reset_mask": [1, 0, 1]}}],
)
def test_a_bad_reset_changes_nothing(bad):
    envs = gym.make_vec("RedDogShoe-v0", 3)
    envs.reset(seed=0)
    untouched = pickle.loads(pickle.dumps(envs))
    with pytest.raises(ValueError, match=r"seed|reset_mask"):
        envs.reset(**bad)
    assert_same(envs.step([0, 1, 2]), untouched.step([0, 1, 2]))


def test_steps_out_of_order():
    envs = gym.make_vec("RedDog-v0", 2, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded, match="before the first reset"):
        envs.step([0, 0])
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(ResetNeeded, match="after the episode ended"):
        envs.step([0, 0])


@pytest.mark.parametrize("env_id", ["RedDog-v0", "RedDogShoe-v0", "RedDogBankroll-v0"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.usefixtures("either_engine")
def test_arrays_are_never_reused(env_id, mode):
    envs = gym.make_vec(env_id, 5, autoreset_mode=mode)
    envs.reset(seed=0)
    actions = np.arange(5)
    kept = [
        (outcome, copy.deepcopy(outcome)) for outcome in (envs.step(actions) for _ in range(30))
    ]
    assert all(data_equivalence(now, then, exact=True) for now, then in kept)
    assert actions.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("env_id", "mode", "wrapper"),
    [
        ("RedDogShoeFlat-v0", AutoresetMode.NEXT_STEP, wrappers.NormalizeObservation),
        ("RedDogShoe-v0", AutoresetMode.NEXT_STEP, wrappers.FlattenObservation),
        ("RedDog-v0", AutoresetMode.NEXT_STEP, wrappers.NormalizeReward),
        ("RedDogContinuous-v0", AutoresetMode.NEXT_STEP, wrappers.ClipAction),
        ("RedDogBankroll-v0", AutoresetMode.SAME_STEP, wrappers.DictInfoToList),
    ],
)
def test_gymnasiums_wrappers(env_id, mode, wrapper):
    native, sync = map(wrapper, both(env_id, mode))
    assert_same(native.reset(seed=SEEDS), sync.reset(seed=SEEDS))
    for _ in range(30):
        actions = native.action_space.sample()
        assert_same(native.step(actions), sync.step(actions))


def test_episode_statistics():
    envs = wrappers.RecordEpisodeStatistics(gym.make_vec("RedDogShoe-v0", 4, penetration=0.1))
    envs.reset(options={"cards": [5, 10, 7, 2, 4, 3]})
    envs.step([4] * 4)
    assert envs.step([0] * 4)[4]["episode"]["r"].tolist() == [7] * 4


def test_memory_stays_flat():
    envs = gym.make_vec("RedDog-v0", 1000, autoreset_mode="SameStep")
    envs.reset(seed=0)
    actions, held = envs.action_space.sample(), []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(500):
            envs.step(actions)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 5000


@pytest.mark.parametrize("env_id", ["RedDog-v0", "RedDogShoeFlat-v0", "RedDogBankroll-v0"])
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [1, 5])
@pytest.mark.usefixtures("either_engine")
def test_a_time_limit_truncates_as_gymnasiums_does(env_id, mode, limit):
    native, sync = both(env_id, mode, max_episode_steps=limit)
    assert_same(native.reset(seed=SEEDS), sync.reset(seed=SEEDS))
    for _ in range(30):
        outcome = native.step([4] * 5)
        assert_same(outcome, sync.step([4] * 5))
        if mode is AutoresetMode.DISABLED and (over := outcome[2] | outcome[3]).any():
            assert_same(*(envs.reset(options={"reset_mask": over}) for envs in (native, sync)))


@pytest.mark.parametrize("env_id", ["RedDog-v0", "RedDogBankroll-v0"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_without_infos_all_else_is_the_same(env_id, mode):
    full, bare = (gym.make_vec(env_id, 5, autoreset_mode=mode, infos=on) for on in (True, False))
    assert_same(bare.reset(seed=0), (full.reset(seed=0)[0], {}))
    for _ in range(30):
        assert_same(bare.step([4] * 5), (*full.step([4] * 5)[:4], {}))


@pytest.mark.parametrize("bad", [{"infos": "no"}, {"max_episode_steps": 0}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        gym.make_vec("RedDog-v0", 2, **bad)


def test_a_generator_of_ones_own_decides_the_cards():
    def spreads(seed):
        envs = gym.make_vec("RedDog-v0", 50)
        envs.reset()
        envs.np_random = np.random.default_rng(seed)
        return envs.reset()[0].tolist()

    assert spreads(1) == spreads(1) != spreads(2)


def test_gymnasiums_own_seed_replays_an_unseeded_batch():
    envs = gym.make_vec("RedDog-v0", 50)
    assert_same(envs.reset(), envs.reset(seed=envs.np_random_seed))
    native, sync = both("RedDogShoe-v0")
    seeds = [2**64 - 1, 2**64, 2**127, 2**200, 0]
    assert_same(native.reset(seed=seeds), sync.reset(seed=seeds))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the page faults are glibc's")
@pytest.mark.parametrize("infos", [True, False])
@pytest.mark.end_to_end
def test_a_large_batch_keeps_its_memory_in_a_new_process(infos):
    program = f"""
import resource, gymnasium
envs = gymnasium.make_vec("reddog_env:RedDog-v0", 65536, autoreset_mode="SameStep", infos={infos})
actions = envs.reset(seed=0)[0] % 5
for _ in range(2):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(40):
        outcome = envs.step(actions)
print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) // 40)
"""
    pages_of_one_array = 65536 * 8 / 4096
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 2 * pages_of_one_array
