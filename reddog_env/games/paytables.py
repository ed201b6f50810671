"""The hand and the bankroll, with one of many numbered paytables drawn for each episode."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.arrays import (
    ALL,
    Floats,
    Ints,
    Observation,
    Observations,
    Rows,
    State,
    as_array,
    as_state,
)
from reddog_env.core.dealing import Cards
from reddog_env.core.payouts import numbered_payouts, possible_payouts
from reddog_env.core.rules import MAY_RAISE, PAIR, SPREAD_TABLE, SPREADS
from reddog_env.core.streams import BITS, Streams
from reddog_env.games.bankroll import Bankroll, BankrollTable, BankrollTables
from reddog_env.games.base import Feature, Game, Outcome, Table, Tables
from reddog_env.games.hand import HandTable, HandTables
from reddog_env.games.red_dog import Hand, RedDog

MAX_PAYTABLES, MAX_FIRST = 10_000, 10**9


@dataclass(frozen=True, kw_only=True)
class Paytables(RedDog):
    """Turns the game `plain` into one whose payouts change from episode to episode.

    A state has two more parts: `payouts`, which the player sees, and `paytable`, their number.
    """

    plain: ClassVar[type[RedDog]]
    parts: ClassVar[int]
    """Payouts are multiples of `1 / parts`: a power of 2, so that float32 holds them exactly."""
    by_spread_alone = False

    num_paytables: int = 200
    first_paytable: int = 0
    payouts: tuple[Fraction, ...] = field(default=(), init=False, repr=False)
    """The highest at each spread, which set the bounds of observations and rewards."""

    def __post_init__(self) -> None:
        for name, low, high in (
            ("num_paytables", 1, MAX_PAYTABLES),
            ("first_paytable", 0, MAX_FIRST),
        ):
            self._set(name, checks.whole(name, getattr(self, name), low, high))
        self._set(
            "payouts", [Fraction(one[-1], self.parts) for one in possible_payouts(self.parts)]
        )
        super().__post_init__()

    @property
    def paytable_numbers(self) -> range:
        return range(self.first_paytable, self.first_paytable + self.num_paytables)

    @cached_property
    def all_payouts(self) -> NDArray[np.float32]:
        """A row for each of `paytable_numbers`."""
        payouts = [numbered_payouts(number, self.parts) for number in self.paytable_numbers]
        return np.array(payouts, np.float32) / np.float32(self.parts)

    @cached_property
    def most_generous(self) -> RedDog:
        """The plain game with the highest payouts. It has every rule but the paytable's."""
        return self.plain(**{one.name: getattr(self, one.name) for one in fields(self.plain)})

    def in_force(self, state: State) -> RedDog:
        return replace(self.most_generous, payouts=tuple(state["payouts"].tolist()))

    def state_for(self, row: Any) -> State:
        """The two parts of a state that a row of `all_payouts` gives, or a batch of rows."""
        return {"payouts": self.all_payouts.take(row, 0), "paytable": row + self.first_paytable}

    def payout(self, spread: int) -> Fraction:
        raise ValueError(f"{self.id} has no single paytable: each episode draws one")

    @property
    def largest_reward(self) -> float:
        return self.most_generous.largest_reward

    @cached_property
    def payoff_table(self) -> tuple[Floats, Ints]:
        """`table, columns`: a deal's payoff under a paytable is `table[row, columns[deal]]`."""
        payoffs = self.most_generous.payoffs
        fixed, columns = np.unique(payoffs, return_inverse=True)
        is_paid = MAY_RAISE[SPREAD_TABLE] & (payoffs > 0)
        table = np.hstack([self.all_payouts, np.tile(fixed, (self.num_paytables, 1))])
        return table, np.where(is_paid, SPREAD_TABLE - SPREADS.start, len(SPREADS) + columns)

    def features(self) -> dict[str, Feature]:
        """Payouts are not looked up: a flat id shows them as shares of the highest."""
        space = spaces.Box(np.zeros_like(self._highest), self._highest)
        payouts: Feature = space, np.reciprocal(self._highest)
        return self.most_generous.features() | {"payouts": payouts}

    def observation_space(self) -> spaces.Space[Any]:
        if self.flat:
            return spaces.Box(0, 1, (self._flat_size,), np.float32)
        return super().observation_space()

    def observe(self, state: State) -> Observations:
        if "payouts" not in state:
            state = state | self.state_for(state["paytable"] - self.first_paytable)
        return Game.observe(self, state)

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        rest = Game.flatten(self.most_generous, observation)
        return np.concatenate([rest, observation["payouts"] / self._highest], -1)

    def state_of(self, observations: Observations) -> State:
        """Takes any payouts within the space, and so leaves out their number."""
        size, rest = len(SPREADS), self.most_generous
        if isinstance(observations, Mapping) and "payouts" in observations:
            payouts = as_array(observations["payouts"])
            state = rest.state_of({k: v for k, v in observations.items() if k != "payouts"})
        elif np.shape(observations)[-1:] == (self._flat_size,):
            flat = as_array(observations)
            payouts, state = flat[..., -size:] * self._highest, rest.state_of(flat[..., :-size])
        else:
            parts = ", ".join(self.features())
            raise ValueError(f"an observation of {self.id} has the parts {parts}")
        exact = np.rint(payouts * self.parts) / self.parts
        is_possible = payouts.shape == (*state["spread"].shape, size) and np.all(
            (abs(payouts - exact) < 1e-4) & (exact >= 0) & (exact <= self._highest)
        )
        if not is_possible:
            raise ValueError(f"these are not the payouts of a paytable of {self.id}: {payouts}")
        return state | {"payouts": exact.astype(np.float32)}

    @cached_property
    def _flat_size(self) -> int:
        rest = replace(self.most_generous, flat=True)
        return spaces.flatdim(rest.observation_space()) + len(SPREADS)

    @cached_property
    def _highest(self) -> NDArray[np.float32]:
        return np.array(self.payouts, np.float32)


@dataclass(frozen=True, kw_only=True)
class HandPaytables(Paytables, Hand):
    name = "paytables"
    stem = "RedDogPaytables"
    plain, parts = Hand, 16

    def observe(self, state: State) -> Observations:
        if not (self.flat and "paytable" in state):
            return super().observe(state)
        rows = (state["paytable"] - self.first_paytable) * (PAIR + 1) + state["spread"]
        return self._every_flat_observation.take(rows, 0)  # Twice as fast as joining the parts.

    @cached_property
    def _every_flat_observation(self) -> NDArray[np.float32]:
        rows, spreads = np.divmod(np.arange(self.num_paytables * (PAIR + 1)), PAIR + 1)
        return self.flatten({"spread": spreads} | self.state_for(rows))

    def table(self) -> Table:
        return PaytableTable(self)

    def tables(self, streams: Streams) -> Tables:
        return PaytableTables(self, streams)


@dataclass(frozen=True, kw_only=True)
class BankrollPaytables(Paytables, Bankroll):
    name = "bankroll-paytables"
    stem = "RedDogBankrollPaytables"
    plain, parts = Bankroll, 1

    def table(self) -> Table:
        return BankrollPaytableTable(self)

    def tables(self, streams: Streams) -> Tables:
        return BankrollPaytableTables(self, streams)


class PaytableTable(HandTable):
    """An episode's first random number draws its paytable."""

    def __init__(self, game: Paytables) -> None:
        super().__init__(game.most_generous)
        self.paytables = game

    def start(self, cards: Cards) -> State:
        (self.deals.ahead or self.deals.refill()).pop()
        self.row = self.deals.last_number * self.paytables.num_paytables >> BITS
        super().start(cards)
        return self.observe()

    def payoff(self, deal: int) -> float:
        table, columns = self.paytables.payoff_table
        return float(table[self.row, columns[deal]])

    def play(self, raised: float) -> Outcome:
        deal, raised, reward, over, _ = super().play(raised)
        return deal, raised, reward, over, self.observe()

    def observe(self) -> State:
        return as_state(super().observe()) | {
            "payouts": self.paytables.all_payouts[self.row].copy()
        }

    def state(self) -> State:
        return self.observe() | self.paytables.state_for(self.row)


class PaytableTables(HandTables):
    def __init__(self, game: Paytables, streams: Streams) -> None:
        super().__init__(game.most_generous, streams)
        self.paytables, self.rows = game, np.zeros(len(streams), np.int64)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        numbers = self.streams.next(rows).view(np.int64)
        self.rows[rows] = numbers * self.paytables.num_paytables >> BITS
        super().start(rows, cards)

    def payoffs_of(self, rows: Rows, deals: Ints) -> Floats:
        table, columns = self.paytables.payoff_table
        payoffs: Floats = table.take(self.rows[rows] * table.shape[1] + columns[deals])
        return payoffs

    def state(self, rows: Rows = ALL) -> State:
        return super().state(rows) | self.paytables.state_for(self.rows[rows])

    def seen(self, rows: Rows = ALL) -> State:
        """Without the payouts, which `observe` can look up more quickly."""
        return super().state(rows) | {"paytable": self.rows[rows] + self.paytables.first_paytable}


class BankrollPaytableTable(PaytableTable, BankrollTable):
    pass


class BankrollPaytableTables(PaytableTables, BankrollTables):
    pass
