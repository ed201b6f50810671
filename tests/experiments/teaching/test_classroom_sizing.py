"""The classroom's "Size your bet", in Chromium, against physical cards."""

import math
import re
from functools import cache

import numpy as np
import pytest

import truth
from browser import browser, page  # noqa: F401
from reddog_agents import train
from reddog_experiments.teaching import classroom

# ruff: noqa: F811 (fixtures are imported, and then named as arguments)

BETS = [step / 10 for step in range(11)]
FACES = {"J": 11, "Q": 12, "K": 13, "A": 14}
SEEDED = "let seed = 7; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647"


@cache
def built(decks):
    record = train("model-based", steps=200, decks=decks).record
    return classroom.page({"decks": decks}, record)


@pytest.fixture
def enter(page, tmp_path):
    def open_screen(decks=1):
        path = tmp_path / "classroom.html"
        path.write_text(built(decks), encoding="utf-8")
        page.set_viewport_size({"width": 390, "height": 720})
        page.add_init_script(SEEDED)
        page.goto(f"{path.as_uri()}#sizing")
        return page.locator("#sizing")

    return open_screen


def figure(room, name):
    text = room.locator(f'[data-show="{name}"]').text_content()
    return float(re.search(r"[\d.]+", text.replace(",", ""))[0])


def cards(room):
    """The low, the high and the third."""
    labels = room.locator(".card").evaluate_all("cards => cards.map(card => card.ariaLabel)")
    low, third, high = (label.split()[0] for label in labels)
    return [int(FACES.get(name, name)) for name in (low, high, third)]


def favourable(decks):
    """The chance of each deal, by the spreads at which a bet wins chips on average."""
    spreads = {}
    for deal, chance in truth.triples(decks).items():
        spreads.setdefault(truth.observed(*deal[:2]), {})[deal] = float(chance)
    return {
        spread: deals
        for spread, deals in spreads.items()
        if sum(p * math.expm1(truth.growth(*deal, 1)) for deal, p in deals.items()) > 1e-9
    }


def growth(deals, bet):
    return sum(p * truth.growth(*deal, bet) for deal, p in deals.items()) / sum(deals.values())


def test_chips_follow_the_cards_and_outlast_a_reload(page, enter):
    room = enter()
    assert [figure(room, name) for name in ("win", "miss", "post")] == [88, 0, 12]
    assert room.locator('[value="crowds"]').is_disabled()
    room.locator("input").fill("6")
    room.locator("input").focus()
    page.keyboard.press("Enter")
    chips, results = 100, set()
    for hand in range(10):
        page.keyboard.press("Enter")
        page.keyboard.press("ArrowLeft" if hand % 2 else "ArrowRight")
        page.keyboard.press("Enter")
        deal = cards(room)
        assert figure(room, "win") == 100 * 4 * truth.observed(*deal[:2]) / 50
        change = truth.growth(*deal, 0.6 if hand % 2 else 0.7)
        chips *= math.exp(change)
        results.add(change > 0)
        assert figure(room, "held") == pytest.approx(chips, abs=0.51 if chips >= 100 else 0.051)
    assert results == {True, False}
    page.keyboard.press("Enter")
    before = room.inner_text()
    page.reload()
    assert room.inner_text() == before
    room.locator(".onward").click()
    assert "predicted 60% of the pot: less than the best bet, 80%" in room.inner_text()


@pytest.mark.parametrize("decks", [1, None])
def test_the_crowds_fare_as_physical_cards_say(enter, decks):
    room = enter(decks)
    room.locator("input").fill("5")
    room.locator(".deal").click()
    room.locator('[value="crowds"]').click()
    spreads = favourable(decks)
    for row, seen in {"widest": 11, "narrow": 8}.items():
        tiles = " ".join(room.locator(f".{row} li").all_text_contents()).replace("−", "-")
        rates = [float(rate) for rate in re.findall(r"([+-]?[\d.]+)%", tiles)[1::2]]
        exact = [100 * math.expm1(growth(spreads[seen], bet)) for bet in BETS]
        assert rates == pytest.approx(exact, abs=0.051)
    deals, worked = spreads[8], room.locator(".worked").inner_text()
    gain = np.average([math.expm1(truth.growth(*d, 1)) for d in deals], weights=[*deals.values()])
    assert f"gain {gain:.1%}" in worked
    assert f"loses {-math.expm1(growth(deals, 1)):.1%} a hand" in worked
    assert room.locator(".worked dd").all_text_contents() == ["140", "60", "20"]
    for name, bets in {"timid": [0.1], "best": BETS, "whole": [1]}.items():
        changes, chances = [], []
        for deals in spreads.values():
            bet = bets[np.argmax([growth(deals, bet) for bet in bets])]
            changes += [truth.growth(*deal, bet) for deal in deals]
            chances += deals.values()
        chances = np.array(chances) / sum(chances)
        ends = np.random.default_rng(0).choice(changes, (20_000, 50), p=chances).sum(axis=1)
        crowd = room.locator(f'[data-crowd="{name}"]')
        mean = 100 * (chances @ np.exp(changes)) ** 50
        assert figure(crowd, "mean") == pytest.approx(mean, abs=0.51)
        # About four standard errors of a crowd of a thousand.
        typical = math.log(figure(crowd, "typical") / 100)
        assert typical == pytest.approx(np.median(ends), abs=0.16 * ends.std())
        assert figure(crowd, "poorer") == pytest.approx(100 * (ends < 0).mean(), abs=6)


def test_brisk_presses_all_count_and_a_second_try_clears_only_this_screen(page, enter):
    room = enter()
    page.click('[href="#strategy"]')
    page.get_by_label("Your name").fill("Ada")
    page.click('[href="#sizing"]')
    page.set_viewport_size({"width": 1280, "height": 720})
    room.locator("input").fill("5")
    room.locator(".deal").click()
    for count in range(1, 7):  # A browser numbers such clicks as it does a double click's.
        room.locator(".deal").hover()
        page.wait_for_timeout(350)
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
    assert figure(room, "played") == 3
    room.locator(".onward").click()
    assert page.evaluate("document.documentElement.scrollHeight") == 720
    room.get_by_role("button", name="Try again").press("Enter")
    page.keyboard.press("Enter")
    assert figure(room, "played") == 3
    room.get_by_role("button", name="Try again").press("Enter")
    page.get_by_role("button", name="Erase it").click()
    page.reload()
    room.locator("input").fill("8")
    room.locator(".deal").click()
    assert (figure(room, "played"), figure(room, "held")) == (0, 100)
    room.locator(".onward").click()
    assert "predicted 80% of the pot: the best bet" in room.inner_text()
    assert page.get_by_label("Your name").input_value() == "Ada"


def test_a_slip_plays_no_hand_and_a_choice_fits_a_phone(page, enter):
    room = enter()
    room.locator(".deal").click()
    assert "First move the slider" in room.inner_text()
    page.keyboard.press("ArrowRight")
    for label in ("Deal", "Bet"):
        room.locator(".deal").dblclick()
        assert room.locator(".deal").text_content() == label
        bottom = "felt => felt.getBoundingClientRect().bottom + scrollY"
        assert room.locator(".felt").evaluate(bottom) < 720
    for _ in range(5):
        page.keyboard.down("Enter")
    assert figure(room, "played") == 1
    assert room.locator(".deal").text_content() == "Deal"
    room.locator('[value="crowds"]').click()
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    assert min(room.locator("*").evaluate_all(sizes)) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") == 390
