"""The user's own code behind a study, which may be edited between two runs."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reddog_agents.importing import is_library, is_own, is_reference, resolve
from reddog_agents.recipes import Recipe


def own_files(recipe: Recipe) -> list[Path]:
    """The modules that a recipe names, and those beside them that are loaded: helpers first."""
    named = {one.partition(":")[0].removesuffix(".py") for one in _references(vars(recipe))}
    packages = {name.partition(".")[0] for name in named}
    loaded = {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__")) and name != "__main__"
    }
    # Beside an installed module lies every other library.
    homes = {loaded[one].parent for one in named if one in loaded and is_own(loaded[one])}
    return [
        file
        for name, file in loaded.items()
        if name.partition(".")[0] in packages or file.parent in homes
    ]


def digest(files: list[Path]) -> str | None:
    contents = b"".join(file.read_bytes() for file in sorted(files))
    return hashlib.sha256(contents).hexdigest() if files else None


def _references(settings: dict[str, Any]) -> Iterator[str]:
    for value in settings.values():
        if isinstance(value, dict):
            yield from _references(value)
        elif isinstance(value, str) and is_reference(value) and not is_library(value):
            with suppress(ValueError):  # Not every text with a colon is meant as a reference.
                resolve(value)
                yield value
