"""The base class of the JAX envs, with gymnax's interface. rules.py has each game's rules."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from reddog_env.core.actions import Slider
from reddog_env.core.arrays import Observations
from reddog_env.games import Game
from reddog_env.jax.spaces import Space, convert
from reddog_env.keys import ExactKey, key_of

Parts = dict[str, Array]
"""The parts of an observation, by name. No card is drawn in advance, so this is the state too."""
Observation = Array | Parts


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Params:
    """The game's options are fixed by `make`, since they decide the shapes of its arrays."""

    max_steps_in_episode: int
    game: Game = field(metadata={"static": True})

    def replace(self, **changes: Any) -> "Params":
        return replace(self, **changes)


class State(NamedTuple):
    parts: Parts
    time: Array


class Played(NamedTuple):
    """A settled hand."""

    reward: Array
    over: Array
    last: Parts
    """The final observation, if the episode is over."""
    following: Parts
    """The next hand, if the episode goes on."""
    fresh: Parts
    """The first hand of a new episode."""


class Env(ABC):
    """One table. Every method is pure, so `jax.vmap` makes a batch of them.

    Lookup tables are stored as NumPy arrays and converted on use, so that no JAX tracer is kept.
    """

    def __init__(self, game: Game, legacy: bool) -> None:
        self.game, self.legacy, self.name = game, legacy, game.id
        self.default_params = Params(int(game.most_steps), game)
        self._key = key_of(game)
        self._flat = {name: one.table() for name, one in self._plain.features().items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name})"

    @property
    def num_actions(self) -> int:
        """The number of actions, or of a `Box`'s dimensions, as in gymnax."""
        return 1 if self.game.actions.continuous else len(self.game.actions.raises)

    def action_space(self, params: Params | None = None) -> Space:
        return convert(self.game.actions.space())

    def observation_space(self, params: Params | None = None) -> Space:
        return convert(self.game.observation_space())

    def reset(self, key: Array, params: Params | None = None) -> tuple[Observation, State]:
        self._own(params)
        parts = self._start(key)
        return self._observe(parts), State(parts, jnp.int32(0))

    reset_env = reset

    def step(
        self, key: Array, state: State, action: ArrayLike, params: Params | None = None
    ) -> tuple[Any, ...]:
        """`(observation, state, reward, terminated, truncated, info)`, reset in the same step.

        `info` holds the decision's exact `regret`. An action that the game does not offer is
        played as no raise, and its reward and regret are NaN, since `jit` cannot raise.
        """
        after, fresh, reward, info = self._advance(key, state, action, params)
        done = info["terminated"] | info["truncated"]
        following = State(_select(done, fresh, after.parts), jnp.where(done, 0, after.time))
        endings = (done,) if self.legacy else (info["terminated"], info["truncated"])
        return self._observe(following.parts), following, reward, *endings, info

    def step_env(
        self, key: Array, state: State, action: ArrayLike, params: Params | None = None
    ) -> tuple[Observation, State, Array, Array, dict[str, Any]]:
        """`(observation, state, reward, terminated, info)`, with no reset.

        With `legacy`, the time limit also ends an episode here, as in gymnax 0.0.9.
        """
        after, _, reward, info = self._advance(key, state, action, params)
        over = info["terminated"] | (info["truncated"] & self.legacy)
        return info["final_observation"], after, reward, over, info

    def get_obs(
        self, state: State, params: Params | None = None, key: Array | None = None
    ) -> Observation:
        return self._observe(state.parts)

    @property
    def observations(self) -> Observations:
        """Every reachable observation, as one batch, in the order of `regret`'s rows."""
        return self._exact_key.observations

    def regret(self, probabilities: ArrayLike) -> Array:
        """A policy's exact regret, from its probabilities by state and action.

        In a game with `Box` actions, give the policy's action in each state. The result is NaN
        if a row is not a probability distribution, as when logits are given.
        """
        policy = jnp.asarray(probabilities, float)
        shape = len(self._exact_key.states["spread"]), self.num_actions
        if policy.shape != shape:
            raise ValueError(
                f"regret takes a row for each of env.observations, in shape {shape}, and not "
                f"{policy.shape}: for several policies, use jax.vmap(env.regret)"
            )
        if self.game.actions.continuous:
            raised, offered = jax.vmap(self._read)(policy)
            return jnp.where(offered.all(), self._regret(raised), jnp.nan)
        totals = jax.lax.stop_gradient(policy.sum(axis=1, keepdims=True))
        # Half-precision softmaxes miss 1 by up to a hundredth.
        is_policy = (policy >= 0).all() & (abs(totals - 1) < 0.01).all()
        return jnp.where(is_policy, self._regret(policy / totals), jnp.nan)

    def _own(self, params: Params | None) -> Params:
        if params is not None and getattr(params, "game", None) != self.game:
            raise ValueError("these params belong to another game: use those made with this env")
        return params or self.default_params

    def _advance(
        self, key: Array, state: State, action: ArrayLike, params: Params | None
    ) -> tuple[State, Parts, Array, dict[str, Any]]:
        """The state after a step, the first hand of a new episode, the reward and the info."""
        limit = self._own(params).max_steps_in_episode
        raised, offered = self._read(jnp.asarray(action))
        played = self._play(key, state.parts, raised)
        changed = _select(played.over, played.last, played.following)
        after = State(state.parts | changed, state.time + 1)
        reward, regret = (
            jnp.where(offered, figure, jnp.nan).astype(jnp.float32)
            for figure in (played.reward, self._cost(state.parts, raised))
        )
        info = {
            "regret": regret,
            "terminated": played.over,
            "truncated": ~played.over & (after.time >= limit),
            "final_observation": self._observe(after.parts),
            "discount": 1 - played.over.astype(jnp.float32),
        }
        return after, played.fresh, reward, info

    @abstractmethod
    def _start(self, key: Array) -> Parts: ...

    @abstractmethod
    def _play(self, key: Array, parts: Parts, raised: Array) -> Played: ...

    @abstractmethod
    def _cost(self, parts: Parts, raised: Array) -> Array:
        """The regret of this raise: the best raise's Q-value minus its own."""

    def _regret(self, policy: Array) -> Array:
        raise NotImplementedError

    @property
    def _plain(self) -> Game:
        """The game without its many paytables, which change no probability."""
        return self.game

    @property
    def _exact_key(self) -> ExactKey:
        if not isinstance(self._key, ExactKey):
            raise ValueError(f"{self.name} has too many states to list: add up info['regret']")
        return self._key

    def _read(self, action: Array) -> tuple[Array, Array]:
        """The raise that an action asks for, and whether the game offers it."""
        actions = self.game.actions
        if isinstance(actions, Slider):
            if action.shape not in ((), (1,)) or action.dtype == bool:
                raise ValueError(f"an action must be one number, not {_describe(action)}")
            offered = jnp.isfinite(action).all()
            share = (action.reshape(()) - actions.low) / (actions.high - actions.low)
            return jnp.where(offered & (share >= 0), jnp.where(share > 1, 1, share), 0), offered
        if action.shape or not jnp.issubdtype(action.dtype, jnp.integer):
            raise ValueError(f"an action must be one integer, not {_describe(action)}")
        offered = (action >= 0) & (action <= actions.steps)
        return look_up(actions.raises, jnp.where(offered, action, 0)), offered

    def _observe(self, parts: Parts) -> Observation:
        if self.game.flat:
            return jnp.concatenate([look_up(one, parts[name]) for name, one in self._flat.items()])
        return parts if len(parts) > 1 else parts["spread"]


def look_up(table: np.ndarray, *indices: ArrayLike) -> Array:
    """Index a NumPy array with traced indices."""
    return jnp.asarray(table)[indices]


def _select(condition: Array, chosen: Parts, other: Parts) -> Parts:
    return {name: jnp.where(condition, chosen[name], other[name]) for name in chosen}


def _describe(action: Array) -> str:
    batch = f" of shape {action.shape}: for a batch of tables, use jax.vmap"
    return f"{action.dtype}{batch if action.shape else ''}"
