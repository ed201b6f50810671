"""The games, by Gymnasium id."""

import zlib
from dataclasses import replace
from typing import Any

import gymnasium as gym

from reddog_env.core import checks
from reddog_env.games.bankroll import Bankroll
from reddog_env.games.base import Continuous, Game, Prize, Stepped
from reddog_env.games.counter import Counter, CounterMemory
from reddog_env.games.hand import OneHand
from reddog_env.games.in_between import ContinuousInBetween, InBetween, InBetweenRules
from reddog_env.games.paytables import BankrollPaytables, HandPaytables, Paytables
from reddog_env.games.red_dog import ContinuousHand, Hand, RedDog
from reddog_env.games.shoe import Memory, Shoe

DEFAULT_ID = "RedDog-v0"
IDS: dict[str, tuple[type[Game], bool]] = {}
"""Each id's game, and whether it is the flat variant."""
_UNLISTED: dict[str, Game] = {}
_SINGLE_ENV = "reddog_env.env:RedDogEnv"


def register_game(kind: type[Game]) -> None:
    """Give a game and its flat variant their ids, here and in Gymnasium."""
    for flat in (False, True):
        IDS[_register(kind(flat=flat))] = kind, flat


def id_with_options(game: Game) -> str:
    """An id that makes this very game in this process, for code that is given only an id."""
    if game == make_game(game.id):
        return game.id
    env_id = game.id.replace("-v0", f".{zlib.crc32(repr(game.options).encode()):08x}-v0")
    if env_id not in _UNLISTED:
        register_unlisted(game, env_id)
    return env_id


def register_unlisted(game: Game, env_id: str, entry_point: str = _SINGLE_ENV) -> None:
    """Give one game, with its options, an id that is not offered among `IDS`."""
    _UNLISTED[_register(game, env_id, entry_point)] = game


def _register(game: Game, env_id: str | None = None, entry_point: str = _SINGLE_ENV) -> str:
    gym.register(
        env_id or game.id,
        entry_point=entry_point,
        vector_entry_point="reddog_env.vector:RedDogVectorEnv",
        kwargs={"env_id": game.id} | (game.options if env_id else {}),
        max_episode_steps=game.time_limit,
        # The env checks order and actions itself; these two wrappers would only slow it down.
        order_enforce=False,
        disable_env_checker=True,
    )
    return env_id or game.id


_RED_DOG = Hand, ContinuousHand, Shoe, Memory, Counter, CounterMemory, Bankroll
for _kind in (*_RED_DOG, InBetween, ContinuousInBetween, HandPaytables, BankrollPaytables):
    register_game(_kind)


def make_game(env_id: str = DEFAULT_ID, /, **options: Any) -> Game:
    """The game with this id and these options, which are checked."""
    if not isinstance(env_id, str):
        raise TypeError(f'name the game by its id, such as "{DEFAULT_ID}", not by {env_id!r}')
    plain_id = env_id.removeprefix("reddog_env:")
    game = _UNLISTED.get(plain_id)
    kind, flat = (type(game), game.flat) if game else IDS[checks.known("game", plain_id, IDS)]
    for name in options:
        try:
            _check_option(name, kind, env_id)
        except ValueError as error:
            # TorchRL tries keywords of its own, and drops those that are refused in these words.
            words = f"got an unexpected keyword argument {name!r}"
            raise checks.UnknownOptionError(f"{error} ({words})") from None
    return replace(game, **options) if game else kind(flat=flat, **options)


def _check_option(name: str, kind: type[Game], env_id: str) -> None:
    owners = [
        one for one, (other, flat) in IDS.items() if not flat and name in other.option_names()
    ]
    if owners and name not in kind.option_names():
        raise ValueError(f"{name!r} is an option of {', '.join(owners)}, not of {env_id}")
    checks.known(f"{env_id} option", name, kind.option_names())
