"""In-Between's key as tables for the page. web/scripts/sizing-tables.d.ts describes each field."""

from itertools import combinations
from typing import Any

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.core.rules import RANKS, spread, ways
from reddog_env.games import InBetween
from reddog_env.keys import InBetweenKey


def sizing_tables(decks: int | None) -> dict[str, Any]:
    """Only the hands that favour the player: on the others, the right bet is plainly none."""
    key = InBetweenKey(InBetween(decks=decks))
    bets = key.game.actions.raises
    good = [odds.spread for odds in key.odds if odds.edge > 0]
    offers = [_offer(key, *cards) for cards in combinations(RANKS, 2) if spread(*cards) in good]
    widest = max(good)
    return {
        "pot": float(key.game.pot),
        "post": float(key.game.post),
        "bets": bets.tolist(),
        "offers": sorted(offers, key=lambda offer: offer["spread"]),
        "growth": np.expm1(key.q(widest)).tolist(),
        "crowds": {
            "timid": _crowd(key, good, np.full(len(key.odds), bets[1])),
            "best": _crowd(key, good, key.best_raises),
            "whole": _crowd(key, good, np.full(len(key.odds), bets[-1])),
        },
    }


def _offer(key: InBetweenKey, low: int, high: int) -> dict[str, Any]:
    """The odds of the third card, after these two ranks."""
    game, odds = key.game, key.odds[spread(low, high)]
    count = ways((low, high), game.decks)
    chances = dict(odds.outcomes)
    return {
        "ranks": [low, high],
        "spread": odds.spread,
        "ways": count,
        "left": [ways((low, high, rank), game.decks) // count for rank in RANKS],
        "payoffs": [float(game.payoff(low, high, rank)) for rank in RANKS],
        "win": float(odds.win_probability),
        "post": float(chances[-game.post]),
        "miss": float(1 - odds.win_probability - chances[-game.post]),
    }


def _crowd(key: InBetweenKey, good: list[int], bets: Floats) -> dict[str, Any]:
    """The bets and mean gain of players who make `bets` on the `good` spreads."""
    gains = [float(key.game.pot * key.odds[seen].edge) * bets[seen] for seen in good]
    weights = [float(key.odds[seen].probability) for seen in good]
    return {
        "bets": {seen: float(bets[seen]) for seen in good},
        "gain": float(np.average(gains, weights=weights)),
    }
