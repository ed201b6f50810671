"""Casino Red Dog for Gymnasium, with its answer key. Importing this package registers the ids.

Start reading at env.py. The names below are the public ones. They are imported on first use, so a
program that only plays the game never loads the grader.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reddog_env import pickles as _pickles
from reddog_env.games import Game

if TYPE_CHECKING:
    from reddog_env import text
    from reddog_env.grading import Evaluation, Grade, Mistake, SpreadGrade, evaluate, grade
    from reddog_env.grading.collecting import Dataset, collect
    from reddog_env.keys import (
        MDP,
        BankrollKey,
        Counting,
        HandKey,
        InBetweenKey,
        Key,
        Odds,
        PaytablesKey,
        ShoeKey,
        solve,
    )
    from reddog_env.policies import (
        Adapter,
        PolicyLike,
        batched,
        memoryless,
        q_values,
        sampled,
        stateful,
        stochastic,
        table,
        with_critic,
    )
    from reddog_env.unwrapping import EnvLike
    from reddog_env.wrappers import RecordRegret, RecordVectorRegret

__version__ = "0.2.0"

_NAMES = {
    "grading": "grade evaluate Grade Evaluation Mistake SpreadGrade",
    "grading.collecting": "collect Dataset",
    "keys": "solve Key HandKey ShoeKey BankrollKey InBetweenKey PaytablesKey Counting MDP Odds",
    "policies": "Adapter PolicyLike batched memoryless q_values sampled stateful stochastic table "
    "with_critic",
    "unwrapping": "EnvLike",
    "wrappers": "RecordRegret RecordVectorRegret",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = ["Game", "__version__", "text", *_MODULES]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # Or type checkers would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name == "text":
            return import_module(f"{__name__}.text")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]
