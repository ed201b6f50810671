"""Panels that show whether an agent counts: its beliefs and its bets, against the true edge."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.axes import Axes

from reddog_agents.runs.charts import mean_bet
from reddog_agents.runs.playing import is_q_network
from reddog_env import PolicyLike, ShoeKey
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, concatenate, select
from reddog_env.display.plots import INK, RED
from reddog_env.policies import bind
from reddog_env.policies.rollouts import sample_play

if TYPE_CHECKING:
    from reddog_agents.runs.formats.network_npz import PlayableNetwork

Panel = Callable[[Axes], None]

STEPS, POINTS, CLOSE = 30_000, 4000, 0.3
_TRUE_EDGE = "true edge, given the unseen cards"


def counting_panels(policy: PolicyLike, key: ShoeKey) -> list[Panel]:
    """Beliefs, for an agent that has values; bets, for one that has none or bets twice a hand."""
    game, panels = key.game, list[Panel]()
    episodes, kinds = STEPS // game.length + 1, range(len(game.decisions))[::-1]
    if is_q_network(policy, game):
        batches, values = zip(*cast("PlayableNetwork", policy).beliefs(episodes), strict=True)
        believed = concatenate(batches), np.concatenate(values)
        panels += [partial(_beliefs, key, kind, *believed) for kind in kinds]
    if not panels or len(kinds) > 1:
        played = sample_play(bind(policy, game), game, episodes)
        panels += [partial(_bets, key, kind, *played) for kind in kinds]
    return panels


def believed_edges(key: ShoeKey, kind: int, states: State, values: Floats) -> tuple[Floats, Floats]:
    """The true edges and those that `values` imply: the gain for each further unit that is bet."""
    edges, true = key.edges(states), key.values(states)
    gains = true[:, -1] - true[:, 0]
    asked = (key.game.decision(states) == kind) & (gains != 0)
    return edges[asked], (values[:, -1] - values[:, 0])[asked] * edges[asked] / gains[asked]


def _beliefs(key: ShoeKey, kind: int, states: State, values: Floats, axes: Axes) -> None:
    """Plot believed against true edges. An agent that cannot count shows level bands."""
    true, believed = believed_edges(key, kind, states, values)
    shown = np.random.default_rng(0).permutation(len(true))[:POINTS]
    axes.plot(true[shown], believed[shown], ".", color=RED, markersize=3, alpha=0.3, mew=0)
    axes.update_datalim(np.column_stack([believed, believed])[shown])
    axes.axline((0, 0), slope=1, color=INK, linewidth=1, label="a perfect count")
    axes.set(title=f"What it believes each {key.game.decisions[kind]} is worth")
    axes.set(xlabel=_TRUE_EDGE, ylabel="believed edge", xlim=axes.get_xlim(), ylim=axes.get_xlim())
    axes.legend(frameon=False, loc="upper left")


def _bets(key: ShoeKey, kind: int, states: State, choices: Choices, axes: Axes) -> None:
    """A perfect counter's bet is a step at an edge of 0."""
    game, name = key.game, key.game.decisions[kind]
    asked = (game.decision(states) == kind) & (game.max_raise(states) > 0)
    states, choices = select(states, asked), choices.select(asked)
    edges, bets = key.edges(states), choices.mean(game.amounts(states, choices.raises))
    bounds = np.linspace(-CLOSE, CLOSE, 21)
    totals, hands = (np.histogram(edges, bounds, weights=one)[0] for one in (bets, None))
    middles, met = (bounds[:-1] + bounds[1:]) / 2, hands > 0
    best = game.amounts(states, np.array([0.0, 0, 1, 1]))[0]
    axes.plot([-CLOSE, 0, 0, CLOSE], best, color=INK, linewidth=1, label="best")
    axes.plot(middles[met], totals[met] / hands[met], "o", color=RED, label="learned")
    axes.set(title="Close decisions" if name == game.bet else f"{name.capitalize()}s made")
    axes.set(xlabel=_TRUE_EDGE, ylabel=mean_bet(game, name))
    axes.legend(frameon=False)
