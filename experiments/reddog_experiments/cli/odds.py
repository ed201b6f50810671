"""`reddog odds`: the answer key."""

from dataclasses import asdict
from typing import Any

import numpy as np

from reddog_agents.wording import describe
from reddog_env import Grade, table
from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.grading import grade_in
from reddog_env.keys import BankrollKey, HandKey, key_of
from reddog_env.keys.odds import Odds
from reddog_env.rules import CONSECUTIVE, PAIR, SPREADS
from reddog_env.wording import with_error
from reddog_experiments.arguments import GameFlags
from reddog_experiments.cli.common import Json, console, emit, grid, waiting, with_game_flags


@with_game_flags()
def odds(flags: GameFlags, as_json: Json = False) -> None:
    """Show the answer key: odds, best raises and the house edge."""
    game = flags.game()
    key = HandKey(game)
    figures = _hand_figures(game, key)
    if isinstance(game, Shoe):
        figures["shoe"] = _shoe_figures(game)
    if isinstance(game, Bankroll):
        figures["bankroll"] = _bankroll_figures(game)
    if as_json:
        return emit(figures)
    _show_hand(game, key)
    if isinstance(game, Shoe):
        _show_shoe(figures["shoe"])
    if isinstance(game, Bankroll):
        _show_bankroll(game, figures["bankroll"])
    return None


def _hand_figures(game: Game, key: HandKey) -> dict[str, Any]:
    names = "probability", "win_probability", "payout", "edge", "best_raise"
    return {
        "env": game.id,
        "options": game.options,
        "house_edge": float(key.house_edge),
        "house_edge_fraction": str(key.house_edge),
        "edge_per_wager": float(key.house_edge / key.mean_stake),
        "variance": float(key.variance),
        "spreads": [
            {"spread": spread} | {name: float(getattr(key.odds[spread], name)) for name in names}
            for spread in SPREADS
        ],
    }


def _graded(game: Game, policy: Any) -> Grade:
    with waiting("working it out") as progress:
        return grade_in(game, policy, progress=progress)


def _shoe_figures(game: Shoe) -> dict[str, Any]:
    best = _graded(game, "optimal")
    assert best.counting
    counting = {k: v for k, v in asdict(best.counting).items() if k.startswith(("hands", "gain"))}
    return {
        "shoes": best.episodes,
        "value": best.value,
        "value_stderr": best.value_stderr,
    } | counting


def _bankroll_figures(game: Bankroll) -> dict[str, Any]:
    key = key_of(game)
    assert isinstance(key, BankrollKey)
    amounts = np.unique(np.linspace(game.ante, game.goal - 1, 12).round().astype(int))
    amounts[abs(amounts - game.chips).argmin()] = game.chips
    return {
        "value": key.value,
        "others": {name: _graded(game, name).value for name in ("always", "never")}
        | {"best_one_hand": _graded(game, _by_spread(game)).value},
        "best_raises": [
            {"chips": chips, "chance": key.chances[game.hands, chips], "raises": _row(key, chips)}
            for chips in amounts.tolist()
        ],
    }


def _by_spread(game: Game) -> Any:
    return table({odds.spread: odds.best_raise for odds in HandKey(game).odds[1:PAIR]})


def _row(key: BankrollKey, chips: int) -> list[int]:
    state = {"spread": np.array(SPREADS), "chips": chips, "hands_left": key.game.hands}
    return list(map(int, key.costs(state).argmin(axis=-1)))


def _show_hand(game: Game, key: HandKey) -> None:
    rows = grid("Spread", "Comes up", "Wins", "Pays", "Edge", "Best raise")
    for one in key.odds:
        rows.add_row(*_cells(one), style="bold green" if one.best_raise else None)
    edge, out = key.house_edge, console()
    out.print(f"{describe(game)}: one hand by itself, from a fresh shuffle", style="bold")
    out.print(rows)
    out.print(f"House edge with best play: {float(edge):.3%} of the ante (exactly {edge}),")
    out.print(f"or {float(edge / key.mean_stake):.3%} of all money wagered.")
    if edge < 0:
        out.print("It is negative: these rules favour the player.")
    out.print(f"Standard deviation of a hand: {float(key.variance) ** 0.5:.4f} antes.")


def _cells(odds: Odds) -> list[str]:
    if odds.spread == CONSECUTIVE:
        return ["consecutive", f"{float(odds.probability):.2%}", "", "push", "0", ""]
    return [
        "pair" if odds.spread == PAIR else str(odds.spread),
        f"{float(odds.probability):.2%}",
        f"{float(odds.win_probability):.2%}",
        f"{float(odds.payout):g}:1",
        f"{float(odds.edge):+.4f}",
        "" if odds.spread == PAIR else "full" if odds.best_raise else "none",
    ]


def _show_shoe(shoe: dict[str, Any]) -> None:
    out, hands = console(), shoe["hands_per_shoe"]
    out.print(f"\nThrough the shoe, estimated over {shoe['shoes']:,} shoes", style="bold")
    rows = grid("", f"Antes a shoe ({hands:.1f} hands)", "Antes a hand", left=1)
    for label, name in (("Counting gains", "gain"), ("A perfect counter nets", "value")):
        mean, stderr = shoe[name], shoe[f"{name}_stderr"]
        rows.add_row(label, with_error(mean, stderr), with_error(mean / hands, stderr / hands))
    out.print(rows)


def _show_bankroll(game: Bankroll, visit: dict[str, Any]) -> None:
    out, others = console(), visit["others"]
    out.print(f"\nFrom {game.chips} chips to {game.goal} in {game.hands} hands", style="bold")
    out.print(f"With a goal other raises are best, and get there {visit['value']:.2%} of the time.")
    out.print(
        f"The raises above: {others['best_one_hand']:.2%}. "
        f"Always raising: {others['always']:.2%}. Never: {others['never']:.2%}."
    )
    out.print(f"\nBest raise in chips, by spread, with {game.hands} hands left:")
    rows = grid("Chips", *map(str, SPREADS), "Chance")
    for row in visit["best_raises"]:
        cells = [str(row["chips"]), *(str(one or "·") for one in row["raises"])]
        style = "bold" if row["chips"] == game.chips else None
        rows.add_row(*cells, f"{row['chance']:.2%}", style=style)
    out.print(rows)
