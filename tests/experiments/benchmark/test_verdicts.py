"""Verdicts against counting by hand, and against simulated studies."""

import runpy
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import reddog_agents
from reddog_agents.training.monitoring import Point
from reddog_experiments.benchmark.reports.comparing import Gap, Scores
from reddog_experiments.benchmark.reports.standings import boards_of
from reddog_experiments.benchmark.reports.verdicts import Verdict, conclusion
from reddog_experiments.benchmark.studies.store import Results
from snippets import ROOT

BUDGET = 10_000


def known(scores):
    return Scores(*np.array([scores, scores], float))


@pytest.fixture(scope="module")
def board():
    """Each agent has, for each seed, its hands to optimal, or as a float its final regret."""
    real = reddog_agents.train("ucb", steps=1, progress=False).record

    def record(score, stderr):
        regret, hands = (score, BUDGET) if isinstance(score, float) else (0, score)
        points = {0: 1, hands: regret, BUDGET: regret}
        curve = [Point(steps=n, regret=r, raises=[], regret_paid=n) for n, r in points.items()]
        grade = replace(real.grade, regret=regret, is_optimal=not regret, stderr=stderr)
        return replace(real, steps=BUDGET, curve=curve, grade=grade)

    def make(stderr=0, **agents):
        runs = {name: [record(one, stderr) for one in scores] for name, scores in agents.items()}
        game = real.make_game()
        study = [Results(name, game, range(len(its)), 1, its) for name, its in runs.items()]
        return boards_of(study)[0]

    return make


def test_three_seeds_say_what_was_seen_and_what_would_settle_it(board):
    headline, slow = conclusion(board(slow=[1390, 3000, 9000], fast=[10, 20, 100]))
    assert headline.startswith("fast leads on hands to optimal play")
    assert "faster on every seed, by 13 times or more" in headline  # 13.9, rounded down.
    assert "4 for each agent would settle it" in headline
    assert "interval" not in slow


def test_four_seeds_settle_it_with_an_interval(board):
    headline, slow, stuck = conclusion(
        board(stuck=[0.1] * 4, slow=[1000, 2000, 2000, 4000], fast=[10, 20, 20, 40])
    )
    assert headline == "fast wins on hands to optimal play, with a median of 20 hands."
    assert slow == "slow needs 100 times as many hands (95% interval of the ratio: 25 to 400)."
    assert stuck.startswith("stuck is not optimal after 10k hands on 4 of 4 seeds")
    assert "ratio: 250 or more" in stuck


def test_a_close_rival_leaves_it_open(board):
    headline, close = conclusion(board(one=[0.1, 0.2, 0.3, 0.6], two=[0.25, 0.4, 0.5, 0.7]))
    assert headline.startswith("No clear winner on final regret. one has regret 0.25")
    assert close.endswith("About 21 seeds each would settle it.")  # 2.8² / (6 × (12/16 − ½)²)


def test_the_measure_never_changes_within_a_verdict(board):
    made = board(a=[10] * 5, b=[10] * 5, c=[20] * 5, d=[0.5] * 5)
    assert not any("regret" in sentence for sentence in conclusion(made))
    assert Verdict(made.standings, made.by_hands).to_dict()["winner"] is None


def test_a_gap_within_the_error_of_the_grades_wins_nothing(board):
    agents = {"deuce": [0.1] * 5, "ace": [0.102] * 5}
    assert "deuce wins" in conclusion(board(stderr=0.0005, **agents))[0]
    headline, ace = conclusion(board(stderr=0.001, **agents))
    assert headline.startswith("No clear winner")
    assert "interval: -0.000772 to 0.004772" in ace  # 0.002 ± 1.96 × √2 × 0.001


def test_the_survivors_of_an_agent_that_fails_do_not_win(board):
    made = board(dies=[10] * 4, steady=[100] * 4)
    made.standings[0].results.errors |= {7: "it diverged"}
    assert conclusion(made)[0].endswith("runs that failed are left out: 1 of 5.")


def test_an_agent_with_no_curve_does_not_change_the_measure(board):
    study = [one.results for one in board(slow=[90] * 4, fast=[9] * 4, own=[1] * 4).standings]
    for run in study[0].records:
        run.curve[:] = [Point(steps=BUDGET, regret=0, raises=[])]
    headline = conclusion(boards_of(study)[0])[0]
    assert headline.startswith("fast wins on hands")
    assert headline.endswith("Left out, with no learning curve: own.")


@pytest.fixture(scope="module")
def study():
    """Each agent has one curve of {steps: regret}, the same on four seeds."""
    real = reddog_agents.train("ucb", steps=1, progress=False).record

    def results(name, points):
        curve = [Point(steps=n, regret=r, raises=[], regret_paid=n) for n, r in points.items()]
        last = curve[-1]
        grade = replace(real.grade, regret=last.regret, is_optimal=not last.regret)
        record = replace(real, steps=last.steps, curve=curve, grade=grade)
        return Results(name, real.make_game(), range(4), 1, [record] * 4, budget=last.steps)

    return lambda **agents: boards_of([results(*agent) for agent in agents.items()])[0]


@pytest.mark.parametrize("others", [{}, {"slow": {0: 1, 9000: 0}}], ids=["regret", "hands"])
def test_an_agent_does_not_beat_a_copy_that_was_stopped(study, others):
    made = study(whole={0: 1, 200: 0.5, 5000: 0, 9000: 0}, copy={0: 1, 200: 0.5}, **others)
    verdict = Verdict(made.standings, made.by_hands).to_dict()
    assert (verdict["winner"], verdict["too_short"]) == (None, ["copy"])
    assert verdict["headline"].endswith("shares with copy is too short to tell.")


def test_nor_does_a_copy_win_by_stopping_at_a_lucky_moment(study):
    made = study(whole={0: 1, 200: 0, 300: 0.5, 5000: 0}, copy={0: 1, 200: 0})
    assert conclusion(made)[0].startswith("No clear winner")


@pytest.mark.parametrize("last", [0, 0.1], ids=["hands", "regret"])
def test_nor_by_where_the_checks_fall(study, last):
    whole = {0: 1, 950: 0.3, 1040: last, 1080: last}
    for copy in ({0: 1, 1000: last}, {0: 1, 1000: 0.2}):
        assert conclusion(study(whole=whole, copy=copy))[0].startswith("No clear winner")


def test_a_leader_must_finish_before_its_rival_is_stopped(study):
    def headline(stopped_at):
        fast = {0: 1, 100: 0, 600: 0.1, 700: 0, 9000: 0}
        return conclusion(study(fast=fast, slow={0: 1, 9000: 0}, short={0: 1, stopped_at: 1}))[0]

    assert "shares with short is too short" in headline(500)
    assert headline(800).startswith("fast wins")


def test_regret_is_compared_and_shown_at_equal_hands(study):
    made = study(long={0: 1, 1000: 0.9, 3000: 0.8, 10**6: 0.1}, brief={0: 1, 1000: 0.6, 3000: 0.5})
    headline, long = conclusion(made)
    assert headline.startswith("brief wins on regret at equal hands, with regret 0.50000 after 3k")
    assert long.startswith("long typically has 0.30000 more regret at 3k hands")
    grid = made.equal_hands()
    assert grid.headings == ["Regret after", "1k hands", "3k hands"]
    assert [row.cells for row in grid.rows] == [
        ["long", "0.90000", "0.80000"],
        ["brief", "0.60000", "0.50000"],
    ]


def test_a_policy_that_took_more_hands_wins_nothing(study):
    made = study(late={50_000: 0.1}, prompt={0: 1, 5000: 0.5})
    assert conclusion(made)[0].endswith("cannot be compared with prompt at equal hands.")
    assert [one.regret_at[5000] for one in made.standings] == [None, 0.5]


def test_an_agent_whose_hands_were_not_counted_is_left_out(study):
    headline = conclusion(study(unseen={0: 0.1}, seen={0: 1, 5000: 0.5}))[0]
    assert headline.startswith("seen has no rival")
    assert headline.endswith("Left out, with no count of its hands: unseen.")


def test_regret_paid_is_not_read_between_distant_checks(board):
    brief, long = (one.results for one in board(brief=[2000], long=[0.1]).standings)
    brief.records[:] = [replace(run, steps=2000, curve=run.curve[:2]) for run in brief.records]
    paid = [one.common_regret_paid for one in boards_of([brief, long])[0].standings]
    assert paid == [2000, None]


def test_p_is_exact_under_ties():
    ours, theirs = [0, 0, 0, 0, 1], [0, 1, 1, 2, 2]
    ranks = stats.rankdata(ours + theirs)
    as_good = [sum(five) <= ranks[:5].sum() for five in combinations(ranks, 5)]
    assert Gap(known(ours), known(theirs), False).p == pytest.approx(2 * np.mean(as_good))


@pytest.mark.parametrize(("agents", "seeds"), [(2, 3), (2, 4), (2, 6), (3, 5), (10, 4)])
@pytest.mark.parametrize("values", [2, 1000], ids=["tied", "untied"])
@pytest.mark.end_to_end
def test_equal_agents_seldom_get_a_winner(agents, seeds, values):
    studies = np.random.default_rng(1000).integers(values, size=(300, agents, seeds))
    winners = 0
    for study in studies:  # The best by ranks: no way of picking a leader finds more winners.
        order = stats.rankdata(study).reshape(study.shape).sum(axis=1).argsort()
        leader, *rivals = map(known, study[order])
        winners += all(Gap(leader, rival, False).is_clear for rival in rivals)
    assert stats.binomtest(winners, len(studies), 0.05, "greater").pvalue > 0.05


def test_the_interval_covers_the_true_ratio():
    studies = np.random.default_rng(1000).lognormal(size=(500, 2, 5))
    gaps = [Gap(known(leader), known(7 * rival), True) for leader, rival in studies]
    assert 0.95 <= np.mean([one.low <= 7 <= one.high for one in gaps]) < 0.99


@pytest.mark.end_to_end
def test_the_leaderboard_is_what_its_stored_study_gives():
    names = runpy.run_path(ROOT / "experiments/measurements/leaderboard.py")
    boards = names["stored_boards"]()
    assert min(standing.runs for board in boards for standing in board.standings) >= 5
    assert names["tables"](boards) in names["PAGE"].read_text("utf-8")
