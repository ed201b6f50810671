from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import truth
from reddog_env import grade, solve

SHOE, MEMORY = "RedDogShoe-v0", "RedDogMemory-v0"


def fallen(info):
    return [info[card] for card in ("first", "second", "third") if info[card]]


def play(env, seed, action):
    observation, over = env.reset(seed=seed)[0], False
    while not over:
        before = observation
        observation, reward, over, _, info = env.step(action)
        yield before, reward, info


@given(st.integers(1, 3), st.sampled_from([0.01, 0.5, 0.75, 1]), st.integers(0, 1000))
def test_cards_are_conserved_up_to_the_cut(decks, penetration, seed):
    left = Counter(dict.fromkeys(truth.RANKS, 4 * decks))
    ended = []
    for seen, reward, info in play(gym.make(SHOE, decks=decks, penetration=penetration), seed, 4):
        cards = fallen(info)
        left.subtract(cards[:2])
        assert seen["unseen"].tolist() == [left[rank] for rank in truth.RANKS]
        assert [seen["low"] + 2, seen["high"] + 2] == sorted(cards[:2])
        assert reward == truth.net_win(info["first"], info["second"], info["third"], 1)
        left.subtract(cards[2:])
        ended.append(52 * decks - left.total() >= penetration * 52 * decks or left.total() < 3)
    assert min(left.values()) >= 0
    assert ended == [False] * (len(ended) - 1) + [True]


def test_a_raise_never_changes_the_cards():
    env = gym.make(SHOE)
    timid, bold = ([fallen(info) for *_, info in play(env, 3, action)] for action in (0, 4))
    assert timid == bold


def test_late_cards_are_as_random_as_early_ones():
    envs = gym.make_vec(SHOE, 30_000)
    envs.reset(seed=0)
    for _ in range(12):
        info = envs.step(np.zeros(30_000, int))[4]
    assert chisquare(np.bincount(info["first"])[2:]).pvalue > 0.001


def test_memory_shows_the_last_third_card_and_no_counts():
    env = gym.make(MEMORY)
    seen, _ = env.reset(options={"cards": [5, 10, 14, 8, 7, 2, 2, 3]})
    assert seen == {"spread": 4, "low": 3, "high": 8, "last": 13}
    assert env.step(0)[0] == {"spread": 0, "low": 5, "high": 6, "last": 12}
    assert env.step(0)[0] == {"spread": 12, "low": 0, "high": 0, "last": 13}


def test_action_values_are_means_over_the_unseen_cards():
    key = solve(SHOE, payouts=(5, 6, 4, 1))
    for seed in range(10):
        for seen, *_ in play(gym.make(SHOE), seed, 0):
            cards, face_up = (
                np.repeat(truth.RANKS, seen["unseen"]),
                (seen["low"] + 2, seen["high"] + 2),
            )
            expected = [
                np.mean([truth.net_win(*face_up, card, action / 4, (5, 6, 4, 1)) for card in cards])
                for action in range(5)
            ]
            assert key.q(seen) == pytest.approx(expected)


def test_reference_regret_of_seven():
    result = grade("seven", SHOE)
    assert not result.exact
    assert result.regret == pytest.approx(0.1139, abs=3 * result.stderr)
    assert result.counting.share == 0
    assert result.counting.regret_per_hand == pytest.approx(result.regret / 14, rel=0.01)


@pytest.mark.parametrize("decks", [1, 6])
def test_the_default_error_is_under_two_percent_of_the_gain(decks):
    result = grade("seven", SHOE, decks=decks)
    assert 0 < result.stderr < 0.02 * result.counting.gain


def test_a_counter_written_by_hand_has_no_regret():
    def counter(seen):
        inside, left = seen["unseen"][seen["low"] + 1 : seen["high"]].sum(), seen["unseen"].sum()
        return 4 if inside * {1: 5, 2: 4, 3: 2}.get(seen["spread"], 1) > left - inside else 0

    result = grade(counter, SHOE, episodes=1000)
    assert (result.regret, result.is_optimal, result.counting.share) == (0, True, 1)


def test_a_memory_is_carried_through_each_shoe():
    class Rememberer:
        """Counts perfectly in the memory game, but only if its state is handed back."""

        def predict(self, seen, state=None, episode_start=None, deterministic=True):
            rows = np.arange(len(seen["low"]))
            unseen = np.full((len(rows), 14), 4) if state is None else state.copy()
            assert episode_start.all() == (state is None)
            for card in ("low", "high", "last"):
                unseen[rows, seen[card]] -= 1
            ranks = np.arange(14)
            between = (seen["low"][:, None] < ranks) & (ranks < seen["high"][:, None])
            inside, left = (unseen * between).sum(1), unseen[:, :13].sum(1)
            payout = np.array([0, 5, 4, 2, *[1] * 9])[seen["spread"]]
            return 4 * (inside * payout > left - inside), unseen

    assert grade(Rememberer(), MEMORY, episodes=5000).regret == 0


def test_the_graded_value_is_what_play_returns():
    envs = gym.make_vec(SHOE, 40_000)
    envs.reset(seed=5)
    returns, playing = np.zeros(40_000), np.ones(40_000, bool)
    while playing.any():
        _, rewards, over, *_ = envs.step(np.full(40_000, 4))
        returns += rewards * playing
        playing &= ~over
    result = grade("always", SHOE)
    error = np.hypot(returns.std() / 200, result.value_stderr)
    assert returns.mean() == pytest.approx(result.value, abs=4 * error)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decks": None}, "not None"),
        ({"penetration": 0}, "above 0"),
        ({"penetration": 75}, "not 75"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(SHOE, **options)


def test_the_counting_gain_is_what_seven_gives_away_whoever_plays():
    seven, never = (grade(policy, SHOE, episodes=300) for policy in ("seven", "never"))
    assert never.counting.gain == pytest.approx(seven.regret)
    assert never.counting.share == pytest.approx(1 - never.regret / seven.regret)
    hands = never.counting.hands_per_shoe
    assert (hands, never.counting.regret_per_hand) == pytest.approx(
        (14, never.regret / hands), 0.02
    )
