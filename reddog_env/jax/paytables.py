"""The hand and the bankroll in JAX, with a paytable drawn for each episode."""

from collections.abc import Iterator, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from reddog_env.games import BankrollPaytables, Game, Paytables
from reddog_env.jax.env import Observation, Parts, Played, look_up
from reddog_env.jax.rules import BankrollEnv, FreshShuffleEnv, HandEnv
from reddog_env.keys import PaytablesKey

MAX_VALUES = 2**26
"""Every paytable's Q-values are compiled into `step`, for `info["regret"]`."""


class PaytablesEnv(FreshShuffleEnv):
    """Adds the part `paytable` to a plain env's state. It picks the row of each lookup table."""

    game: Paytables
    _key: PaytablesKey

    def __init__(self, game: Paytables, legacy: bool) -> None:
        super().__init__(game, legacy)
        most = MAX_VALUES // np.array(self._key.key_for(game.first_paytable).q_table).size
        if game.num_paytables > most:
            raise ValueError(f"{game} is too large for JAX: num_paytables must be at most {most:,}")
        payouts = game.all_payouts  # They are looked up by the paytable, and not by their values.
        self._payouts = game.features()["payouts"].encode(payouts) if game.flat else payouts

    @property
    def _plain(self) -> Game:
        return self.game.most_generous

    def _keys(self) -> Iterator[Any]:
        return map(self._key.key_for, self.game.paytable_numbers)

    def _row(self, parts: Mapping[str, Any]) -> Any:
        return parts["paytable"] - self.game.first_paytable

    def _start(self, key: Array) -> Parts:
        deal, draw = jax.random.split(key)
        return super()._start(deal) | self._draw_paytable(draw)  # type: ignore[safe-super]

    def _play(self, key: Array, parts: Parts, raised: Array) -> Played:
        deal, draw = jax.random.split(key)
        played = super()._play(deal, parts, raised)  # type: ignore[safe-super]
        return played._replace(fresh=played.fresh | self._draw_paytable(draw))

    def _draw_paytable(self, key: Array) -> Parts:
        numbers = self.game.paytable_numbers
        return {"paytable": jax.random.randint(key, (), numbers.start, numbers.stop, jnp.int32)}

    def _observe(self, parts: Parts) -> Observation:
        payouts = look_up(self._payouts, self._row(parts))
        if self.game.flat:
            return jnp.concatenate([jnp.asarray(super()._observe(parts)), payouts])
        return {name: parts[name] for name in self._flat} | {"payouts": payouts}


class HandPaytablesEnv(PaytablesEnv, HandEnv):
    pass


class BankrollPaytablesEnv(PaytablesEnv, BankrollEnv):
    game: BankrollPaytables
