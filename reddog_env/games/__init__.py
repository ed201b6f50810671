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
    if not isinstance(env_id, str):
        raise TypeError(f'name the game by its id, such as "{DEFAULT_ID}", not by {env_id!r}')
    kind, flat = IDS[checks.known("game", env_id.removeprefix("reddog_env:"), IDS)]
    for name in options:
        try:
            _check_option(name, kind, env_id)
        except ValueError as error:
            # TorchRL tries keywords of its own, and drops those that are refused in these words.
            words = f"got an unexpected keyword argument {name!r}"
            raise checks.UnknownOptionError(f"{error} ({words})") from None
    return kind(flat=flat, **options)


def _check_option(name: str, kind: type[Game], env_id: str) -> None:
    owners = [other().id for other in _KINDS if name in other.option_names()]
    if owners and name not in kind.option_names():
        raise ValueError(f"{name!r} is an option of {', '.join(owners)}, not of {env_id}")
    checks.known(f"{env_id} option", name, kind.option_names())
