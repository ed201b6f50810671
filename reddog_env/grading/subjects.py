"""Finds the game that an id or an env stands for."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import gymnasium as gym

from reddog_env.games import Game, make_game

_CHANGING = {
    *("ObservationWrapper", "ActionWrapper", "RewardWrapper", "TimeLimit", "VecFrameStack"),
    *("VectorObservationWrapper", "VectorActionWrapper", "VectorRewardWrapper", "VecNormalize"),
    *("FrameStackObservation", "DelayObservation", "NormalizeReward", "MaxAndSkipObservation"),
}
_KNOWN_FOR_MODELS = {"FlattenObservation", "VecFrameStack", "VecNormalize"}


class VecEnv(Protocol):
    """Stable-Baselines3's kind of env."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]: ...


EnvLike: TypeAlias = str | gym.Env[Any, Any] | gym.vector.VectorEnv | VecEnv
"""An id, or a single or batched env."""


def game_of(env: EnvLike, options: dict[str, Any], policy: Any = None) -> Game:
    """An env is refused if its wrappers would make `policy` play another game than the key's."""
    if isinstance(env, str):
        return make_game(env, **options)
    if options:
        raise ValueError(f"an env brings its own options: leave out {', '.join(options)}")
    layers = list(_layers(env))
    # A model brings its own view of the game, which is checked when it is bound.
    allowed = _KNOWN_FOR_MODELS if hasattr(policy, "get_env") else set()
    for layer in layers:
        kinds = {kind.__name__ for kind in type(layer).__mro__}
        if (kinds & _CHANGING and not kinds & allowed) or vars(layer).get("max_episode_steps"):
            raise ValueError(
                f"{type(layer).__name__} changes what is seen, done or won in this env, and the "
                "key is for the game as it is: name the game by its id"
            )
    core = layers[-1]
    games = core.get_attr("game") if hasattr(core, "get_attr") else [getattr(core, "game", None)]
    if not isinstance(games[0], Game) or len(set(games)) > 1:
        raise TypeError(f"name the game by its id, or by an env of one game, not by {env!r}")
    return games[0]


def _layers(env: Any) -> Iterator[Any]:
    """From the outside in."""
    yield env
    parts = getattr(env, "__dict__", {})
    if (inner := parts.get("env") or parts.get("venv") or parts.get("envs", [None])[0]) is not None:
        yield from _layers(inner)
