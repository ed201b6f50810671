"""From choices to a verdict and a report, on hand-made readings and tasks."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from reddog_agents.diagnosis.actions import History, read_log
from reddog_agents.diagnosis.checks import read_checks
from reddog_agents.diagnosis.faults import ADVICE
from reddog_agents.diagnosis.probe.choices import TIME_LIMIT, Dealer, hands_of, tables_for
from reddog_agents.diagnosis.probe.log import STEP
from reddog_agents.diagnosis.task import Task
from reddog_agents.diagnosis.verdict import judge as decide

(TABLE,) = tables_for(30, continuous=False)
WRONG, CHANCE, FIRST_ACTION = (0.05, 0.05), (0.5, 0.5), (0.05, 0.95)
STUCK = Task(
    env_id="CartPole-v1",
    steps=32_000,
    random_return=22,
    late_return=20,
    learns=False,
    is_over=False,
    acts_at_random=False,
    missed_reward=False,
    ends_episodes=True,
    often_truncated=False,
    random_rewards=False,
    sparse_rewards=False,
    large_rewards=False,
    terminal_seen_mid_episode=False,
)
LEARNS = replace(STUCK, learns=True, late_return=80)
SOLVES = replace(LEARNS, late_return=480)


def log_of(shares, samples, steps=32_000, usual=0.95):
    """`shares` are of right actions, each way round. A greedy agent takes action 0 in a tie."""
    rng, raises = np.random.default_rng(0), np.full(2 * len(TABLE) + 2, 0.5 if samples else 0.05)
    for name in TABLE:
        first, second = shares.get(name, (usual, usual))
        raises[list(hands_of(TABLE, name))] = first, 1 - second
    log = np.zeros(steps, STEP)
    log["site"], log["hand"] = 1, rng.integers(len(raises), size=steps)
    log["hand"][::3] = 0
    log["position"] = rng.random(steps) < raises[log["hand"]]
    return log


def judged(shares, task=None, samples=False, earlier=None, **options):
    log = log_of(shares, samples)
    readings = [read_log(part, TABLE) for part in (log if earlier is None else earlier, log)]
    histories = [History(TABLE, readings, log, was_cut=True, trainings=1)]
    options = {"allow": [], "strict": False, "advice": "Train it for longer."} | options
    return decide(histories, None, task=task, **options)


def text(found):
    return " ".join(str(found).split())


@pytest.mark.parametrize(
    ("choice", "name", "condition"),
    [
        ("ending", "terminal-bootstrap", "terminal_seen_mid_episode"),
        ("time limit", "truncation-as-terminal", "often_truncated"),
        ("long shot", "median-seeking", "random_rewards"),
    ],
)
def test_a_shortcut_is_a_fault_only_where_it_matters(choice, name, condition):
    shares, matters = {choice: WRONG}, replace(STUCK, **{condition: True})
    for found in judged(shares, STUCK), judged(shares, replace(matters, learns=True)):
        assert (found.verdict, found.faults, found.notes) == ("healthy", [], [name])
    for found in judged(shares, matters), judged(shares, STUCK, strict=True):
        assert (found.verdict, found.faults, found.notes) == ("faulty", [name], [])
    assert judged(shares, matters, allow=[name]).verdict == "healthy"


def test_beating_random_play_does_not_excuse_a_short_sighted_agent():
    shares = {"patience": WRONG, "time limit": WRONG, "fork": WRONG}
    assert judged(shares, LEARNS).faults == ["no-bootstrap"]
    assert judged(shares, SOLVES).verdict == "healthy"


def test_a_whole_run_that_gets_nowhere_near_solving_excuses_nothing():
    ended, shares = replace(LEARNS, is_over=True), {"leak": CHANCE}
    assert judged(shares, LEARNS).verdict == "healthy"  # It may yet improve.
    assert judged(shares, ended).verdict == "faulty"
    assert judged(shares, replace(ended, late_return=150)).verdict == "healthy"
    assert judged({}, ended).verdict == "inconclusive"
    assert "learned only a little of CartPole-v1" in text(judged({}, ended))


def test_beating_random_play_does_not_excuse_leaving_most_choices_to_chance():
    shares = {name: CHANCE for name in TABLE if name not in ("easy", "patience")}
    assert judged(shares, LEARNS).verdict == "faulty"
    assert judged(shares, SOLVES).verdict == "healthy"


def test_without_a_task_only_known_trade_offs_are_notes():
    assert judged({"long shot": WRONG}).notes == ["median-seeking"]
    assert judged({"time limit": WRONG}, samples=True).notes == ["truncation-as-terminal"]
    assert judged({"time limit": WRONG}).faults == ["truncation-as-terminal"]


@pytest.mark.parametrize(
    ("shares", "samples", "name"),
    [
        ({"leak": FIRST_ACTION, "ending": FIRST_ACTION}, False, "skipped-last-step"),
        ({"leak": CHANCE, "ending": CHANCE}, False, "replaced-last-reward"),
        ({"patience": WRONG, "ending": WRONG}, False, "inverted-mask"),
        (
            dict.fromkeys(["fork", "long shot", "time limit"], WRONG),
            True,
            "per-episode-normalization",
        ),
    ],
)
def test_a_pattern_of_several_choices_is_one_finding(shares, samples, name):
    assert [one.name for one in judged(shares, STUCK, samples).findings] == [name]


def test_suspects_fit_the_kind_of_learner():
    table, gradient = (text(judged({"long shot": WRONG}, None, one)) for one in (False, True))
    assert ("alpha" in table, "Huber" in table, "smooth_l1" in table) == (True, False, False)
    assert not any(word in gradient for word in ("step size", "Huber", "smooth_l1"))


def test_training_at_random_is_not_taken_for_a_skipped_last_step():
    log = log_of({}, samples=True, usual=0.5)
    learned = read_log(log_of({}, samples=False), TABLE)
    assert not read_checks([History(TABLE, [learned] * 2, log)], None).failed


def test_a_choice_near_chance_is_no_evidence_of_a_bug():
    found = judged({"late leak": (0.36, 0.38)}, STUCK, samples=True)
    assert (found.verdict, found.faults, found.findings[0].fix) == ("healthy", [], "")


def test_a_policy_that_is_still_changing_has_not_stalled():
    shares = {"fork": CHANCE, "long shot": WRONG}
    found = judged(shares, samples=True, earlier=log_of(shares, True, usual=0.7))
    assert (found.verdict, found.findings) == ("inconclusive", ())
    assert judged(shares, samples=True).verdict == "faulty"


def test_an_unsettled_check_leaves_a_script_that_learns_healthy():
    shares, earlier = {"sum": CHANCE}, log_of({}, False)
    assert judged(shares, LEARNS, earlier=earlier).verdict == "healthy"
    assert judged(shares, STUCK, earlier=earlier).verdict == "inconclusive"
    assert judged({"long shot": CHANCE}, STUCK, earlier=earlier).verdict == "healthy"


@pytest.mark.parametrize(
    ("seen", "headline"),
    [
        ({}, "Healthy"),
        ({"is_over": True}, "Inconclusive"),
        ({"is_over": True, "late_return": 9}, "Faulty: fails learns"),
        ({"missed_reward": True}, "Faulty: fails explores"),
        ({"acts_at_random": True}, "Faulty: fails learns"),
    ],
)
def test_what_the_real_task_alone_can_show(seen, headline):
    assert str(judged({}, replace(STUCK, **seen))).splitlines()[0] == headline


def test_the_report_gives_the_task_then_faults_then_notes():
    found = judged({"fork": WRONG, "time limit": WRONG}, STUCK)
    parts = [
        "Faulty: fails takes-best-branch; notes: truncation-as-terminal",
        "has not yet learned CartPole-v1",
        "env was replaced",
        "FAULT fails takes-best-branch",
        "NOTE truncation-as-terminal",
        "Checks: 14 passed, 2 failed",
    ]
    assert sorted(parts, key=text(found).index) == parts
    assert max(map(len, str(found).splitlines())) <= 80
    assert json.loads(json.dumps(found.to_dict()))["notes"] == ["truncation-as-terminal"]


@pytest.mark.parametrize("diverged", [np.nan, -np.inf])
def test_a_return_that_is_not_finite_is_null_in_json(diverged):
    found = judged({}, replace(STUCK, late_return=diverged))
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["task"]["late_return"] is None


def test_every_fix_fits_the_report():
    assert max(len(line) for one in ADVICE.values() for line in (one.bug, one.fix)) <= 80 - 6


@pytest.mark.parametrize("table", [TABLE, *tables_for(2, continuous=False)])
def test_long_episodes_hold_every_choice_and_keep_returns_small(table):
    dealer, rng = Dealer(table, 0, rounds=10), random.Random(0)
    hands, total = [], 0.0
    for _ in range(300):
        dealer.start()
        terminated = False
        while not terminated and dealer.steps < TIME_LIMIT:
            hands.append(dealer.hand)
            reward, terminated = dealer.play(rng.random())
            total += reward
    assert set(hands) >= set(range(2, 2 * len(table) + 2))
    assert 20 <= len(hands) / 300 <= 40
    assert abs(total / 300) < 7


def test_many_choices_left_to_chance_are_one_fault_with_general_suspects():
    found = judged(
        dict.fromkeys(["patience", "leak", "sum", "two losses"], CHANCE),
        replace(STUCK, is_over=True),
    )
    assert (found.verdict, len(found.findings)) == ("faulty", 1)
    assert "NaN values" in text(found)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xyz", "picture format"), ("no/a.png", "no folder")]
)
def test_a_plot_that_cannot_be_written_is_refused_before_training(reddog, name, cause):
    assert cause in reddog(f"diagnose missing:train --plot {name}").err
