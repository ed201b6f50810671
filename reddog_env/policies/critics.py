"""The scale on which a Stable-Baselines3 model's values can be held against the true ones."""

from typing import Any, NamedTuple

import numpy as np

from reddog_env.arrays import as_state
from reddog_env.games import Game
from reddog_env.layers import kinds_of, layers_of
from reddog_env.policies.views import kept_originals

_SUPPLY = "attach its VecNormalize, or use --vec-normalize"


class Scale(NamedTuple):
    factor: float | None
    """What turns the model's values into rewards; None if nothing can."""
    note: str = ""


def reward_scale(model: Any, game: Game) -> Scale:
    envs = model.get_env() if hasattr(model, "get_env") else None
    for layer in layers_of(envs):
        if kinds_of(layer) & {"RewardWrapper", "NormalizeReward"}:
            return Scale(None, f"It learned from rewards that {type(layer).__name__} had changed.")
    normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normalizer is not None:
        return _normalized(normalizer, game) if normalizer.norm_reward else Scale(1.0)
    if kept_originals(model):
        return Scale(None, f"It may have learned from normalised rewards: {_SUPPLY}.")
    if envs is None and _saw_the_same_twice(model):
        return Scale(
            1.0, f"If it learned from normalised rewards, these figures are off: {_SUPPLY}."
        )
    return Scale(1.0)


def _normalized(normalizer: Any, game: Game) -> Scale:
    factor = float(np.sqrt(normalizer.ret_rms.var + normalizer.epsilon))
    if normalizer.ret_rms.count < 1:
        return Scale(None, "Its VecNormalize has seen no rewards, so their scale is not known.")
    if game.largest_reward > normalizer.clip_reward * factor:
        return Scale(None, "Its VecNormalize clips the largest rewards, which no scale can undo.")
    return Scale(factor, f"Its values are multiplied by {factor:.3g}, to undo VecNormalize.")


def _saw_the_same_twice(model: Any) -> bool:
    """With a replay buffer, the "original" observation is the one before the last, unless a
    `VecNormalize` gave it. So it takes chance, or that wrapper, to make the two the same.
    """
    last, original = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    if last is None or original is None:
        return False
    return all(
        np.array_equal(one, as_state(original)[name]) for name, one in as_state(last).items()
    )
