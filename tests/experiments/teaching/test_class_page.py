import math
import re
import zlib

import numpy as np
import pytest

from browser import browser, page  # noqa: F401

pytestmark = pytest.mark.end_to_end

FIRST = ["Ann", "Maximilian", "Oluwaseun", "María José", "Bo", "Anastasia"]
LAST = ["Li", "Featherstonehaugh", "Nguyen", "van der Berg", "Ramanathan"]
NAMES = [f"{first} {last}" for first in FIRST for last in LAST]
GAMES = ["RedDog-v0", "InBetween-v0"]


@pytest.fixture
def project(reddog, tmp_path, page):  # noqa: F811
    def open_page(game, bets=None):
        if bets is None:
            rng = np.random.default_rng(0)
            bets = {
                name: (np.arange(1, 12) >= rng.integers(4, 10)) * rng.choice([0.5, 1, 1], 11)
                for name in NAMES
            }
        rows = [["Name", *(f"Spread {spread}" for spread in range(1, 12))]]
        rows += [[name, *map(str, row)] for name, row in bets.items()]
        (tmp_path / "class.csv").write_text("\n".join(map(",".join, rows)), encoding="utf-8")
        assert reddog(f"grade class.csv --env {game} --report class.html").status == 0
        page.goto((tmp_path / "class.html").as_uri())
        return page

    return open_page


@pytest.mark.parametrize("game", GAMES)
def test_each_section_fills_a_projector(project, game):
    tab = project(game)
    for width, height in (1280, 720), (1920, 1080):
        tab.set_viewport_size({"width": width, "height": height})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        for section in tab.locator("section").all():
            assert section.bounding_box()["height"] == pytest.approx(height, rel=0.02)
            tables = section.locator(".tables").bounding_box()
            assert tables["width"] * tables["height"] > 0.65 * width * height
    assert sorted(tab.locator("#ranking bdi").all_inner_texts()) == sorted(NAMES)


def test_page_down_lands_on_each_section_and_skips_no_row(project):
    tab = project("RedDog-v0")
    in_view = """all => all.map(one => one.getBoundingClientRect()).flatMap(
        (box, at) => box.top > -1 && box.bottom < innerHeight + 1 ? [at] : [])"""
    for width, height, presses in (1280, 720, 2), (800, 600, 4):
        tab.set_viewport_size({"width": width, "height": height})
        tab.evaluate("scrollTo(0, 0)")
        stops, rows = [], set()
        for _ in range(presses + 1):
            stops.append(tab.evaluate("scrollY"))
            rows.update(tab.locator("tr").evaluate_all(in_view))
            tab.keyboard.press("PageDown")
        tops = tab.locator("section").evaluate_all("all => all.map(one => one.offsetTop)")
        assert set(tops) <= set(stops)
        assert len(rows) == tab.locator("tr").count()
        tab.keyboard.press("PageUp")
        assert tab.evaluate("scrollY") == stops[-2]


def test_names_stay_whole_on_a_phone(project):
    tab = project("InBetween-v0")
    tab.set_viewport_size({"width": 390, "height": 844})
    lines = tab.locator("bdi").evaluate_all("all => all.map(one => one.getClientRects().length)")
    assert lines == [1] * 60
    assert tab.evaluate("document.documentElement.scrollWidth") == 390


def test_print_keeps_bars_and_headings(project):
    tab = project("RedDog-v0")
    pdf = tab.pdf(print_background=False)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 3
    streams = re.findall(rb"FlateDecode[^>]*>> stream\n(.*?)\nendstream", pdf, re.DOTALL)
    # The bars' colour, #e5a9a5, is painted on the sheet of spreads and on that of luck.
    assert sum(b".898 .6627 .6471 rg" in zlib.decompress(one) for one in streams) == 2
    assert tab.locator("table > thead").count() == tab.locator("table").count()


def test_in_between_shows_how_much_each_gave_away(project):
    def growth(spread, bet):
        """Of one deck, times the number of ways to deal the spread."""
        cards = {1: 4 * spread, -2: 6, -1: 44 - 4 * spread}
        return (12 - spread) * sum(n * math.log1p(0.4 * bet * win) for win, n in cards.items())

    spreads = range(1, 12)
    best = [max(np.arange(11) / 10, key=lambda bet: growth(spread, bet)) for spread in spreads]
    bets = {"Ann": best, "Bo": [*best[:10], 0.1], "Cy": [0] * 11, "Di": [0] * 7 + [1] * 4}
    values = {name: sum(map(growth, spreads, row)) for name, row in bets.items()}
    tab = project("InBetween-v0", bets)
    shown = dict(
        zip(
            tab.locator("#ranking bdi").all_inner_texts(),
            tab.locator("#ranking td b").all_inner_texts(),
            strict=True,
        )
    )
    assert {name: float(text) for name, text in shown.items()} == pytest.approx(
        {name: (values["Ann"] - value) * 32 / (52 * 51 * 50) for name, value in values.items()},
        abs=5e-6,
    )
    costs = [
        sum(growth(at, best[at - 1]) - growth(at, row[at - 1]) for row in bets.values())
        for at in spreads
    ]
    assert tab.locator("#spreads h2").inner_text().startswith(f"Spread {np.argmax(costs) + 1} cost")
    assert not re.search(r"\b(ante|raise)", tab.inner_text("body"))
