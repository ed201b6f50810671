"""Agents that learn Red Dog from observations and rewards, and the tools to train them.

The names in `__all__` are the public ones. They load on first use, so that the parts of this
package that need no torch do not wait for it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reddog_env import __version__

if TYPE_CHECKING:
    from reddog_agents.callback import RegretCallback
    from reddog_agents.diagnosis import Diagnosis, diagnose
    from reddog_agents.monitoring import Point
    from reddog_agents.reopening import load
    from reddog_agents.runs import Record, Run
    from reddog_agents.training import train
    from reddog_agents.vec_env import RedDogVecEnv

__all__ = [
    "Diagnosis",
    "Point",
    "Record",
    "RedDogVecEnv",
    "RegretCallback",
    "Run",
    "__version__",
    "diagnose",
    "load",
    "train",
]

_HOMES = {
    "Diagnosis": "diagnosis",
    "Point": "monitoring",
    "Record": "runs",
    "RedDogVecEnv": "vec_env",
    "RegretCallback": "callback",
    "Run": "runs",
    "diagnose": "diagnosis",
    "load": "reopening",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
