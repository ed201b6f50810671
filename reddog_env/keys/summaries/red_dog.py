"""Red Dog's odds, and what a shoe or a goal adds to them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS
from reddog_env.display.blocks import Block, Grid, Row, Text, title
from reddog_env.display.wording import with_error
from reddog_env.keys.odds import Odds
from reddog_env.keys.summaries.blocks import Grader, Summary
from reddog_env.keys.summaries.general import ONE_HAND, opening

if TYPE_CHECKING:
    from reddog_env.grading import Grade
    from reddog_env.keys import BankrollKey, HandKey


def hand(key: "HandKey") -> Summary:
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
    rows = [Row(_cells(odds), "favourable" if odds.best_raise else None) for odds in key.odds]
    blocks: list[Block] = [
        Grid(["Spread", "Comes up", "Wins", "Pays", "Edge", "Best raise"], rows),
        Text(f"House edge with best play: {float(edge):.3%} of the ante (exactly {edge}),"),
        Text(f"or {float(edge / key.mean_stake):.3%} of all money wagered."),
    ]
    if edge < 0:
        blocks.append(Text("It is negative: these rules favour the player."))
    blocks.append(Text(f"Standard deviation of a hand: {float(key.variance) ** 0.5:.4f} antes."))
    return Summary(ONE_HAND, figures, blocks)


def _cells(odds: Odds) -> list[str]:
    if odds.spread == CONSECUTIVE:
        return [*opening(odds), "", "push", "0", ""]
    return [
        *opening(odds),
        f"{float(odds.win_probability):.2%}",
        f"{float(odds.payout):g}:1",
        f"{float(odds.edge):+.4f}",
        "" if odds.spread == PAIR else "full" if odds.best_raise else "none",
    ]


def shoe(one_hand: "HandKey", grade: Grader) -> Summary:
    best = grade("optimal")
    if not best.counting:
        return _discounted_shoe(one_hand, best)
    counting = {k: v for k, v in asdict(best.counting).items() if k.startswith(("hands", "gain"))}
    figures = {"shoes": best.episodes, "value": best.value, "value_stderr": best.value_stderr}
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
    return hand(one_hand).extended({"shoe": figures | counting}, blocks)


def _discounted_shoe(one_hand: "HandKey", best: "Grade") -> Summary:
    """The counting figures are for whole shoes, and have no meaning under a discount."""
    figures = {"shoes": best.episodes, "value": best.value, "value_stderr": best.value_stderr}
    worth = with_error(best.value, best.value_stderr)
    blocks: list[Block] = [
        title(f"Through the shoe with gamma={best.gamma:g}, over {best.episodes:,} shoes"),
        Text(f"Only the first step counts, and the best play is worth {worth} antes."),
    ]
    return hand(one_hand).extended({"shoe": figures}, blocks)


def bankroll(key: "BankrollKey", one_hand: "HandKey", grade: Grader) -> Summary:
    game = key.game
    amounts = np.unique(np.linspace(game.ante, game.goal - 1, 12).round().astype(int))
    amounts[abs(amounts - game.chips).argmin()] = game.chips
    by_spread = {spread: one_hand.odds[spread].best_raise for spread in SPREADS}
    others: dict[str, Any] = {"always": "always", "never": "never", "best_one_hand": by_spread}
    visit = {
        "value": key.value,
        "others": {name: grade(policy).value for name, policy in others.items()},
        "best_raises": [_first_raises(key, chips) for chips in amounts.tolist()],
    }
    return hand(one_hand).extended({"bankroll": visit}, _visit_blocks(key, visit))


def _first_raises(key: "BankrollKey", chips: int) -> dict[str, Any]:
    state: Any = {"spread": np.array(SPREADS), "chips": chips, "hands_left": key.game.hands}
    raises = key.costs(state).argmin(axis=-1).tolist()
    return {"chips": chips, "chance": key.value_before_deal(state), "raises": raises}


def _visit_blocks(key: "BankrollKey", visit: dict[str, Any]) -> list[Block]:
    game, best, others = key.game, visit["value"], visit["others"]
    result, column = f"get there {best:.2%} of the time", "Chance"
    if key.gamma != 1:
        result, column = f"with gamma={key.gamma:g} they are worth {best:.2%} of it", "Value"
    rows = [
        Row(
            [
                str(row["chips"]),
                *(str(one or "·") for one in row["raises"]),
                f"{row['chance']:.2%}",
            ],
            "current" if row["chips"] == game.chips else None,
        )
        for row in visit["best_raises"]
    ]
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
