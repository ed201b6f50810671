"""Objects with Stable-Baselines3's `predict`, as policies."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces

from reddog_env.actions import Choices
from reddog_env.arrays import Floats, State, select
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Model, Policy
from reddog_env.policies.critics import reward_scale
from reddog_env.policies.functions import chosen
from reddog_env.policies.resetting import resetting
from reddog_env.policies.rollouts import rollout
from reddog_env.policies.views import view_of
from reddog_env.streams import split_seed

CHUNK = 2**21
"""Numbers in a layer for each call: a network widens each state to many of them."""

Answer = TypeVar("Answer")


def greedy(model: Any) -> Adapter:
    return Adapter(partial(_bind, model, deterministic=True))


def sampled(model: Model) -> Adapter:
    """A model as it plays with `deterministic=False`. Unwrapped, a model is graded greedy."""
    if not hasattr(model, "predict"):
        raise TypeError(f"sampled() needs a model with a predict method, not {model!r}")
    return Adapter(partial(_bind, model, deterministic=False))


class Predictor:
    """Calls `predict`, with masks if it takes them, and carries its memory from call to call."""

    def __init__(self, model: Any, game: Game, deterministic: bool) -> None:
        self.model, self.game, self.deterministic = model, game, deterministic
        self.takes = inspect.signature(model.predict).parameters
        self.view = view_of(model, game)
        self.forget()

    def forget(self) -> None:
        self.memory: Any = None
        self.starting = True
        self.view.forget()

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


def _bind(model: Any, game: Game, deterministic: bool) -> Policy:
    if not _is_stock(model):
        return resetting(lambda own: _own_model(own, game, deterministic), model, game)
    predictor = Predictor(model, game, deterministic)
    stacks = bool(predictor.view.stacks)
    from reddog_env.policies.networks import Network, repeatable

    network = Network(model, game, predictor.view)
    ask: Callable[[State], Choices] = predictor if deterministic else network.sampling
    if network.is_recurrent or stacks:
        ask = repeatable(predictor, network.policy) if network.is_recurrent else ask
        return Policy(ask, remembers=True, forget=predictor.forget, side_by_side=True)
    chunk = max(CHUNK // max(spaces.flatdim(predictor.view.space), network.width), 1)
    scale = reward_scale(model, game)

    def scaled(values: Callable[[State], Floats] | None) -> Callable[[State], Floats] | None:
        if values is None or (factor := scale.factor) is None:
            return None
        return _chunked(lambda state: factor * values(state), chunk, np.concatenate)

    return Policy(
        _chunked(ask, chunk, Choices.concatenate),
        pure=True,
        q_values=scaled(network.q_values),
        critic=scaled(network.critic),
        gamma=getattr(model, "gamma", None),
        critic_note=scale.note if network.q_values or network.critic else "",
    )


def _own_model(model: Any, game: Game, deterministic: bool) -> Policy:
    """Only a memory that `predict` hands back is sure to have a place for each of many tables."""
    predictor = Predictor(model, game, deterministic)
    told = not {"state", "episode_start"}.isdisjoint(predictor.takes)
    if told and not hasattr(model, "reset"):
        next(
            rollout(Policy(predictor, pure=True), game, split_seed(0, 1), np.random.default_rng(0))
        )
    remembers = predictor.memory is not None or bool(predictor.view.stacks)
    return Policy(
        predictor,
        remembers=remembers,
        forget=predictor.forget,
        can_restart=told,
        side_by_side=remembers,
    )


def _is_stock(model: Any) -> bool:
    library = getattr(model.predict, "__module__", "").partition(".")[0]
    return library in ("stable_baselines3", "sb3_contrib")


def _chunked(
    function: Callable[[State], Answer], size: int, join: Callable[[list[Answer]], Answer]
) -> Callable[[State], Answer]:
    def in_chunks(state: State) -> Answer:
        starts = range(0, len(state["spread"]), size)
        return join([function(select(state, slice(at, at + size))) for at in starts])

    return in_chunks
