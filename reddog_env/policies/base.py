"""The one type of policy that the grader knows. Everything else is adapted to it at the edge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from reddog_env.actions import Choices
from reddog_env.arrays import Floats, Ints, State
from reddog_env.games import Game
from reddog_env.streams import Numbers


class Script(NamedTuple):
    """The decisions of some episodes, one whole episode after another."""

    starts: Ints
    """Where each episode begins."""
    raised: Floats
    choices: Choices


@dataclass(frozen=True)
class Policy:
    """`choose` gives, for a batch of states, the raises that it may make and their chances."""

    choose: Callable[[State], Choices]
    pure: bool = False
    """Known to give the same answer whenever it is asked, so that it need not be asked twice."""
    remembers: bool = False
    """Known to have a memory."""
    forget: Callable[[], None] | None = None
    """Tells it that new episodes begin, if it can be told."""
    can_restart: bool = False
    """Whether `forget` reaches any memory that it may have."""
    side_by_side: bool = False
    """If it has a memory, it keeps one for each row of the batch."""
    raise_on: Callable[[Any], float] | None = None
    """Its raise on one observation, if that is quicker than a batch of one."""
    refusal: str = ""
    """What to say if it turns out to have a memory, where it could not be played rightly."""
    q_values: Callable[[State], Floats] | None = None
    critic: Callable[[State], Floats] | None = None
    """Its estimates of its own state values."""
    gamma: float | None = None
    """The discount that it learned with, if it says."""
    critic_note: str = ""
    """What must be said beside its values, or why they cannot be read."""
    witness: Callable[[Numbers, Script], None] | None = None
    """Is shown the seeds of the episodes that it has played, and its decisions in them."""
    script: Callable[[Numbers], Script] | None = None
    """If it is only a record: its decisions in the episodes of these seeds."""

    def choose_afresh(self, states: State) -> Choices:
        """`choose`, as if each state began an episode."""
        if self.forget:
            self.forget()
        return self.choose(states)


@dataclass(frozen=True)
class Adapter:
    """A policy that waits to be told its game: what `table`, `batched` and the like return."""

    bind: Callable[[Game], Policy]


class Model(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    @property
    def predict(self) -> Callable[..., Any]: ...


PolicyLike: TypeAlias = Callable[[Any], Any] | Model | Adapter | str | NDArray[Any]
"""A function from an observation to an action, a model, an adapter, a built-in's name, or an array
of actions."""
