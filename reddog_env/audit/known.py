"""The wrappers and batches that are recognised.

A layer is recognised by who wrote the methods that play it, so a subclass that only adds to a known
wrapper is known too. Classes go by name, so that no library need be loaded to tell.
"""

from typing import Literal

from reddog_env.audit.findings import Change, Env
from reddog_env.games import Game

_LIBRARIES = {"gymnasium", "stable_baselines3", "reddog_env", "reddog_agents"}
PLAYING_METHODS = "step", "step_async", "step_wait", "reset", "action_masks", "env_method"

_ONLOOKERS = (
    *("Wrapper", "VectorWrapper", "VecEnv", "VecEnvWrapper", "OrderEnforcing", "PassiveEnvChecker"),
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics", "RecordRegret", "RecordVectorRegret"),
    *("RecordVideo", "VecVideoRecorder", "HumanRendering", "RenderCollection", "VecCheckNan"),
    *("Autoreset", "DictInfoToList", "ArrayConversion", "NumpyToTorch"),
)
_CHANGES = {
    **dict.fromkeys(_ONLOOKERS, Change.NOTHING),
    **dict.fromkeys(("ActionWrapper", "VectorActionWrapper"), Change.ACTIONS),
    **dict.fromkeys(("ObservationWrapper", "VectorObservationWrapper"), Change.OBSERVATIONS),
    **dict.fromkeys(("RewardWrapper", "VectorRewardWrapper"), Change.REWARDS),
    "NormalizeReward": Change.REWARDS,
    "VecNormalize": Change.NORMALIZES,
    "VecFrameStack": Change.STACKS,
}
"""By the class that wrote a playing method."""


def kinds_of(layer: object) -> set[str]:
    return {kind.__name__ for kind in type(layer).__mro__}


def known_changes(layer: Env, game: Game | None) -> tuple[Change, bool]:
    """What a wrapper is known to change, and whether that is all that it can change."""
    name, authors = _library_name(type(layer)), _authors(layer)
    if None not in authors:
        if name == "ClipAction":  # The continuous games clip in the same way.
            return Change.NOTHING, True
        if name in ("FlattenObservation", "DtypeObservation", "RescaleAction"):
            if _keeps_spaces(layer):
                return Change.NOTHING, True
            if name == "FlattenObservation":
                return Change.FLATTENS, True
    changes = Change.NOTHING
    for author in authors:
        changes |= _CHANGES.get(author or "", Change.NOTHING)
    if "TimeLimit" in authors:
        changes |= limit_changes(vars(layer)["_max_episode_steps"], game)
    return changes, authors <= {*_CHANGES, "TimeLimit"}


def limit_changes(limit: int | None, game: Game | None) -> Change:
    if limit is None or (game and (limit == game.time_limit or limit >= game.most_steps)):
        return Change.NOTHING
    return Change.TRUNCATES


def batch_kind(env: object) -> Literal["ours", "in this process", "in other processes"] | None:
    """Where the tables of an unwrapped env are. None if it plays by code that is not known."""
    authors = _authors(env) - {"VecEnv"}
    if authors and authors <= {"RedDogEnv", "RedDogVectorEnv", "RedDogVecEnv", "PlayerEnv"}:
        return "ours"
    if authors in ({"SyncVectorEnv"}, {"DummyVecEnv"}):
        return "in this process"
    return "in other processes" if authors in ({"AsyncVectorEnv"}, {"SubprocVecEnv"}) else None


def _authors(layer: object) -> set[str | None]:
    """The library classes that wrote its playing methods, with None for anybody else's."""
    authors: set[str | None] = set()
    for method in PLAYING_METHODS:
        owners = [kind for kind in type(layer).__mro__ if method in vars(kind)]
        if method in getattr(layer, "__dict__", ()):
            authors.add(None)
        elif owners:
            authors.add(_library_name(owners[0]))
    return authors


def _library_name(kind: type) -> str | None:
    return kind.__name__ if kind.__module__.partition(".")[0] in _LIBRARIES else None


def _keeps_spaces(layer: Env) -> bool:
    names = "observation_space", "action_space"
    return all(getattr(layer, name) == getattr(vars(layer)["env"], name) for name in names)
