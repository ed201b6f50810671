"""The scale on which a Stable-Baselines3 model's values can be held against the true ones."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reddog_env.audit.findings import Audit, Change
from reddog_env.core.arrays import as_state
from reddog_env.games import Game
from reddog_env.policies.models.views import kept_originals

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize

_SUPPLY = "attach its VecNormalize, or use --vec-normalize"


class Scale(NamedTuple):
    factor: float | None
    """What turns the model's values into rewards; None if nothing can."""
    note: str = ""


def reward_scale(model: object, game: Game, found: Audit | None) -> Scale:
    """`found` is the audit of the model's env, if it has one."""
    changed = found and found.first(Change.REWARDS | Change.EPISODES)
    if changed:
        return Scale(None, f"Its values cannot be judged: in its env, {changed}.")
    layers = found.repeatable if found else [getattr(model, "normalizer", None)]
    scaling = [layer for layer in layers if layer and vars(layer).get("norm_reward")]
    if len(scaling) > 1:
        return Scale(None, "Its values cannot be judged: its rewards were normalised twice.")
    if scaling:
        return _normalized(scaling[0], game)
    normalizer = getattr(model, "get_vec_normalize_env", lambda: None)()
    if normalizer is not None:
        if normalizer.training:
            return Scale(1.0)
        return Scale(1.0, "If norm_reward was switched off after training, these figures are off.")
    if kept_originals(model):
        return Scale(None, f"It may have learned from normalised rewards: {_SUPPLY}.")
    if found is None and _saw_the_same_twice(model):
        return Scale(
            1.0, f"If it learned from normalised rewards, these figures are off: {_SUPPLY}."
        )
    return Scale(1.0)


def _normalized(normalizer: "VecNormalize", game: Game) -> Scale:
    if not normalizer.normalize_reward.__module__.startswith("stable_baselines3."):
        return Scale(None, f"{type(normalizer).__name__} normalises rewards in a way of its own.")
    factor = float(np.sqrt(normalizer.ret_rms.var + normalizer.epsilon))
    if normalizer.ret_rms.count < 1:
        return Scale(None, "Its VecNormalize has seen no rewards, so their scale is not known.")
    if game.largest_reward > normalizer.clip_reward * factor:
        return Scale(None, "Its VecNormalize clips the largest rewards, which no scale can undo.")
    return Scale(factor, f"Its values are multiplied by {factor:.3g}, to undo VecNormalize.")


def _saw_the_same_twice(model: object) -> bool:
    """With a replay buffer, the "original" observation is the one before the last, unless a
    `VecNormalize` gave it. So it takes chance, or that wrapper, to make the two the same.
    """
    last, original = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    if last is None or original is None:
        return False
    return all(
        np.array_equal(one, as_state(original)[name]) for name, one in as_state(last).items()
    )
