"""What an audit can find in an env."""

from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any, NamedTuple, Protocol, TypeAlias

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
