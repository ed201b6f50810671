"""Objects with Stable-Baselines3's `predict`, as policies."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reddog_env.core.actions import Choices
from reddog_env.core.arrays import State
from reddog_env.core.streams import split_seed
from reddog_env.games import Game
from reddog_env.policies.base import Adapter, Memory, Model, Policy, Values, adapter_of, in_chunks
from reddog_env.policies.functions import chosen
from reddog_env.policies.models.normalizing import UnknownScale, lost_history, reward_scale
from reddog_env.policies.models.origins import noted_game
from reddog_env.policies.models.views import View
from reddog_env.policies.rollouts import rollout
from reddog_env.unwrapping import Unwrapped, unwrap


def sampled(model: Model) -> Adapter:
    """A model as it plays with `deterministic=False`. Unwrapped, a model is graded greedy."""
    if not hasattr(model, "predict"):
        raise TypeError(f"sampled() needs a model with a predict method, not {model!r}")
    return adapt_model(model, deterministic=False)


def adapt_model(model: Model, may_probe: bool = True, deterministic: bool = True) -> Adapter:
    """A model's env is unwrapped here, once, however often the adapter is bound."""
    env = model.get_env() if hasattr(model, "get_env") else None
    found = None if env is None else unwrap(env)
    if found:
        found.layers += lost_history(model, found)

    def bind(game: Game) -> Policy:
        predictor = Predictor(model, game, found, deterministic)
        if _is_plain_sb3(model):
            return _sb3_policy(predictor, found)
        return _custom_policy(predictor, may_probe)

    wrappers = found or (Unwrapped() if hasattr(model, "get_env") else None)
    adapter = adapter_of(model, bind)
    game = adapter.game or noted_game(getattr(model, "__dict__", {}))
    return replace(adapter, game=game, env=env, wrappers=wrappers)


class Predictor:
    """Calls `predict`, with masks if it takes them, and carries its memory from call to call."""

    def __init__(
        self, model: Model, game: Game, found: Unwrapped | None, deterministic: bool
    ) -> None:
        self.model, self.game, self.deterministic = model, game, deterministic
        self.takes = inspect.signature(model.predict).parameters
        self.view = View(model, game, found)
        self.reset()

    def reset(self) -> None:
        self.memory: Any = None
        self.starting = True
        self.view.stacked = None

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


def _sb3_policy(predictor: Predictor, found: Unwrapped | None) -> Policy:
    """Reads the networks directly, for their values and their actions' probabilities."""
    from reddog_env.policies.models.networks import Network, repeatable

    model, game = predictor.model, predictor.game
    network = Network(model, game, predictor.view)
    ask: Callable[[State], Choices] = predictor if predictor.deterministic else network.sampling
    if network.is_recurrent or predictor.view.frames > 1:
        ask = repeatable(predictor, network.policy) if network.is_recurrent else ask
        samples = network.is_recurrent and not predictor.deterministic
        return Policy(ask, Memory.EPISODE, predictor.reset, per_table=True, samples=samples)
    try:
        values = network.values(reward_scale(model, game, found)) if network.heads else Values()
    except UnknownScale as reason:
        values = Values(note=f"Its values cannot be graded: {reason}.")
    # A network of the user's own may be noisy, or keep a memory.
    memory = Memory.NONE if _from_library(network.policy._predict) else Memory.UNKNOWN
    return Policy(in_chunks(ask, network.chunk, Choices.concatenate), memory, values=values)


def _custom_policy(predictor: Predictor, may_probe: bool) -> Policy:
    """A `predict` that returns its memory as `state` can play many tables at once."""
    takes_state = not {"state", "episode_start"}.isdisjoint(predictor.takes)
    if takes_state and may_probe and not hasattr(predictor.model, "reset"):
        player, rng = Policy(predictor, Memory.NONE), np.random.default_rng(0)
        next(rollout(player, predictor.game, split_seed(0, 1), rng))
    if predictor.memory is not None or predictor.view.frames > 1:
        return Policy(predictor, Memory.EPISODE, predictor.reset, per_table=True)
    if not takes_state:
        return Policy(predictor)
    return Policy(predictor, Memory.UNKNOWN, predictor.reset)


def _is_plain_sb3(model: Model) -> bool:
    """Whether the library's own code plays it, on a torch network. SBX's networks are JAX's."""
    policy: Any = getattr(model, "policy", model)
    if not (_from_library(model.predict) and _from_library(getattr(policy, "predict", None))):
        return False
    return next(policy.parameters(), None) is not None


def _from_library(method: object) -> bool:
    library = getattr(method, "__module__", "").partition(".")[0]
    return library in ("stable_baselines3", "sb3_contrib")
