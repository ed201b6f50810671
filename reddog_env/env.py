"""The Gymnasium environment behind every id."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from reddog_env.core import checks
from reddog_env.core.arrays import Action, Bools, Observation, State, as_state
from reddog_env.core.dealing import Cards
from reddog_env.core.rules import NO_CARD
from reddog_env.core.streams import check_seed, draw_seed, to_uint64_seed
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.meter import STEP_COUNTER, Metered
from reddog_env.rendering import METADATA, Renderer

if TYPE_CHECKING:  # The solvers and the drawing code are imported only when they are used.
    from reddog_env.keys.base import Transitions
    from reddog_env.rendering.scene import Scene

NO_HAND = {"first": NO_CARD, "second": NO_CARD, "third": NO_CARD, "raise": 0.0}
"""The info of a reset. It has the same keys as a step's, which dataset tools require."""


class RedDogEnv(gym.Env[Any, Any], Metered):
    """Casino Red Dog: see the spread between two cards, and choose how much to raise.

    This describes `RedDog-v0`. The same class plays the other ids, which docs/games.md describes.

    ## Description

    The player stakes one ante, and two cards are dealt. The *spread* is the number of ranks between
    them: a 5 and a 10 have spread 4. The player may raise by up to one more ante, and wins if a
    third card ranks strictly between the two. Consecutive cards are a push (no win and no loss).
    A pair wins 11:1 if the third card matches it, and is otherwise a push. Neither allows a raise.

    The rules are `Rules.payoff`, in core/rules.py. The formula for the best raise is
    `Odds.best_raise`, in keys/odds.py: by default, raise in full from spread 7, and never below it.

    ## Action Space

    `Discrete(5)`: action `a` raises `a / 4` antes. So 0 is no raise, and 4 doubles the stake.

    ## Observation Space

    `Discrete(13)`: 1 to 11 is the spread, 0 is consecutive cards, and 12 is a pair.

    ## Rewards

    The net win in antes: `(1 + raise) * payout` for a win, and `-(1 + raise)` for a loss. The
    payout is 5 at spread 1, 4 at spread 2, 2 at spread 3, and 1 at any wider spread.

    ## Starting State

    Two cards from a fresh shuffle. `reset(options={"cards": [5, 10, 7]})` chooses the cards.

    ## Episode End

    An episode is one hand, so it terminates after one step.

    ## Information

    `first`, `second` and `third` are the ranks of the hand just played, from 2 to 14 (the ace), or
    0 if not dealt. `raise` is the raise that was made.

    ## Arguments

        gym.make("RedDog-v0", decks=1, payouts=(5, 4, 2, 1), trips=11, raise_steps=4)

    - `decks`: how many decks are shuffled together, or None for infinitely many.
    - `payouts`: the odds paid from spread 1 up. The last entry covers all wider spreads.
    - `trips`: the odds paid for three of a kind.
    - `raise_steps`: the number of equal steps from no raise to a full one.
    - `render_mode`: None, "ansi", "rgb_array" or "human".
    """

    metadata = METADATA

    def __init__(
        self, env_id: str = DEFAULT_ID, render_mode: str | None = None, **options: object
    ) -> None:
        self.game = make_game(env_id, **options)  # For RedDog-v0, `Hand` in games/red_dog.py.
        self.observation_space = self.game.observation_space()
        self.action_space = self.game.actions.space()
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._actions = self.game.actions
        self._cards = self.game.cards_dealt
        self._table = self.game.table()  # Deals and settles hands: see games/hand.py.
        self._flatten = self.game.flatten if self.game.flat else None
        self._seeded_by: object = "nothing yet"
        self._info: dict[str, Any] | None = None
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        cards = stacked_cards(self.game, options) if options else ()
        if seed is not None or self._np_random is not self._seeded_by:
            self._seed(seed)
        seen = self._table.start(cards)
        self._playing = True
        self._info = info = NO_HAND.copy()
        if self.render_mode == "human":
            self.render()
        return self._flatten(seen) if self._flatten else seen, info

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            when = "before the first reset" if self._info is None else "after the episode ended"
            raise ResetNeeded(f"step({action!r}) came {when}: call reset()")
        asked = self._actions.read(action)
        if count := STEP_COUNTER.get():
            count(1)
        if self._meter:
            self._meter.charge(self._table.state(), asked)
        deal, raised, reward, over, seen = self._table.play(asked)
        self._playing = not over
        first, second, third = self._cards[deal]
        self._info = info = {"first": first, "second": second, "third": third, "raise": raised}
        if self.render_mode == "human":
            self.render()
        return self._flatten(seen) if self._flatten else seen, reward, over, False, info

    def state(self) -> State:
        """The full state, including what the game hides from the player. For grading."""
        self._need_reset("state")
        return self._table.state()

    def action_masks(self) -> Bools:
        """Which actions the rules allow in this hand. Any other is cut to the largest of them."""
        self._need_reset("action_masks")
        return self.game.action_masks(as_state(self._table.observe()))

    @cached_property
    def P(self) -> "Transitions":
        """`P[spread][action]` lists (probability, next state, reward, terminated)."""
        from reddog_env.keys import key_of

        return key_of(self.game).transitions()

    def scene(self) -> "Scene":
        """What the table looks like, for `render` to draw."""
        from reddog_env.rendering.scene import scene_of, settled_of

        self._need_reset("render")
        state = self.state()
        settled = settled_of(self.game, state, self._info or NO_HAND)
        return scene_of(self.game, state, self._table.deal, settled, not self._playing)

    def render(self) -> Any:
        return self._renderer.render(self.scene)

    def close(self) -> None:
        self._renderer.close()

    def _seed(self, seed: int | None) -> None:
        """Start the cards from `seed`, or else from `np_random`, which users may replace."""
        if seed is None:
            seed = draw_seed(self.np_random)
        else:
            seed = check_seed(seed)
            super().reset(seed=seed)
        self._table.seed(to_uint64_seed(seed))
        self._seeded_by = self._np_random

    def _need_reset(self, call: str) -> None:
        if self._info is None:
            raise ResetNeeded(f"{call}() came before the first reset: call reset()")


def stacked_cards(game: Game, options: Mapping[str, Any], *others: str) -> Cards:
    """The cards in a reset's `options`, which may hold no other keys than `others`."""
    for name in options:
        checks.known("reset option", name, ("cards", *others))
    return game.stacked(options["cards"]) if options.get("cards") is not None else ()
