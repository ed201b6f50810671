import csv
import json

import numpy as np
import pytest

from browser import browser, page  # noqa: F401
from reddog_agents.watching import Point
from reddog_experiments.reports import statistics

NAME = "=1+1<img src=x onerror=document.title='run'>$^$"


def curve(*regrets):
    return [Point(steps=10 * at, regret=regret, raises=[]) for at, regret in enumerate(regrets)]


def test_optimal_for_good_means_after_the_last_slip():
    assert statistics.settled_at(curve(1, 0, 1, 0, 0)) == 30
    assert statistics.settled_at(curve(0, 0)) == 0
    assert statistics.settled_at(curve(1, 0, 1)) is None


def test_runs_that_never_get_there_are_counted():
    assert statistics.quantile_or_never([10, 20, 30, None, None], 0.5) == 30
    assert statistics.quantile_or_never([10, None, None], 0.5) is None


def test_wilsons_interval():
    assert statistics.share(10, 10) == pytest.approx((1, 10 / (10 + 1.959964**2), 1))


def test_the_interquartile_mean_ignores_outliers():
    value, low, high = statistics.iqm_with_interval([0, 1, 2, 3, 4, 5, 6, 1000])
    assert 0 < low < value == 3.5 < high
    assert statistics.iqm_with_interval([0, 0, 0]) == (0, 0, 0)


@pytest.fixture
def summary(reddog, tmp_path):
    name = json.dumps(NAME)
    study = f"agents = [{name}, 'model-based']\nvariants.{name} = {{ agent = 'ucb', steps = 1 }}"
    (tmp_path / "study.toml").write_text(study)
    return reddog("benchmark study.toml --seeds 4 --jobs 1 --out out --json").json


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
    scores = json.loads((tmp_path / "out/scores.json").read_text())["agents"]
    assert np.ravel(scores[NAME]["scores"]) == pytest.approx(1 - regrets / (49 / 325 - 523 / 16575))


def test_the_page_in_a_browser(summary, tmp_path, page):  # noqa: F811
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address := (tmp_path / "out/report.html").as_uri())
    assert page.locator(".leaderboard tbody th").all_inner_texts() == ["model-based", NAME]
    assert page.locator(".leaderboard td").first.inner_text().startswith("4/4")
    assert page.title() == "Red Dog study: out"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert [url for url in asked if not url.startswith("data:")] == [address]
