"""The answer keys, and which game each one solves."""

from functools import lru_cache
from typing import Literal, overload

from reddog_env import games
from reddog_env.core import checks
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.keys.bankroll import BankrollKey
from reddog_env.keys.base import MDP, ExactKey, Key
from reddog_env.keys.counting import Counting
from reddog_env.keys.hand import HandKey, InBetweenKey, OneHandKey
from reddog_env.keys.odds import Odds
from reddog_env.keys.paytables import BankrollPaytablesKey, HandPaytablesKey, PaytablesKey
from reddog_env.keys.shoe import CounterKey, ShoeKey

_KEYS: dict[type[Game], type[Key]] = {
    games.Hand: HandKey,
    games.ContinuousHand: HandKey,
    games.Shoe: ShoeKey,
    games.Memory: ShoeKey,
    games.Counter: CounterKey,
    games.CounterMemory: CounterKey,
    games.Bankroll: BankrollKey,
    games.HandPaytables: HandPaytablesKey,
    games.BankrollPaytables: BankrollPaytablesKey,
    games.InBetween: InBetweenKey,
    games.ContinuousInBetween: InBetweenKey,
}


def register_key(game: type[Game], key: type[Key]) -> None:
    """Say which key solves a game. A subclass needs its own entry, since its rules may differ."""
    _KEYS[game] = key


_HandId = Literal["RedDog-v0", "RedDogFlat-v0", "RedDogContinuous-v0", "RedDogContinuousFlat-v0"]
_BankrollId = Literal["RedDogBankroll-v0", "RedDogBankrollFlat-v0"]
_PaytablesId = Literal[
    "RedDogPaytables-v0",
    "RedDogPaytablesFlat-v0",
    "RedDogBankrollPaytables-v0",
    "RedDogBankrollPaytablesFlat-v0",
]
_InBetweenId = Literal[
    "InBetween-v0", "InBetweenFlat-v0", "InBetweenContinuous-v0", "InBetweenContinuousFlat-v0"
]


@overload
def solve(env_id: _HandId = ..., *, gamma: float = ..., **options: object) -> HandKey: ...
@overload
def solve(env_id: _BankrollId, *, gamma: float = ..., **options: object) -> BankrollKey: ...
@overload
def solve(env_id: _InBetweenId, *, gamma: float = ..., **options: object) -> InBetweenKey: ...
@overload
def solve(env_id: _PaytablesId, *, gamma: float = ..., **options: object) -> PaytablesKey: ...
@overload
def solve(env_id: str, *, gamma: float = ..., **options: object) -> Key: ...
def solve(env_id: str = DEFAULT_ID, *, gamma: float = 1, **options: object) -> Key:
    """The answer key to the game `env_id` with `options`: `solve("RedDog-v0", decks=6)`.

    Every key has `q(observation)` and `best_action(observation)`; docs/grading.md lists the rest.
    `gamma` discounts each reward after the first. In a shoe `q` is the value of the current
    hand alone, which is Q* for `gamma=0`, and a discount between 0 and 1 is refused.
    """
    key = _solve(make_game(env_id, **options), _discount(gamma))
    if key.unknown_values and key.gamma != 1:
        raise ValueError(key.unknown_values)
    return key


def key_of(game: Game, gamma: float = 1) -> Key:
    """A game's key, cached. `solve` makes its own, so that users cannot alter this one."""
    return _shared(game, _discount(gamma))


def listed_key_of(game: Game, gamma: float = 1) -> ExactKey | None:
    """`key_of`, if the game's states can be listed."""
    key = key_of(game, gamma)
    return key if isinstance(key, ExactKey) else None


def _discount(gamma: object) -> float:
    return float(checks.fraction("gamma", gamma, 0, 1))


def _solve(game: Game, gamma: float) -> Key:
    if type(game) not in _KEYS:
        raise ValueError(f"{game.id} has no answer key: give it one with register_key")
    return _KEYS[type(game)](game, gamma)


_shared = lru_cache(maxsize=2)(_solve)
