from fractions import Fraction

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import truth
from reddog_env import grade, solve, table

RULES = st.fixed_dictionaries(
    {
        "decks": st.sampled_from([1, 2, 5, None]),
        "payouts": st.lists(st.fractions(0, 15, max_denominator=4), min_size=1, max_size=11),
        "trips": st.integers(0, 30),
    }
)


@pytest.mark.parametrize(
    ("decks", "of_ante", "of_wagers"),
    [(1, 3.155, 2.672), (2, 3.077, 2.609), (4, 2.884, 2.447), (6, 2.798, 2.375), (8, 2.751, 2.335)],
)
def test_published_house_edges(decks, of_ante, of_wagers):
    """From Wikipedia's "Red dog (card game)"."""
    key = solve(decks=decks)
    assert round(float(100 * key.house_edge), 3) == of_ante
    assert round(float(100 * key.house_edge / key.mean_stake), 3) == of_wagers
    assert [odds.spread for odds in key.odds if odds.best_raise] == [7, 8, 9, 10, 11]


def test_published_returns_by_spread():
    """From webcasinoguide.com, for six decks."""
    losing = [-0.535484, -0.225806, -0.303226, -0.380645, -0.225806, -0.070968]
    winning = [0.083871, 0.238710, 0.393548, 0.548387, 0.703226]
    assert [round(float(odds.edge), 6) for odds in solve(decks=6).odds[1:12]] == losing + winning


def test_reference_values():
    assert solve().value == Fraction(-523, 16575) == truth.best_value()
    assert float(solve().variance) ** 0.5 == pytest.approx(1.4986, abs=5e-5)
    assert solve(decks=None).value == Fraction(-57, 2197)
    assert float(solve(payouts=(5, 6, 4, 1)).value) == pytest.approx(0.0953846, abs=5e-8)
    assert grade("seven", payouts=(5, 6, 4, 1)).value == pytest.approx(0.0591855, abs=5e-8)


def test_seven_comes_from_the_paytable():
    key = solve(payouts=(5, 6, 4, 1))
    assert [spread for spread in range(13) if key.best_action(spread)] == [2, 3, 7, 8, 9, 10, 11]


@settings(max_examples=8)
@given(RULES)
def test_any_rules_match_physical_cards(rules):
    key = solve(**rules)
    assert key.value == truth.best_value(**rules)
    assert sum(odds.probability for odds in key.odds) == 1
    decks, paytable = rules["decks"], {name: rules[name] for name in ("payouts", "trips")}
    mean_square = sum(
        chance
        * truth.net_win(*cards, key.odds[truth.observed(*cards[:2])].best_raise, **paytable) ** 2
        for cards, chance in truth.triples(decks).items()
    )
    assert key.variance == mean_square - key.value**2


@settings(max_examples=8)
@given(RULES, st.lists(st.fractions(0, 1, max_denominator=8), min_size=11, max_size=11))
def test_any_table_is_graded_as_physical_cards_would(rules, shares):
    raises = dict(enumerate(shares, 1))
    result = grade(table(raises), **rules)
    expected = truth.value(lambda spread: raises.get(spread, 0), **rules)
    assert result.value == pytest.approx(float(expected), abs=1e-12)
    regret = truth.best_value(**rules) - expected
    assert result.regret == pytest.approx(float(regret), abs=1e-12)
    assert result.is_optimal == (regret == 0)


def test_win_chances_are_cards_out_of_fifty():
    odds = solve(payouts=(0,)).odds
    assert [one.win_probability for one in odds[1:12]] == [
        Fraction(4 * s, 50) for s in range(1, 12)
    ]
    assert (odds[0].win_probability, odds[12].win_probability) == (0, Fraction(2, 50))


def test_toy_text_transitions():
    transitions = gym.make("RedDog-v0", raise_steps=2).unwrapped.P
    assert transitions[1][1] == [(0.92, 0, -1.5, True), (0.08, 0, 7.5, True)]
    assert transitions[12][2] == [(0.96, 0, 0.0, True), (0.04, 0, 11.0, True)]
    assert not hasattr(gym.make("RedDogContinuous-v0").unwrapped, "P")


@pytest.mark.parametrize("observation", [-1, 13, 2.5, [1, 20], {"chips": 1}])
def test_the_key_refuses_what_is_not_an_observation(observation):
    with pytest.raises(ValueError, match="observation of RedDog-v0"):
        solve().q(observation)
