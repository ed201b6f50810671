import csv
import json
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from scipy import stats

from browser import browser, page  # noqa: F401
from reddog_agents.training.monitoring import Point
from reddog_experiments.benchmark.reports import statistics

NAME = "=1+1<img src=x onerror=document.title='run'>$^$"


def curve(*regrets):
    return [Point(steps=10 * at, regret=regret, raises=[]) for at, regret in enumerate(regrets)]


def test_optimal_for_good_means_after_the_last_mistake():
    assert statistics.settled_at(curve(1, 0, 1, 0, 0)) == 30
    assert statistics.settled_at(curve(0, 0)) == 0
    assert statistics.settled_at(curve(1, 0, 1)) is None


def test_runs_that_never_get_there_are_counted():
    assert statistics.median_and_95th([100, 1000]) == [550, 1000]
    assert statistics.median_and_95th([10, 20, 30, None, None]) == [30, None]
    assert statistics.median_and_95th([10, None]) == [None, None]


@pytest.mark.parametrize("seeds", [1, 3, 5, 10])
def test_the_interval_of_a_share_covers_every_true_share(seeds):
    truths = np.linspace(0.001, 0.999, 500)
    covered = 0
    for optimal in range(seeds + 1):
        _, low, high = statistics.share(optimal, seeds)
        covered += stats.binom.pmf(optimal, seeds, truths) * ((low <= truths) & (truths <= high))
    assert covered.min() >= 0.95
    assert statistics.share(seeds, seeds).low == pytest.approx(0.025 ** (1 / seeds))


def test_the_interquartile_mean_ignores_outliers():
    assert statistics.iqm_with_interval([0, 1, 2, 3, 4, 5, 6, 1000]) == (3.5, None, None)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: rng.lognormal(size=n),
        lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.5),
    ],
    ids=["bell", "skewed", "half optimal"],
)
@pytest.mark.end_to_end
def test_the_interval_of_regret_covers_the_truth_from_the_fewest_seeds(draw, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 1000)
    rng = np.random.default_rng(1000)
    truth = np.sort(draw(rng, 400_000))[100_000:300_000].mean()
    studies = [statistics.iqm_with_interval(draw(rng, statistics.MIN_SEEDS)) for _ in range(300)]
    assert 0.95 <= np.mean([low <= truth <= high for _, low, high in studies]) < 1


@pytest.mark.end_to_end
def test_scores_compare_agents_on_the_same_games(reddog, tmp_path):
    (tmp_path / "study.toml").write_text("""
        steps = 1
        games = [{ agents = ["one", "twin"] }, { payouts = [5, 6, 4, 1], agents = ["twin"] }]
        variants = { one.agent = "ucb", twin.agent = "ucb" }
    """)
    reddog("benchmark study.toml --seeds 2 --jobs 1 --out out")
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert scores["agents"]["one"] == scores["agents"]["twin"]
    assert np.shape(scores["agents"]["twin"]["scores"]) == (2, 1)
    assert [list(played) for played in scores["by_task"].values()] == [["one", "twin"], ["twin"]]


@pytest.fixture
def summary(reddog, tmp_path):
    name = json.dumps(NAME)
    study = f"agents = [{name}, 'model-based']\nvariants.{name} = {{ agent = 'ucb', steps = 1 }}"
    (tmp_path / "study.toml").write_text(study)
    return reddog("benchmark study.toml --seeds 4 --jobs 1 --out out --json").json


@pytest.mark.end_to_end
def test_the_exports_agree_with_the_summary(summary, tmp_path):
    best, worst = summary["games"][0]["leaderboard"]
    assert (best["agent"], best["optimal"], worst["agent"], worst["optimal"]) == (
        "model-based",
        4,
        NAME,
        0,
    )
    with (tmp_path / "out/results.csv").open() as file:
        rows = list(csv.DictReader(file))[:4]
    assert {row["agent"] for row in rows} == {"'" + NAME}
    regrets = np.array([float(row["regret"]) for row in rows])
    assert worst["regret"]["value"] == pytest.approx(np.median(regrets))
    assert worst["regret_range"] == pytest.approx([regrets.min(), regrets.max()])
    assert best["common_steps"] == worst["steps"] == 512
    assert best["common_regret_paid"] < best["regret_paid"]
    assert worst["common_regret_paid"] == pytest.approx(worst["regret_paid"])
    scores = json.loads((tmp_path / "out/scores.json").read_text())["agents"]
    assert np.ravel(scores[NAME]["scores"]) == pytest.approx(1 - regrets / (49 / 325 - 523 / 16575))


@pytest.mark.end_to_end
def test_the_page_in_a_browser(summary, tmp_path, page):  # noqa: F811
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (tmp_path / "out/report.html").as_uri())
    assert page.locator(".leaderboard tbody th").all_inner_texts() == ["model-based", NAME]
    assert page.locator(".leaderboard td").first.inner_text().startswith("4/4")
    conclusion = page.locator(".conclusion").inner_text()
    assert "on regret at equal hands" in conclusion
    assert page.locator(".budgets thead th").all_inner_texts() == ["Regret after", "512 hands"]
    gaps = page.locator(".gaps").inner_text()
    assert gaps.startswith(f"{NAME} typically has 0.")
    assert "model-based is told that a raise multiplies the result" in gaps
    assert "regret at 512 hands" in gaps
    assert "A bandit" in page.locator(".agents").inner_text()
    assert page.title() == "Red Dog study: out"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert [url for url in asked if not url.startswith("data:")] == [address]

    page.set_viewport_size({"width": 390, "height": 844})
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert 0 < max(page.locator("td").evaluate_all(edges)) <= 390
    assert page.locator(".agents dd").first.bounding_box()["width"] > 300
    label = "cell => getComputedStyle(cell, '::before').content"
    assert page.locator(".leaderboard td").first.evaluate(label) == '"Optimal seeds"'


@pytest.mark.end_to_end
def test_a_board_shows_the_share_of_a_positive_value(reddog):
    line = "benchmark --agents reddog_agents.learners.bandits:ucb --env InBetween-v0 --seeds 1"
    line += " --steps 2000 --set n_envs=512 --jobs 1 --out out --json"
    [standing] = reddog(line).json["games"][0]["leaderboard"]
    share = 1 - standing["regret"]["value"] / 0.004893853
    assert standing["median_value_share"] == pytest.approx(share, abs=1e-5)
    assert statistics.settled_at(curve(1, -1e-6)) == 10


@pytest.mark.end_to_end
def test_a_paper_gets_tidy_curves_and_labelled_figures(summary, tmp_path):
    curves = pandas.read_csv(tmp_path / "out/curves.csv")
    assert not curves.duplicated(["env", "options", "agent", "seed", "steps"]).any()
    last = curves.groupby(["agent", "seed"]).last()
    results = pandas.read_csv(tmp_path / "out/results.csv").set_index(["agent", "seed"])
    columns = ["options", "steps", "regret", "regret_paid"]
    pandas.testing.assert_frame_equal(last[columns], results[columns].sort_index())
    for curve in ("regret", "regret_paid"):
        path = tmp_path / f"out/figures/1-RedDog-v0-{curve}.svg"
        labels = set(ElementTree.parse(path).getroot().itertext())
        assert {"model-based", f"{NAME[:14]}…{NAME[-14:]}"} <= labels
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
