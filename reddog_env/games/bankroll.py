"""A visit to the table: grow the chips to a goal within a limited number of hands."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from reddog_env.core import checks
from reddog_env.core.actions import Steps
from reddog_env.core.arrays import ALL, Floats, Rows, State, among
from reddog_env.core.dealing import Cards, read_cards, split_hands
from reddog_env.core.rules import MAY_RAISE, SPREAD_OF, SPREAD_TABLE, SPREADS
from reddog_env.core.streams import Streams
from reddog_env.games.base import Outcome, Outcomes, Table, Tables
from reddog_env.games.features import Feature, one_hot
from reddog_env.games.hand import HandTable, HandTables
from reddog_env.games.red_dog import RedDog

MAX_CHIPS = 100_000
MAX_HANDS = 10_000
MAX_ANTE = 100
MAX_SIZE = 2_000_000
"""Bounds the key's memory: 13 values for each chip, hand and raise, plus ten hands' worth."""


@dataclass(frozen=True, kw_only=True)
class Bankroll(RedDog):
    name = "bankroll"
    stem = "RedDogBankroll"
    unit = "chip"
    episode = "visit"
    value_unit = "chance of the goal"
    small_batch = 20

    chips: int = 20
    goal: int = 40
    hands: int = 20
    ante: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        limits = {"chips": MAX_CHIPS, "goal": MAX_CHIPS, "hands": MAX_HANDS, "ante": MAX_ANTE}
        for name, limit in limits.items():
            self._check(name, checks.whole, 1, limit)
        if self.chips < self.ante:
            raise ValueError(f"chips={self.chips} cannot cover ante={self.ante}")
        if self.goal <= self.chips:
            raise ValueError(f"goal={self.goal} is already met: it must exceed chips={self.chips}")
        size = self.goal * (self.hands + 10) * (self.ante + 1)
        if size > MAX_SIZE:
            raise ValueError(
                f"goal × (hands + 10) × (ante + 1) is {size:,}, beyond the limit of {MAX_SIZE:,}"
            )
        for win in (*self.payouts, self.trips * self.ante):
            if win.denominator != 1:
                raise ValueError(
                    f"a win of {float(win):g} gives a fraction of a chip: "
                    "payouts, and trips × ante, must be whole numbers"
                )

    @cached_property
    def actions(self) -> Steps:
        return Steps(self.ante, full=self.ante)

    @property
    def length(self) -> int:
        return self.hands

    @property
    def most_steps(self) -> float:
        return self.hands

    @property
    def base_stake(self) -> int:
        return self.ante

    @property
    def largest_reward(self) -> float:
        return 1.0

    def raises_by_spread(self, shares: Floats) -> Floats:
        chips = shares * self.ante
        odd = abs(chips - chips.round()) > 1e-9
        if odd.any():
            raise ValueError(
                f"the raise at spread {odd.argmax()} is {chips[odd][0]:g} chips with "
                f"ante={self.ante}, and must be a whole number of them"
            )
        return chips.round()

    def features(self) -> dict[str, Feature]:
        # The last hand may overshoot the goal, and its observation must lie in the space too.
        chips = self.goal + int(max(2 * max(self.payouts), self.trips, Fraction(1)) * self.ante)
        return {
            "spread": one_hot(13),
            "chips": Feature(spaces.Discrete(chips), full=self.goal),
            "hands_left": Feature(spaces.Discrete(self.hands + 1), full=self.hands),
        }

    def max_raise(self, state: State) -> Floats:
        largest: Floats = MAY_RAISE[state["spread"]] * np.clip(
            state["chips"] - self.ante, 0, self.ante
        )
        return largest

    def won_and_over(self, chips: Any, hands_left: Any) -> tuple[Any, Any]:
        """Whether a visit is won, and whether it is over; for ints or for arrays."""
        won = chips >= self.goal
        return won, won | (chips < self.ante) | (hands_left == 0)

    def stacked(self, cards: object) -> Cards:
        """Each hand has a fresh deck, which can supply any three cards."""
        return read_cards(cards)

    def table(self) -> Table:
        return BankrollTable(self)

    def tables(self, streams: Streams) -> Tables:
        return BankrollTables(self, streams)


class BankrollTable(HandTable):
    def __init__(self, game: Bankroll) -> None:
        super().__init__(game)
        self.game = game

    def start(self, cards: Cards) -> State:
        self.chips, self.hands_left = self.game.chips, self.game.hands
        self.stack = split_hands(cards)[::-1]
        self.next_hand()
        return self.observe()

    def next_hand(self) -> None:
        super().start(self.stack.pop() if self.stack else ())

    def play(self, raised: float) -> Outcome:
        deal, ante = self.deal, self.game.ante
        raised = min(raised, float(self.chips - ante)) if SPREAD_OF[deal] in SPREADS else 0.0
        self.chips += round((ante + raised) * self.payoff(deal))
        self.hands_left -= 1
        won, over = self.game.won_and_over(self.chips, self.hands_left)
        if not over:
            self.next_hand()
        return deal, raised, float(won), over, self.observe()

    def observe(self) -> State:
        return {"spread": SPREAD_OF[self.deal], "chips": self.chips, "hands_left": self.hands_left}


class BankrollTables(HandTables):
    def __init__(self, game: Bankroll, streams: Streams) -> None:
        super().__init__(game, streams)
        self.game = game
        self.chips, self.hands_left = (np.zeros(len(streams), np.int64) for _ in range(2))

    def start(self, rows: Rows, cards: Cards = ()) -> None:
        self.chips[rows], self.hands_left[rows] = self.game.chips, self.game.hands
        super().start(rows, cards)

    def play(self, rows: Rows, raised: Floats) -> Outcomes:
        deals, chips, game = self.deals[rows].copy(), self.chips[rows], self.game
        spreads, payoffs = SPREAD_TABLE[deals], self.payoffs_of(rows, deals)
        raised = np.minimum(raised, game.max_raise({"spread": spreads, "chips": chips}))
        chips = chips + np.rint((game.ante + raised) * payoffs).astype(np.int64)
        self.chips[rows] = chips
        self.hands_left[rows] -= 1
        won, over = game.won_and_over(chips, self.hands_left[rows])
        self.next_hands(among(rows, ~over))
        return deals, raised, won.astype(np.float64), over

    def state(self, rows: Rows = ALL) -> State:
        chips, hands_left = self.chips[rows].copy(), self.hands_left[rows].copy()
        return super().state(rows) | {"chips": chips, "hands_left": hands_left}
