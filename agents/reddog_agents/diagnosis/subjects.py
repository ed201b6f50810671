"""Makes a `train(env_id, steps, seed)` of a preset, a Stable-Baselines3 class or a learner."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from reddog_agents.importing import is_reference, is_sb3, resolve
from reddog_agents.training.loop import run_unwatched
from reddog_agents.training.recipes import PRESETS, Recipe, first_argument, recipe_for
from reddog_env import PolicyLike
from reddog_env.core import checks
from reddog_env.games import IDS, make_game

DEFAULT_STEPS = 20_000


class Subject(NamedTuple):
    train: Callable[[str, int, int], PolicyLike]
    steps: int = DEFAULT_STEPS
    continuous: bool = False


def subject_for(target: str | Callable[..., Any], settings: Mapping[str, Any]) -> Subject:
    """A function gets `settings` as keywords."""
    if isinstance(target, str) and not is_reference(target):
        return _preset(target, settings)
    algorithm = resolve(target) if isinstance(target, str) else target
    if not callable(algorithm):
        raise ValueError(f"{target} is no function, and no Stable-Baselines3 class")
    if not (is_sb3(algorithm) or first_argument(algorithm) == "envs"):
        return Subject(partial(algorithm, **settings))
    # Only the algorithms that need continuous actions can add noise to them.
    continuous = "action_noise" in inspect.signature(algorithm).parameters
    recipe = recipe_for(target, make_game("RedDogFlat-v0"), None, settings)
    return Subject(partial(_train, recipe), continuous=continuous)


def _preset(name: str, settings: Mapping[str, Any]) -> Subject:
    """With the settings of its first game."""
    presets = PRESETS[checks.known("agent", name.lower(), PRESETS)]
    game_name, preset = next(iter(presets.items()))
    if not preset.get("flat", True):
        raise ValueError(f"{name} cannot read the flat observations of a probe table")
    game = next(kind(flat=True) for kind, _ in IDS.values() if kind.name == game_name)
    recipe = recipe_for(name, game, None, settings)
    return Subject(partial(_train, recipe), recipe.steps, game.actions.continuous)


def _train(recipe: Recipe, env_id: str, steps: int, seed: int) -> Any:
    return run_unwatched(replace(recipe, steps=steps), make_game(env_id), seed)
