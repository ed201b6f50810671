"""The look that all charts share. Figures are made without pyplot, so no display is needed."""

import math
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reddog_agents.wording import count
from reddog_env import Game

RED, INK, PALE = "#b3261e", "#22303c", "#dfe4e8"
DECADES = 4
"""How far below the largest regret a chart still tells regrets apart."""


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
    largest = axes.dataLim.y1 if axes.dataLim.y1 > 0 else 1e-3
    smallest = min((regret for regret in regrets if regret > 0), default=largest)
    least = max(smallest, largest / 10**DECADES)
    axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.4)
    # Bets between a game's steps can take regret below 0.
    axes.set_ylim(min(2 * axes.dataLim.y0, 0), 10 ** math.ceil(math.log10(largest * 1.01)))
    axes.set_ylabel(f"regret ({game.value_unit})")
    axes.yaxis.set_major_formatter(lambda regret, _: f"{regret:g}")
    plain_axes(axes)
