"""Reads the pickles in a model file as plain data, without importing or running what they name."""

import base64
import io
import pickle
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from reddog_env.core.arrays import Observations


class Inert:
    """A placeholder for a class or function. Calling it only records the arguments."""

    path: tuple[str, str]
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __setstate__(self, state: object) -> None:
        self.state = state

    def __setitem__(self, key: object, value: object) -> None:
        self.state = (self.state or {}) | {key: value}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Inert]:
        return type("Inert", (Inert,), {"path": (module, name)})


def read_field(stored: Any, trust: bool = False) -> Any:
    """One field of a model's `data`. Without `trust`, each class and object in it is an `Inert`."""
    if not isinstance(stored, dict) or ":serialized:" not in stored:
        return stored
    reader = pickle.Unpickler if trust else _Reader
    return reader(io.BytesIO(base64.b64decode(stored[":serialized:"]))).load()


def read_space(space: Inert) -> spaces.Space[Any]:
    kind, fields = space.path[1], space.state
    if kind == "Discrete":
        return spaces.Discrete(int(_array(fields["n"])), start=int(_array(fields["start"])))
    if kind == "Box":
        low, high = _array(fields["low"]), _array(fields["high"])
        return spaces.Box(low, high, dtype=low.dtype.type)
    if kind == "Dict":
        return spaces.Dict({name: read_space(one) for name, one in _items(fields["spaces"])})
    raise ValueError(f"the model has a {kind} space, which no game here has")


def read_observations(stored: Inert | dict[str, Inert] | None) -> Observations:
    if isinstance(stored, Inert) and stored.path[0].startswith("numpy"):
        return _array(stored)
    return stored and {name: _array(part) for name, part in _items(stored)}


def _items(mapping: Inert | dict[str, Inert]) -> list[tuple[str, Inert]]:
    return list((mapping.state if isinstance(mapping, Inert) else mapping).items())


def _array(stored: object) -> NDArray[Any]:
    """NumPy pickles scalars in one way, and arrays in two."""
    if not isinstance(stored, Inert):
        return np.asarray(stored)
    if stored.path[1] == "scalar":
        (kind, contents), shape, order = stored.arguments, (), "C"
    elif stored.path[1] == "_frombuffer":
        contents, kind, shape, order = stored.arguments[:4]
    else:
        _, shape, kind, by_column, contents = stored.state
        order = "F" if by_column else "C"
    # `frombuffer` refuses objects, and takes no more memory than the file holds.
    return np.frombuffer(contents, str(kind.arguments[0])).reshape(shape, order=order)  # type: ignore[call-overload,no-any-return]
