"""Stable-Baselines3's `VecEnv`, on the batched tables of the Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from reddog_env.core.arrays import Bools, rows_of
from reddog_env.core.streams import split_seed
from reddog_env.env import NO_HAND, stacked_cards
from reddog_env.games import DEFAULT_ID, make_game
from reddog_env.infos import Hands, Info
from reddog_env.vector import RedDogVectorEnv


class _Batch(RedDogVectorEnv):
    """A same-step batch whose `info["tables"]` is Stable-Baselines3's list of infos."""

    def _quick_settlements(self) -> None:
        """That shortcut builds Gymnasium's infos, so it is not taken."""

    def _restart(self, over: Bools, hands: Hands) -> Info:
        cards = map(self.game.cards_dealt.__getitem__, hands.deals.tolist())
        infos = [
            {"first": a, "second": b, "third": c, "raise": raised, "TimeLimit.truncated": False}
            for (a, b, c), raised in zip(cards, hands.raised.tolist(), strict=True)
        ]
        if finished := over.nonzero()[0].tolist():
            rows = rows_of(over)
            for row, seen in zip(finished, self._tables.observations(self.game, rows), strict=True):
                infos[row]["terminal_observation"] = seen
            self._start(rows)
        return {"tables": infos}


class RedDogVecEnv(VecEnv):
    """`n_envs` tables of one game: `PPO("MlpPolicy", RedDogVecEnv("RedDog-v0", 8192, decks=6))`.

    There are no env objects inside. The attributes of a table are its `game`, `render_mode`,
    `max_episode_steps`, its spaces and whatever `set_attr` gave it. Its methods are `action_masks`
    and `render`.
    """

    def __init__(
        self,
        env_id: str = DEFAULT_ID,
        n_envs: int = 1,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.game = make_game(env_id, **options)
        self.batch: Any = _Batch(
            n_envs, env_id, "SameStep", render_mode, max_episode_steps=max_episode_steps, **options
        )
        self.max_episode_steps = self.batch.max_episode_steps
        self._fixed: dict[str, Any] = {
            "game": self.game,
            "render_mode": render_mode,
            "max_episode_steps": self.max_episode_steps,
            "observation_space": self.batch.single_observation_space,
            "action_space": self.batch.single_action_space,
            "action_masks": self._action_masks,
        }
        self._given: dict[str, dict[int, Any]] = {}
        super().__init__(n_envs, self._fixed["observation_space"], self._fixed["action_space"])
        self.metadata["render_fps"] = self.batch.metadata["render_fps"]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seeds for the next reset, far apart: runs with neighbouring seeds share no cards."""
        first = super().seed(None)[0] if seed is None else seed
        self._seeds = split_seed(first or 0, self.num_envs).tolist()
        return list(self._seeds)

    def reset(self) -> VecEnvObs:
        stacks = [stacked_cards(self.game, one) if one else () for one in self._options]
        observations, _ = self.batch.reset(seed=self._seeds)
        for cards in set(stacks) - {()}:
            options = {"cards": cards, "reset_mask": np.array([one == cards for one in stacks])}
            observations, _ = self.batch.reset(seed=self._seeds, options=options)
        self.reset_infos = [NO_HAND.copy() for _ in range(self.num_envs)]
        self._reset_seeds()
        self._reset_options()
        return observations  # type: ignore[no-any-return]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        infos = info["tables"]
        if self.max_episode_steps:
            for row in (truncated & ~terminated).nonzero()[0]:
                infos[row]["TimeLimit.truncated"] = True
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = list(self._get_indices(indices))
        if attr_name in self._fixed:
            return [self._fixed[attr_name]] * len(rows)
        given = self._given.get(attr_name, {})
        if any(row not in given for row in rows):
            raise AttributeError(f"a Red Dog table has no attribute {attr_name!r}")
        return [given[row] for row in rows]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        if attr_name in self._fixed or attr_name in self.game.options:
            raise AttributeError(f"{attr_name} is fixed when the env is made: make another")
        given = self._given.setdefault(attr_name, {})
        given.update(dict.fromkeys(self._get_indices(indices), value))

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Any]:
        if method_name not in ("action_masks", "render"):
            raise AttributeError(
                f"a Red Dog table has no method {method_name!r}, only action_masks and render"
            )
        answers = getattr(self.batch, method_name)(*args, **kwargs)
        return [None if answers is None else answers[row] for row in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def close(self) -> None:
        self.batch.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if type(self.batch) is RedDogVectorEnv:  # Pickled by 0.1.0.
            self.batch.__class__, self.batch.autoreset_mode = _Batch, AutoresetMode.SAME_STEP

    def _action_masks(self) -> Bools:
        masks: Bools = self.batch.action_masks()
        return masks
