"""Lets envs that earlier releases pickled be loaded: a pickle names each class by its module."""

import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "reddog_env.actions": "reddog_env.core.actions",
    "reddog_env.dealing": "reddog_env.core.dealing",
    "reddog_env.streams": "reddog_env.core.streams",
    "reddog_env.keys.counter": "reddog_env.keys.shoe",
    "reddog_env.keys.in_between": "reddog_env.keys.hand",
}


class _MovedModules(Loader):
    """Answers an import of an old name with the new module."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_MOVED[module.__name__])


sys.meta_path.append(_MovedModules())
