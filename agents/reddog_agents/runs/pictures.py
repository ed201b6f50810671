"""The picture of a run, and the axes that it shares with the charts of a study."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from reddog_agents.runs.playing import is_q_network
from reddog_agents.runs.record import Record
from reddog_agents.wording import count, hands_in
from reddog_env import BankrollKey, Game, Key, PolicyLike, ShoeKey
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, concatenate, select
from reddog_env.core.dispatch import ByClass
from reddog_env.core.rules import PAIR, SPREADS
from reddog_env.core.streams import split_seed
from reddog_env.display.grades import verdict
from reddog_env.display.plots import INK, PALE, RED, new_figure, tidy
from reddog_env.keys import key_of
from reddog_env.policies import Memory, Policy, bind
from reddog_env.policies.base import observe
from reddog_env.policies.rollouts import rollout, sample_play

STEPS, POINTS, CLOSE = 30_000, 4000, 0.3
_TRUE_EDGE = "true edge, given the unseen cards"


def picture_of(record: Record, policy: PolicyLike | None) -> Figure:
    """The learning curve, beside the panels that suit the game."""
    game = record.make_game()
    key = key_of(game)
    figure = _with_history(key, record) if policy is None else picture(key, record, policy)
    title = f"{record.agent} on {game}, after {count(hands_in(record.steps, game))} hands"
    figure.suptitle(f"{title}\n{verdict(record.grade, game)}", parse_math=False)
    return figure


@ByClass
def picture(key: Key, record: Record, policy: Any) -> Figure:
    """A run's figure, by the class of its game's key."""
    return _with_history(key, record)


def _with_history(key: Key, record: Record) -> Figure:
    figure, [middle] = _panels(record, key.game, 1)
    _history(middle, record, key.game)
    return figure


@picture.register(ShoeKey)
def _with_edges(key: ShoeKey, record: Record, policy: Any) -> Figure:
    """Believed edges for a Q-network, and bets for other policies or where a hand has two bets."""
    game, panels = key.game, []
    episodes, kinds = STEPS // game.length + 1, range(len(game.decisions))[::-1]
    if is_q_network(policy, game):
        believed = _q_values_in_play(policy, game, episodes)
        panels += [partial(_beliefs, key, kind, *believed) for kind in kinds]
    if not panels or len(kinds) > 1:
        played = sample_play(bind(policy, game), game, episodes)
        panels += [partial(_bets, key, kind, played.state, played.choices) for kind in kinds]
    figure, empty = _panels(record, game, len(panels))
    for draw, axes in zip(panels, empty, strict=True):
        draw(axes)
    return figure


@picture.register(BankrollKey)
def _with_maps(key: BankrollKey, record: Record, policy: Any) -> Figure:
    figure = new_figure(12, 5.6)
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[1, 2.3])[0]
    curve = left.subplots()
    _curve(curve, record, key.game)
    # With so many states, regret falls smoothly and never reaches 0.
    largest = max(point.regret for point in record.curve)
    curve.set(yscale="linear", ylim=(0, 1.1 * max(largest, 1e-3)))
    _maps(right, policy, key)
    return figure


def _panels(record: Record, game: Game, more: int) -> tuple[Figure, list[Axes]]:
    """The curve, the final play, and `more` empty panels between them."""
    rows = 1 if more == 1 else 2
    figure = new_figure(12, 4.4 if rows == 1 else 8)
    first, *middle, last = figure.subplots(rows, (more + 2) // rows).flat
    _curve(first, record, game)
    _bars(last, record, game)
    return figure, middle


def _curve(axes: Axes, record: Record, game: Game) -> None:
    steps, regrets = zip(*((point.steps, point.regret) for point in record.curve), strict=True)
    axes.plot(hands_in(np.array(steps), game), regrets, color=RED, marker=".", clip_on=False)
    regret_axes(axes, game, regrets)
    axes.set_title("Exact regret" if record.grade.exact else "Estimated regret")


def _history(axes: Axes, record: Record, game: Game) -> None:
    full = game.actions.raises[-1]
    edges = [hands_in(point.steps, game) for point in record.curve]
    raises = np.transpose([point.raises for point in record.curve])
    rows = np.arange(0.5, len(SPREADS) + 1)
    ends = [*edges, edges[-1] * 1.02 + 1]
    mesh = axes.pcolormesh(ends, rows, raises, cmap="Reds", vmin=0, vmax=1.15 * full)
    axes.figure.colorbar(mesh, ticks=[0, full / 2, full]).ax.set_ylim(0, full)
    axes.set(
        title=f"{game.bet.capitalize()}s while learning ({game.unit}s)",
        xlabel="hands played",
        ylabel="spread",
        yticks=SPREADS,
    )
    axes.xaxis.set_major_formatter(lambda hands, _: count(hands))


def _bars(axes: Axes, record: Record, game: Game) -> None:
    rows = record.grade.spreads
    best, learned = [row.best for row in rows], [row.chosen for row in rows]
    axes.bar(SPREADS, best, color=PALE, edgecolor=INK, linewidth=0.6, label="best")
    axes.plot(SPREADS, learned, "o", color=RED, label="learned", clip_on=False, zorder=3)
    axes.set(
        title=f"{game.bet.capitalize()}s at the end",
        xlabel="spread",
        ylabel=mean_bet(game, game.bet),
    )
    axes.set(xticks=SPREADS, ylim=(0, 1.18 * game.actions.raises[-1]))
    axes.legend(ncols=2, loc="upper left", frameon=False)


def _maps(figure: SubFigure, learned: PolicyLike, key: BankrollKey) -> None:
    game = key.game
    moments = sorted({math.ceil(game.hands * share) for share in (0.75, 0.4, 0.15)}, reverse=True)
    grid = figure.subplots(2, len(moments), sharex=True, sharey=True, squeeze=False)
    chips, states = np.arange(game.ante, game.goal), key.states
    shades = colormaps["Reds"].resampled(game.ante + 1)
    for row, (name, policy) in zip(grid, (("Learned", learned), ("Best", "optimal")), strict=True):
        for axes, left in zip(row, moments, strict=True):
            raises = _raise_map(policy, key, select(states, states["hands_left"] == left))
            mesh = axes.pcolormesh(
                SPREADS, chips, raises, cmap=shades, vmin=-0.5, vmax=game.ante + 0.5
            )
            axes.set(title=f"{name}, {left} hands left", xticks=SPREADS[::2], facecolor=PALE)
        row[0].set_ylabel("chips")
    figure.supxlabel("spread", fontsize="medium")
    figure.colorbar(
        mesh, ax=grid, label="raise (chips)", ticks=MaxNLocator(integer=True), aspect=35
    )


def _raise_map(policy: PolicyLike, key: BankrollKey, state: State) -> Floats:
    game = key.game
    choices = bind(policy, game).choose(state)
    raises = np.full((game.goal, PAIR + 1), np.nan)
    raises[state["chips"], state["spread"]] = choices.mean(game.amounts(state, choices.raises))
    return raises[game.ante :, SPREADS]


def _q_values_in_play(network: Any, game: Game, episodes: int) -> tuple[State, Floats]:
    """The states of some episodes that a Q-network plays, and its Q-values in them."""
    values, hidden = np.empty(0), None

    def choose(state: State) -> Choices:
        nonlocal values, hidden
        values, hidden = network.values(observe(game, state), hidden)
        return Choices.certain(game.actions.raises[values.argmax(axis=1)])

    player, rng = Policy(choose, Memory.EPISODE, per_table=True), np.random.default_rng(0)
    steps = rollout(player, game, split_seed(0, episodes), rng)
    states, found = zip(*((state, values[rows]) for rows, state, *_ in steps), strict=True)
    return concatenate(states), np.concatenate(found)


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
    axes.set(title=f"Learned value of each {key.game.decisions[kind]}")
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


DECADES = 4
"""The powers of ten below the largest regret that a logarithmic axis shows."""


def mean_bet(game: Game, name: str) -> str:
    """An axis's label. A bet that follows another in its hand is a share of that one."""
    first, *later = game.decisions
    return f"mean {name} ({f'share of the {first}' if name in later else f'{game.unit}s'})"


def plain_axes(axes: Axes) -> None:
    tidy(axes)
    axes.set_xlabel("hands played")
    axes.xaxis.set_major_formatter(lambda hands, _: count(hands))


def regret_axes(axes: Axes, game: Game, regrets: Iterable[float]) -> None:
    """A logarithmic axis of regret that also shows 0."""
    largest = axes.dataLim.y1 if axes.dataLim.y1 > 0 else 1e-3
    smallest = min((regret for regret in regrets if regret > 0), default=largest)
    least = max(smallest, largest / 10**DECADES)
    axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.4)
    # Bets between a game's steps can take regret below 0.
    axes.set_ylim(min(2 * axes.dataLim.y0, 0), 10 ** math.ceil(math.log10(largest * 1.01)))
    axes.set_ylabel(f"regret ({game.value_unit})")
    axes.yaxis.set_major_formatter(lambda regret, _: f"{regret:g}")
    plain_axes(axes)
