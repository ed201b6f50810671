"""Opens Stable-Baselines3 model files without running any code from them.

The library's own `load` unpickles parts of the file. Here those parts are only read as data; the
network is built from a short list of known classes, and given the tensors.
"""

import io
import json
import pickle
import zipfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from reddog_agents.importing import resolve
from reddog_agents.runs.formats.archives import MAX_MODEL_BYTES, check_archive, check_size
from reddog_agents.sb3.building import CLASSES
from reddog_agents.sb3.unpickling import Inert, read_field, read_observations, read_space
from reddog_env import Game
from reddog_env.policies.models.views import View

ALGORITHMS = {
    "stable_baselines3.common.policies": "stable_baselines3:PPO",
    "stable_baselines3.dqn.policies": "stable_baselines3:DQN",
    "stable_baselines3.sac.policies": "stable_baselines3:SAC",
    "stable_baselines3.td3.policies": "stable_baselines3:TD3",
    "sb3_contrib.ars.policies": "sb3_contrib:ARS",
    "sb3_contrib.common.maskable.policies": "sb3_contrib:MaskablePPO",
    "sb3_contrib.common.recurrent.policies": "sb3_contrib:RecurrentPPO",
    "sb3_contrib.crossq.policies": "sb3_contrib:CrossQ",
    "sb3_contrib.qrdqn.policies": "sb3_contrib:QRDQN",
    "sb3_contrib.tqc.policies": "sb3_contrib:TQC",
}
"""For the module of each known policy class, an algorithm that has it."""

_SAFE = {
    (one.__module__, one.__name__): one
    for one in (
        *(one for classes in CLASSES.values() for one in classes.values()),
        *(CombinedExtractor, FlattenExtractor, RMSpropTFLike, torch.optim.AdamW),
    )
}
_MAX_SETTINGS = 256
_LAYER = 2**12
"""The overhead of a layer, counted in parameters."""
_MAX_PARAMETERS = MAX_MODEL_BYTES // 4


class NeedsTrust(ValueError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"the model needs {what}, which cannot be loaded without running code from the file; "
            "if you trust its author, add --trust"
        )


class SavedModel:
    """The parts of a model's `data` that grading needs, under Stable-Baselines3's names."""

    policy: Any = None

    def __init__(self, data: dict[str, Any], normalizer: VecNormalize | None) -> None:
        self.observation_space = read_space(read_field(data["observation_space"]))
        self.action_space = read_space(read_field(data["action_space"]))
        self.num_timesteps, self.normalizer = data["num_timesteps"], normalizer
        self.exploration_rate = float(data.get("exploration_rate", 0))
        self.gamma, self.buffer_size = data.get("gamma"), data.get("buffer_size")
        self._last_obs = read_observations(read_field(data.get("_last_obs")))
        self._last_original_obs = read_observations(read_field(data.get("_last_original_obs")))

    @property
    def predict(self) -> Callable[..., Any]:
        predict: Callable[..., Any] = self.policy.predict
        return predict

    def get_vec_normalize_env(self) -> VecNormalize | None:
        return self.normalizer


def load_model(
    path: Path, game: Game, trust: bool = False, statistics: Path | None = None
) -> SavedModel:
    """`statistics` is the file of the `VecNormalize` that the model trained behind."""
    check_archive(path, MAX_MODEL_BYTES)
    normalizer = _normalizer(statistics, trust) if statistics else None
    try:
        with zipfile.ZipFile(path) as archive:
            data, tensors = json.loads(archive.read("data")), archive.read("policy.pth")
        model = SavedModel(data, normalizer)
        View(model, game)  # Check the spaces before a network of their size is built.
        # Only what builds the network is ever unpickled: a schedule's module may be missing.
        kind, keywords = (read_field(data[one], trust) for one in ("policy_class", "policy_kwargs"))
        if not trust:
            kind, keywords = _known_class(kind), _known_keywords(keywords, model)
        if data.get("use_sde"):
            keywords["use_sde"] = True
        # ARS has no gradients, and so its policies take no learning rate.
        rate = [] if "n_delta" in data else [lambda _: 0.0]
        model.policy = kind(model.observation_space, model.action_space, *rate, **keywords)
        model.policy.load_state_dict(_tensors(tensors))
    except ValueError:
        raise
    except ModuleNotFoundError as error:
        raise ValueError(
            f"the model's network needs the module {error.name}: install it, or add its folder to "
            "PYTHONPATH"
        ) from error
    except Exception as error:  # zipfile, pickle and torch each have errors of their own.
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"not a readable Stable-Baselines3 model ({cause})") from error
    return model


def _normalizer(path: Path, trust: bool) -> VecNormalize:
    if not trust:
        raise NeedsTrust(f"the statistics in {path}, a pickle")
    check_size(path.stat().st_size, MAX_MODEL_BYTES)
    try:
        normalizer = pickle.loads(path.read_bytes())
    except pickle.UnpicklingError:
        normalizer = None
    if not isinstance(normalizer, VecNormalize):
        raise ValueError(f"{path} is not a file that VecNormalize.save wrote")
    return normalizer


def _known_class(stored: object) -> Any:
    """The policy class that a placeholder names, if it is known to be safe."""
    module, name = getattr(stored, "path", ("", ""))
    known = resolve(ALGORITHMS[module]).policy_aliases.values() if module in ALGORITHMS else []
    classes = {one.__name__: one for one in known}
    if name not in classes:
        raise NeedsTrust(f"the policy class {module}.{name}")
    return classes[name]


def _known_keywords(stored: object, model: SavedModel) -> dict[str, Any]:
    """The policy's keywords, if every class that they name is known to be safe."""
    if not isinstance(stored, dict):
        raise NeedsTrust("a policy_kwargs of its own")
    keywords = {key: _safe(value) for key, value in stored.items()}
    _check_size(keywords, spaces.flatdim(model.observation_space))
    return keywords


def _tensors(stored: bytes) -> dict[str, torch.Tensor]:
    check_archive(io.BytesIO(stored), MAX_MODEL_BYTES)
    try:
        return dict(torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True))
    except pickle.UnpicklingError:
        raise ValueError("the model's weights hold more than tensors") from None


def _safe(value: object) -> object:
    """A plain value as it is, or the known class that a placeholder names."""
    if not hasattr(value, "path"):
        return value
    if isinstance(value, Inert) or value.path not in _SAFE:
        raise NeedsTrust(".".join(value.path))
    return _SAFE[value.path]


def _check_size(keywords: dict[str, Any], inputs: int) -> None:
    """A tiny file could ask for a network that fills the memory."""
    weights, pending = 0, [keywords]
    for _ in range(_MAX_SETTINGS):
        item: Any = pending.pop() if pending else None
        if isinstance(item, list | tuple) and all(isinstance(width, int) for width in item):
            weights += sum(max(a * b, _LAYER) for a, b in pairwise([inputs, *item, 1]))
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, dict):  # `BankrollFeatures` only divides by its goal and its hands.
            pending += [value for name, value in item.items() if name not in ("goal", "hands")]
        elif isinstance(item, int):  # Such as the size of an LSTM.
            weights += item**2
        elif hasattr(item, "path"):
            raise NeedsTrust(".".join(item.path))
    copies = abs(keywords.get("n_critics", 1) * keywords.get("n_lstm_layers", 1))
    if pending or copies * weights > _MAX_PARAMETERS:
        raise ValueError(f"the network is beyond the limit of {_MAX_PARAMETERS:,} parameters")
