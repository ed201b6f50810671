"""Objects with Stable-Baselines3's `predict`, as policies."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from reddog_env.arrays import Floats, State, select
from reddog_env.games import Game
from reddog_env.playing import play
from reddog_env.policies import Adapter, Policy, chosen, seen
from reddog_env.streams import spread_out

CHUNK = 8192
"""States per call: a network widens each of them to many numbers."""


def greedy(model: Any) -> Adapter:
    return Adapter(partial(_bind, model, deterministic=True))


def sampled(model: Any) -> Adapter:
    """A model as it plays with `deterministic=False`. Unwrapped, a model is graded greedy."""
    if not hasattr(model, "predict"):
        raise TypeError(f"sampled() needs a model with a predict method, not {model!r}")
    return Adapter(partial(_bind, model, deterministic=False))


class Predictor:
    """Calls `predict`, with masks if it takes them, and carries its memory from call to call."""

    def __init__(self, model: Any, game: Game, deterministic: bool) -> None:
        self.model, self.game, self.deterministic = model, game, deterministic
        self.takes = inspect.signature(model.predict).parameters
        self.forget()

    def forget(self) -> None:
        self.memory: Any = None
        self.starting = True

    def observe(self, state: State) -> Any:
        """A model that trains behind `VecNormalize` must play behind it too."""
        normalizer = getattr(self.model, "get_vec_normalize_env", lambda: None)()
        observations = seen(self.game, state)
        return observations if normalizer is None else normalizer.normalize_obs(observations)

    def __call__(self, state: State) -> Floats:
        offered = {
            "state": self.memory,
            "episode_start": np.full(len(state["spread"]), self.starting),
            "deterministic": self.deterministic,
        }
        takes_any = any(one.kind is one.VAR_KEYWORD for one in self.takes.values())
        keywords = {name: one for name, one in offered.items() if takes_any or name in self.takes}
        if "action_masks" in self.takes:
            keywords["action_masks"] = self.game.action_masks(state)
        answer = self.model.predict(self.observe(state), **keywords)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise ValueError("predict must take a batch of observations and give (actions, state)")
        actions, self.memory = answer
        self.starting = False
        return chosen(self.game, actions, state)


def _bind(model: Any, game: Game, deterministic: bool) -> Policy:
    _check_spaces(model, game)
    predictor = Predictor(model, game, deterministic)
    next(play(Policy(predictor), game, spread_out(0, 2), np.random.default_rng(0)))
    remembers = predictor.memory is not None
    if not _is_stock(model):
        return Policy(predictor, remembers=remembers, forget=predictor.forget)
    from reddog_env.networks import Network, repeatable

    if remembers:
        return Policy(repeatable(predictor), remembers=True, forget=predictor.forget)
    network = Network(model, game, predictor.observe)
    return Policy(
        _chunked(predictor if deterministic else network.sampling),
        pure=True,
        q_values=_chunked(network.q_values) if network.has_q_values else None,
    )


def _is_stock(model: Any) -> bool:
    library = getattr(model.predict, "__module__", "").partition(".")[0]
    return library in ("stable_baselines3", "sb3_contrib")


def _check_spaces(model: Any, game: Game) -> None:
    spaces = {"observation_space": game.observation_space(), "action_space": game.actions.space()}
    for name, space in spaces.items():
        if (its := getattr(model, name, space)) != space:
            raise ValueError(
                f"the model's {name} is {its}, but that of {game.id} with these options is "
                f"{space}: name the id and options that the model was trained on"
            )


def _chunked(function: Callable[[State], Floats]) -> Callable[[State], Floats]:
    def in_chunks(state: State) -> Floats:
        starts = range(0, len(state["spread"]), CHUNK)
        return np.concatenate([function(select(state, slice(at, at + CHUNK))) for at in starts])

    return in_chunks
