import re
from collections import Counter
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from scipy.stats import chisquare

import reddog_env  # noqa: F401
import truth


def test_every_deal_pays_by_the_rules():
    paytable = {"payouts": (7, 2.5, 1), "trips": 9}
    env = gym.make("RedDog-v0", **paytable)
    for cards in product(truth.RANKS, repeat=3):
        spread, info = env.reset(options={"cards": cards})
        assert spread == truth.observed(*cards[:2])
        assert not any(info.values())
        _, reward, terminated, truncated, info = env.step(3)
        assert (reward, terminated, truncated) == (
            truth.net_win(*cards, 0.75, **paytable),
            True,
            False,
        )
        assert info == {
            "first": cards[0],
            "second": cards[1],
            "third": cards[2] if spread else 0,
            "raise": 0.75 if 1 <= spread <= 11 else 0,
        }


@pytest.mark.parametrize("decks", [1, 6, None])
def test_dealt_hands_follow_physical_cards(decks):
    envs = gym.make_vec("RedDog-v0", 50_000, decks=decks, autoreset_mode="SameStep")
    envs.reset(seed=1)
    dealt = np.zeros(15**3)
    for _ in range(40):
        info = envs.step(np.zeros(50_000, int))[4]["final_info"]
        dealt += np.bincount(
            (info["first"] * 15 + info["second"]) * 15 + info["third"], None, 15**3
        )
    expected = np.zeros(15**3)
    for (a, b, c), chance in truth.triples(decks).items():
        expected[(a * 15 + b) * 15 + (c if truth.observed(a, b) else 0)] += chance * dealt.sum()
    assert not dealt[expected == 0].any()
    assert chisquare(dealt[expected > 0], expected[expected > 0]).pvalue > 0.001


def test_hands_are_independent_across_time_and_tables():
    envs = gym.make_vec("RedDog-v0", 1000, autoreset_mode="SameStep")
    envs.reset(seed=list(range(1000)))
    firsts = np.array([envs.step([0] * 1000)[4]["final_info"]["first"] - 2 for _ in range(200)])
    for pairs in (firsts[::2] * 13 + firsts[1::2], firsts[:, ::2] * 13 + firsts[:, 1::2]):
        assert chisquare(np.bincount(pairs.ravel())).pvalue > 0.001


def test_after_stacked_cards_the_deck_lacks_them():
    env = gym.make("RedDog-v0")
    env.reset(seed=0)
    thirds = Counter()
    for _ in range(10_000):
        env.reset(options={"cards": [9, 9]})
        thirds[env.step(0)[4]["third"]] += 1
    expected = [400 if rank == 9 else 800 for rank in truth.RANKS]
    assert chisquare([thirds[rank] for rank in truth.RANKS], expected).pvalue > 0.001


@pytest.mark.parametrize(
    ("action", "win"), [(-1, 1), (0, 1.5), (0.5, 1.75), (1, 2), (9, 2), (-9, 1)]
)
def test_continuous_raises(action, win):
    env = gym.make("RedDogContinuous-v0")
    env.reset(options={"cards": [5, 10, 7]})
    assert env.step(np.array([action], np.float32))[1] == win


@pytest.mark.parametrize("action", [2, np.int8(2), np.uint64(2), np.array(2)])
def test_any_integer_is_an_action(action):
    env = gym.make("RedDog-v0")
    env.reset(options={"cards": [5, 10, 7]})
    assert env.step(action)[1] == 1.5


@pytest.mark.parametrize(
    ("env_id", "action"),
    [
        *product(["RedDog-v0"], [5, -1, 1.5, float("nan"), "1", None, True, np.array([1, 2])]),
        *product(["RedDogContinuous-v0"], [[float("nan")], [float("inf")], "1", None, [0, 0]]),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(env_id, action):
    env = gym.make(env_id)
    env.reset(options={"cards": [5, 10, 7]})
    with pytest.raises(ValueError, match=rf"must be .* to \d, not {re.escape(repr(action))}"):
        env.step(action)
    assert env.step(env.action_space.sample())[4]["third"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cards": [5] * 5}, "rank 5 5 times"),
        ({"cards": [1]}, "from 2 to 14, not 1"),
        ({"cards": [5.5]}, "not 5.5"),
        ({"cards": "57"}, "list of ranks"),
        ({"card": [5]}, "did you mean 'cards'"),
    ],
)
def test_a_bad_reset_changes_nothing(options, message):
    env = gym.make("RedDog-v0")
    env.reset(options={"cards": [5, 10, 7]})
    with pytest.raises(ValueError, match=message):
        env.reset(seed=1, options=options)
    assert env.step(4)[1] == 2


def test_steps_out_of_order():
    env = gym.make("RedDog-v0")
    with pytest.raises(ResetNeeded, match="before the first reset"):
        env.step(0)
    env.reset()
    env.step(0)
    with pytest.raises(ResetNeeded, match="after the episode ended"):
        env.step(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decks": 0}, "decks must be a whole number from 1 to 1,000, not 0"),
        ({"decks": 1.5}, "not 1.5"),
        ({"decks": True}, "not True"),
        ({"payouts": ()}, "1 to 11 numbers"),
        ({"payouts": [1] * 12}, "1 to 11 numbers"),
        ({"payouts": "5421"}, "list of numbers"),
        ({"payouts": (5, -1)}, "not -1"),
        ({"payouts": (float("nan"),)}, "not nan"),
        ({"trips": "1e999999999"}, "trips must be a number"),
        ({"raise_steps": 0}, "raise_steps"),
        ({"deck": 2}, "did you mean 'decks'"),
        ({"goal": 50}, "'goal' is an option of RedDogBankroll-v0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("RedDog-v0", **options)


@pytest.mark.parametrize(("cards", "differ"), [([5, 6], 1), ([5, 5], 1), ([5, 7], 5)])
def test_action_masks(cards, differ):
    env = gym.make("RedDogFlat-v0")
    observation, _ = env.reset(options={"cards": cards})
    assert env.unwrapped.action_masks().tolist() == [action < differ for action in range(5)]
    assert observation.tolist() == [seen == truth.observed(*cards) for seen in range(13)]


def test_a_generator_of_the_users_own_decides_the_cards():
    def spreads(seed):
        env = gym.make("RedDog-v0")
        env.reset()
        env.np_random = np.random.default_rng(seed)
        return [env.reset()[0] for _ in range(20)]

    assert spreads(1) == spreads(1) != spreads(2)
