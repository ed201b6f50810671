"""Keeps the module paths of earlier releases importable, in all three packages.

To move or rename something that was released, add a line to `MOVED`.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_DRAWING = "cards chips emblems felt paint picture suits text tray window"

MOVED = {
    "reddog_env.baselines": "reddog_env.policies.baselines",
    "reddog_env.drawing": "reddog_env.rendering",
    **{f"reddog_env.drawing.{name}": f"reddog_env.rendering.{name}" for name in _DRAWING.split()},
    "reddog_env.drawing.words": "reddog_env.rendering.captions",
    "reddog_env.drawing.words:Prize": "reddog_env.games.description:Prize",
    "reddog_env.estimating": "reddog_env.grading.estimating",
    "reddog_env.games.hand:ContinuousHand": "reddog_env.games:ContinuousHand",
    "reddog_env.games.hand:Hand": "reddog_env.games:Hand",
    "reddog_env.games.hand:Stepped": "reddog_env.games:Stepped",
    "reddog_env.grades": "reddog_env.grading.results",
    "reddog_env.grades:Ledger": "reddog_env.grading.ledger:Ledger",
    "reddog_env.layers": "reddog_env.audit.known",
    "reddog_env.policies.base:Script": "reddog_env.policies.base:RecordedEpisodes",
    "reddog_env.models": "reddog_env.policies.models",
    "reddog_env.networks": "reddog_env.policies.networks",
    "reddog_env.playing": "reddog_env.policies.rollouts",
    "reddog_env.scene": "reddog_env.rendering.scene",
    "reddog_env.streams:spread_out": "reddog_env.streams:split_seed",
    "reddog_agents.lookup": "reddog_agents.policy_files",
    "reddog_agents.lookup:load_lookup": "reddog_agents.policy_files:load_table",
    "reddog_agents.runs:MODEL": "reddog_agents.saved_policies:MODEL",
    "reddog_agents.runs:write_text": "reddog_agents.files:write_file",
    "reddog_agents.training:follow": "reddog_agents.training:run_recipe",
    "reddog_agents.watching": "reddog_agents.monitoring",
    "reddog_experiments.charts": "reddog_agents.charts",
    "reddog_experiments.coach.ledger": "reddog_experiments.coach.summary",
    "reddog_experiments.coach.sitting": "reddog_experiments.coach.session",
    "reddog_experiments.coach.sitting:Played": "reddog_experiments.coach.session:PlayedHand",
    "reddog_experiments.coach.sitting:Sitting": "reddog_experiments.coach.session:Session",
    "reddog_experiments.pictures": "reddog_agents.pictures",
    "reddog_experiments.sources": "reddog_experiments.arguments",
    "reddog_experiments.words": "reddog_agents.wording",
}
"""Old names and their new ones: a `module`, or a `module:name` that did not go with its module."""

_OLD_MODULES = {name.partition(":")[0] for name in MOVED}


def _old_name(module: str, name: str) -> Any:
    if new := MOVED.get(f"{module}:{name}"):
        return resolve_name(new)
    if module in MOVED and not name.startswith("__"):
        return getattr(import_module(MOVED[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Gone(Loader):
    """Makes a module that has nothing but old names."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)


class _StillHere(SourceFileLoader):
    """Loads a module as usual, and adds the names that have left it."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _Gone().exec_module(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVED:
            has_children = any(old.startswith(f"{name}.") for old in MOVED)
            return ModuleSpec(name, _Gone(), is_package=has_children)
        if name in _OLD_MODULES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _StillHere(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, _Finder())
