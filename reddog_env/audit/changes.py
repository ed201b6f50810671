"""What a wrapper can do to a game."""

from enum import Flag, auto
from typing import NamedTuple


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
