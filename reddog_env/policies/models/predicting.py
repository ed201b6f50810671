"""Objects with Stable-Baselines3's `predict`, as policies."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces

from reddog_env.audit import Audit, audit
from reddog_env.core.actions import Choices
from reddog_env.core.arrays import Floats, State, select
from reddog_env.core.streams import split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Attachment, Memory, Model, Policy, Values
from reddog_env.policies.functions import chosen
from reddog_env.policies.models.critics import reward_scale
from reddog_env.policies.models.views import view_of
from reddog_env.policies.resetting import resetting
from reddog_env.policies.rollouts import rollout

CHUNK = 2**21
"""Numbers in a layer for each call: a network widens each state to many of them."""

Answer = TypeVar("Answer")


def greedy(model: Model, may_probe: bool = True) -> Adapter:
    """A model as it plays with `deterministic=True`."""
    return _adapter(model, True, may_probe)


def sampled(model: Model) -> Adapter:
    """A model as it plays with `deterministic=False`. Unwrapped, a model is graded greedy."""
    if not hasattr(model, "predict"):
        raise TypeError(f"sampled() needs a model with a predict method, not {model!r}")
    return _adapter(model, False, True)


def _adapter(model: Model, deterministic: bool, may_probe: bool) -> Adapter:
    """The model's env is audited here, once, however often the adapter is bound."""
    env = model.get_env() if hasattr(model, "get_env") else None
    found = None if env is None else audit(env)

    def bind(game: Game) -> Policy:
        def own(source: Model) -> Policy:
            return _own_model(Predictor(source, game, found, deterministic), may_probe)

        if _is_stock(model):
            return _stock_model(Predictor(model, game, found, deterministic), found)
        return resetting(own, model, game)

    return Adapter(bind, Attachment(env, found) if hasattr(model, "get_env") else None)


class Predictor:
    """Calls `predict`, with masks if it takes them, and carries its memory from call to call."""

    def __init__(self, model: Model, game: Game, found: Audit | None, deterministic: bool) -> None:
        self.model, self.game, self.deterministic = model, game, deterministic
        self.takes = inspect.signature(model.predict).parameters
        self.view = view_of(model, game, found)
        self.reset()

    def reset(self) -> None:
        self.memory: Any = None
        self.starting = True
        self.view.reset()

    def __call__(self, state: State) -> Choices:
        offered = {
            "state": self.memory,
            "episode_start": np.full(len(state["spread"]), self.starting),
            "deterministic": self.deterministic,
        }
        takes_any = any(one.kind is one.VAR_KEYWORD for one in self.takes.values())
        keywords = {name: one for name, one in offered.items() if takes_any or name in self.takes}
        if "action_masks" in self.takes:
            keywords["action_masks"] = self.game.action_masks(state)
        answer = self.model.predict(self.view(state), **keywords)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise ValueError(
                "predict must take a batch of observations and give (actions, state). If it gives "
                "only actions, write reddog_env.grade(reddog_env.batched(model.predict), env_id)"
            )
        actions, self.memory = answer
        self.starting = False
        return chosen(self.game, actions, state)


def _stock_model(predictor: Predictor, found: Audit | None) -> Policy:
    from reddog_env.policies.models.networks import Network, repeatable

    model, game = predictor.model, predictor.game
    network = Network(model, game, predictor.view)
    ask: Callable[[State], Choices] = predictor if predictor.deterministic else network.sampling
    if network.is_recurrent or predictor.view.stacks:
        ask = repeatable(predictor, network.policy) if network.is_recurrent else ask
        return Policy(ask, Memory.PER_TABLE, predictor.reset)
    chunk = max(CHUNK // max(spaces.flatdim(predictor.view.space), network.width), 1)
    factor, note = reward_scale(model, game, found)

    def scaled(values: Callable[[State], Floats] | None) -> Callable[[State], Floats] | None:
        if values is None or factor is None:
            return None
        return _chunked(lambda state: factor * values(state), chunk, np.concatenate)

    note = note if network.q_values or network.critic else ""
    gamma = getattr(model, "gamma", None)
    values = Values(scaled(network.q_values), scaled(network.critic), gamma, note)
    # A network of the user's own may be noisy, or keep a memory.
    memory = Memory.NONE if _from_library(network.policy._predict) else Memory.UNKNOWN
    return Policy(_chunked(ask, chunk, Choices.concatenate), memory, values=values)


def _own_model(predictor: Predictor, may_probe: bool) -> Policy:
    """Only a memory that `predict` hands back is sure to have a place for each of many tables."""
    is_told = not {"state", "episode_start"}.isdisjoint(predictor.takes)
    if is_told and may_probe and not hasattr(predictor.model, "reset"):
        player, rng = Policy(predictor, Memory.NONE), np.random.default_rng(0)
        next(rollout(player, predictor.game, split_seed(0, 1), rng))
    if predictor.memory is not None or predictor.view.stacks:
        return Policy(predictor, Memory.PER_TABLE, predictor.reset)
    if not is_told:
        return Policy(predictor)
    return Policy(predictor, Memory.TOLD, predictor.reset)


def _is_stock(model: Model) -> bool:
    """Whether the library's own code plays it, on a torch network. SBX's networks are JAX's."""
    policy: Any = getattr(model, "policy", model)
    if not (_from_library(model.predict) and _from_library(getattr(policy, "predict", None))):
        return False
    return next(policy.parameters(), None) is not None


def _from_library(method: object) -> bool:
    library = getattr(method, "__module__", "").partition(".")[0]
    return library in ("stable_baselines3", "sb3_contrib")


def _chunked(
    function: Callable[[State], Answer], size: int, join: Callable[[list[Answer]], Answer]
) -> Callable[[State], Answer]:
    def in_chunks(state: State) -> Answer:
        starts = range(0, len(state["spread"]), size)
        return join([function(select(state, slice(at, at + size))) for at in starts])

    return in_chunks
