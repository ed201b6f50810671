"""The one type of policy that the grader knows. Everything else is adapted to it at the edge."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from reddog_env.audit.findings import Audit, Env
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Ints, State
from reddog_env.core.streams import Numbers
from reddog_env.games import Game


class Memory(Enum):
    """What a policy's answer may depend on, beside the observation."""

    NONE = auto()
    """Nothing: it may be asked about any states, in any order."""
    UNKNOWN = auto()
    """It may have a memory, which we have no way to clear."""
    OUT_OF_REACH = auto()
    """It may have a memory, and has a `reset()` that is not ours to call."""
    TOLD = auto()
    """It may have a memory, and its `predict` is told after `reset` that episodes begin."""
    RESETTABLE = auto()
    """It may have a memory, and has a `reset()` of its own, which is called for each episode."""
    PER_EPISODE = auto()
    """It remembers one episode at a time, until `reset`."""
    PER_TABLE = auto()
    """It remembers an episode for each row of its batch, until `reset`."""

    @property
    def is_certain(self) -> bool:
        """Whether it is known to have one."""
        return self in (Memory.PER_EPISODE, Memory.PER_TABLE)

    @property
    def can_reset(self) -> bool:
        return self.is_certain or self in (Memory.TOLD, Memory.RESETTABLE)


class Values(NamedTuple):
    """What a policy has learned of the states' worth."""

    q: Callable[[State], Floats] | None = None
    critic: Callable[[State], Floats] | None = None
    """Its estimates of its own state values."""
    gamma: float | None = None
    """The discount that it learned with, if it says."""
    note: str = ""
    """What must be said beside its values, or why they cannot be read."""


def nothing_to_reset() -> None:
    pass


@dataclass(frozen=True)
class Policy:
    """`choose` gives, for a batch of states, the raises that it may make and their chances."""

    choose: Callable[[State], Choices]
    memory: Memory = Memory.UNKNOWN
    reset: Callable[[], None] = nothing_to_reset
    """Tells it that new episodes begin."""
    act_one: Callable[[Any], float] | None = None
    """Its raise on one observation, if that is quicker than a batch of one."""
    values: Values = Values()  # noqa: RUF009  It cannot be changed.

    def choose_afresh(self, states: State) -> Choices:
        """`choose`, as if each state began an episode."""
        self.reset()
        return self.choose(states)


class RecordedEpisodes(NamedTuple):
    """The decisions of some episodes, one whole episode after another."""

    starts: Ints
    """Where each episode begins."""
    raised: Floats
    choices: Choices


@dataclass(frozen=True, kw_only=True)
class Recording(Policy):
    """Stands in for a policy in the episodes that it once played, and can do nothing else."""

    episodes: Callable[[Numbers], RecordedEpisodes]
    """Its decisions in the episodes of these seeds."""


class Attachment(NamedTuple):
    """The env that a model is attached to, and its audit. Both are None if it has no env."""

    env: Env | None
    audit: Audit | None


@dataclass(frozen=True)
class Adapter:
    """A policy that waits to be told its game: what `table`, `batched` and the like return."""

    bind: Callable[[Game], Policy]
    attachment: Attachment | None = None
    """For a model that has Stable-Baselines3's `get_env`."""


class Model(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    @property
    def predict(self) -> Callable[..., Any]: ...


PolicyLike: TypeAlias = Callable[[Any], Any] | Model | Adapter | str | NDArray[Any]
"""A function from an observation to an action, a model, an adapter, a built-in's name, or an array
of actions."""
