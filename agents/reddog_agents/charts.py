"""The look that all charts share. Figures are made without pyplot, so no display is needed."""

import math
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reddog_agents.wording import count
from reddog_env import Game

RED, INK, PALE = "#b3261e", "#22303c", "#dfe4e8"


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def plain_axes(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color=PALE, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.set_xlabel("hands played")
    axes.xaxis.set_major_formatter(lambda hands, _: count(hands))


def regret_axes(axes: Axes, game: Game, regrets: Iterable[float]) -> None:
    """Logarithmic, but with room for the figure that matters most: 0."""
    least = max(min((regret for regret in regrets if regret > 0), default=1e-3), 1e-5)
    axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.4)
    axes.set_ylim(0, 10 ** math.ceil(math.log10(max(axes.dataLim.y1, least) * 1.01)))
    axes.set_ylabel(f"regret ({game.value_unit})")
    axes.yaxis.set_major_formatter(lambda regret, _: f"{regret:g}")
    plain_axes(axes)
