"""What an onlooker sees at a table: all that the drawing code is told."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from reddog_env.core.arrays import State
from reddog_env.core.rules import DEALS, NO_CARD, RANKS, spread
from reddog_env.games import Game
from reddog_env.games.description import Status


class Settled(NamedTuple):
    """A finished hand. Amounts are in the game's unit."""

    first: int
    second: int
    third: int
    """`NO_CARD` if none fell."""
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
    over: bool = False
    """Whether the episode has ended, which a scene of a settled hand alone does not tell."""
    face_down: bool = False
    """Whether the next hand awaits its ante."""
    ante: float = 1
    """On the waiting hand."""

    @property
    def status(self) -> Status:
        return self.game.status(self.state)

    @property
    def may_raise(self) -> bool:
        """Whether the rules, and the player's chips, allow a raise on the waiting hand."""
        if self.waiting is None:
            return False
        return bool(self.game.max_raise(self.state | {"spread": spread(*self.waiting)}))


def scene_of(game: Game, state: State, deal: int, info: dict[str, Any], over: bool) -> Scene:
    settled, ante, face_down = None, game.last_ante(state), game.before_deal(state)
    if info["first"] != NO_CARD:
        first, second, third = int(info["first"]), int(info["second"]), int(info["third"])
        # Where the player chooses the ante, a raise is told as a share of it.
        raised = float(info["raise"]) * (ante / game.base_stake if ante else 1)
        win = (ante + raised) * float(game.payoff(first, second, third or RANKS[0]))
        settled = Settled(first, second, third, raised, win, ante)
    seen = {name: state[name] for name in game.features()}
    waiting = None if over or face_down else DEALS[deal][:2]
    return Scene(game, seen, waiting, settled, bool(over), face_down, ante)
