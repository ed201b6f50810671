"""Counts regret inside an env's own step, where no wrapper can change what was played."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from reddog_env.core.arrays import Floats, State, select
from reddog_env.games import Game

if TYPE_CHECKING:
    from reddog_env.keys import Key

CHUNK_SIZE = 8192
STEP_COUNTER: ContextVar[Callable[[int], None] | None] = ContextVar("step_counter", default=None)
"""While it is set, every env tells it how many steps it is about to play."""


class RegretMeter:
    """The steps that one env, single or vector, has played, and their total regret."""

    def __init__(self, game: Game) -> None:
        self.game, self.steps, self.regret = game, 0, 0.0
        self.id = uuid4().int
        """Tells meters apart, even when a worker process sends only copies of them."""

    def charge(self, state: State, raised: float) -> None:
        if self.game.by_spread_alone and not self.game.actions.continuous:
            self.regret += self._costs[state["spread"]][raised]
        else:
            self.regret += self._key.cost(state, np.array([raised])).item()
        self.steps += 1

    def charge_batch(self, states: State, raises: Floats) -> None:
        # Working in chunks keeps temporary arrays small, which avoids page faults.
        for start in range(0, len(raises), CHUNK_SIZE):
            rows = slice(start, start + CHUNK_SIZE)
            self.regret += float(self._key.cost(select(states, rows), raises[rows, None]).sum())
        self.steps += len(raises)

    @cached_property
    def _key(self) -> "Key":
        from reddog_env.keys import key_of  # Playing alone does not load the solvers.

        return key_of(self.game)

    @cached_property
    def _costs(self) -> list[dict[float, float]]:
        """A one-hand game's regrets by spread and raise: much faster than asking the key."""
        costs = self._key.costs({"spread": np.arange(13)}).tolist()
        return [dict(zip(self.game.actions.raises.tolist(), row, strict=True)) for row in costs]

    def __getstate__(self) -> dict[str, Any]:
        """The key can be large, and is solved again when needed."""
        return {name: part for name, part in vars(self).items() if name not in ("_key", "_costs")}


class Metered:
    """An env that reports each raise to its `_meter`, if it has one, before playing it."""

    game: Game
    _meter: RegretMeter | None = None

    @property
    def regret_meter(self) -> RegretMeter:
        """For recorders. The meter starts on first use, so other envs spend no time on it."""
        self._meter = self._meter or RegretMeter(self.game)
        return self._meter
