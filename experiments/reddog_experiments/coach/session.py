"""One player's time at the table, with the answer key's note on every hand."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from reddog_env.actions import Slider
from reddog_env.arrays import Ints, State
from reddog_env.env import RedDogEnv
from reddog_env.games import Bankroll, Game, Shoe
from reddog_env.keys import ExactKey, Key, key_of
from reddog_env.rendering.captions import winners
from reddog_env.rendering.scene import Scene, Settled
from reddog_env.rules import RANKS, SPREAD_TABLE, deal_of, spread


class Choice(NamedTuple):
    """A raise, and its worth: the hand's expected antes, or a visit's chance of the goal."""

    raised: float
    worth: float


@dataclass(frozen=True, kw_only=True)
class Played:
    number: int
    settled: Settled
    winners: int
    left: int
    """The cards that could have come third. An infinite shoe counts one of each rank."""
    decided: bool
    """Whether there was a raise to choose."""
    chosen: Choice
    best: Choice
    worst: Choice
    cost: float
    par: float
    """What the best play could expect before the deal: of this hand, or of a whole visit."""
    total: float
    """The antes won so far, or the chips now held."""

    @property
    def spread(self) -> int:
        return spread(self.settled.first, self.settled.second)


class Sitting:
    """A finished hand or shoe is followed by another; a visit ends the sitting."""

    def __init__(self, game: Game, seed: int | None, deals: int | None) -> None:
        self.game, self.hands = game, list[Played]()
        self._key, self._deals = key_of(game), deals
        self._env = RedDogEnv(game.id, **game.options)
        self._total: float = game.chips if isinstance(game, Bankroll) else 0
        self._start(seed)
        self.scene = self._env.scene()

    @property
    def over(self) -> bool:
        return self.scene.waiting is None

    @property
    def reshuffled(self) -> bool:
        return isinstance(self.game, Shoe) and self.starting and bool(self.hands)

    @property
    def state(self) -> State:
        """What the key needs. In the memory game that is more than the player is shown."""
        return self.scene.state | {"unseen": self._unseen(*self.scene.waiting or ())}

    def play(self, raised: float) -> Played:
        before, state, par = self.scene, self.state, _par(self._key, self._unseen())
        self._env.step(_action(self.game, raised))
        after = self._env.scene()
        assert after.settled
        self._total += after.settled.win
        self.hands.append(self._judge(before, state, after.settled, par))
        self.scene = self._next(after, after.settled)
        return self.hands[-1]

    def _judge(self, scene: Scene, state: State, settled: Settled, par: float) -> Played:
        raises = self.game.actions.raises
        values, costs = self._key.values(state), self._key.costs(state)

        def choice(raised: float) -> Choice:
            return Choice(float(raised), float(np.interp(raised, raises, values)))

        return Played(
            number=len(self.hands) + 1,
            settled=settled,
            winners=sum(int(state["unseen"][rank - RANKS[0]]) for rank in winners(scene)),
            left=int(state["unseen"].sum()),
            decided=scene.may_raise,
            chosen=choice(settled.raised),
            best=choice(raises[costs.argmin()]),
            worst=choice(raises[costs.argmax()]),
            cost=float(np.interp(settled.raised, raises, costs)),
            par=par,
            total=self._total,
        )

    def _next(self, scene: Scene, settled: Settled) -> Scene:
        self.starting = False
        if isinstance(self.game, Shoe):
            self._dealt += [settled.first, settled.second, settled.third]
        if len(self.hands) == self._deals:
            return self._last(scene)
        if scene.over and not isinstance(self.game, Bankroll):
            self._start()
            return replace(self._env.scene(), settled=settled)
        return scene

    def _last(self, scene: Scene) -> Scene:
        """The env has dealt a hand that will not be played: put its cards back."""
        counted = {"unseen": self._unseen()} if "unseen" in scene.state else {}
        return replace(scene, state=scene.state | counted, waiting=None)

    def _start(self, seed: int | None = None) -> None:
        self._env.reset(seed=seed)
        self._dealt: list[int] = []
        self.starting = True
        """Whether the waiting hand is the first of its episode."""

    def _unseen(self, *face_up: int) -> Ints:
        if self.game.decks is None:
            return np.ones(len(RANKS), np.int64)
        # Where no third card fell, its 0 is counted below the deuce, and cut off.
        seen = np.array([*self._dealt, *face_up], np.int64)
        return 4 * self.game.decks - np.bincount(seen, minlength=RANKS.stop)[RANKS.start :]


def _action(game: Game, raised: float) -> Any:
    if isinstance(game.actions, Slider):
        return np.array([2 * raised - 1])
    return int(abs(game.actions.raises - raised).argmin())


def _par(key: Key, unseen: Ints) -> float:
    if isinstance(key, ExactKey):
        return float(key.value)
    # In a shoe: the best raise on each two cards that may come next, weighed by their chance.
    first, second = np.indices((13, 13))
    one = np.eye(13, dtype=np.int64)
    state = {
        "spread": SPREAD_TABLE[deal_of(first, second, 0)],
        "low": np.minimum(first, second),
        "high": np.maximum(first, second),
        "unseen": unseen - one[first] - one[second],
    }
    ways = unseen[first] * (unseen[second] - one)
    return float(np.average(key.values(state).max(axis=-1), weights=ways))
