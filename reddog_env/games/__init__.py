"""The games, by Gymnasium id."""

from typing import Any

from reddog_env import checks
from reddog_env.games.bankroll import Bankroll
from reddog_env.games.base import Game
from reddog_env.games.hand import ContinuousHand, Hand, OneHand
from reddog_env.games.shoe import Memory, Shoe

__all__ = [
    "DEFAULT_ID",
    "IDS",
    "Bankroll",
    "ContinuousHand",
    "Game",
    "Hand",
    "Memory",
    "OneHand",
    "Shoe",
    "make_game",
]

DEFAULT_ID = "RedDog-v0"
_KINDS: list[type[Game]] = [Hand, ContinuousHand, Shoe, Memory, Bankroll]
IDS = {kind(flat=flat).id: (kind, flat) for kind in _KINDS for flat in (False, True)}


def make_game(env_id: str = DEFAULT_ID, /, **options: Any) -> Game:
    kind, flat = IDS[checks.known("game", str(env_id).removeprefix("reddog_env:"), IDS)]
    for name in options:
        checks.known(f"{env_id} option", name, kind.option_names())
    return kind(flat=flat, **options)
