"""The native Gymnasium vector environment behind `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import MultiDiscrete, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from reddog_env.core import checks
from reddog_env.core.actions import Steps
from reddog_env.core.arrays import (
    ALL,
    Actions,
    Bools,
    Floats,
    Observations,
    Rows,
    State,
    rows_of,
    unbatch,
)
from reddog_env.core.dealing import Cards
from reddog_env.core.rules import NO_CARD
from reddog_env.core.streams import Numbers, Streams, draw_seed, split_seed, to_uint64_seed
from reddog_env.env import stacked_cards
from reddog_env.games import DEFAULT_ID, make_game
from reddog_env.games.base import Tables
from reddog_env.games.hand import HandTables, Settlements
from reddog_env.games.loop import TableLoop
from reddog_env.infos import Hands, Info, final_infos, info_of
from reddog_env.meter import STEP_COUNTER, Metered
from reddog_env.rendering import METADATA, Renderer
from reddog_env.rendering.scene import Scene, scene_of, settled_of

MAX_ENVS = 2**23
_SAME_STEP, _DISABLED = AutoresetMode.SAME_STEP, AutoresetMode.DISABLED

Step = tuple[Any, Floats, Bools, Bools, Info]


class RedDogVectorEnv(VectorEnv[Any, Any, Any], Metered):
    """`num_envs` tables that behave as a `SyncVectorEnv` of `RedDogEnv` would, but faster.

    With a list of seeds, each table gets the same cards that a single env gets from its seed.
    A call that is refused changes nothing at any table. `max_episode_steps` truncates episodes as
    `TimeLimit` does, and `infos=False` leaves every info empty, for speed.
    """

    metadata = METADATA
    _settlements: Settlements | None = None  # An env that an earlier release pickled has none.
    _after_play: State | None = None
    """For rendering: the state before any table restarted, which holds the settled hands' antes."""

    def __init__(
        self,
        num_envs: int = 1,
        env_id: str = DEFAULT_ID,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        *,
        max_episode_steps: int | None = None,
        infos: bool = True,
        **options: object,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_ENVS)
        self.game = make_game(env_id, **options)
        if max_episode_steps is None:
            max_episode_steps = self.game.time_limit
        else:
            max_episode_steps = checks.whole("max_episode_steps", max_episode_steps, 1, 2**63 - 1)
            max_episode_steps = min(max_episode_steps, self.game.time_limit or max_episode_steps)
        if infos not in (True, False):
            raise ValueError(f"infos must be True or False, not {infos!r}")
        self.max_episode_steps, self.infos = max_episode_steps, infos
        self.autoreset_mode = _read_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.single_observation_space = self.game.observation_space()
        self.single_action_space = self.game.actions.space()
        self.observation_space = _batch_space(self.single_observation_space, self.num_envs)
        self.action_space = _batch_space(self.single_action_space, self.num_envs)
        seeds = split_seed(draw_seed(self.np_random), self.num_envs)
        is_small = self.num_envs <= self.game.small_batch
        self._tables: Tables | TableLoop = (
            TableLoop(self.game, seeds) if is_small else self.game.tables(Streams(seeds))
        )
        # Padded: NumPy copies rows of four numbers much faster than rows of three.
        self._cards = np.array([(*cards, NO_CARD) for cards in self.game.cards_dealt])
        self._over: Bools = np.zeros(self.num_envs, bool)
        self._steps = np.zeros(self.num_envs if max_episode_steps else 0, np.int64)
        self._ends_at_zero = self.game.by_spread_alone and not self.game.flat
        self._everyone = ~self._over
        self._dealt = False
        self._shown: Hands | None = None
        self._settlements = self._quick_settlements()
        # Once a large block has been freed, glibc keeps a step's memory for reuse (see `Streams`).
        np.empty(min(256 * self.num_envs, 2**24), np.uint8)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Setting it starts every table's stream afresh from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._tables.seed(ALL, split_seed(draw_seed(rng), self.num_envs))
        self._np_random, self._np_random_seed = rng, -1

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        cards = stacked_cards(self.game, options or {}, "reset_mask")
        given_mask = (options or {}).get("reset_mask")
        mask = self._read_mask(given_mask)
        if seed is not None:
            seeds, given = self._read_seeds(seed)
            self._tables.seed(rows_of(mask & given), seeds[mask & given])
        self._start(rows_of(mask), cards)
        shown = None
        if self._shown and given_mask is not None:
            # A finished table that restarts shows its last hand, as after an autoreset.
            shown = self._shown.without(mask & ~self._over)
        self._over = self._over & ~mask
        self._dealt = True
        observations = self._show(shown)
        return observations, self._info(None, mask)

    def step(self, actions: Actions) -> Step:
        if not self._dealt:
            raise ResetNeeded("step() came before the first reset: call reset()")
        if self._settlements:
            return self._step_and_deal(self._settlements, actions)
        return self.step_raises(self.game.actions.read_batch(actions, self.num_envs))

    def step_raises(self, raises: Floats) -> Step:
        """`step`, given the raises that the actions ask for. May overwrite `raises`."""
        hands, rewards, terminated = self._play(raises)
        if self.render_mode:
            self._after_play = self._tables.state()
        truncated, over = np.zeros(self.num_envs, bool), terminated
        if self.max_episode_steps:
            self._steps += 1
            self._steps[self._over] = 0
            truncated = self._steps >= self.max_episode_steps
            over = terminated | truncated
        if self.autoreset_mode is _SAME_STEP:
            info = self._restart(over, hands)
        else:
            self._over, info = over.copy(), self._info(hands, self._everyone)
        return self._show(hands), rewards, terminated, truncated, info

    def state(self) -> State:
        """Every table's state, with whatever the game hides from its player. For graders."""
        if not self._dealt:
            raise ResetNeeded("the tables are empty before the first reset: call reset()")
        return self._tables.state()

    def action_masks(self) -> Bools:
        """A row for each table: which actions differ from one another."""
        return self.game.action_masks(self.state())

    def render(self) -> tuple[Any, ...] | None:
        return self._renderer.render_many(self._scenes)

    def close_extras(self, **kwargs: object) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium 1.1 closes even an env that was refused.
            self._renderer.close()

    def _quick_settlements(self) -> Settlements | None:
        """The look-up tables for `_step_and_deal`, or None if that shortcut does not apply."""
        steps = self.game.actions
        is_plain = not (
            self.max_episode_steps or self.render_mode or (self.infos and self.game.flat)
        )
        restarts = self.autoreset_mode is _SAME_STEP and type(self._tables) is HandTables
        if is_plain and restarts and isinstance(steps, Steps):
            return Settlements(self.game, steps)
        return None

    def _step_and_deal(self, settled: Settlements, actions: Actions) -> Step:
        """A quicker `step`, for when each one ends every episode and begins the next."""
        deals, everyone = self._tables.deals, self._everyone
        places = settled.index(deals, actions)
        if count := STEP_COUNTER.get():
            count(self.num_envs)
        if self._meter:
            raises = self.game.actions.read_batch(actions, self.num_envs)
            self._meter.charge_batch(self._tables.state(), raises)
        self._tables.start(ALL)
        info = final_infos(self._cards, deals, settled.raised[places]) if self.infos else {}
        seen = self.game.observe(self._tables.state())
        return seen, settled.rewards[places], everyone.copy(), ~everyone, info

    def _start(self, rows: Rows, cards: Cards = ()) -> None:
        self._tables.start(rows, cards)
        if self.max_episode_steps:
            self._steps[rows] = 0

    def _play(self, raises: Floats) -> tuple[Hands, Floats, Bools]:
        """Play a hand at each table, but reset those whose episode ended in the last step."""
        if self.autoreset_mode is _DISABLED and np.count_nonzero(self._over):
            raise ResetNeeded(
                f"step() came after the episode ended in env {self._over.argmax()}: "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        if count := STEP_COUNTER.get():
            count(self.num_envs - int(np.count_nonzero(self._over)))
        if self._meter and not self._over.all():
            rows = rows_of(~self._over)
            self._meter.charge_batch(self._tables.state(rows), raises[rows])
        deals, raised, rewards, terminated = self._tables.step(self._over, raises)
        return Hands(deals, raised), rewards, terminated

    def _restart(self, over: Bools, hands: Hands) -> Info:
        """Reset the tables that have just finished, and move their hands to `final_info`."""
        if not np.count_nonzero(over):
            return self._info(hands, self._everyone)
        rows = rows_of(over)
        last_seen = self._last_seen(rows) if self.infos else None
        self._start(rows)
        if not self.infos:
            return {}
        info = self._info(None if rows is ALL else hands.without(rows), self._everyone)
        final_info = self._info(hands if rows is ALL else hands.without(~over), over)
        info["final_obs"], info["_final_obs"] = last_seen, over.copy()
        info["final_info"], info["_final_info"] = final_info, over.copy()
        return info

    def _info(self, hands: Hands | None, mask: Bools) -> Info:
        return info_of(self._cards, hands, mask) if self.infos else {}

    def _last_seen(self, rows: Rows) -> NDArray[np.object_]:
        """Gymnasium's layout for `final_obs`: an array of objects, None outside `rows`."""
        if rows is ALL and self._ends_at_zero:
            return np.zeros(self.num_envs, object)
        seen = self._tables.observations(self.game, rows)
        objects = np.empty(self.num_envs, object)
        objects[rows] = np.fromiter(seen, object, len(seen))
        return objects

    def _show(self, hands: Hands | None) -> Observations:
        if self.render_mode:
            self._shown = hands
        if self.render_mode == "human":
            self.render()
        return self.game.observe(self._tables.seen())

    def _scenes(self) -> list[Scene]:
        states, infos = self.state(), info_of(self._cards, self._shown, self._everyone)
        hands = zip(unbatch(self._after_play or states), unbatch(infos), strict=True)
        settled = [settled_of(self.game, *hand) for hand in hands]
        columns = unbatch(states), self._tables.deals, settled, self._over
        return [scene_of(self.game, *table) for table in zip(*columns, strict=True)]

    def _read_mask(self, given: ArrayLike | None) -> Bools:
        if given is None:
            return self._everyone
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(
                f"reset_mask must be {self.num_envs} booleans, "
                f"not {mask.dtype} of shape {mask.shape}"
            )
        if not self._dealt and not mask.all():
            raise ResetNeeded("the first reset must reset every env: leave out reset_mask")
        return mask

    def _read_seeds(self, seed: int | Sequence[int | None]) -> tuple[Numbers, Bools]:
        """A seed for each table, and whether it was given one."""
        given = np.asarray(seed, object)
        if given.ndim == 0:
            seeds = split_seed(given.item(), self.num_envs)
            super().reset(seed=int(given.item()))
            return seeds, self._everyone
        if len(given) != self.num_envs:
            raise ValueError(f"a list of seeds must hold {self.num_envs}, not {len(given)}")
        seeds = np.array([0 if one is None else to_uint64_seed(one) for one in given], np.uint64)
        return seeds, np.array([one is not None for one in given])


def _batch_space(space: Space[Any], size: int) -> Space[Any]:
    """Gymnasium's `batch_space`, without a copy of a discrete space's bounds for each table."""
    batched = batch_space(space, size)
    if isinstance(batched, MultiDiscrete):
        batched.nvec = np.broadcast_to(batched.nvec[0], size)
        batched.start = np.broadcast_to(batched.start[0], size)
    return batched


def _read_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    modes = {name: one for one in AutoresetMode for name in (one.value, one.name)}
    return modes[checks.known("autoreset_mode", mode, modes)]
