"""Agents that learn Red Dog from observations and rewards, and the tools to train them.

The names in `__all__` are the public ones. They load on first use, so that the parts of this
package that need no torch do not wait for it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reddog_env import __version__

if TYPE_CHECKING:
    from reddog_agents.diagnosis.functions import diagnose
    from reddog_agents.diagnosis.report import Diagnosis
    from reddog_agents.diagnosis.scripts import diagnose_script
    from reddog_agents.runs.record import Record
    from reddog_agents.runs.run import Run, load
    from reddog_agents.sb3.callback import RegretCallback
    from reddog_agents.sb3.vec_env import RedDogVecEnv
    from reddog_agents.training.loop import train
    from reddog_agents.training.monitoring import Point

_HOMES = {
    "Diagnosis": "diagnosis.report",
    "Point": "training.monitoring",
    "Record": "runs.record",
    "RedDogVecEnv": "sb3.vec_env",
    "RegretCallback": "sb3.callback",
    "Run": "runs.run",
    "diagnose": "diagnosis.functions",
    "diagnose_script": "diagnosis.scripts",
    "load": "runs.run",
    "train": "training.loop",
}
__all__ = ["__version__", *_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
