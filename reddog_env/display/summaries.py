"""Each answer key in figures and words: what `reddog odds` prints, and a notebook shows."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from reddog_env.core.amounts import amount, plural
from reddog_env.core.dispatch import ByClass
from reddog_env.core.rules import CONSECUTIVE, PAIR, RANKS, SPREADS, ways
from reddog_env.display.blocks import Block, Grid, Row, Text, figure, title, with_error
from reddog_env.games import Game
from reddog_env.grading import Grade
from reddog_env.keys import (
    BankrollKey,
    HandKey,
    InBetweenKey,
    Key,
    OneHandKey,
    PaytablesKey,
    ShoeKey,
)
from reddog_env.keys.odds import Odds
from reddog_env.keys.shoe import CounterKey

Grader = Callable[[str | Mapping[int, float]], Grade]
"""Grades, in the key's game, a built-in policy by its name or the raises for each spread."""
ONE_HAND = "one hand by itself, from a fresh shuffle"
PAYTABLES_SHOWN = 5


class Summary(NamedTuple):
    subject: str
    """What the blocks are about, to follow the game's name."""
    figures: dict[str, Any]
    """Fit for JSON."""
    blocks: list[Block]

    def extended(self, figures: dict[str, Any], blocks: list[Block]) -> "Summary":
        return Summary(self.subject, self.figures | figures, self.blocks + blocks)


@ByClass
def summary(key: Key, grade: Grader) -> Summary:
    """A key in figures and words. The default gives only the value of the best play."""
    best = grade("optimal")
    figures = {"value": best.value, "value_stderr": best.value_stderr, "exact": best.exact}
    return Summary("the best play", figures, [best_value(key.game, best.value, best.value_stderr)])


@summary.register
def _one_hand(key: OneHandKey, grade: Grader) -> Summary:
    game, value = key.game, float(key.value)
    rows = []
    for odds, best, worth in zip(key.odds, key.best_raises, key.best_values, strict=True):
        choice = f"{best:.4g}" if odds.spread in SPREADS else ""
        cells = [*_first_cells(odds), f"{float(odds.edge):+.4f}", choice, figure(worth)]
        rows.append(Row(cells, "favourable" if best else None))
    grid = Grid(["Spread", "Comes up", "Edge", f"Best {game.bet}", "Worth"], rows)
    figures = {"value": value, "spreads": [spread_figures(key, seen) for seen in SPREADS]}
    return Summary(ONE_HAND, figures, [grid, best_value(game, value)])


def best_value(game: Game, value: float, stderr: float = 0) -> Text:
    return Text(f"The best play is worth {with_error(value, stderr)} {game.value_unit}.")


def spread_figures(key: OneHandKey, spread: int) -> dict[str, Any]:
    odds = key.odds[spread]
    return {
        "spread": spread,
        "probability": float(odds.probability),
        "edge": float(odds.edge),
        "best_raise": float(key.best_raises[spread]),
        "value": float(key.best_values[spread]),
    }


def _first_cells(odds: Odds) -> list[str]:
    """A row's first cells: the two cards, and how often they come up."""
    name = {CONSECUTIVE: "consecutive", PAIR: "pair"}.get(odds.spread, str(odds.spread))
    return [name, f"{float(odds.probability):.2%}"]


# Red Dog


@summary.register
def _red_dog(key: HandKey, grade: Grader) -> Summary:
    edge, names = key.house_edge, ("probability", "win_probability", "payout", "edge", "best_raise")
    figures = {
        "house_edge": float(edge),
        "house_edge_fraction": str(edge),
        "edge_per_wager": float(edge / key.mean_stake),
        "variance": float(key.variance),
        "spreads": [
            {"spread": spread} | {name: float(getattr(key.odds[spread], name)) for name in names}
            for spread in SPREADS
        ],
    }
    rows = [Row(_odds_cells(odds), "favourable" if odds.best_raise else None) for odds in key.odds]
    blocks: list[Block] = [
        Grid(["Spread", "Comes up", "Wins", "Pays", "Edge", "Best raise"], rows),
        Text(f"House edge with best play: {float(edge):.3%} of the ante (exactly {edge}),"),
        Text(f"or {float(edge / key.mean_stake):.3%} of all money wagered."),
    ]
    if edge < 0:
        blocks.append(Text("It is negative: these rules favour the player."))
    blocks.append(Text(f"Standard deviation of a hand: {float(key.variance) ** 0.5:.4f} antes."))
    return Summary(ONE_HAND, figures, blocks)


def _odds_cells(odds: Odds) -> list[str]:
    if odds.spread == CONSECUTIVE:
        return [*_first_cells(odds), "", "push", "0", ""]
    return [
        *_first_cells(odds),
        f"{float(odds.win_probability):.2%}",
        f"{float(odds.payout):g}:1",
        f"{float(odds.edge):+.4f}",
        "" if odds.spread == PAIR else "full" if odds.best_raise else "none",
    ]


@summary.register
def _shoe(key: ShoeKey, grade: Grader) -> Summary:
    one_hand, best = _red_dog(HandKey(key.game), grade), grade("optimal")
    figures = {"shoes": best.episodes, "value": best.value, "value_stderr": best.value_stderr}
    if not best.counting:  # Its figures are for whole shoes, and mean nothing under a discount.
        worth = with_error(best.value, best.value_stderr)
        discounted: list[Block] = [
            title(f"Through the shoe with gamma={best.gamma:g}, over {best.episodes:,} shoes"),
            Text(f"Only the first step counts, and the best play is worth {worth} antes."),
        ]
        return one_hand.extended({"shoe": figures}, discounted)
    counting = {k: v for k, v in asdict(best.counting).items() if k.startswith(("hands", "gain"))}
    hands = best.counting.hands_per_shoe

    def row(label: str, mean: float, stderr: float) -> Row:
        return Row([label, with_error(mean, stderr), with_error(mean / hands, stderr / hands)])

    rows = [
        row("Counting gains", best.counting.gain, best.counting.gain_stderr),
        row("A perfect counter nets", best.value, best.value_stderr),
    ]
    blocks: list[Block] = [
        title(f"Through the shoe, estimated over {best.episodes:,} shoes"),
        Grid(["", f"Antes a shoe ({hands:.1f} hands)", "Antes a hand"], rows, labels=1),
    ]
    return one_hand.extended({"shoe": figures | counting}, blocks)


@summary.register
def _counter(key: CounterKey, grade: Grader) -> Summary:
    most = amount(float(key.game.max_ante))
    notes: list[Block] = [
        Text(f"The counter antes {most} where the hand to come favours it, and otherwise 1."),
        Text("Its gain is over a player who always antes 1, and raises by the spread."),
    ]
    return _shoe(key, grade).extended({}, notes)


@summary.register
def _bankroll(key: BankrollKey, grade: Grader) -> Summary:
    game, one_hand = key.game, HandKey(key.game)
    amounts = np.unique(np.linspace(game.ante, game.goal - 1, 12).round().astype(int))
    amounts[abs(amounts - game.chips).argmin()] = game.chips
    by_spread = {spread: one_hand.odds[spread].best_raise for spread in SPREADS}
    others: dict[str, Any] = {"always": "always", "never": "never", "best_one_hand": by_spread}
    first_hands = []
    for chips in amounts.tolist():
        state = {"spread": np.array(SPREADS), "chips": chips, "hands_left": game.hands}
        chance, raises = key.value_before_deal(state), key.costs(state).argmin(axis=-1).tolist()
        first_hands.append({"chips": chips, "chance": chance, "raises": raises})
    visit = {
        "value": key.value,
        "others": {name: grade(policy).value for name, policy in others.items()},
        "best_raises": first_hands,
    }
    return _red_dog(one_hand, grade).extended({"bankroll": visit}, _visit_blocks(key, visit))


def _visit_blocks(key: BankrollKey, visit: dict[str, Any]) -> list[Block]:
    game, best, others = key.game, visit["value"], visit["others"]
    result, column = f"get there {best:.2%} of the time", "Chance"
    if key.gamma != 1:
        result, column = f"with gamma={key.gamma:g} they are worth {best:.2%} of it", "Value"
    rows = []
    for row in visit["best_raises"]:
        raises = [str(one or "·") for one in row["raises"]]
        cells = [str(row["chips"]), *raises, f"{row['chance']:.2%}"]
        rows.append(Row(cells, "current" if row["chips"] == game.chips else None))
    return [
        title(f"From {game.chips} chips to {game.goal} in {game.hands} hands"),
        Text(f"With a goal other raises are best, and {result}."),
        Text(
            f"The raises above: {others['best_one_hand']:.2%}. "
            f"Always raising: {others['always']:.2%}. Never: {others['never']:.2%}."
        ),
        Text(f"Best raise in chips, by spread, with {game.hands} hands left:", starts_section=True),
        Grid(["Chips", *map(str, SPREADS), column], rows),
    ]


@summary.register
def _paytables(key: PaytablesKey, grade: Grader) -> Summary:
    game = key.game
    paytables: list[dict[str, Any]] = [
        {"number": number, "payouts": payouts, "value": float(key.key_for(number).value)}
        for number, payouts in zip(game.paytable_numbers, game.all_payouts.tolist(), strict=True)
    ]
    shown = paytables[:PAYTABLES_SHOWN]
    rows = [
        Row([f"Spread {spread} pays", *(f"{one['payouts'][at]:g}:1" for one in shown)])
        for at, spread in enumerate(SPREADS)
    ]
    rows.append(Row(["Best play", *(figure(one["value"]) for one in shown)]))
    blocks: list[Block] = [
        Grid(["Paytable", *(str(one["number"]) for one in shown)], rows, labels=1),
        Text(f"Mean of the best play: {figure(key.value)} ({game.value_unit})."),
    ]
    subject = f"{len(shown)} of {plural(len(paytables), 'paytable')}"
    return Summary(subject, {"value": key.value, "paytables": paytables}, blocks)


# In-Between


@summary.register
def _in_between(key: InBetweenKey, grade: Grader) -> Summary:
    game, kelly_value = key.game, key.value_of(key.kelly_bets)
    figures = {
        "value": key.value,
        "kelly_value": kelly_value,
        "spreads": [
            spread_figures(key, spread)
            | _win_and_post_chances(key, spread)
            | {"kelly_bet": float(key.kelly_bets[spread])}
            for spread in SPREADS
        ],
    }
    blocks: list[Block] = [
        _in_between_grid(key),
        Text("Bets are shares of the pot. Kelly's bet makes the chips grow fastest."),
        best_value(game, float(key.value)),
    ]
    if not game.actions.continuous:
        blocks.append(Text(f"Kelly's bets, free of the steps, are worth {figure(kelly_value)}."))
    # What the player gets who maximises the expected chips, and not their growth.
    bets = np.array([odds.best_raise for odds in key.odds], float)
    first, value = int(bets.argmax()), key.value_of(bets)
    whole_pot = {"from_spread": first, "value": value} if bets.any() else None
    worth = f"The whole pot from spread {first} is worth {figure(value)}."
    blocks.append(Text(worth if whole_pot else "No bet favours the player."))
    if whole_pot and value < 0:
        blocks.append(Text("Each of those bets is favourable, and the chips still shrink."))
    return Summary(ONE_HAND, figures | {"whole_pot": whole_pot}, blocks)


def _win_and_post_chances(key: InBetweenKey, spread: int) -> dict[str, float]:
    # The outcomes cannot tell the post from a plain loss when post=1, so count the cards.
    cards = RANKS[0], RANKS[spread + 1]
    thirds = {rank: ways((*cards, rank), key.game.decks) for rank in RANKS}
    post = sum(thirds[rank] for rank in cards) / sum(thirds.values())
    return {"win_probability": float(key.odds[spread].win_probability), "post_probability": post}


def _in_between_grid(key: InBetweenKey) -> Grid:
    bets = {} if key.game.actions.continuous else {"Best step": key.best_raises}
    bets["Kelly's bet"] = key.kelly_bets

    def row(odds: Odds) -> Row:
        if odds.spread not in SPREADS:
            return Row([*_first_cells(odds), "", "", "no bet", *[""] * len(bets)])
        chances = [f"{chance:.2%}" for chance in _win_and_post_chances(key, odds.spread).values()]
        sizes = [f"{one[odds.spread]:.4f}" if one[odds.spread] else "none" for one in bets.values()]
        cells = [*_first_cells(odds), *chances, f"{float(odds.edge):+.4f}", *sizes]
        return Row(cells, "favourable" if odds.edge > 0 else None)

    return Grid(["Spread", "Comes up", "Wins", "Post", "Edge", *bets], list(map(row, key.odds)))
