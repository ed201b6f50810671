"""What an audit can find in an env, and the wrappers and batches that it recognises.

A layer is recognised by who wrote the methods that play it, so a subclass that only adds to a known
wrapper is known too. Classes go by name, so that no library need be loaded to tell.
"""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import gymnasium as gym
from gymnasium.vector import VectorEnv

from reddog_env.games import Game


class Change(Flag):
    NOTHING = 0
    ACTIONS = auto()
    OBSERVATIONS = auto()
    REWARDS = auto()
    EPISODES = auto()
    """Which cards an episode begins with, or when it ends."""
    MASKS = auto()
    FLATTENS = auto()
    """It lays observations out as Gymnasium's `FlattenObservation` does."""
    NORMALIZES = auto()
    """It is a `VecNormalize`, whose work on observations can be repeated."""
    STACKS = auto()
    """It is a `VecFrameStack`, whose work can be repeated."""
    TRUNCATES = auto()
    """It is a time limit that some episodes reach."""
    UNKNOWN = auto()
    """It could not be shown either to change the game or to leave it alone."""


_WORDS = {
    Change.ACTIONS: "the actions",
    Change.OBSERVATIONS | Change.FLATTENS | Change.NORMALIZES | Change.STACKS: "the observations",
    Change.REWARDS: "the rewards",
    Change.EPISODES: "how episodes begin or end",
    Change.TRUNCATES: "when episodes end, by a time limit",
    Change.MASKS: "the action masks",
}


class Finding(NamedTuple):
    """What one layer of an env changes."""

    name: str
    changes: Change
    doubt: str = ""
    """Why it is `UNKNOWN`."""

    def __str__(self) -> str:
        changed = [words for kinds, words in _WORDS.items() if kinds & self.changes]
        if changed:
            return f"{self.name} changes {' and '.join(changed)}"
        return f"{self.name} may change the game, and cannot be checked ({self.doubt})"


class VecEnv(Protocol):
    """Stable-Baselines3's kind of env."""

    def get_attr(self, attr_name: str, indices: None = None) -> list[Any]: ...


Env: TypeAlias = gym.Env[Any, Any] | VectorEnv | VecEnv
EnvLike: TypeAlias = str | Env
"""An id, or a single or batched env."""


@dataclass
class Audit:
    games: set[Game] = field(default_factory=set)
    """Those that its tables play: none if it is not one of ours, or cannot be seen into."""
    findings: list[Finding] = field(default_factory=list)
    """From the inside out."""
    repeatable: list[Any] = field(default_factory=list)
    """Its `VecNormalize` and `VecFrameStack` layers, from the inside out."""

    def first(self, changes: Change) -> Finding | None:
        """The innermost layer that makes any of these changes, with only those named."""
        for finding in self.findings:
            if finding.changes & changes:
                return finding._replace(changes=finding.changes & changes)
        return None

    def only_game(self, remedy: str) -> Game:
        if len(self.games) > 1:
            raise ValueError(f"these envs play different games: {remedy}")
        if not self.games:
            raise TypeError(f"this is not an env of one game of ours. {self.findings[0]}: {remedy}")
        return next(iter(self.games))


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
            inner, names = vars(layer)["env"], ("observation_space", "action_space")
            if all(getattr(layer, space) == getattr(inner, space) for space in names):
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
    if authors and authors <= {
        "RedDogEnv",
        "RedDogVectorEnv",
        "RedDogVecEnv",
        "PlayerEnv",
        "ChecklistEnv",
        "ProbeEnv",
    }:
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
