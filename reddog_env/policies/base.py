"""`Policy`, the one type that the grader works with. Every user's policy is converted to it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from numpy.typing import NDArray

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, Ints, Observations, State, select
from reddog_env.core.streams import Numbers
from reddog_env.games import Game
from reddog_env.unwrapping import Env, Unwrapped

Answer = TypeVar("Answer")


class Memory(Enum):
    """Whether a policy's answer depends on anything but the observation."""

    NONE = auto()
    """It does not, so the policy may be asked about any states, in any order."""
    UNKNOWN = auto()
    """It may: the policy is played one episode at a time, unless a probe shows that it does not."""
    EPISODE = auto()
    """It does: the policy remembers the episode so far, until it is reset."""


class Values(NamedTuple):
    """The values that a policy has learned."""

    q: Callable[[State], Floats] | None = None
    critic: Callable[[State], Floats] | None = None
    """Its estimates of its own state values."""
    gamma: float | None = None
    """The discount that it learned with, if it says."""
    note: str = ""
    """How its values were rescaled, or why they cannot be graded."""


def nothing_to_reset() -> None:
    pass


@dataclass(frozen=True)
class Policy:
    """`choose` gives, for a batch of states, the raises that it may make and their chances."""

    choose: Callable[[State], Choices]
    memory: Memory = Memory.UNKNOWN
    reset: Callable[[], None] = nothing_to_reset
    """Called before each episode, or each batch of episodes."""
    per_table: bool = False
    """Whether it keeps a separate memory for each row of a batch, as a recurrent network does."""
    samples: bool = False
    """Whether it is known to draw its own random actions, and so to give no probabilities."""
    act_one: Callable[[Any], float] | None = None
    """Its raise on one observation, if that is quicker than a batch of one."""
    values: Values = Values()  # noqa: RUF009  It cannot be changed.

    @property
    def can_reset(self) -> bool:
        return self.reset is not nothing_to_reset

    def choose_afresh(self, states: State) -> Choices:
        """`choose`, as if each state began an episode."""
        self.reset()
        return self.choose(states)


def observe(game: Game, state: State) -> Observations:
    """The game's own observations, copied, since a policy may write into what it is given."""
    return game.observe({name: column.copy() for name, column in state.items()})


def in_chunks(
    ask: Callable[[State], Answer],
    size: int,
    join: Callable[[list[Answer]], Answer],
    reset: Callable[[], None] = nothing_to_reset,
) -> Callable[[State], Answer]:
    """`ask`, for `size` states at a time, with a reset before each call."""

    def ask_each(state: State) -> Answer:
        answers = []
        for start in range(0, len(state["spread"]), size):
            reset()
            answers.append(ask(select(state, slice(start, start + size))))
        return join(answers)

    return ask_each


class RecordedEpisodes(NamedTuple):
    """The decisions of some episodes, one whole episode after another."""

    starts: Ints
    """Where each episode begins."""
    raised: Floats
    choices: Choices


OnEpisodes = Callable[[Numbers, RecordedEpisodes], None]
"""Called with the seeds of some episodes that were played, and the decisions in them."""


@dataclass(frozen=True, kw_only=True)
class Recording(Policy):
    """A policy's recorded decisions. It can only replay the episodes that were recorded."""

    episodes: Callable[[Numbers], RecordedEpisodes]
    """Its decisions in the episodes of these seeds."""


@dataclass(frozen=True)
class Adapter:
    """A policy that is not yet bound to a game: what `table`, `batched` and the like return."""

    bind: Callable[[Game], Policy]
    source: object = None
    """The user's function or object, until `stateful` or `memoryless` has declared its memory."""
    game: Game | None = None
    """The game that it was trained on, if it says."""
    env: Env | None = None
    """The env that its model is attached to."""
    wrappers: Unwrapped | None = None
    """For a Stable-Baselines3 model: what lies between it and the game."""

    def rebound(self, bind: Callable[[Game], Policy], *, declared: bool = False) -> "Adapter":
        """This adapter with another `bind`."""
        return Adapter(bind, None if declared else self.source, self.game, self.env, self.wrappers)


def adapter_of(source: object, bind: Callable[[Game], Policy]) -> Adapter:
    """For a user's function or object, which may name its game in an attribute `game`."""
    game = getattr(source, "game", None)
    return Adapter(bind, source, game if isinstance(game, Game) else None)


class Model(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    @property
    def predict(self) -> Callable[..., Any]: ...


PolicyLike: TypeAlias = Callable[[Any], Any] | Model | Adapter | str | NDArray[Any]
"""A function from an observation to an action, a model, an adapter, a built-in's name, or an array
of actions."""
