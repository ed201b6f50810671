"""Whether a model trained behind `VecNormalize`, and what that did to its learned values.

A model's file does not say so. The signs are in the observations that the model kept.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from reddog_env.core.arrays import as_state
from reddog_env.games import Game
from reddog_env.unwrapping import Change, Layer, Unwrapped


class UnknownScale(Exception):
    """Why a model's values cannot be turned into rewards."""


def normalizer_of(model: object, found: Unwrapped | None) -> Any:
    """The `VecNormalize` in the model's env, or else the one that it kept. It may have none."""
    if found:
        return next(iter(found.normalizers), None)
    return getattr(model, "get_vec_normalize_env", lambda: None)()


def kept_originals(model: object) -> bool:
    """Only `VecNormalize` makes a model without a replay buffer keep original observations."""
    kept = getattr(model, "_last_original_obs", None) is not None
    return kept and not getattr(model, "buffer_size", None)


def lost_history(model: object, found: Unwrapped) -> list[Layer]:
    """Loading an off-policy model onto an env erases the only sign that it used `VecNormalize`."""
    space = getattr(model, "observation_space", None)
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    if (
        getattr(model, "_last_obs", None) is not None
        or getattr(model, "_last_original_obs", None) is None
        or kept_originals(model)
        or found.normalizers
        or not any(isinstance(part, spaces.Box) for part in parts)  # No others can be normalised.
    ):
        return []
    problem = (
        "nothing shows whether the model trained behind VecNormalize, since it was loaded onto a "
        "new env: load it without one and name the game, or attach its VecNormalize, or pass "
        "ignore_wrappers=True if it had none"
    )
    return [Layer("VecNormalize", Change.UNKNOWN, problem)]


def reward_scale(model: object, game: Game, found: Unwrapped | None) -> float:
    """What turns the model's values into the game's rewards. `found` describes its env."""
    if found and (changed := found.first(Change.REWARDS)):
        raise UnknownScale(f"in its env, {changed}")
    normalizer = normalizer_of(model, found)
    if normalizer and normalizer.norm_reward:
        return _scale_of(normalizer, game, getattr(model, "num_timesteps", 0))
    if normalizer and not normalizer.training:
        raise UnknownScale(
            "norm_reward may have been switched off after training; set the VecNormalize's "
            "training and norm_reward as they were then"
        )
    if not normalizer and (kept_originals(model) or (not found and _kept_one_twice(model))):
        raise UnknownScale(
            "it may have learned from normalised rewards; load it onto the env that it trained "
            "on, or use --vec-normalize"
        )
    return 1


def _scale_of(normalizer: Any, game: Game, steps: int) -> float:
    scale = float(np.sqrt(normalizer.ret_rms.var + normalizer.epsilon))
    if not normalizer.normalize_reward.__module__.startswith("stable_baselines3."):
        raise UnknownScale(f"{type(normalizer).__name__} normalises rewards in its own way")
    if normalizer.ret_rms.count < max(steps, 1):
        raise UnknownScale("its VecNormalize has not seen the rewards of its training")
    if game.largest_reward > normalizer.clip_reward * scale:
        raise UnknownScale("its VecNormalize clips the largest rewards")
    return scale


def _kept_one_twice(model: object) -> bool:
    """With a replay buffer, the "original" observation is the one before the last, unless a
    `VecNormalize` gave it. So it takes chance, or that wrapper, to make the two the same.
    """
    last, original = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    if last is None or original is None:
        return False
    return all(map(np.array_equal, as_state(last).values(), as_state(original).values()))
