"""The answer keys."""

from functools import lru_cache
from typing import Any

from reddog_env.games import DEFAULT_ID, Bankroll, Game, Shoe, make_game
from reddog_env.keys.bankroll import BankrollKey
from reddog_env.keys.base import ExactKey, Key
from reddog_env.keys.hand import HandKey
from reddog_env.keys.shoe import ShoeKey

__all__ = ["BankrollKey", "ExactKey", "HandKey", "Key", "ShoeKey", "key_of", "solve"]


def solve(env_id: str = DEFAULT_ID, **options: Any) -> Any:
    """The answer key to a game: `solve("RedDog-v0", decks=6).house_edge`.

    Every key has `q(observation)` and `best_action(observation)`; docs/grading.md lists the rest.
    """
    return _solve(make_game(env_id, **options))


def _solve(game: Game) -> Key:
    if isinstance(game, Bankroll):
        return BankrollKey(game)
    return ShoeKey(game) if isinstance(game, Shoe) else HandKey(game)


key_of = lru_cache(maxsize=2)(_solve)
"""A shared key for the package's own use, so that no caller of `solve` can spoil a grade."""
