"""The native Gymnasium vector environment behind `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import MultiDiscrete, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from reddog_env import checks
from reddog_env.arrays import ALL, Bools, Floats, Ints, Rows, State, look_up, rows_of, unbatch
from reddog_env.env import stacked_cards
from reddog_env.games import DEFAULT_ID, OneHand, make_game
from reddog_env.rendering import METADATA, Renderer
from reddog_env.rules import CARD_TABLE
from reddog_env.scene import Scene, scene_of
from reddog_env.streams import Numbers, Streams, check_seed, spread_out

MAX_ENVS = 2**23
_SAME_STEP = AutoresetMode.SAME_STEP

Hands = tuple[Ints, Floats]
"""For each table, the `CARD_TABLE` row of the hand just settled and its raise; zeros for none."""
Info = dict[str, Any]
Step = tuple[Any, Floats, Bools, Bools, Info]


class RedDogVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` tables in NumPy arrays, behaving as a `SyncVectorEnv` of `RedDogEnv` would.

    With a list of seeds, each table gets the very cards that a single env gets from its seed.
    A call that is refused changes nothing at any table.
    """

    metadata = METADATA

    def __init__(
        self,
        num_envs: int = 1,
        env_id: str = DEFAULT_ID,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_ENVS)
        self.game = make_game(env_id, **options)
        self.autoreset_mode = _read_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.single_observation_space = self.game.observation_space()
        self.single_action_space = self.game.actions.space()
        self.observation_space = _batch_space(self.single_observation_space, self.num_envs)
        self.action_space = _batch_space(self.single_action_space, self.num_envs)
        seeds = np.random.default_rng().integers(2**64, size=self.num_envs, dtype=np.uint64)
        self._tables = self.game.tables(Streams(seeds))
        self._over: Bools = np.zeros(self.num_envs, bool)
        self._ends_at_zero = isinstance(self.game, OneHand) and not self.game.flat
        self._everyone = ~self._over
        self._dealt = False
        self._shown: Hands | None = None

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        cards = stacked_cards(self.game, options or {}, "reset_mask")
        mask = self._read_mask((options or {}).get("reset_mask"))
        if seed is not None:
            seeds, given = self._read_seeds(seed)
            self._tables.streams.seed(rows_of(mask & given), seeds[mask & given])
        self._tables.start(rows_of(mask), cards)
        self._over = self._over & ~mask
        self._dealt, shown = True, self._shown
        # Tables that were not reset go on showing their last hand.
        observations = self._show(shown and (shown[0] * ~mask[:, None], shown[1] * ~mask))
        return observations, _info(self._no_hands(), mask)

    def step(self, actions: Any) -> Step:
        if not self._dealt:
            raise ResetNeeded("step() came before the first reset: call reset()")
        raises = self.game.actions.read_batch(actions, self.num_envs)
        if self.autoreset_mode is _SAME_STEP:
            rewards, over, hands = self._play(ALL, raises)
            hands, info = self._restart(over, hands)
        else:
            rewards, over, hands = self._play_or_restart(raises)
            self._over, info = over.copy(), _info(hands, self._everyone)
        return self._show(hands), rewards, over, np.zeros(self.num_envs, bool), info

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

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _play(self, rows: Rows, raises: Floats) -> tuple[Floats, Bools, Hands]:
        deals, raised, rewards, over = self._tables.play(rows, raises)
        return rewards, over, (look_up(CARD_TABLE, deals), raised)

    def _play_or_restart(self, raises: Floats) -> tuple[Floats, Bools, Hands]:
        """Play on, except at the tables whose episode the last step ended."""
        if not np.count_nonzero(self._over):
            return self._play(ALL, raises)
        if self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"step() came after the episode ended in env {self._over.argmax()}: "
                'call reset(options={"reset_mask": terminated})'
            )
        rewards, over = np.zeros(self.num_envs), np.zeros_like(self._over)
        cards, raised = self._no_hands()
        rows = (~self._over).nonzero()[0]
        rewards[rows], over[rows], (cards[rows], raised[rows]) = self._play(rows, raises[rows])
        self._tables.start(rows_of(self._over))
        return rewards, over, (cards, raised)

    def _restart(self, over: Bools, hands: Hands) -> tuple[Hands, Info]:
        """Reset the tables that have just finished, and move their hands to `final_info`."""
        rows = rows_of(over)
        if rows is not ALL and not over.any():
            return hands, _info(hands, self._everyone)
        last_seen = self._last_seen(rows)
        self._tables.start(rows)
        final = self._no_hands()
        if rows is ALL:
            hands, final = final, hands
        else:
            for part, final_part in zip(hands, final, strict=True):
                final_part[rows], part[rows] = part[rows], 0
        info = _info(hands, self._everyone)
        info["final_obs"], info["_final_obs"] = last_seen, over.copy()
        info["final_info"], info["_final_info"] = _info(final, over), over.copy()
        return hands, info

    def _last_seen(self, rows: Rows) -> Any:
        """Gymnasium's layout for `final_obs`: an array of objects, None but for `rows`."""
        if rows is ALL and self._ends_at_zero:
            return np.zeros(self.num_envs, object)
        seen = unbatch(self.game.observe(self._tables.state(rows)))
        objects = np.empty(self.num_envs, object)
        objects[rows] = np.fromiter(seen, object, len(seen))
        return objects

    def _show(self, hands: Hands | None) -> Any:
        if self.render_mode:
            self._shown = hands
        if self.render_mode == "human":
            self.render()
        return self.game.observe(self._tables.state())

    def _scenes(self) -> list[Scene]:
        states, infos = self.state(), _info(self._shown or self._no_hands(), self._everyone)
        columns = unbatch(states), self._tables.deals, unbatch(infos), self._over
        return [scene_of(self.game, *table) for table in zip(*columns, strict=True)]

    def _no_hands(self) -> Hands:
        return np.zeros((self.num_envs, 4), np.int64), np.zeros(self.num_envs)

    def _read_mask(self, given: Any) -> Bools:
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

    def _read_seeds(self, seed: Any) -> tuple[Numbers, Bools]:
        """A seed for each table, and whether it was given one."""
        if np.ndim(seed) == 0:
            seeds = spread_out(seed, self.num_envs)
            super().reset(seed=int(seed))
            return seeds, self._everyone
        if len(seed) != self.num_envs:
            raise ValueError(f"a list of seeds must hold {self.num_envs}, not {len(seed)}")
        seeds = np.array([0 if one is None else check_seed(one) for one in seed], np.uint64)
        return seeds, np.array([one is not None for one in seed])


def _batch_space(space: Space[Any], size: int) -> Space[Any]:
    """Gymnasium's, less the copy of a discrete space's bounds that it keeps for every table."""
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


def _info(hands: Hands, mask: Bools) -> Info:
    cards, raised = hands
    return {
        "first": cards[:, 0],
        "_first": mask.copy(),
        "second": cards[:, 1],
        "_second": mask.copy(),
        "third": cards[:, 2],
        "_third": mask.copy(),
        "raise": raised,
        "_raise": mask.copy(),
    }
