"""The report as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reddog_agents import wording
from reddog_agents.files import write_file
from reddog_agents.runs.pictures import plain_axes, regret_axes
from reddog_agents.runs.record import Record
from reddog_env.core.arrays import Floats, Ints
from reddog_env.core.rules import SPREADS
from reddog_env.display.plots import RED, new_figure
from reddog_experiments.reports.conclusions import conclusion, description, help_given
from reddog_experiments.reports.standings import COLUMNS, Board
from reddog_experiments.reports.statistics import iqm


class Band(NamedTuple):
    """A curve over seeds: its interquartile mean, between its quartiles."""

    hands: Ints
    middle: Floats
    low: Floats
    high: Floats


def write_page(path: Path, title: str, boards: list[Board]) -> None:
    source = (files(__package__) / "report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    page = template.render(
        title=title,
        boards=[(board, conclusion(board), _charts(board)) for board in boards],
        columns={
            name: COLUMNS[name] for name in COLUMNS if any(name in b.headings for b in boards)
        },
        versions=next((one.results.records[0].versions for b in boards for one in b.standings), {}),
        spreads=SPREADS,
        words=wording,
        description=description,
        help_given=help_given,
    )
    write_file(path, page)


def _charts(board: Board) -> list[str]:
    """A chart for each agent, with its rivals in grey on the same axes."""
    runs = [standing.results.records for standing in board.standings]
    regrets, paid = (
        [_band(records, name) for records in runs] for name in ("regret", "regret_paid")
    )
    charts = []
    for index in range(len(runs)):
        figure = new_figure(3.9, 4.1)
        upper, lower = figure.subplots(2, 1, sharex=True, height_ratios=[3, 2])
        upper.set(xscale="log", xlim=_log_limits(band.hands for band in regrets))
        _draw(upper, regrets, index)
        _draw(lower, paid, index)
        regret_axes(upper, board.game, np.concatenate([band.middle for band in regrets]))
        lower.set(
            ylim=_log_limits(band.middle for band in paid), yscale="log", ylabel="regret paid"
        )
        lower.yaxis.set_major_formatter(
            lambda paid, _: wording.count(paid) if paid > 1 else f"{paid:g}"
        )
        lower.minorticks_off()
        plain_axes(lower)
        upper.set(xlabel="", ylabel="regret")
        charts.append(_data_url(figure))
    return charts


def _band(records: list[Record], name: str) -> Band:
    steps = np.unique([point.steps for record in records for point in record.curve])
    steps = steps[steps > 0]
    rows = []
    for record in records:
        latest = np.searchsorted([point.steps for point in record.curve], steps, "right") - 1
        rows.append([getattr(record.curve[max(at, 0)], name) for at in latest])
    low, high = np.quantile(rows, [0.25, 0.75], axis=0)
    return Band(wording.hands_in(steps, records[0].make_game()), iqm(rows), low, high)


def _draw(axes: Axes, bands: list[Band], index: int) -> None:
    for hands, middle, *_ in bands:
        axes.plot(hands, middle, color="#b4bdc5", linewidth=0.8)
    hands, middle, low, high = bands[index]
    axes.fill_between(hands, low, high, color=RED, alpha=0.2, linewidth=0)
    axes.plot(hands, middle, color=RED, linewidth=2)
    axes.plot(hands[-1:], middle[-1:], "o", color=RED, clip_on=False, in_layout=False)


def _log_limits(series: Iterable[Floats | Ints]) -> tuple[float, float]:
    """Limits for a logarithmic axis, even if there is only one number, or none above 0."""
    figures = [float(figure) for one in series for figure in one if figure > 0] or [1]
    return min(figures) / 2, max(figures) * 2


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "reddog"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
