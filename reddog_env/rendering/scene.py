"""A scene: what the player can see at a table. The drawing code gets nothing else."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from reddog_env.core.arrays import State
from reddog_env.core.rules import DEALS, NO_CARD, RANKS, spread
from reddog_env.games import Game

SUITS = SPADES, HEARTS, CLUBS, DIAMONDS = "♠", "♥", "♣", "♦"
RED_SUITS = HEARTS, DIAMONDS


class Card(NamedTuple):
    rank: int
    suit: str


def laid_out(first: int, second: int, third: int = NO_CARD) -> tuple[Card, Card | None, Card]:
    """A hand from left to right: the low card, the third if it was dealt, and the high card."""
    # The games deal only ranks, so the suits are made up. All three differ, and they depend only on
    # the first two cards, which therefore keep their suits when the third is dealt.
    start, stride = first + second // 2, 1 if (first + second // 3) % 2 else -1
    low, high, middle = (SUITS[(start + stride * place) % 4] for place in range(3))
    between = None if third == NO_CARD else Card(third, middle)
    return Card(min(first, second), low), between, Card(max(first, second), high)


class Settled(NamedTuple):
    """A finished hand. Amounts are in the game's unit. `third` is `NO_CARD` if none was dealt."""

    first: int
    second: int
    third: int
    raised: float
    win: float
    ante: float


@dataclass(frozen=True)
class Scene:
    game: Game
    state: State
    """The parts of the state that the player sees: the memory game's counts are left out."""
    waiting: tuple[int, int] | None
    """The two ranks that await a decision; None before the deal and after the episode."""
    settled: Settled | None
    """The hand that the last step finished; None after a reset."""
    over: bool
    """Whether the episode has ended."""
    face_down: bool
    """Whether the player must choose the ante before the next hand is dealt."""
    ante: float
    """The ante on the waiting hand."""

    @property
    def may_raise(self) -> bool:
        """Whether the rules, and the player's chips, allow a raise on the waiting hand."""
        if self.waiting is None:
            return False
        return bool(self.game.max_raise(self.state | {"spread": spread(*self.waiting)}))


def settled_of(game: Game, state: State, info: dict[str, Any]) -> Settled | None:
    """The hand that a step settled, from the step's `info` and the state after it."""
    if info["first"] == NO_CARD:
        return None
    first, second, third = int(info["first"]), int(info["second"]), int(info["third"])
    ante = game.last_ante(state)
    # Where the player chooses the ante, `info` gives the raise as a share of the ante.
    raised = float(info["raise"]) * (ante / game.base_stake if ante else 1)
    win = (ante + raised) * float(game.in_force(state).payoff(first, second, third or RANKS[0]))
    return Settled(first, second, third, raised, win, ante)


def scene_of(game: Game, state: State, deal: int, settled: Settled | None, over: bool) -> Scene:
    face_down = game.before_deal(state)
    seen = {name: state[name] for name in game.features()}
    waiting = None if over or face_down else DEALS[deal][:2]
    ante = game.last_ante(state)
    return Scene(game.in_force(state), seen, waiting, settled, bool(over), face_down, ante)
