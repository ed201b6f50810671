"""Looks through the wrappers of a Gymnasium or Stable-Baselines3 env."""

from collections.abc import Iterator
from typing import Any


def layers_of(env: Any) -> Iterator[Any]:
    """From the outside in. In a batch of separate envs, the first stands for them all."""
    while env is not None:
        yield env
        parts = getattr(env, "__dict__", {})
        env = parts.get("env", parts.get("venv", parts.get("envs", [None])[0]))


def kinds_of(layer: Any) -> set[str]:
    """By name, so that no library need be loaded to tell."""
    return {kind.__name__ for kind in type(layer).__mro__}
