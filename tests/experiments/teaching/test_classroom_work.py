"""The classroom keeps a student's work, and explains itself."""

import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from test_classroom import READ, SEEDED, play_hand, record

from browser import browser, page  # noqa: F401
from reddog_experiments.teaching import classroom

# ruff: noqa: F811 (fixtures are imported, and then named as arguments)

SLIDER = '[aria-label="Raise at spread 7"]'
PAGES = {"plain": {}, "near": {"chips": 39, "goal": 40}, "slider": {"decks": 6, "ante": 8}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, options in PAGES.items():
        (folder / f"{name}.html").write_text(classroom.page(options, record(options)), "utf-8")
    (folder / "away.html").write_text("<p>Elsewhere")
    return folder


@pytest.fixture(scope="module", params=["file", "server"])
def address(request, site):
    if request.param == "file":
        yield site.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def enter(page, site):
    page.set_viewport_size({"width": 390, "height": 720})
    page.add_init_script(SEEDED)

    def open_lesson(lesson, name="plain"):
        page.goto(f"{site.as_uri()}/{name}.html#{lesson}")
        page.locator(f"#{lesson}").wait_for()
        return page.locator(f"#{lesson}")

    return open_lesson


@pytest.fixture(scope="module")
def firefox(site):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Firefox: install firefox-esr")
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(site)}
    driver = Marionette(
        bin=path,
        port=free_port(),
        headless=True,
        prefs=prefs,
        workspace=str(site),
        gecko_log=str(site / "gecko.log"),
    )
    driver.start_session()
    yield driver
    driver.quit(in_app=False, clean=True)
    driver.cleanup()


def raised_at_7(name):
    return ["name,spread,raise", *(f'"{name}",{seen},{int(seen == 7)}' for seen in range(1, 12))]


def free_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        return server.server_port


def test_firefox_keeps_work_through_reload_and_history(firefox, address, site):
    find, name = partial(firefox.find_element, "css selector"), address[:4]
    firefox.navigate(f"{address}/plain.html#table")
    find("#table .deal").click()
    dealt = firefox.execute_script(f"return {READ}")
    firefox.refresh()
    again = firefox.execute_script(f"return {READ}")
    assert faces(again) == faces(dealt)
    find('[href="#strategy"]').click()
    find(SLIDER).send_keys(Keys.END)
    find("[name=student]").send_keys(name)
    firefox.refresh()
    firefox.navigate(f"{address}/away.html")
    firefox.go_back()
    assert find(SLIDER).get_property("value") == "4"
    assert find("#strategy tbody tr:nth-child(7) .raise").text == "1"
    find("#strategy [type=submit]").click()
    saved = site / f"{name}.csv"
    Wait(firefox, timeout=15).until(lambda _: saved.exists() and saved.read_text())
    assert saved.read_text("utf-8-sig").split() == raised_at_7(name)


def test_chromium_keeps_work_through_reload_and_history(browser, address):
    with browser.new_page(viewport={"width": 360, "height": 240}) as tab:
        tab.goto(f"{address}/away.html")
        tab.goto(f"{address}/plain.html#strategy")
        tab.press(SLIDER, "End")
        tab.get_by_label("Your name").fill("Ada")
        tab.reload()
        tab.go_back()
        tab.go_forward()
        assert tab.input_value(SLIDER) == "4"
        assert tab.inner_text("#strategy tbody tr:nth-child(7) .raise") == "1"
        with tab.expect_download() as saved:
            tab.get_by_label("Your name").press("Enter")
        assert saved.value.suggested_filename == "Ada.csv"
        assert saved.value.path().read_text("utf-8-sig").split() == raised_at_7("Ada")
        tab.goto(f"{address}/slider.html#strategy")
        assert tab.get_by_label("Your name").input_value() == ""


def faces(shown):
    """Suits are only decoration, and are not kept."""
    return shown | {"cards": [card and card.split()[0] for card in shown["cards"]]}


@pytest.mark.parametrize(("lesson", "name"), [("table", "plain"), ("bankroll", "slider")])
def test_a_reload_brings_back_hands_played_and_open(page, enter, lesson, name):
    enter(lesson, name)
    _, shown = play_hand(page, ["ArrowRight"])
    page.reload()
    assert faces(page.evaluate(READ)) == faces(shown)
    while not page.evaluate(READ)["choosing"]:
        page.keyboard.press("Enter")
    shown = faces(page.evaluate(READ))
    page.reload()
    again = faces(page.evaluate(READ))
    assert (again["cards"], again["choosing"]) == (shown["cards"], True)


@pytest.mark.parametrize("control", [SLIDER, "#strategy .reveal"])
def test_a_stale_window_never_writes_over_newer_work(page, enter, control):
    enter("strategy")
    other = page.context.new_page()
    other.goto(page.url)
    other.press(SLIDER, "End")
    other.get_by_label("Your name").fill("Ada")
    page.wait_for_function("() => Object.values(localStorage).join().includes('Ada')")
    with page.expect_event("load"):
        page.click(control)
    other.reload()
    for window in (page, other):
        assert window.input_value(SLIDER) == "4"
        assert window.get_by_label("Your name").input_value() == "Ada"


def test_a_double_click_is_one_press(page, enter):
    room = enter("table")
    # The highest ticket draws a pair of aces, which is settled without a choice.
    page.evaluate("Math.random = () => 0.99999")
    room.locator(".deal").dblclick()
    assert page.evaluate(READ)["hands"].endswith("after 1 hand")
    room = enter("bankroll", "near")
    while room.locator(".deal").inner_text() != "Again":
        page.keyboard.press("Enter")
    room.locator(".deal").dblclick()
    assert room.locator(".call").inner_text() == "Deal when you are ready."
    room = enter("strategy")
    room.get_by_label("Your name").fill("Ada")
    page.evaluate("window.sent = 0; addEventListener('submit', () => sent++)")
    room.get_by_role("button", name="Download").dblclick()
    assert page.evaluate("sent") == 1


def test_the_computer_keeps_a_ledger_for_each_strategy(page, enter):
    room = enter("table")
    for style in ("never", "mine", "mine"):
        room.get_by_role("combobox").select_option(style)
        room.locator(".autoplay").click()
    shown = page.evaluate(READ)
    assert shown["hands"].endswith("after 2,000 hands")
    page.reload()
    assert page.evaluate(READ) == shown
    enter("strategy").locator(SLIDER).press("End")
    enter("table").get_by_text("after 0 hands").wait_for()
    room.locator(".autoplay").click()
    page.reload()
    assert page.evaluate(READ)["hands"].endswith("after 1,000 hands")
    for style, name, hands in [("best", "best play", "0"), ("never", "never raising", "1,000")]:
        room.get_by_role("combobox").select_option(style)
        shown = page.evaluate(READ)
        assert shown["title"].endswith(name)
        assert shown["hands"].endswith(f"after {hands} hands")


def test_the_page_works_without_storage(page, enter):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw 1 }})")
    enter("table")
    assert play_hand(page, [])[1]["hands"].endswith("after 1 hand")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    with page.expect_event("close"):  # Chromium can crash if the context closes before the tab.
        asked.value.accept()


def test_no_slip_replaces_a_strategy_and_starting_over_asks(page, enter):
    room = enter("strategy")
    page.press(SLIDER, "End")
    own = page.evaluate(READ)["regret"]
    room.get_by_role("button", name="Answers").dblclick()
    page.keyboard.press("Enter")
    assert page.evaluate(READ)["regret"] == own
    room.get_by_role("button", name="Best").dblclick()
    room.get_by_role("button", name="Mine").click()
    page.press(".start-over", "Enter")
    page.keyboard.press("Enter")
    page.reload()
    assert page.evaluate(READ)["regret"] == own
    page.press(".start-over", "Enter")
    with page.expect_event("load"):
        page.click(".erase")
    assert page.input_value(SLIDER) == "0"


def test_a_finger_sets_a_slider_by_a_tap_or_a_drag_but_not_by_a_scroll(browser, site):
    with browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True) as tab:
        tab.goto(f"{site.as_uri()}/plain.html#strategy")
        screen = tab.context.new_cdp_session(tab)

        def swipe(start, right, down):
            """Gives the raise at spread 7 afterwards: on the slider, and as it is handed in."""
            box = tab.locator(SLIDER).bounding_box()
            x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
            kinds = ["touchStart", *["touchMove"] * 10 * bool(right or down), "touchEnd"]
            for step, kind in enumerate(kinds):
                point = {"x": x + right * step / 10, "y": y + down * step / 10}
                points = [] if kind == "touchEnd" else [point]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            return tab.input_value(SLIDER), tab.inner_text("#strategy tr:nth-child(7) .raise")

        assert swipe(0.5, 0, 0) == ("2", "½")
        assert swipe(0.5, 90, 5) == ("4", "1")
        kept = tab.evaluate("JSON.stringify(localStorage)")
        assert swipe(0.1, 30, -120) == ("4", "1")
        assert tab.evaluate("scrollY") > 0
        assert tab.evaluate("JSON.stringify(localStorage)") == kept


@pytest.mark.parametrize("name", ["   ", "❤️"])
def test_a_name_that_makes_no_file_name_is_refused(enter, name):
    field = enter("strategy").get_by_label("Your name")
    field.fill(name)
    assert "a letter or a digit" in field.evaluate("field => field.validationMessage")


def test_only_hands_that_the_student_saw_count(page, enter):
    room = enter("table")
    for _ in range(9):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    own = page.evaluate(READ)
    assert own["hands"].endswith(("after 0 hands", "after 1 hand"))
    room.locator(".autoplay").click()
    assert page.evaluate(READ)["whoseMistakes"] == "Its mistakes"
    room.locator(".own").click()
    assert page.evaluate(READ) == own


def test_the_end_of_a_visit_stays_and_is_counted_once(page, enter):
    room = enter("bankroll", "near")
    while room.locator(".deal").inner_text() != "Again":
        page.keyboard.press("Enter")
    ending = room.locator(".call").inner_text()
    page.keyboard.press("Enter")
    assert room.locator(".call").inner_text() == ending
    page.reload()
    assert page.evaluate(READ)["tally"] == f"Goal reached in {int('goal' in ending)} of 1 visit"


def test_the_goals_coach_is_fair(page, enter):
    room = enter("bankroll")
    for costs, made, words in [
        ([0.1, 0, 0.1], 0, "You raised too little"),
        ([0.1, 0, 0.1], 2, "Your larger raise"),
        ([0.1, 0, 0], 0, "Raises of 1–2 chips tied"),
        ([0.00009, 0], 0, "✓ Within 0.01 points"),
    ]:
        room.evaluate(
            """async (room, play) =>
                (await import("bankroll.js")).advise(room, { edge: 1 }, ...play)""",
            [costs, made],
        )
        assert words in room.inner_text()


def test_a_phone_shows_what_a_choice_needs(page, enter):
    for lesson, needed in {
        "table": ".brief",
        "strategy": ".standing",
        "bankroll": ".standing",
    }.items():
        box = enter(lesson).locator(needed).bounding_box()
        assert box["y"] + box["height"] <= 720
    sizes = """[...document.querySelectorAll("main *")].map(
        one => parseFloat(getComputedStyle(one).fontSize))"""
    assert min(page.evaluate(sizes)) >= 10


def test_the_replay_stops_when_left_and_a_long_race_lets_the_page_breathe(page, enter):
    enter("replay").locator(".play").click()
    race = enter("strategy").locator('[data-show="race"]')
    assert page.locator("#replay .play").text_content() == "Play"
    meanwhile = race.evaluate(
        """race => {
            const length = document.querySelector("#strategy select");
            length.value = 100000;
            length.dispatchEvent(new Event("change"));
            return race.textContent;
        }"""
    )
    assert meanwhile == "Dealing…"
    race.get_by_text("After 100,000 hands").wait_for()


@pytest.mark.parametrize(("release", "computers"), [("v2", "1,000"), ("v3", "2,000")])
def test_work_that_an_earlier_release_kept_comes_back(page, enter, release, computers):
    sample = Path(__file__).parents[2] / "stored" / release / "classroom.json"
    kept = json.loads(sample.read_text("utf-8"))
    page.add_init_script(f"Object.assign(localStorage, {json.dumps(kept)})")
    assert "after 22 hands" in enter("table").inner_text()
    page.click(".autoplay")
    assert page.evaluate(READ)["hands"].endswith(f"after {computers} hands")
    assert enter("strategy").locator(SLIDER).input_value() == "4"
