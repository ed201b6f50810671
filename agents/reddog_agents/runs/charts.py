"""The axes that charts of training share: hands played, and regret."""

import math
from collections.abc import Iterable

from matplotlib.axes import Axes

from reddog_agents.wording import count
from reddog_env import Game
from reddog_env.display.plots import tidy

DECADES = 4
"""How far below the largest regret a chart still tells regrets apart."""


def mean_bet(game: Game, name: str) -> str:
    """An axis's label. A bet that follows another in its hand is a share of that one."""
    first, *later = game.decisions
    return f"mean {name} ({f'share of the {first}' if name in later else f'{game.unit}s'})"


def plain_axes(axes: Axes) -> None:
    tidy(axes)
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
