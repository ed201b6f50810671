"""The feature extractors, against values worked out by hand."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.utils import obs_as_tensor

from reddog_agents.features import BankrollFeatures, PaytableFeatures, ShoeFeatures
from reddog_env.games import make_game


def slot(index, value=1.0):
    return [value if place == index else 0.0 for place in range(13)]


def features(extractor, game, observations, **arguments):
    """What the network is given, once Stable-Baselines3 has encoded the plain observations."""
    batch = {name: np.array([one[name] for one in observations]) for name in observations[0]}
    seen = obs_as_tensor(game.flatten(batch) if game.flat else batch, torch.device("cpu"))
    extract = extractor(game.observation_space(), **arguments)
    rows = extract(preprocess_obs(seen, game.observation_space())).numpy()
    assert rows.shape == (len(observations), extract.features_dim)
    return rows


@pytest.mark.parametrize("env_id", ["RedDogShoe-v0", "RedDogShoeFlat-v0"])
@pytest.mark.parametrize(("arguments", "scale"), [({}, 10), ({"scale": 1}, 1)])
def test_shoe_features_are_the_spread_and_the_surplus_between_the_cards(env_id, arguments, scale):
    unseen = [0, 1, 4, 4, 2, 3, 0, 0, 1, 1, 2, 2, 0]  # 20 cards
    hands = [  # spread, low, high, unseen, surplus
        (3, 1, 5, unseen, 10 / 20 - 3 / 13),
        (2, 5, 8, unseen, 0 / 20 - 2 / 13),
        (11, 0, 12, unseen, 20 / 20 - 11 / 13),
        (0, 2, 3, unseen, 0),  # Nothing lies between consecutive cards, or a pair.
        (12, 4, 4, unseen, 0),
        (3, 1, 5, [2] * 13, 0),
        (3, 1, 5, [0] * 13, -3 / 13),
    ]
    names = "spread", "low", "high", "unseen"
    observations = [dict(zip(names, hand[:4], strict=True)) for hand in hands]
    expected = [
        [*slot(spread), scale * surplus, *slot(spread, scale * surplus)]
        for spread, *_, surplus in hands
    ]
    rows = features(ShoeFeatures, make_game(env_id), observations, **arguments)
    np.testing.assert_allclose(rows, expected, atol=1e-5)


@pytest.mark.parametrize("env_id", ["RedDogBankroll-v0", "RedDogBankrollFlat-v0"])
def test_bankroll_features_are_the_spread_and_two_gauges(env_id):
    observations = [
        {"spread": 7, "chips": 23, "hands_left": 5},  # 2.3 notches of 4, and 0.5 of 2
        {"spread": 0, "chips": 0, "hands_left": 20},
        {"spread": 12, "chips": 44, "hands_left": 0},  # Past the goal.
    ]
    expected = [
        [*slot(7, 2), 0.5, 0.5, -0.2, -0.5, 0.0, -0.5],
        [*slot(0, 2), -0.5, -0.5, -0.5, -0.5, 0.5, 0.5],
        [*slot(12, 2), 0.5, 0.5, 0.5, 0.5, -0.5, -0.5],
    ]
    sizes = {"goal": 40, "hands": 20}
    game = make_game(env_id, **sizes)
    rows = features(BankrollFeatures, game, observations, notches=(4, 2), **sizes)
    np.testing.assert_allclose(rows, expected, atol=1e-5)


@pytest.mark.parametrize("env_id", ["RedDogPaytables-v0", "RedDogPaytablesFlat-v0"])
def test_paytable_features_are_the_spread_and_its_own_payout(env_id):
    highest = make_game("RedDogPaytables-v0").observation_space()["payouts"].high
    payouts = highest * np.float32([1, 0.25, *[0.75] * 9])
    observations = [{"spread": spread, "payouts": payouts} for spread in (1, 2, 11, 12)]
    expected = [
        [*slot(spread), *slot(spread, level)[1:12]]
        for spread, level in ((1, 4), (2, -2), (11, 2), (12, 0))
    ]
    rows = features(PaytableFeatures, make_game(env_id), observations)
    np.testing.assert_allclose(rows, expected, atol=1e-5)
