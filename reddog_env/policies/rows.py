"""Lets the adapters take an array with a row for each of `key.observations`.

This is apart from functions.py, which learners import, since it needs the answer key.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

import reddog_env.policies.functions as functions
from reddog_env.core.arrays import as_array
from reddog_env.games import Game
from reddog_env.keys import listed_key_of
from reddog_env.policies.base import Adapter, Policy
from reddog_env.policies.labelled.frames import as_frame
from reddog_env.policies.labelled.lookups import ByRow

Make = TypeVar("Make", bound=Callable[..., Adapter])


def _taking_rows(make: Make, action_axes: int) -> Make:
    @wraps(make)
    def adapter(*arguments: Any, **keywords: Any) -> Adapter:
        usual = make(*arguments, **keywords)
        source = arguments[0] if arguments else keywords.get("source", keywords.get("function"))
        if not (hasattr(source, "shape") or isinstance(source, list)) or hasattr(source, "iloc"):
            return usual

        def bind(game: Game) -> Policy:
            key = None if game.by_spread_alone or as_frame(source) else listed_key_of(game)
            if not key or (array := as_array(source)).ndim != 1 + action_axes:
                return usual.bind(game)
            if len(array) != len(key.states["spread"]):
                raise ValueError(
                    f"the array has {len(array):,} rows, but key.observations has "
                    f"{len(key.states['spread']):,} in {game}"
                )
            return make(ByRow(array, key.rows)).bind(game)

        return replace(usual, bind=bind)

    return cast(Make, adapter)


action_array = _taking_rows(functions.action_array, action_axes=0)
q_values = _taking_rows(functions.q_values, action_axes=1)
stochastic = _taking_rows(functions.stochastic, action_axes=1)
