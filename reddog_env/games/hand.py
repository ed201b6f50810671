"""Games whose episode is one hand from a fresh shuffle, under any payoffs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reddog_env.core.actions import Steps
from reddog_env.core.arrays import (
    ALL,
    Actions,
    Floats,
    Ints,
    Observation,
    Observations,
    Rows,
    State,
    look_up,
)
from reddog_env.core.dealing import Cards, Stacks, shuffle, split_hands
from reddog_env.core.rules import CONSECUTIVE, MAY_RAISE, SPREAD_OF, SPREAD_TABLE
from reddog_env.core.streams import Stream, Streams
from reddog_env.games.base import Game, Outcome, Outcomes, Table, Tables
from reddog_env.games.features import Feature, one_hot

_RAISE_TABLE = MAY_RAISE[SPREAD_TABLE].astype(np.float64)
_RAISE_OF: list[float] = _RAISE_TABLE.tolist()
_CLEARED = SPREAD_OF.index(CONSECUTIVE)
"""The deal that lies on a table once its hand is over: any with consecutive cards would do.

Every final observation is then 0, "nothing to decide", so a batch can fill `final_obs`, an array
of objects, with one constant. That is three times faster than filling it table by table.
"""


@dataclass(frozen=True, kw_only=True)
class OneHand(Game):
    single_step = by_spread_alone = True
    length = 1

    def features(self) -> dict[str, Feature]:
        return {"spread": one_hot(13)}

    def observe(self, state: State) -> Observations:
        return self.flatten(state["spread"]) if self.flat else state["spread"]

    def flatten(self, observation: Observation) -> NDArray[np.float32]:
        return look_up(self._shown[0][1], observation)

    def table(self) -> Table:
        return HandTable(self)

    def tables(self, streams: Streams) -> Tables:
        return HandTables(self, streams)


class HandTable(Table):
    def __init__(self, game: Game) -> None:
        self.shuffle = shuffle(game.decks)
        self.payoffs: tuple[float, ...] = tuple(game.payoffs.tolist())
        self.ante, self.utility = float(game.base_stake), game.utility

    def seed(self, seed: int) -> None:
        self.deals = Stream(seed, self.shuffle.deals)

    def start(self, cards: Cards) -> Observation:
        self.deal = (self.deals.ahead or self.deals.refill()).pop()
        if cards:
            self.deal = self.shuffle.stacked(cards, self.deals.last_number)
        return SPREAD_OF[self.deal]

    def play(self, raised: float) -> Outcome:
        deal, self.deal = self.deal, _CLEARED
        raised *= _RAISE_OF[deal]
        reward = self.utility((self.ante + raised) * self.payoff(deal))
        return deal, raised, reward, True, CONSECUTIVE

    def payoff(self, deal: int) -> float:
        return self.payoffs[deal]

    def observe(self) -> Observation:
        return SPREAD_OF[self.deal]


class HandTables(Tables):
    def __init__(self, game: Game, streams: Streams) -> None:
        self.shuffle = shuffle(game.decks)
        self.payoffs, self.utility = game.payoffs, game.utility
        self.ante = np.array(float(game.base_stake))
        self.streams = streams
        self.all_over = np.ones(len(streams), bool)
        self.stacks: Stacks[Cards] = Stacks(len(streams))
        self.deals = np.zeros(len(streams), np.int64)

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        self.stacks.put(rows, split_hands(cards) if cards else ())
        self.next_hands(rows)

    def next_hands(self, rows: Rows) -> None:
        numbers = self.streams.next(rows)
        deals = self.shuffle.deals(numbers)
        for place, cards in self.stacks.take(rows):
            deals[place] = self.shuffle.stacked(cards, int(numbers[place]))
        if rows is ALL:
            self.deals = deals
        else:
            self.deals[rows] = deals

    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        if rows is ALL:
            deals, self.deals = self.deals, np.empty(len(raised), np.int64)
        else:
            deals = self.deals[rows]
        self.deals[rows] = _CLEARED
        raised, wins = settle(deals, raised, self.ante, self.payoffs_of(rows, deals))
        return deals, raised, self.utility(wins), self.all_over[rows].copy()

    def payoffs_of(self, rows: Rows, deals: Ints) -> Floats:
        return self.payoffs[deals]

    def state(self, rows: Rows = ALL) -> State:
        return {"spread": SPREAD_TABLE[self.deals[rows]]}


class Settlements:
    """Every deal under every action, settled in advance, so that a step takes one look-up."""

    def __init__(self, game: Game, steps: Steps) -> None:
        raises, self._steps = steps.raises, steps
        deals = np.arange(len(game.payoffs)).repeat(len(raises))
        asked = np.tile(raises, len(game.payoffs))
        self.raised, wins = settle(deals, asked, float(game.base_stake), game.payoffs[deals])
        self.rewards: Floats = game.utility(wins)
        self._width = np.array(len(raises))

    def index(self, deals: Ints, actions: Actions) -> Ints:
        """The indices of these deals and actions in `raised` and `rewards`."""
        places: Ints = deals * self._width
        places += self._steps.check_batch(actions, len(deals))
        return places


def settle(
    deals: Ints, raised: Floats, ante: float | Floats, payoffs: Floats
) -> tuple[Floats, Floats]:
    """The raises that the rules allow (written over `raised`), and the net wins."""
    raised *= _RAISE_TABLE[deals]
    wins = raised + ante
    wins *= payoffs
    return raised, wins
