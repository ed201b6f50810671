"""Finds the game that an id or an env stands for."""

from typing import Any, Protocol, TypeAlias

import gymnasium as gym

from reddog_env.games import Game, make_game
from reddog_env.layers import kinds_of, layers_of

_ONLOOKERS = {
    *("Monitor", "VecMonitor", "VecCheckNan", "VecVideoRecorder", "Autoreset", "DictInfoToList"),
    *("RecordEpisodeStatistics", "RecordVideo", "RecordRegret", "RecordVectorRegret"),
    *("OrderEnforcing", "PassiveEnvChecker", "HumanRendering", "RenderCollection"),
}
"""Wrappers that are known to leave the game as it is."""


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
    *wrappers, core = list(layers_of(env)) or [None]
    # A model's own env is checked, with its view of the game, when the model is bound.
    is_its_own = hasattr(policy, "get_env") and policy.get_env() is env
    for layer in (*wrappers, core):
        is_batch = layer is core or "envs" in vars(layer)
        harmless = is_batch or is_its_own or type(layer).__name__ in _ONLOOKERS
        flattens = "FlattenObservation" in kinds_of(layer) and hasattr(policy, "get_env")
        limit = "TimeLimit" in kinds_of(layer) or getattr(layer, "max_episode_steps", None)
        if limit or not (harmless or flattens):
            raise ValueError(
                f"{type(layer).__name__} changes, or may change, what is seen, done or won in this "
                "env, and the key is for the game as it is: name the game by its id"
            )
    games = core.get_attr("game") if hasattr(core, "get_attr") else [getattr(core, "game", None)]
    if not isinstance(games[0], Game) or len(set(games)) > 1:
        raise TypeError(f"name the game by its id, or by an env of one game, not by {env!r}")
    return games[0]
