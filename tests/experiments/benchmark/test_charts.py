"""A study's figures and terminal tables, as a reader meets them."""

import re
from dataclasses import replace

import pytest

import reddog_agents
from reddog_experiments.benchmark.reports import charts
from reddog_experiments.benchmark.reports.standings import boards_of
from reddog_experiments.benchmark.studies.store import Results
from reddog_experiments.cli.common import show

NAMES = [f"my_package.learners:rate_{rate}_and_a_long_common_ending" for rate in (1, 2)]


def board(names, steps=300, **options):
    record = reddog_agents.train("model-based", steps=steps, progress=False, **options).record
    runs = [replace(record, agent=name) for name in names]
    return boards_of([Results(run.agent, run.make_game(), range(1), 1, [run]) for run in runs])[0]


def chart(board, agents, curve="regret"):
    return charts._chart(board, board.standings, curve, agents)


def test_an_agent_keeps_its_line_from_game_to_game():
    agents = ["a", "b", "c"]
    among_all = chart(board(agents), agents).axes[0].lines[2]
    [alone] = chart(board(["c"], decks=6), agents).axes[0].lines
    assert (alone.get_color(), alone.get_marker()) == (
        among_all.get_color(),
        among_all.get_marker(),
    )


def test_no_two_agents_share_dashes_or_a_colour():
    styles = [charts._style(index) for index in range(40)]
    assert len({style["linestyle"] for style in styles}) == 40
    assert len({style["color"] for style in styles[:16]}) == 16


@pytest.mark.parametrize("curve", charts.CURVES)
@pytest.mark.parametrize("steps", [1, 300, 900])
@pytest.mark.end_to_end
def test_labels_differ_and_fit_and_each_axis_has_two_ticks(curve, steps):
    payouts = (10.5, 8.25, 6.125, 4.5, 3.25, 2.5, 1.75, 1.5, 1.25, 1.125, 0.875)
    figure = chart(board(NAMES, steps, payouts=payouts, decks=6, trips=12), NAMES, curve)
    figure.draw_without_rendering()
    [legend], [axes] = figure.legends, figure.axes
    assert [text.get_text().replace("\n", "") for text in legend.get_texts()] == NAMES
    for part in (*figure.texts, legend):
        assert all(figure.bbox.contains(*corner) for corner in part.get_window_extent().corners())
    for axis in (axes.xaxis, axes.yaxis):
        low, high = axis.get_view_interval()
        ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
        shown = [label.get_text() for at, label in ticks if low <= at <= high]
        assert len(set(shown)) == len(shown) >= 2


@pytest.mark.parametrize("width", [60, 80, 200])
def test_every_row_in_the_terminal_names_its_agent(width, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", str(width))
    show(*board(["first", "second"], payouts=(5, 6, 4, 1)).grids())
    tables = re.findall(r"─ *\n(.*?)\n *\n", capsys.readouterr().out, re.DOTALL)
    assert len(tables) >= 2
    for table in tables:
        assert [line.split()[0] for line in table.splitlines()] == ["first", "second"]
