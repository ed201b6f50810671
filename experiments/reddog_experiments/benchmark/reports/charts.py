"""A leaderboard's learning curves, with every agent named, as files for a page or a paper."""

import io
import math
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import color_sequences, rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from reddog_agents.runs.pictures import plain_axes, regret_axes
from reddog_agents.runs.record import Record
from reddog_agents.wording import count, hands_in, printable
from reddog_env.core.arrays import Floats, Ints
from reddog_env.display.plots import new_figure
from reddog_experiments.benchmark.reports.standings import Board, Standing
from reddog_experiments.benchmark.reports.statistics import iqm

CURVES = {"regret": "Regret of greedy play", "regret_paid": "Regret paid in training"}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
"""By format: what to leave out, so that the same study gives the same bytes."""
_COLOURS = [*color_sequences["tab10"], *color_sequences["tab20b"][::4], "black"]
_MARKERS = "os^vDP*X<>ph"


def chart_files(board: Board, agents: list[str]) -> dict[str, bytes]:
    """Each chart in each format, by names such as "regret.svg". `agents` are the whole study's."""
    files = {}
    for curve in CURVES:
        counted = (one for one in board.standings if one.is_counted)
        drawn = [one for one in counted if one.record.is_watched or curve == "regret"]
        if not drawn:
            continue
        figure = _chart(board, drawn, curve, agents)
        for suffix, metadata in _UNDATED.items():
            image = io.BytesIO()
            # Labels stay text, in the TrueType form that journals ask for.
            with rc_context({"svg.hashsalt": "0", "svg.fonttype": "none", "pdf.fonttype": 42}):
                figure.savefig(image, format=suffix, metadata=metadata)
            files[f"{curve}.{suffix}"] = image.getvalue()
    return files


def _chart(board: Board, drawn: list[Standing], curve: str, agents: list[str]) -> Figure:
    """A line is an interquartile mean over seeds, and its band spans the quartiles."""
    labels = _labels([standing.agent for standing in drawn])
    legend_height = sum(0.07 + 0.16 * len(label.splitlines()) for label in labels)
    figure = new_figure(7, max(4, 1.2 + legend_height))
    axes, middles = figure.subplots(), []
    for standing in drawn:
        style = _style(agents.index(standing.agent))
        hands, low, middle, high = _band(standing.results.records, curve)
        axes.fill_between(hands, low, high, color=style["color"], alpha=0.12, linewidth=0)
        marked = list(range(len(hands))[::-12])
        # Not clipped, since a line at 0 lies on the axis.
        axes.plot(hands, middle, markevery=marked, ms=4, clip_on=False, in_layout=False, **style)
        middles += list(middle)
    figure.suptitle(f"{CURVES[curve]}\n{fill(str(board.game), 64, max_lines=3)}", fontsize=11)
    axes.set_xscale("log")
    axes.set_xlim(_with_two_ticks(axes.xaxis))
    if curve == "regret":
        regret_axes(axes, board.game, middles)
    else:
        if max(middles) > 0:
            axes.set_yscale("log")
            axes.set_ylim(_with_two_ticks(axes.yaxis))
        axes.set_ylabel(f"regret paid ({board.summed_unit})")
        axes.yaxis.set_major_formatter(lambda paid, _: count(paid) if paid > 1 else f"{paid:g}")
        plain_axes(axes)
    axes.minorticks_off()
    legend = figure.legend(
        axes.lines, labels, loc="outside right center", frameon=False, handlelength=4, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _style(index: int) -> dict[str, Any]:
    """The line of a study's `index`th agent. No two have the same dashes, for print in grey."""
    dots, length = divmod(index - 1, 3)
    dash = (4, 9, 1)[length] if not dots else (4, 9, 2.2)[length]
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": (0, (dash, 1.5, *(0.8, 1.5) * dots)) if index else "-",
    }


def _labels(agents: list[str]) -> list[str]:
    """Long names lose their middles, unless that is where they differ."""
    names = [printable(agent) for agent in agents]
    short = [name if len(name) < 30 else f"{name[:14]}…{name[-14:]}" for name in names]
    pairs = zip(short, names, strict=True)
    return [one if short.count(one) == 1 else fill(name, 29) for one, name in pairs]


def _with_two_ticks(axis: Axis) -> tuple[float, float]:
    """The limits of a logarithmic axis, widened if they hold fewer than two powers of ten."""
    low, high = np.log10(axis.get_view_interval())
    if math.floor(high) <= math.ceil(low):
        low, high = math.floor(low), math.ceil(high)
    return 10.0**low, 10.0**high


def _band(records: list[Record], curve: str) -> tuple[Ints, Floats, Floats, Floats]:
    steps = np.unique([point.steps for record in records for point in record.curve])
    steps = steps[steps >= max(1, *(record.curve[0].steps for record in records))]
    rows = []
    for record in records:
        latest = np.searchsorted([point.steps for point in record.curve], steps, "right") - 1
        rows.append([getattr(record.curve[at], curve) for at in latest])
    low, high = np.quantile(rows, [0.25, 0.75], axis=0)
    return hands_in(steps, records[0].make_game()), low, iqm(rows), high
