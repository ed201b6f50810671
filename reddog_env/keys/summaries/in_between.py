"""In-Between's odds, and Kelly's lesson: a favourable bet can be too large."""

from typing import TYPE_CHECKING

import numpy as np

from reddog_env.core.rules import RANKS, SPREADS, ways
from reddog_env.display.blocks import Block, Grid, Row, Text
from reddog_env.display.wording import figure
from reddog_env.keys.odds import Odds
from reddog_env.keys.summaries.blocks import Summary
from reddog_env.keys.summaries.general import ONE_HAND, best_value, opening, spread_figures

if TYPE_CHECKING:
    from reddog_env.keys import InBetweenKey


def in_between(key: "InBetweenKey") -> Summary:
    game, kelly_value = key.game, key.value_of(key.kelly_bets)
    figures = {
        "value": key.value,
        "kelly_value": kelly_value,
        "spreads": [
            spread_figures(key, spread)
            | _chances(key, spread)
            | {"kelly_bet": float(key.kelly_bets[spread])}
            for spread in SPREADS
        ],
    }
    blocks: list[Block] = [
        _grid(key),
        Text("Bets are shares of the pot. Kelly's bet makes the chips grow fastest."),
        best_value(game, key.value),
    ]
    if not game.actions.continuous:
        blocks.append(Text(f"Kelly's bets, free of the steps, are worth {figure(kelly_value)}."))
    return _with_whole_pot(Summary(ONE_HAND, figures, blocks), key)


def _chances(key: "InBetweenKey", spread: int) -> dict[str, float]:
    # The outcomes cannot tell the post from a plain loss when post=1, so count the cards.
    cards = RANKS[0], RANKS[spread + 1]
    thirds = {rank: ways((*cards, rank), key.game.decks) for rank in RANKS}
    post = sum(thirds[rank] for rank in cards) / sum(thirds.values())
    return {"win_probability": float(key.odds[spread].win_probability), "post_probability": post}


def _grid(key: "InBetweenKey") -> Grid:
    bets = {} if key.game.actions.continuous else {"Best step": key.best_raises}
    bets["Kelly's bet"] = key.kelly_bets

    def row(odds: Odds) -> Row:
        if odds.spread not in SPREADS:
            return Row([*opening(odds), "", "", "no bet", *[""] * len(bets)])
        chances = [f"{chance:.2%}" for chance in _chances(key, odds.spread).values()]
        sizes = [f"{bet:.4f}" if (bet := one[odds.spread]) else "none" for one in bets.values()]
        cells = [*opening(odds), *chances, f"{float(odds.edge):+.4f}", *sizes]
        return Row(cells, "favourable" if odds.edge > 0 else None)

    return Grid(["Spread", "Comes up", "Wins", "Post", "Edge", *bets], list(map(row, key.odds)))


def _with_whole_pot(summary: Summary, key: "InBetweenKey") -> Summary:
    """What the player gets who maximises the expected chips, and not their growth."""
    bets = np.array([odds.best_raise for odds in key.odds], float)
    if not bets.any():
        return summary.extended({"whole_pot": None}, [Text("No bet favours the player.")])
    first, value = int(bets.argmax()), key.value_of(bets)
    blocks: list[Block] = [Text(f"The whole pot from spread {first} is worth {figure(value)}.")]
    if value < 0:
        blocks.append(Text("Each of those bets is favourable, and the chips still shrink."))
    return summary.extended({"whole_pot": {"from_spread": first, "value": value}}, blocks)
