"""Opens Stable-Baselines3 model files without running any code from them.

The library's own `load` unpickles parts of the file. Here the pickles are only read for the names
they hold; the network is built from a short list of known classes, and given the tensors.
"""

import base64
import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor

from reddog_agents.archives import MAX_MODEL_BYTES, check_archive
from reddog_agents.importing import resolve
from reddog_agents.sb3 import CLASSES
from reddog_env.games import Game

ALGORITHMS = {
    "stable_baselines3.common.policies": "stable_baselines3:PPO",
    "stable_baselines3.dqn.policies": "stable_baselines3:DQN",
    "stable_baselines3.sac.policies": "stable_baselines3:SAC",
    "stable_baselines3.td3.policies": "stable_baselines3:TD3",
    "sb3_contrib.common.maskable.policies": "sb3_contrib:MaskablePPO",
    "sb3_contrib.common.recurrent.policies": "sb3_contrib:RecurrentPPO",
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
_MAX_SIZES = 64
_MAX_PARAMETERS = MAX_MODEL_BYTES // 4


class NeedsTrust(ValueError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"the model needs {what}, which cannot be loaded without running code from the file; "
            "if you trust its author, add --trust"
        )


class Name:
    """Stands in for a class or function that a pickle asks for. It cannot be called."""

    def __init__(self, module: str, name: str) -> None:
        self.path = module, name

    def __setstate__(self, state: Any) -> None:
        raise pickle.UnpicklingError("a name has no state")


class NameReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Name:
        return Name(module, name)


def load_model(path: Path, game: Game, trust: bool = False) -> Any:
    """The model's policy network, which has its `predict`."""
    check_archive(path, MAX_MODEL_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            data, tensors = json.loads(archive.read("data")), archive.read("policy.pth")
        _check_spaces(data, game)
        _check_normalizer(data, game)
        network = _trusted(path, data) if trust else _rebuilt(data, game)
        network.load_state_dict(_tensors(tensors))
    except ValueError:
        raise
    except Exception as error:  # zipfile, pickle and torch each have errors of their own.
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"not a readable Stable-Baselines3 model ({cause})") from error
    network.exploration_rate = float(data.get("exploration_rate", 0))
    return network


def _rebuilt(data: dict[str, Any], game: Game) -> Any:
    named = _read(data, "policy_class")
    module, name = named.path if isinstance(named, Name) else ("", "")
    known = resolve(ALGORITHMS[module]).policy_aliases.values() if module in ALGORITHMS else []
    classes = {one.__name__: one for one in known}
    if name not in classes:
        raise NeedsTrust(f"the policy class {module}.{name}")
    keywords = {key: _safe(value) for key, value in _read(data, "policy_kwargs").items()}
    if data.get("use_sde"):
        keywords["use_sde"] = True
    _check_size(keywords)
    return classes[name](game.observation_space(), game.actions.space(), lambda _: 0.0, **keywords)


def _trusted(path: Path, data: dict[str, Any]) -> Any:
    from stable_baselines3.common.save_util import load_from_zip_file

    full = load_from_zip_file(path, device="cpu")[0] or {}
    keywords = full["policy_kwargs"] | ({"use_sde": True} if data.get("use_sde") else {})
    both_spaces = full["observation_space"], full["action_space"]
    return full["policy_class"](*both_spaces, lambda _: 0.0, **keywords)


def _tensors(stored: bytes) -> Any:
    check_archive(io.BytesIO(stored), MAX_MODEL_BYTES)
    try:
        return torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ValueError("the model's weights hold more than tensors") from None


def _read(data: dict[str, Any], field: str) -> Any:
    stored = data[field]
    if ":serialized:" not in stored:
        return stored
    try:
        return NameReader(io.BytesIO(base64.b64decode(stored[":serialized:"]))).load()
    except (TypeError, pickle.UnpicklingError):
        raise NeedsTrust(f"a {field} of its own") from None


def _safe(value: Any) -> Any:
    if not isinstance(value, Name):
        return value
    if value.path not in _SAFE:
        raise NeedsTrust(".".join(value.path))
    return _SAFE[value.path]


def _check_size(keywords: dict[str, Any]) -> None:
    """A tiny file could ask for a network that fills the memory."""
    sizes, pending = [1], [keywords]
    while pending and len(sizes) + len(pending) <= _MAX_SIZES:
        item = pending.pop()
        sizes.append(item if isinstance(item, int) else 0)
        if isinstance(item, dict | list | tuple):
            pending += _sizes_in(item) if isinstance(item, dict) else item
    copies = keywords.get("n_critics", 1) * keywords.get("n_lstm_layers", 1)
    if pending or copies * sum(size**2 for size in sizes) > _MAX_PARAMETERS:
        raise ValueError(f"the network is beyond the limit of {_MAX_PARAMETERS:,} parameters")


def _sizes_in(keywords: dict[str, Any]) -> list[Any]:
    """`BankrollFeatures` only divides by its goal and its hands."""
    return [value for name, value in keywords.items() if name not in ("goal", "hands")]


def _check_normalizer(data: dict[str, Any], game: Game) -> None:
    """An on-policy model keeps original observations only if it trained behind `VecNormalize`."""
    has_box = "Box" in _describe(game.observation_space())
    if has_box and data.get("_last_original_obs") and "buffer_size" not in data:
        raise ValueError(
            "the model trained behind VecNormalize, whose statistics are not in the file: "
            "load it with its VecNormalize as env, and pass it to reddog_env.grade"
        )


def _check_spaces(data: dict[str, Any], game: Game) -> None:
    """Beside each pickle the file keeps a description, which is enough to compare."""
    wanted = {"observation_space": game.observation_space(), "action_space": game.actions.space()}
    for field, space in wanted.items():
        if (stored := _describe_stored(data[field])) != _describe(space):
            raise ValueError(
                f"the model's {field} is {stored}, but that of {game.id} with these options is "
                f"{_describe(space)}: give the --env and options that it was trained on"
            )


def _describe(space: spaces.Space[Any]) -> str:
    if isinstance(space, spaces.Dict):
        return str(dict(sorted(space.spaces.items())))
    if isinstance(space, spaces.Box):
        return f"Box({float(space.low.min())}, {float(space.high.max())}, {space.shape})"
    return str(space)


def _describe_stored(stored: dict[str, Any]) -> str:
    if "spaces" in stored:
        return str(stored["spaces"])
    if "low" in stored:
        low, high = (map(float, stored[end].strip("[]").split()) for end in ("low", "high"))
        return f"Box({min(low)}, {max(high)}, {tuple(stored['_shape'])})"
    return f"Discrete({stored['n']})" if "n" in stored else str(stored[":type:"])
