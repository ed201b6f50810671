"""The counter's game in words. It counts in chips, of which the smallest ante is one."""

from typing import TYPE_CHECKING

from reddog_env.core.arrays import State
from reddog_env.games.commentary import STEPS_LISTED, Commentary
from reddog_env.games.shoe import ShoeCommentary

if TYPE_CHECKING:
    from reddog_env.games.counter import Counter

HALF_A_HUNDREDTH = 0.00501
"""Antes are shown to two places, and may be typed as they are shown."""


class CounterCommentary(ShoeCommentary):
    """Of the game, and of a raise on an ante of so many chips."""

    game: "Counter"
    edge_name = "Best play"
    typing_hint = "Type a share of the ante, such as 1/2."

    def __init__(self, game: "Counter", ante: float = 1) -> None:
        super().__init__(game)
        self.ante = ante

    def at(self, state: State) -> Commentary:
        if self.game.before_deal(state):
            return AnteCommentary(self.game)
        return CounterCommentary(self.game, self.game.ante_in(state))

    def rules(self, best: float) -> list[str]:
        return [
            "Choose your ante before each deal: most when the unseen cards favour you.",
            "Then you may raise. You win if the third card falls between the first two.",
        ]

    def edge(self, best: float, hand: str = "a shoe's first hand") -> list[str]:
        heading, *facts = super().edge(best, hand)
        fresh = "Play money only. The house has the edge in a fresh shoe."
        return [fresh if best < 0 else heading, *facts]

    def on_offer(self, largest: float) -> str:
        return super().on_offer(largest).replace(self.game.unit, "times the ante")

    def stake(self, raised: float) -> float:
        return self.ante * raised


class AnteCommentary(Commentary):
    """Of the ante, which the key knows as a share of the way from the least to the most."""

    game: "Counter"
    bet = "ante"
    by_default = "1"
    in_shares = False
    typing_hint = "Type the chips as a plain number."

    def on_offer(self, largest: float) -> str:
        antes = [*dict.fromkeys(map(self.size, self.game.actions.raises))]
        most = self.game.money(self.stake(1))
        if len(antes) > STEPS_LISTED + 1:
            return f"1 to {most}, in steps of {self.stake(self.game.actions.raises[1]) - 1:.4g}"
        return f"{', '.join(antes[:-1])} or {most}" if len(antes) > 1 else most

    def meant(self, typed: float) -> float:
        nearest = float(min(self.game.actions.raises, key=lambda one: abs(self.stake(one) - typed)))
        if not abs(self.stake(nearest) - typed) <= HALF_A_HUNDREDTH:
            raise ValueError(f"an ante of {typed} is not on offer")
        return nearest

    def stake(self, raised: float) -> float:
        return float(self.game.ante_for(raised))
