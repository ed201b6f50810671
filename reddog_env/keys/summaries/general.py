"""What can be said of any game, and of any game of one hand."""

from typing import TYPE_CHECKING, Any

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS
from reddog_env.display.blocks import Grid, Row, Text
from reddog_env.display.wording import figure, with_error
from reddog_env.games import Game
from reddog_env.keys.odds import Odds
from reddog_env.keys.summaries.blocks import Grader, Summary

if TYPE_CHECKING:
    from reddog_env.keys.hand import OneHandKey

ONE_HAND = "one hand by itself, from a fresh shuffle"


def any_game(game: Game, grade: Grader) -> Summary:
    best = grade("optimal")
    figures = {"value": best.value, "value_stderr": best.value_stderr, "exact": best.exact}
    return Summary("the best play", figures, [best_value(game, best.value, best.value_stderr)])


def one_hand(key: "OneHandKey") -> Summary:
    game, value = key.game, float(key.value)
    rows = [_row(key, odds) for odds in key.odds]
    grid = Grid(["Spread", "Comes up", "Edge", f"Best {game.bet}", "Worth"], rows)
    figures = {"value": value, "spreads": [spread_figures(key, seen) for seen in SPREADS]}
    return Summary(ONE_HAND, figures, [grid, best_value(game, value)])


def best_value(game: Game, value: float, stderr: float = 0) -> Text:
    return Text(f"The best play is worth {with_error(value, stderr)} {game.value_unit}.")


def spread_figures(key: "OneHandKey", spread: int) -> dict[str, Any]:
    odds = key.odds[spread]
    return {
        "spread": spread,
        "probability": float(odds.probability),
        "edge": float(odds.edge),
        "best_raise": float(key.best_raises[spread]),
        "value": float(key.best_worth[spread]),
    }


def opening(odds: Odds) -> list[str]:
    """A row's first cells: the two cards, and how often they come up."""
    name = {CONSECUTIVE: "consecutive", PAIR: "pair"}.get(odds.spread, str(odds.spread))
    return [name, f"{float(odds.probability):.2%}"]


def _row(key: "OneHandKey", odds: Odds) -> Row:
    best, worth = key.best_raises[odds.spread], key.best_worth[odds.spread]
    choice = f"{best:.4g}" if odds.spread in SPREADS else ""
    cells = [*opening(odds), f"{float(odds.edge):+.4f}", choice, figure(worth)]
    return Row(cells, "favourable" if best else None)
