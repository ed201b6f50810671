"""Takes over every env that a script makes, in the Python of a script that is being diagnosed.

An env keeps its class, its attributes and its wrappers. Only its `reset` and `step` are replaced:
by those of a probe, or by a recorder's when the script plays its real task.
"""

from __future__ import annotations

import builtins
import json
import os
import sys
import traceback
import zlib
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import count
from multiprocessing.process import BaseProcess, current_process
from pathlib import Path
from typing import Any

from .choices import LOPSIDED, TIME_LIMIT, Dealer, lopsided, tables_for

ORDER_VARIABLE = "REDDOG_PROBE"
"""Holds JSON: the `table`'s number (None for the real task), its `rounds`, a `seed`, the script's
own `env` class if it has one, and a `report` file for what the script asks for."""
NEVER_SOLVED, USUAL_LIMIT = 1e9, 500
_envs_made = count()


def install() -> None:
    """Call it as Python starts."""
    sys.meta_path.insert(0, _Finder())
    start = BaseProcess.start

    def start_with_site(process: Any) -> None:
        process.reddog_site = _site()  # A spawned worker's stack does not show who started it.
        start(process)

    BaseProcess.start = start_with_site  # type: ignore[method-assign, assignment]
    if _order()["env"]:
        _watch_for_class(*_order()["env"].rsplit(":", 1))


class _Finder:
    """Imports Gymnasium or gym as usual, and then replaces its makers."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in ("gymnasium", "gym"):
            return None
        others = [one for one in sys.meta_path if one is not self]  # Editable installs add some.
        spec: Any = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_replace(module: Any) -> None:
                execute(module)
                _replace_makers(module)

            spec.loader.exec_module = execute_and_replace
        return spec


def _replace_makers(gym: Any) -> None:
    make, make_vec = gym.make, getattr(gym, "make_vec", None)

    @wraps(make)
    def make_one(*arguments: object, **keywords: object) -> object:
        return take_over(make(*arguments, **keywords))

    def make_many(
        id: object,
        num_envs: int = 1,
        vectorization_mode: object = None,
        vector_kwargs: object = None,
        wrappers: Sequence[Callable[..., object]] | None = None,
        **keywords: object,
    ) -> object:
        mode = "async" if "async" in str(vectorization_mode).lower() else "sync"
        wrappers = [take_over, *(wrappers or ())]
        return make_vec(id, num_envs, mode, vector_kwargs, wrappers, **keywords)  # type: ignore[misc]

    for module in (gym, gym.envs, gym.envs.registration):
        module.make = make_one
        if make_vec:
            module.make_vec = make_many
    # Box2D and MuJoCo envs are pickled as their arguments, so a copy is a new env.
    _take_over_after(gym.utils.EzPickle, "__setstate__")


def _watch_for_class(module: str, name: str) -> None:
    """The class is caught as it is defined, since it may be in the script itself."""
    build = builtins.__build_class__

    def build_and_watch(body: Any, *arguments: Any, **keywords: Any) -> Any:
        made = build(body, *arguments, **keywords)
        if arguments[0] == name:
            file = Path(body.__code__.co_filename)
            is_inside = f"{made.__module__}.".startswith(f"{module}.")  # A package may export it.
            if is_inside or file.stem in (Path(module).stem, module.rpartition(".")[2]):
                _take_over_after(made, "__init__")
        return made

    builtins.__build_class__ = build_and_watch  # type: ignore[assignment]


def _take_over_after(kind: type, name: str) -> None:
    method = getattr(kind, name)

    @wraps(method)
    def call_and_take_over(env: Any, *arguments: object, **keywords: object) -> None:
        method(env, *arguments, **keywords)
        if hasattr(env, "step"):
            take_over(env)

    setattr(kind, name, call_and_take_over)


def take_over(env: Any) -> Any:
    """Make `env` deal the ordered table, or record its own steps."""
    from .recorder import Recorder  # NumPy loads only after the script has set up its threads.

    layers, order, spec = [env], _order(), getattr(env, "spec", None)
    while hasattr(layers[0], "unwrapped") and layers[0].unwrapped is not layers[0]:
        layers.insert(0, layers[0].env)
    if any("reddog_stand_in" in vars(one) for one in layers):
        return env
    name = spec.id if spec else type(layers[0]).__name__
    limit = (spec and spec.max_episode_steps) or USUAL_LIMIT
    if getattr(layers[0], "render_mode", None) == "human":  # It would wait for each frame.
        layers[0].render_mode = None
    try:
        layer, tables = _innermost_readable(layers)
    except ValueError as error:
        _report({"refusal": f"{name}: {error}. That is a limit of reddog, not of the script"})
        raise
    # All of a run's envs must deal the same table, whatever their own size.
    tables = _report({"tables": tables})["tables"]
    if order["table"] is None:
        stand_in: Any = Recorder(layer, name, _site())
        stand_in.play_at_random(limit, order["seed"])
    else:
        rounds = max(min(order["rounds"], limit // TIME_LIMIT - 1), 1)
        stand_in = _probe_for(layer, tuple(tables[order["table"]]), rounds)
        for one in filter(None, (getattr(one, "spec", None) for one in layers)):
            one.reward_threshold = NEVER_SOLVED
    layer.reddog_stand_in, layer.reset, layer.step = stand_in, stand_in.reset, stand_in.step
    return env


def _innermost_readable(layers: list[Any]) -> tuple[Any, list[tuple[str, ...]]]:
    """The first layer whose spaces a probe can take, and the tables that fit in them."""
    from .env import is_continuous, observations_in

    layer = layers[0]
    if not (hasattr(layer, "observation_space") and hasattr(layer, "action_space")):
        raise ValueError("the probe needs an observation_space and an action_space")
    try:
        pairs = len(observations_in(layer.observation_space)) // 2 - 1
        continuous = is_continuous(layer.action_space)
    except ValueError:
        if len(layers) == 1:
            raise
        return _innermost_readable(layers[1:])
    first = layer.reset()  # It also sets the attributes that a script may read, such as `state`.
    if not (isinstance(first, tuple) and len(first) == 2 and isinstance(first[1], dict)):
        raise ValueError("the probe needs the API of Gymnasium or gym 0.26, not that of older gym")
    return layer, [*tables_for(pairs, continuous), *[LOPSIDED] * continuous]


def _probe_for(real: Any, table: tuple[str, ...], rounds: int) -> Any:
    import numpy as np

    from .env import ProbeEnv, is_continuous, observations_in
    from .log import Log

    shown, actions = observations_in(real.observation_space), real.action_space
    if len(shown) < 2 * len(table) + 2 or ("aim" in table and not is_continuous(actions)):
        raise ValueError("reddog cannot probe envs whose spaces differ this much in one script")
    if table == LOPSIDED:
        real.action_space = type(actions)(*lopsided(actions.low, actions.high), dtype=actions.dtype)
    probe = ProbeEnv()
    probe.observation_space, probe.action_space = real.observation_space, real.action_space
    probe.render_mode, real.render = getattr(real, "render_mode", None), probe.render
    if hasattr(real, "action_mask") and not is_continuous(actions):  # As Taxi has.
        probe.info = {"action_mask": np.ones(actions.n, np.int8)}
    # Forked workers all count from the same number.
    seed = f"{_order()['seed']} {current_process().name} {next(_envs_made)}"
    probe.set_table(Dealer(table, seed, rounds=rounds), shown, Log(_site()))
    return probe


def _site() -> int:
    """The same for envs that one line of the script made, such as those of a batch."""
    frames = [one for one in traceback.extract_stack() if "-packages" not in one.filename]
    lines = [(one.filename, one.lineno) for one in frames]
    return zlib.crc32(repr(lines).encode(), getattr(current_process(), "reddog_site", 0))


def _order() -> dict[str, Any]:
    return dict(json.loads(os.environ[ORDER_VARIABLE]))


def _report(news: dict[str, object]) -> dict[str, Any]:
    """Add to the report, and return what its first line says."""
    with Path(_order()["report"]).open("a+", encoding="utf-8") as file:
        file.write(json.dumps(news) + "\n")
        file.seek(0)
        return dict(json.loads(file.readline()))
