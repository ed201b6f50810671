"""The hand and the bankroll, with one of many numbered paytables drawn for each episode.

Only whole numbers and BLAKE2 are used, so a number gives the same paytable on any machine.
"""

import math
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cache, cached_property
from hashlib import blake2b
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
    as_state,
)
from reddog_env.core.dealing import Cards
from reddog_env.core.rules import MAY_RAISE, PAIR, SPREAD_TABLE, SPREADS
from reddog_env.core.streams import BITS, Streams
from reddog_env.games.bankroll import Bankroll, BankrollTable, BankrollTables
from reddog_env.games.base import Game, Outcome, Table, Tables
from reddog_env.games.features import Feature
from reddog_env.games.hand import HandTable, HandTables
from reddog_env.games.red_dog import Hand, RedDog

MAX_PAYTABLES, MAX_FIRST = 10_000, 10**9
_PRIME = 2_654_435_761
"""Multiplying by it scatters neighbouring numbers."""


@cache
def possible_payouts(parts: int) -> tuple[range, ...]:
    """For each spread, half to one and a half times the fair odds, in units of `1 / parts`."""
    # With one deck, 4 * spread of the other 50 cards win.
    fair = [parts * Fraction(50 - 4 * spread, 4 * spread) for spread in SPREADS]
    return tuple(range(math.floor(odds / 2), math.ceil(odds * 3 / 2) + 1) for odds in fair)


def numbered_payouts(number: int, parts: int) -> list[int]:
    """One of `possible_payouts` for each spread. No paytable repeats until all have been used.

    The number is split into a digit for each spread, and each digit is shifted by a hash of the
    payouts before it. Each step can be undone, so two numbers cannot give the same paytable.
    """
    rest = number * _PRIME
    payouts: list[int] = []
    for choices in possible_payouts(parts):
        rest, digit = divmod(rest, len(choices))
        shift = int.from_bytes(blake2b(repr(payouts).encode(), digest_size=8).digest(), "big")
        payouts.append(choices[(digit + shift) % len(choices)])
    return payouts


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
        self._check("num_paytables", checks.whole, 1, MAX_PAYTABLES)
        self._check("first_paytable", checks.whole, 0, MAX_FIRST)
        highest = [Fraction(choices[-1], self.parts) for choices in possible_payouts(self.parts)]
        self._set("payouts", highest)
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
        space = spaces.Box(np.zeros_like(self._highest), self._highest)
        payouts = Feature(space, full=self._highest, step=1 / self.parts)
        return self.most_generous.features() | {"payouts": payouts}

    def observe(self, state: State) -> Observations:
        if "payouts" not in state:
            state = state | self.state_for(state["paytable"] - self.first_paytable)
        return Game.observe(self, state)

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        """Payouts are not whole numbers, so their flat form cannot be looked up."""
        rest = Game.flatten(self.most_generous, observation)
        return np.concatenate([rest, observation["payouts"] / self._highest], -1)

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
        payouts = self.paytables.all_payouts[self.row].copy()
        return as_state(super().observe()) | {"payouts": payouts}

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
