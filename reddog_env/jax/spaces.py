"""Spaces that sample with a JAX key. gymnax's are used if installed, for Rejax and Stoix."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike


@dataclass(frozen=True)
class Discrete:
    n: int
    shape, dtype = (), jnp.int32

    def sample(self, key: Array) -> Array:
        return jax.random.randint(key, (), 0, self.n, self.dtype)

    def contains(self, value: Array) -> Array:
        return jnp.logical_and(value >= 0, value < self.n)


@dataclass(frozen=True)
class Box:
    low: ArrayLike
    high: ArrayLike
    shape: tuple[int, ...]
    dtype: type

    def sample(self, key: Array) -> Array:
        return jax.random.uniform(key, self.shape, float, self.low, self.high).astype(self.dtype)

    def contains(self, value: Array) -> Array:
        return jnp.all((value >= self.low) & (value <= self.high))


@dataclass
class Dict:
    spaces: dict[str, Discrete | Box]

    def sample(self, key: Array) -> dict[str, Array]:
        keys = jax.random.split(key, len(self.spaces))
        return {name: one.sample(keys[at]) for at, (name, one) in enumerate(self.spaces.items())}

    def contains(self, value: dict[str, Array]) -> Array:
        return jnp.array([one.contains(value[name]) for name, one in self.spaces.items()]).all()


Space = Discrete | Box | Dict


def convert(space: gym.Space[Any]) -> Space:
    kinds = import_module("gymnax.environments.spaces" if find_spec("gymnax") else __name__)
    converted: Space
    if isinstance(space, gym.spaces.Discrete):
        converted = kinds.Discrete(int(space.n))
    elif isinstance(space, gym.spaces.Box):
        dtype = jnp.float32 if space.dtype == "float32" else jnp.int32
        low, high = (one if np.ptp(one) else one.item(0) for one in (space.low, space.high))
        converted = kinds.Box(low, high, space.shape, dtype)
    else:
        assert isinstance(space, gym.spaces.Dict)
        ours = Dict({name: convert(one) for name, one in space.items()})  # type: ignore[misc]
        converted = cast(Dict, kinds.Dict(ours.spaces))
        # Observations are plain dicts. gymnax samples an OrderedDict, which is another pytree,
        # and in 0.0.9 its `contains` reads attributes.
        vars(converted).update(sample=ours.sample, contains=ours.contains)
    return converted
