"""The counter's game: a shoe in which the player chooses the ante before each deal.

A hand takes two steps. The tables deal ahead as a plain shoe does, and keep the two cards face
down until the ante is chosen, so a seed deals the same cards in both games. Their state has a
hidden part, `anted`: the last action before a deal, which pictures of a settled hand need.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reddog_env.core import checks
from reddog_env.core.arrays import (
    ALL,
    Amount,
    Floats,
    Ints,
    Observation,
    Rows,
    State,
    among,
    rows_of,
)
from reddog_env.core.dealing import Cards
from reddog_env.core.rules import DEALS, MAY_RAISE, NO_DEAL
from reddog_env.core.streams import Streams
from reddog_env.games.base import Game, Outcome, Outcomes, Table, Tables
from reddog_env.games.features import Feature, one_hot
from reddog_env.games.shoe import Memory, Shoe, ShoeTable, ShoeTables

FACE_DOWN = 13
"""The spread, the low card and the high card, before the deal."""
MAX_ANTE = 1000

_FACES = "spread", "low", "high"
_MAY_CHOOSE = np.append(MAY_RAISE, True)


@dataclass(frozen=True, kw_only=True)
class Counter(Shoe):
    name = "counter"
    stem = "RedDogCounter"
    unit = "chip"
    decisions = ("ante", "raise")

    max_ante: Fraction = Fraction(8)
    """In smallest antes, which pictures call chips."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("max_ante", checks.fraction, 1, MAX_ANTE)

    def ante_for(self, share: Amount) -> Amount:
        """The ante for an action, which is given as a share of the largest action."""
        return 1 + (float(self.max_ante) - 1) * share

    @cached_property
    def antes(self) -> Floats:
        """The ante for each action."""
        antes: Floats = self.ante_for(self.actions.raises)
        return antes

    def ante_in(self, state: State) -> Floats:
        """The ante that lies on the table."""
        antes: Floats = self.antes[state["ante"]]
        return antes

    def last_ante(self, state: State) -> float:
        return float(self.antes[state["anted"]])

    def before_deal(self, state: State) -> bool:
        return bool(state["spread"] == FACE_DOWN)

    @property
    def length(self) -> int:
        return 2 * super().length

    @property
    def largest_reward(self) -> float:
        return float(self.max_ante) * super().largest_reward

    def features(self) -> dict[str, Feature]:
        faces = dict.fromkeys(_FACES, one_hot(FACE_DOWN + 1))
        return super().features() | faces | {"ante": one_hot(self.raise_steps + 1)}

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        return Game.flatten(self, observation)

    def decision(self, state: State) -> Ints:
        return np.asarray(state["spread"] != FACE_DOWN, np.int64)

    def max_raise(self, state: State) -> Floats:
        largest: Floats = 1.0 * _MAY_CHOOSE[state["spread"]]
        return largest

    def amounts(self, state: State, raises: Floats) -> Floats:
        """Antes in smallest antes, and raises as shares of the ante."""
        before_deal = np.asarray(state["spread"] == FACE_DOWN)[..., None]
        return np.where(before_deal, self.ante_for(raises), super().amounts(state, raises))

    def raises_by_spread(self, shares: Floats) -> Floats:
        return np.append(shares, 0)

    def fully_observed(self) -> Game:
        return Counter(**self.options)

    def table(self) -> Table:
        return CounterTable(self)

    def tables(self, streams: Streams) -> Tables:
        return CounterTables(self, streams)


@dataclass(frozen=True, kw_only=True)
class CounterMemory(Counter, Memory):
    name = "counter-memory"
    stem = "RedDogCounterMemory"


class CounterTable(ShoeTable):
    def __init__(self, game: Counter) -> None:
        super().__init__(game)
        self.antes: list[float] = game.antes.tolist()
        self.steps = game.raise_steps

    def start(self, cards: Cards) -> State:
        self.face_down, self.anted = True, 0
        return super().start(cards)

    def play(self, raised: float) -> Outcome:
        if self.face_down:
            self.face_down, self.anted = False, round(raised * self.steps)
            return NO_DEAL, 0.0, 0.0, False, self.observe()
        deal, raised, win, over = self._settle(raised)
        self.face_down = not over
        return deal, raised, self.antes[self.anted] * win, over, self.observe()

    def observe(self) -> State:
        if not self.face_down:
            return super().observe() | {"ante": self.anted}
        aid = self.last if self.aid == "last" else self._unseen()
        return {"spread": FACE_DOWN, "low": FACE_DOWN, "high": FACE_DOWN, self.aid: aid, "ante": 0}

    def state(self) -> State:
        return self.observe() | {"last": self.last, "unseen": self._unseen(), "anted": self.anted}

    def _unseen(self) -> Ints:
        unseen = self.unseen[:]
        if self.face_down:
            for rank in DEALS[self.deal][:2]:
                unseen[rank - 2] += 1
        return np.asarray(unseen)


class CounterTables(ShoeTables):
    def __init__(self, game: Counter, streams: Streams) -> None:
        super().__init__(game, streams)
        self.antes, self.actions = game.antes, game.actions
        self.face_down, self.anted = np.ones(len(streams), bool), np.zeros(len(streams), np.int64)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        super().start(rows, cards)
        self.face_down[rows], self.anted[rows] = True, 0

    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        anteing, size = self.face_down[rows].copy(), len(raised)
        deals, wins, over = np.full(size, NO_DEAL), np.zeros(size), np.zeros(size, bool)
        if anteing.any():
            places = rows_of(anteing)
            self.anted[among(rows, anteing)] = self.actions.action_for(raised[places])
            raised[places] = 0
        if not anteing.all():
            places, tables = rows_of(~anteing), among(rows, ~anteing)
            deals[places], raised[places], wins[places], over[places] = super().play(
                tables, raised[places]
            )
            wins[places] *= self.antes[self.anted[tables]]
        self.face_down[rows] = ~(anteing | over)
        return deals, raised, wins, over

    def state(self, rows: Rows = ALL) -> State:
        return super().state(rows) | {"anted": self.anted[rows].copy()}

    def _parts(self, rows: Rows, aids: tuple[str, ...]) -> State:
        parts, face_down = super()._parts(rows, aids), self.face_down[rows]
        parts["ante"], hidden = self.anted[rows].copy(), rows_of(face_down)
        if "unseen" in aids:
            starts = 13 * self.indices[: len(face_down)][hidden]
            for card in ("low", "high"):
                np.add.at(parts["unseen"].reshape(-1), starts + parts[card][hidden], 1)
        for name in _FACES:
            parts[name][hidden] = FACE_DOWN
        parts["ante"][hidden] = 0
        return parts
