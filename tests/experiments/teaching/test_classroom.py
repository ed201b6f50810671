import csv
import re
from dataclasses import replace
from functools import cache

import pytest

import reddog_env
from browser import browser, page  # noqa: F401
from reddog_agents import train
from reddog_agents.training.monitoring import Point
from reddog_env.core.rules import SPREADS, spread
from reddog_env.display import blocks
from reddog_env.games import Hand
from reddog_experiments.teaching import classroom
from reddog_experiments.teaching.classroom import MAX_CHANCES

# ruff: noqa: F811 (fixtures are imported, and then named as arguments)

GENEROUS = {"decks": None, "payouts": (12, 6, 4, 1.5, 1), "trips": 20, "raise_steps": 3}
"""The player has the edge, and spread 1 breaks even: one rank of 13 wins 12."""
FACES = {"J": 11, "Q": 12, "K": 13, "A": 14}
SEEDED = "let seed = 7; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647"
READ = """[document.querySelector("section:not([hidden])")].map(room => ({
    ...Object.fromEntries([...room.querySelectorAll("[data-show]")].map(
        slot => [slot.dataset.show, slot.textContent])),
    cards: [...room.querySelectorAll(".card")].map(card => card.ariaLabel),
    verdict: room.querySelector(".verdict")?.textContent,
    choosing: room.querySelector(".deal")?.disabled,
}))[0]"""
OVERFLOWING = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    for (let text; text = texts.nextNode();) {
        let box = text.parentElement;
        if (!box.checkVisibility() || box.closest("svg, .spoken")) continue;
        while (getComputedStyle(box).display === "inline") box = box.parentElement;
        const { left, right } = box.getBoundingClientRect();
        for (const { 0: word, index } of text.data.matchAll(/[^\\s–-]+/g)) {
            const range = new Range();
            range.setStart(text, index);
            range.setEnd(text, index + word.length);
            const [line, broken] = range.getClientRects();
            if (broken || line?.left < left - 1 || line?.right > right + 1) found.push(word);
        }
    }
    return found;
}"""
"""The words that stick out of their element, or are broken over two lines."""


@cache
def trained(**rules):
    return train("model-based", steps=2000, **rules).record


def record(options):
    return trained(**{name: options[name] for name in options.keys() & Hand.option_names()})


@pytest.fixture
def enter(page, tmp_path):
    """Writes the page for some options, and opens one of its lessons."""

    page.set_viewport_size({"width": 360, "height": 240})  # Painting is the slow part.

    def open_lesson(lesson, options, replay=None):
        path = tmp_path / "classroom.html"
        path.write_text(classroom.page(options, replay or record(options)), encoding="utf-8")
        page.add_init_script(SEEDED)
        page.goto(f"{path.as_uri()}#{lesson}")
        return page.locator(f"#{lesson}")

    return open_lesson


def figure(text):
    number = float(re.search(r"-?[\d.]+", text.replace("−", "-").replace(",", ""))[0])
    return number / 100 if "%" in text else number


def near(value, digits):
    return pytest.approx(float(value), abs=0.51 * 10**-digits)


def ranks(shown):
    """The low, the high and the third card on the table."""
    names = [card and card.split()[0] for card in shown["cards"]]
    low, third, high = (name and int(FACES.get(name, name)) for name in names)
    return low, high, third


def play_hand(page, keys):
    """Deals, and presses `keys` if there is a choice. Gives all that shows before and after."""
    page.keyboard.press("Enter")
    before = page.evaluate(READ)
    for key in [*keys, "Enter"] * before["choosing"]:
        page.keyboard.press(key)
    return before, page.evaluate(READ)


@pytest.mark.parametrize("options", [{}, GENEROUS])
def test_the_coach_and_the_ledger_agree_with_the_solver(page, enter, options):
    enter("table", options)
    key = reddog_env.solve(**options)
    game, result, mistakes, verdicts, hands = key.game, 0, 0, set(), 16
    for turn in range(hands):
        choice = (0, 0, 1, game.raise_steps)[turn % 4]
        before, shown = play_hand(page, ["ArrowRight"] * choice)
        low, high, third = ranks(shown)
        odds = key.odds[spread(low, high)]
        assert before["choosing"] == (odds.spread in SPREADS)
        choice *= before["choosing"]
        values = key.q_table[odds.spread]
        cost = max(values) - values[choice]
        result += (1 + choice / game.raise_steps) * game.payoff(low, high, third)
        mistakes -= cost
        assert figure(shown["expected"]) == near(values[choice], 3)
        assert figure(shown["cost"].replace("none", "0")) == near(cost, 3)
        assert figure(shown["result"]) == near(result, 2)
        if before["choosing"]:
            copies, left = (4, 50) if game.decks else (1, 13)
            assert shown["winners"] == f"{copies * odds.spread} of {left}"
            assert figure(shown["payout"]) == odds.payout
            assert ("mistake" in shown["verdict"]) == (cost > 0)
            assert ("won" in shown["verdict"]) == (low < third < high)
            verdicts.add(shown["verdict"])
    assert "✓ A good decision, though it lost" in verdicts
    assert "✗ A mistake, though it won" in verdicts
    parts = [figure(shown[name]) for name in ("house", "mistakes", "luck")]
    assert parts[:2] == [near(hands * key.value, 2), near(mistakes, 2)]
    assert sum(parts) == pytest.approx(figure(shown["result"]))


def test_the_page_deals_each_outcome_as_often_as_a_deck_does(page, enter):
    enter("table", {})
    count, key = 200_000, reddog_env.solve()
    dealt = page.evaluate(
        """async count => {
            const { deal } = await import("dealing.js"), tally = {};
            while (count--) {
                const { odds, payoff } = deal(), name = `${odds.spread} ${payoff}`;
                tally[name] = (tally[name] ?? 0) + 1;
            }
            return tally;
        }""",
        count,
    )
    for odds in key.odds:
        for win, chance in odds.outcomes:
            expected = float(count * odds.probability * chance)
            assert dealt.pop(f"{odds.spread} {win}") == pytest.approx(
                expected, abs=4 * expected**0.5
            )
    assert not dealt


def test_autoplay_keeps_its_hands_apart_from_the_students(page, enter):
    room = enter("table", {})
    room.get_by_role("combobox").select_option("best")
    room.locator(".autoplay").click()
    shown = page.evaluate(READ)
    assert figure(shown["house"]) == near(1000 * reddog_env.solve().value, 2)
    assert (shown["mistakes"], shown["badWon"], shown["badLost"]) == ("0.00", "0", "0")
    room.get_by_text("My hands").click()
    assert page.evaluate(READ)["house"] == "0.00"


@pytest.mark.parametrize(
    ("options", "student", "file"),
    [({}, "../<b>Zoë 李</b>", "b-Zoë-李-b.csv"), (GENEROUS, "Al 🎲", "Al.csv")],
)
def test_the_download_grades_as_the_builder_said(
    page, enter, reddog, tmp_path, options, student, file
):
    room = enter("strategy", options)
    for seen, key in {2: "End", 6: "ArrowRight", 9: "End", 11: "ArrowRight"}.items():
        room.get_by_label(f"Raise at spread {seen}", exact=True).press(key)
    room.get_by_label("Your name").fill(student)
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    assert saved.value.suggested_filename == file
    saved.value.save_as(tmp_path / "class" / file)
    command = room.locator("code").inner_text().removeprefix("reddog ").replace("*.csv", file)
    grade, shown = reddog(f"{command} --json").json, page.evaluate(READ)
    step = 1 / options.get("raise_steps", 4)
    chosen = [row["chosen"] for row in grade["spreads"]]
    assert chosen == pytest.approx([0, 1, 0, 0, 0, step, 0, 0, 1, 0, step])
    for slot, name in {"value": "value", "best": "optimal_value", "regret": "regret"}.items():
        assert shown[slot] == blocks.figure(grade[name])


def test_the_class_page_shows_each_name_as_it_was_typed(page, enter, reddog, tmp_path):
    names = [
        *("Student O'Test", "Élève, Zoë", 'Student "Q"; B', "学生\u3000一", "Total", "12345"),
        *("=SUM(A1)", "@SUM(A1)", "'+1", "<img src=x onerror=alert(1)>", "A &amp; B"),
    ]
    room = enter("strategy", {})
    for number, typed in enumerate([*names, "first@school.example", "second@school.example"]):
        room.get_by_label("Your name").fill(typed)
        with page.expect_download() as saved:
            page.keyboard.press("Enter")
        path = tmp_path / "class" / f"{number}-{saved.value.suggested_filename}"
        saved.value.save_as(path)
        rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
        page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second.
    (tmp_path / "class/Older-download.csv").write_text("spread,raise\n1-6,0\n7+,1\n")
    assert reddog(room.locator("code").inner_text().removeprefix("reddog ")).status == 0
    page.goto((tmp_path / "class.html").as_uri())
    first, *others = page.locator("#ranking bdi").all_text_contents()
    assert first == "Older-download"
    shown = [re.sub(r" \(file \d+\)", "", name) for name in others]
    assert sorted(shown) == sorted([*names, "address hidden", "address hidden"])
    assert "school" not in page.content()


def test_luck_hides_a_bad_strategy_for_as_long_as_the_page_says(page, enter):
    room = enter("strategy", {})
    hands = figure(page.evaluate(READ)["hidden"])
    led = page.evaluate(
        """async hands => {
            const { Player } = await import("crowd.js"), { presets } = await import("key.js");
            const total = strategy => new Player(hands).path(strategy).at(-1)[1];
            const race = () => total(presets.best) > total(presets.never);
            const races = Array.from({ length: 1000 }, race);
            return races.filter(Boolean).length / races.length;
        }""",
        round(hands, -2),
    )
    assert led == pytest.approx(0.95, abs=0.025)
    assert not room.locator(".mark").first.is_visible()
    room.get_by_role("button", name="Answers").click()
    assert room.locator(".mark").first.is_visible()
    room.get_by_role("button", name="Best").click()
    shown = page.evaluate(READ)
    assert (shown["regret"], "luck" in shown["hidden"]) == ("0", True)


@pytest.mark.parametrize(
    ("options", "keys"),  # The keys raise one chip: by its button, or on the slider.
    [
        ({"hands": 8}, ["ArrowRight"]),
        ({"decks": 6, "goal": 90, "hands": 6, "ante": 8}, ["Home", "ArrowRight"]),
    ],
)
def test_the_chances_of_a_visit_are_the_solvers(page, enter, options, keys):
    room, key = enter("bankroll", options), reddog_env.solve("RedDogBankroll-v0", **options)
    game, decisions = key.game, 0
    for _ in range(5):
        chips, left = game.chips, game.hands
        while left and game.ante <= chips < game.goal:
            before, shown = play_hand(page, keys)
            raised = int(before["choosing"])
            low, high, third = ranks(shown)
            q = key.q_table[left, chips, spread(low, high)]
            assert figure(shown["undealt"]) == near(key.chances[left, chips], 4)
            assert figure(before["before"]) == near(q.max(), 4)
            assert figure(shown["after"]) == near(q[raised], 4)
            assert ("mistake" in shown["verdict"]) == (q.max() - q[raised] >= 1e-4)
            chips += int((game.ante + raised) * game.payoff(low, high, third))
            left, decisions = left - 1, decisions + raised
            assert (figure(shown["chips"]), figure(shown["left"])) == (chips, left)
            assert figure(shown["settled"]) == near(key.chances[left, min(chips, game.goal)], 4)
        assert room.locator(".deal").inner_text() == "Again"
        room.locator(".deal").press("Enter")
    assert decisions >= 4


def test_generous_rules_are_told_as_they_are(page, enter):
    room, key = enter("bankroll", GENEROUS), reddog_env.solve(**GENEROUS)
    assert "a win of 1.5 gives a fraction of a chip" in room.inner_text()
    assert f"best play wins {float(key.value):.2%}" in page.locator("#edge").inner_text()
    page.get_by_role("link", name="Watch it learn").click()
    lesson = page.locator("#replay:visible b[data-show]").inner_text()
    assert lesson.endswith("at spreads 2–3 and 7–11 only. Any raise will do at spread 1.")


def test_the_replay_plays_the_run_to_its_end(page, enter):
    page.clock.install()
    room, run = enter("replay", {}), record({})
    assert "loses 3.16%" in page.locator("#edge").inner_text()
    assert figure(page.evaluate(READ)["regret"]) == near(run.curve[0].regret, 4)
    room.get_by_role("button", name="Play").press("Enter")
    page.clock.run_for(15_000)
    shown, wrong = page.evaluate(READ), len(run.grade.mistakes)
    assert (figure(shown["steps"]), shown["right"]) == (run.steps, f"{11 - wrong} of 11")
    assert figure(shown["regret"]) == near(run.grade.regret, 4)
    assert "ends short" in shown["story"]
    assert room.get_by_role("button").inner_text() == "Play"


def test_the_replay_counts_a_tie_as_right_and_names_the_last_spread_found(page, enter):
    best = [2, 3, 7, 8, 9, 10, 11]
    raised = {0: [], 50: [6, *best], 90: [1, *best], 99: best}
    curve = [
        Point(steps=steps, regret=0.0, raises=[float(seen in at) for seen in SPREADS])
        for steps, at in raised.items()
    ]
    run = replace(record(GENEROUS), curve=curve, agent="<i>mine</i>")
    room = enter("replay", GENEROUS, run)
    room.get_by_role("slider").press("End")
    assert page.evaluate(READ)["story"].endswith("since 90 hands. Last to settle: spread 6.")
    assert "<i>mine</i>" in room.inner_text()


@pytest.mark.parametrize(("width", "height"), [(320, None), (360, None), (1280, 720)])
def test_every_lesson_fits_a_phone_and_a_projector(page, enter, width, height):
    page.set_viewport_size({"width": width, "height": height or 700})
    enter("table", {}).locator(".deal").click()
    for link in page.get_by_role("navigation").get_by_role("link").all():
        link.press("Enter")
        page.locator(link.get_attribute("href")).wait_for()
        size = page.locator("html").evaluate("root => [root.scrollWidth, root.scrollHeight]")
        assert size == [width, height or size[1]]
        assert page.evaluate(OVERFLOWING) == []
    page.get_by_role("link", name="Size your bet").click()
    page.fill("#sizing input", "5")
    for button in (".deal", ".onward"):
        page.click(f"#sizing {button}")
        assert page.evaluate(OVERFLOWING) == []


def test_the_largest_page_is_under_a_megabyte():
    rules = {"decks": 1000, "payouts": (9999, 9998, 9997), "trips": 9999, "raise_steps": 100}
    point = Point(steps=10**9, regret=1 / 3, raises=[0.3333] * 11)
    run = replace(record(rules), curve=[point] * 5000)
    options = rules | {"goal": MAX_CHANCES // 100 - 1, "hands": 99}
    assert 900_000 < len(classroom.page(options, run).encode()) < 1_000_000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"decks": 0}, "decks must be"),
        ({"penetration": 0.5}, "unknown classroom option 'penetration'"),
        ({"chips": 50}, "goal=40 is already met"),
        ({"payouts": (1.5,), "goal": 50}, "fraction of a chip"),
        ({"goal": MAX_CHANCES // 100, "hands": 99}, "over 1 MB"),
    ],
)
def test_a_refusal_names_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        classroom.Lesson.of(options)


def test_a_replay_under_other_rules_is_refused():
    with pytest.raises(ValueError, match="the replay must be a run on RedDog-v0"):
        classroom.page({"decks": 6}, record({}))
