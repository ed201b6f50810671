import json
import re
import subprocess
import sys

import pytest

import truth
from reddog_env.games import make_game

SEVEN = "spread,raise\n1-6,0\n7+,1\n"


def test_odds_of_many_paytables(reddog):
    paytables = reddog("odds --env RedDogPaytables-v0 --json").json["paytables"]
    assert paytables[7]["value"] == pytest.approx(truth.best_value(payouts=paytables[7]["payouts"]))
    mean = sum(one["value"] for one in paytables) / 200
    assert f"Mean of the best play: {mean:.5f}" in reddog("odds --env RedDogPaytables-v0").out


def test_odds(reddog):
    odds = reddog("odds --decks 6 --payouts 5,6,4,3/2 --json").json
    assert odds["house_edge"] == pytest.approx(-truth.best_value(6, payouts=(5, 6, 4, 1.5)))
    assert [row["spread"] for row in odds["spreads"] if row["best_raise"]] == [2, 3, *range(6, 12)]
    assert odds["spreads"][0] == pytest.approx(
        {
            "spread": 1,
            "probability": 2 * 11 * 24 * 24 / (312 * 311),
            "win_probability": 24 / 310,
            "payout": 5,
            "edge": 6 * 24 / 310 - 1,
            "best_raise": 0,
        }
    )


@pytest.mark.parametrize(
    ("flags", "figure"),
    [
        ("", "3.155%"),
        ("--decks inf", "57/2197"),
        ("--env RedDogBankroll-v0", "40.02%"),
        ("--env RedDogBankroll-v0", "3.155%"),
        ("--env RedDogMemoryFlat-v0", "0.11"),
    ],
)
def test_odds_in_words(reddog, flags, figure):
    assert figure in reddog(f"odds {flags}").out


def test_a_leaderboard_goes_on_past_an_unreadable_file(reddog, tmp_path):
    (tmp_path / "[bold]a.csv").write_text(SEVEN)
    (tmp_path / "b.csv").write_text(SEVEN + "3,1\n")
    (tmp_path / "timid_module.py").write_text("def policy(spread):\n    return 4 * (spread >= 8)\n")
    line = "grade never b.csv timid_module:policy [bold]a.csv"
    outcome = reddog(f"{line} --json")
    assert outcome.status == 2
    assert outcome.err.startswith("reddog: b.csv: row 4:")
    ranked = [one["policy"] for one in outcome.json["grades"]]
    assert ranked == ["[bold]a.csv", "timid_module:policy", "never"]
    assert "[bold]a.csv" in reddog(line).out


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("seven --check", 0),
        ("never", 0),
        ("seven never --check", 1),
        ("never --check --tolerance 0.06", 1),
        ("never --check --tolerance 0.061", 0),
        ("seven --check --payouts 5,6,4,1", 1),
    ],
)
def test_check(reddog, line, status):
    assert reddog(f"grade {line}").status == status


def test_wildcards_work_where_the_shell_leaves_them(reddog, tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(SEVEN)
    assert [one["policy"] for one in reddog("grade *.csv --json").json["grades"]] == [
        "a.csv",
        "b.csv",
    ]


def test_an_error_in_a_users_code_says_where(reddog, tmp_path):
    (tmp_path / "buggy.py").write_text("def policy(*_):\n    return [][1]\n")
    for command in ("grade", "train"):
        assert (
            "IndexError: list index out of range (buggy.py:2)"
            in reddog(f"{command} buggy:policy").err
        )
    assert "buggy:NAME" in reddog("grade buggy.py").err


def test_a_policy_that_exits_cannot_pass_a_check(reddog, tmp_path):
    (tmp_path / "quitter.py").write_text("raise SystemExit(0)")
    assert reddog("grade seven quitter:policy --check").status == 2


@pytest.mark.usefixtures("no_picture")
def test_a_run_folder_brings_its_game(reddog):
    reddog("train model-based --payouts 5,6,4,1 --steps 1000 --out run")
    grades = reddog("grade run seven --json").json["grades"]
    assert [one["options"]["payouts"] for one in grades] == [[5, 6, 4, 1]] * 2
    options = reddog("grade run --decks 2 --json").json["options"]
    assert (options["decks"], options["payouts"]) == (2, [5, 6, 4, 1])


def test_a_run_from_a_later_release_is_refused(reddog, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    assert "format version 99" in reddog("grade .").err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("odds --decks 0", "not 0"),
        ("odds --decks two", "not 'two'"),
        ("odds --payouts=", "1 to 11 numbers"),
        ("odds --payouts 5,,1", "not ''"),
        ("odds --chips 50", "an option of RedDogBankroll-v0"),
        ("odds --env RedDog-v9", "did you mean 'RedDog-v0'"),
        ("odds --raise-steps x", "--raise-steps"),
        ("odds --nonsense", "--nonsense"),
        ("nonsense", "nonsense"),
        ("train pop", "did you mean 'ppo'"),
        ("train dqn --env RedDogContinuous-v0", "it plays RedDog-v0"),
        ("train --steps 0", "steps must be"),
        ("train --seed -1", "seed must be"),
        ("train --set gama=1", "did you mean 'gamma'"),
        ("train --set gamma=high", "not 'high'"),
        ("train ucb --set algorithm=json:dumps", "unknown ucb setting 'algorithm'"),
        ("train --set gamma", "NAME=VALUE"),
        ("train --set policy_kwargs.depth=3", "depth"),
        ("train no_such_module:learn", "No module named"),
        ("grade", "Missing argument"),
        ("grade missing.csv", "no such file"),
        ("grade .", "not a run folder"),
        ("grade json:dumps", "must be an integer"),
        ("grade seven --tolerance 0.1", "--check"),
        ("benchmark missing.toml", "no study"),
        ("benchmark --agents ppo,ppo", "twice"),
        ("benchmark quick --env RedDogShoe-v0", "unknown game of this study"),
        ("benchmark --seeds 0", "seeds must be"),
        ("benchmark --report-only", "holds no study"),
        ("classroom --goal 3", "already met"),
    ],
)
def test_bad_input_gets_one_line(reddog, tmp_path, line, cause):
    outcome = reddog(line)
    complaints = [one for one in outcome.err.splitlines() if one.startswith("reddog: ")]
    assert (outcome.status, outcome.out, len(complaints)) == (2, "", 1)
    assert cause in complaints[0]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("command", ["odds", "train", "grade", "benchmark", "play", "classroom"])
def test_every_command_takes_the_games_flags(reddog, command):
    assert "Decks in the shoe" in reddog(f"{command} --help").out


@pytest.mark.end_to_end
def test_quick_commands_load_nothing_heavy(tmp_path):
    (tmp_path / "seven.csv").write_text(SEVEN)
    program = (
        "import sys; from reddog_experiments.cli import run;"
        "statuses = run(['odds']), run(['grade', 'seven.csv']);"
        "print(*statuses, {'torch', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert printed.endswith("0 0 set()\n")


@pytest.mark.usefixtures("no_picture")
def test_a_run_named_like_a_built_in_is_not_mistaken_for_it(reddog):
    reddog("train ucb --steps 1 --out optimal")
    refused = reddog("grade optimal --check")
    assert (refused.status, "./optimal" in refused.err) == (2, True)
    assert reddog("grade ./optimal --check").status == 1


def test_a_counting_gain_too_small_to_measure_is_no_yardstick(reddog):
    line = "grade never --env RedDogShoe-v0 --decks 100 --penetration 0.05 --episodes 20"
    assert reddog(f"{line} --json").json["counting"]["share"] is None
    assert "too small to measure" in reddog(line).out


def test_a_leaderboard_plays_the_same_shoes_and_shows_its_errors(reddog, tmp_path, monkeypatch):
    monkeypatch.setattr("reddog_env.grading.estimating.BATCH", 50)
    monkeypatch.setattr("reddog_env.grading.estimating.MAX_HANDS", 1000)
    (tmp_path / "dice.py").write_text("import random\nroll = lambda seen: random.randrange(5)")
    line = "grade seven dice:roll --env RedDogShoe-v0"
    grades = reddog(f"{line} --json").json["grades"]
    assert len({(one["episodes"], one["optimal_value"]) for one in grades}) == 1
    assert reddog(line).out.count("±") == 5


@pytest.mark.parametrize(
    ("env", "value"), [("InBetween-v0", 0.004893853), ("InBetweenContinuous-v0", 0.004902103)]
)
def test_odds_of_in_between(reddog, env, value):
    odds = reddog(f"odds --env {env} --json").json
    assert (odds["value"], odds["kelly_value"]) == pytest.approx((value, 0.004902103), abs=1e-9)
    assert odds["whole_pot"] == pytest.approx({"from_spread": 8, "value": -0.003934195}, abs=1e-9)
    widest = odds["spreads"][-1]
    shown = widest["win_probability"], widest["post_probability"], widest["kelly_bet"]
    assert shown[:2] == pytest.approx((44 / 50, 6 / 50))
    assert shown[2] == pytest.approx((44 - 2 * 6) / (50 * 2 * 0.4))
    assert "still shrink" in reddog(f"odds --env {env}").out


def test_the_pot_and_the_post_are_flags(reddog):
    odds = reddog("odds --env InBetween-v0 --post 1 --json").json
    assert odds["value"] == pytest.approx(0.012808581)
    assert odds["spreads"][0]["post_probability"] == pytest.approx(6 / 50)
    assert "still shrink" not in reddog("odds --env InBetween-v0 --pot 1/100").out
    assert "No bet favours" in reddog("odds --env InBetween-v0 --pot 0.01 --post 50").out
    assert "--pot" not in reddog("classroom --help").out


def test_bets_between_the_steps_are_no_mistake(reddog, tmp_path):
    (tmp_path / "kelly.py").write_text(
        "import reddog_env\n"
        "bets = dict.fromkeys(range(1, 8), 0) | {8: 0.27, 9: 0.5, 10: 0.67, 11: 0.8}\n"
        "policy = reddog_env.table(bets)\n"
    )
    alone = reddog("grade kelly:policy --env InBetween-v0 --check")
    assert (alone.status, "wrong" in alone.out, "regret is 0" in alone.out) == (0, False, False)
    assert "between the steps beat" in alone.out
    board = reddog("grade never optimal kelly:policy --env InBetween-v0").out
    rows = [row for line in board.splitlines() if (row := line.split()) and row[0].isdigit()]
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("1", "kelly:policy", "none"),
        ("2", "optimal", "none"),
        ("3", "never", "8-11"),
    ]


def test_discounted_odds_are_not_called_chances(reddog):
    out = reddog("odds --env RedDogBankroll-v0 --hands 2 --gamma 0.5").out
    assert ("gamma=0.5" in out, "of the time" in out) == (True, False)
    assert "gamma=0" in reddog("odds --env RedDogShoe-v0 --gamma 0.5").err


def test_classroom_takes_every_game_flag_that_its_help_offers(reddog):
    from reddog_experiments.teaching.classroom import Lesson

    offered = set(re.findall(r"^  --([\w-]+)", reddog("classroom --help").out, re.M))
    options = make_game().options | make_game("RedDogBankroll-v0").options
    assert offered - {"out", "force", "seed", "steps"} == {
        name.replace("_", "-") for name in options
    }
    Lesson.of(options)


@pytest.mark.parametrize("word", ["0.1", "2", "fast"])
def test_watch_says_that_it_wants_a_policy(reddog, word):
    refused = reddog(f"play --watch {word}")
    assert refused.status == 2
    assert all(part in refused.err for part in ("--watch", "policy", "optimal"))


@pytest.mark.parametrize(("missing", "line"), [("typer", "odds"), ("jinja2", "classroom")])
@pytest.mark.end_to_end
def test_a_missing_package_gets_one_line(tmp_path, missing, line):
    program = (
        f"import sys, runpy; sys.modules[{missing!r}] = None;"
        "runpy.run_module('reddog_experiments', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, line]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [complaint] = said.stderr.splitlines()
    assert (said.returncode, missing in complaint, "pip install" in complaint) == (2, True, True)
