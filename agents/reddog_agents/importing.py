"""Finds the object that a `module:name` stands for."""

import re
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

EXTRAS = {"sb3_contrib": "contrib", "distributed": "cluster"}


def is_reference(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.\-]+:[\w.]+", text))


def resolve(reference: str) -> Any:
    """As with `python -m`, the module may lie in the current folder."""
    module, _, name = reference.partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return reduce(getattr, name.split("."), import_module(module.removesuffix(".py")))
    except Exception as error:  # Importing runs the module, which may raise anything.
        hint = ""
        if isinstance(error, ModuleNotFoundError) and error.name in EXTRAS:
            hint = f'; install it with pip install ".[{EXTRAS[error.name]}]"'
        raise ValueError(f"cannot load {reference}: {error}{hint}") from error
