"""Builds a Stable-Baselines3 model from a recipe's settings."""

from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.utils import LinearSchedule

from reddog_agents.features import (
    BankrollFeatures,
    BankrollPaytableFeatures,
    PaytableFeatures,
    ShoeFeatures,
)
from reddog_agents.importing import is_reference, resolve
from reddog_agents.sb3.vec_env import RedDogVecEnv
from reddog_env import Game
from reddog_env.core import checks
from reddog_env.games import Bankroll

ACTIVATIONS = ("ELU", "GELU", "Identity", "LeakyReLU", "ReLU", "SELU", "SiLU", "Sigmoid", "Tanh")
EXTRACTORS = BankrollFeatures, BankrollPaytableFeatures, PaytableFeatures, ShoeFeatures
CLASSES: dict[str, dict[str, Any]] = {
    "activation_fn": {name: getattr(torch.nn, name) for name in ACTIVATIONS},
    "features_extractor_class": {one.__name__: one for one in EXTRACTORS},
    "optimizer_class": {name: getattr(torch.optim, name) for name in ("Adam", "RMSprop", "SGD")},
}
"""The classes that `policy_kwargs` may name."""

# The first optimizer triggers seconds of imports, which must not count as training time.
torch.optim.SGD([torch.zeros(1)])


def build_model(
    algorithm: type[BaseAlgorithm], env: RedDogVecEnv, seed: int, settings: dict[str, Any]
) -> BaseAlgorithm:
    inputs = "MultiInput" if isinstance(env.observation_space, spaces.Dict) else "Mlp"
    fitting = [name for name in algorithm.policy_aliases if name.startswith(inputs)]
    settings.setdefault("policy", fitting[0] if fitting else "MlpPolicy")
    rate, noise = settings.get("learning_rate"), settings.get("action_noise")
    if isinstance(rate, str):
        start = checks.fraction("learning_rate", rate.removeprefix("lin_"), 0, 100)
        settings["learning_rate"] = LinearSchedule(float(start), 0.0, 1.0)
    if noise is not None and not callable(noise):
        deviation = float(checks.fraction("action_noise", noise, 0, 100))
        settings["action_noise"] = NormalActionNoise(np.zeros(1), np.full(1, deviation))
    _resolve_classes(settings.get("policy_kwargs") or {}, env.game)
    settings.setdefault("device", "cpu")
    model = algorithm(env=env, seed=seed, **settings)
    if not (model.verbose or model.tensorboard_log):
        model.set_logger(Logger(None, []))  # The default logger leaves an empty folder behind.
    return model


def _resolve_classes(policy_kwargs: dict[str, Any], game: Game) -> None:
    """Replace the names of classes in `policy_kwargs` with the classes."""
    for key, classes in CLASSES.items():
        name = policy_kwargs.get(key)
        if isinstance(name, str) and is_reference(name):
            policy_kwargs[key] = resolve(name)
        elif isinstance(name, str):
            policy_kwargs[key] = classes[checks.known(key, name, classes)]
    extractor = policy_kwargs.get("features_extractor_class")
    if extractor in (BankrollFeatures, BankrollPaytableFeatures):
        bankroll = cast(Bankroll, game)
        keywords = policy_kwargs.setdefault("features_extractor_kwargs", {})
        keywords.update(goal=bankroll.goal, hands=bankroll.hands)
