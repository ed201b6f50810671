"""One player's time at the table, with every decision judged by the answer key."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reddog_env.core.arrays import Ints, State
from reddog_env.core.rules import RANKS
from reddog_env.env import RedDogEnv
from reddog_env.games import Game
from reddog_env.keys import key_of
from reddog_env.rendering.scene import Scene, Settled
from reddog_experiments.teaching.coach.commentary import Commentary, Draws
from reddog_experiments.teaching.coach.per_game import commentary


class Choice(NamedTuple):
    """A raise, with its Q-value and its regret from the answer key."""

    raised: float
    value: float
    cost: float


class Decision(NamedTuple):
    """One step of the env."""

    chosen: Choice
    best: Choice
    worst: Choice
    had_choice: bool
    mistake: bool
    before_deal: bool
    """Whether it chose the ante."""
    words: Commentary


class PlayedHand(NamedTuple):
    number: int
    settled: Settled
    draws: Draws
    """An infinite shoe counts one card of each rank."""
    decisions: list[Decision]
    """The last of them settled the hand."""
    reward: float
    expected_win: float
    """The mean net win over the third cards that could have come."""


class Session:
    """A finished episode is followed by another, unless the game is played for only one."""

    def __init__(self, game: Game, seed: int | None, deals: int | None) -> None:
        self.game, self.hands, self.over = game, list[PlayedHand](), False
        self.words, self.total = commentary(game), 0.0
        self._key, self._deals = key_of(game), deals
        self._env = RedDogEnv(game.id, **game.options)
        self._decisions: list[Decision] = []
        self.scene = self._start(seed)
        self.values = [self._key.value_before_deal(self._before_deal())]
        """The answer key's value before each deal, including the one still to come."""
        # Rounding must not give a fair game an edge.
        one_hand = key_of(self.scene.game.single_hand)
        self.edge = round(one_hand.value_before_deal(self._before_deal()), 14)

    @property
    def choices_made(self) -> list[tuple[PlayedHand, Decision]]:
        return [(hand, one) for hand in self.hands for one in hand.decisions if one.had_choice]

    @property
    def reshuffled(self) -> bool:
        return self.game.keeps_shoe and self.starting and bool(self.hands)

    @property
    def state(self) -> State:
        """What the key needs. In the memory game that is more than the player is shown."""
        return self._env.state() | {"unseen": self._unseen(*self.scene.waiting or ())}

    @property
    def max_raise(self) -> float:
        return float(self.game.max_raise(self.state))

    def step(self, raised: float) -> PlayedHand | None:
        """Make one decision. If that settles a hand, return it."""
        state, rules = self.state, self.scene.game
        _, reward, *_, info = self._env.step(self.game.actions.action_for(raised))
        accepted = raised if self.scene.face_down else info["raise"]
        self._decisions.append(self._judge(state, accepted))
        self.scene, self.starting = self._env.scene(), False
        settled = self.scene.settled
        if settled is None:
            return None
        self.scene = self._next_scene(self.scene, settled)
        draws = dict(zip(RANKS, state["unseen"].tolist(), strict=True))
        first, second, _, raised, _, ante = settled
        payoffs = sum(n * rules.payoff(first, second, third) for third, n in draws.items())
        expected_win = (ante + raised) * float(payoffs / sum(draws.values()))
        number = len(self.hands) + 1
        hand = PlayedHand(number, settled, draws, self._decisions, reward, expected_win)
        self._decisions, self.total = [], self.total + reward
        self.values.append(self._key.value_before_deal(self._before_deal()))
        self.hands.append(hand)
        return hand

    def _judge(self, state: State, raised: float) -> Decision:
        key, worst = self._key, self.game.actions.raises[self._key.costs(state).argmax()]
        raises = np.array([raised, key.best_raise(state), worst])
        rows = np.transpose([raises, key.raise_values(state, raises), key.cost(state, raises)])
        chosen, best, worst = (Choice(*row) for row in rows.tolist())
        words, before_deal = commentary(self.scene.game).at(state), self.game.before_deal(state)
        tolerance = words.tolerance if best.raised else 0
        mistake = chosen.cost > 0 and abs(raised - best.raised) > tolerance
        had_choice = bool(self.game.max_raise(state))
        return Decision(chosen, best, worst, had_choice, mistake, before_deal, words)

    def _next_scene(self, scene: Scene, settled: Settled) -> Scene:
        if self.game.keeps_shoe:
            self._dealt += [settled.first, settled.second, settled.third]
        leaving = scene.over and self.words.one_episode
        self.over = leaving or len(self.hands) + 1 == self._deals
        if self.over:
            # The env may have dealt a hand that will not be played: put its cards back.
            counted = {"unseen": self._unseen()} if "unseen" in scene.state else {}
            return replace(scene, state=scene.state | counted, waiting=None, face_down=False)
        return replace(self._start(), settled=settled) if scene.over else scene

    def _start(self, seed: int | None = None) -> Scene:
        self._env.reset(seed=seed)
        self._dealt: list[int] = []
        self.starting = True
        """Whether the next step is the first of its episode."""
        return self._env.scene()

    def _before_deal(self) -> State:
        return self._env.state() | {"unseen": self._unseen()}

    def _unseen(self, *face_up: int) -> Ints:
        if self.game.decks is None:
            return np.ones(len(RANKS), np.int64)
        # A third card that was not drawn has rank 0, which the slice leaves out.
        seen = np.array([*self._dealt, *face_up], np.int64)
        return 4 * self.game.decks - np.bincount(seen, minlength=RANKS.stop)[RANKS.start :]
