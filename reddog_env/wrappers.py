"""Wrappers that add up the exact regret of every action, while any library trains."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper

from reddog_env.core.arrays import Action, Actions, Observation
from reddog_env.infos import Info
from reddog_env.meter import Metered, RegretMeter
from reddog_env.vector import Step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 1024

Totals = tuple[object, int, float]
"""The ids of an env's meters, and their total steps and regret."""


class Paid(NamedTuple):
    """A recorder's totals at one moment."""

    steps: int
    regret_paid: float


class _Recorder:
    """The totals, and their history, which drops every second point whenever it is full."""

    env: Any

    def __init__(self) -> None:
        games = {meter.game for meter in _meters(self.env.unwrapped, check=True)}
        if len(games) > 1:
            raise ValueError("these envs play different games: put RecordRegret around each one")
        self.steps, self.regret_paid = 0, 0.0
        self._game = games.pop()
        self._points = [Paid(0, 0.0)]
        self._gap = 1

    @property
    def curve(self) -> list[Paid]:
        """At most 1,024 pairs of `(steps, regret_paid)`, evenly spread from the start until now."""
        earlier = [point for point in self._points if point.steps < self.steps]
        return [*earlier, Paid(self.steps, self.regret_paid)]

    def plot(self) -> "Figure":
        """The regret paid so far, and the regret of a step, which falls as the agent learns."""
        from reddog_env.display.plots import RED, new_figure, tidy

        if not self.steps:
            raise ValueError("there is nothing to plot: no step has been played")
        steps, paid = np.array(self.curve).T
        figure = new_figure(9, 3.4)
        total, rate = figure.subplots(1, 2)
        total.plot(steps, paid, color=RED)
        # One step's regret is mostly the luck of the deal, so each stair is a mean over many.
        ends = np.unique(np.linspace(0, len(steps) - 1, 51).round().astype(int))
        means = np.diff(paid[ends]) / np.diff(steps[ends])
        rate.stairs(means, steps[ends], baseline=None, color=RED, linewidth=1.5)
        for axes, label in ((total, "regret paid so far"), (rate, "mean regret of a step")):
            axes.set(xlabel="steps", ylabel=label, xlim=(0, self.steps), ylim=(0, None))
            axes.locator_params("x", nbins=5)
            tidy(axes)
        figure.suptitle(f"Regret while training on {self._game.id}")
        return figure

    def _add_since(self, before: Totals) -> None:
        """Add what the innermost envs have played: a wrapper may step them any number of times."""
        ids, steps, regret = _totals(self.env.unwrapped)
        if ids != before[0]:
            raise RuntimeError(
                "a wrapper replaced its env: put RecordRegret around each env that it makes"
            )
        self.steps += steps - before[1]
        self.regret_paid += regret - before[2]
        if self.steps - self._points[-1].steps >= self._gap:
            self._points.append(Paid(self.steps, self.regret_paid))
            if len(self._points) == MAX_POINTS:
                self._points = self._points[::2]
                self._gap = self._points[-1].steps // (len(self._points) - 1)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_key" in state:  # Pickled by 0.1.0.
            state["_game"] = state.pop("_key").game
            del state["_core"]
        vars(self).update(state)


_SeparateEnvs = SimpleNamespace
"""Pickles of 0.1.0 name this class, for the `_core` that `__setstate__` drops."""


class RecordRegret(gym.Wrapper[Any, Any, Any, Any], _Recorder, RecordConstructorArgs):
    """Totals the `steps` played in one env and their exact regret, `regret_paid`.

    Regret is measured in the innermost env, so any wrappers may lie between. `curve` has the totals
    over time, and `plot()` draws them. Observations, rewards and infos are unchanged.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if isinstance(env, VectorEnv):
            raise TypeError("RecordRegret takes a single env: use RecordVectorRegret for a batch")
        RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        _Recorder.__init__(self)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        before = _totals(self.env.unwrapped)
        result = self.env.reset(seed=seed, options=options)
        self._add_since(before)
        return result

    def step(self, action: Action) -> tuple[Observation, SupportsFloat, bool, bool, Info]:
        before = _totals(self.env.unwrapped)
        result = self.env.step(action)
        self._add_since(before)
        return result


class RecordVectorRegret(VectorWrapper, _Recorder):  # Older Gymnasium takes no type arguments.
    """`RecordRegret` for a vector env: the native one, or a sync or async one of single envs.

    Each table's step counts as one, and the dummy steps of `NEXT_STEP` are left out.
    """

    def __init__(self, envs: VectorEnv) -> None:
        if not isinstance(envs, VectorEnv):
            raise TypeError(
                f"RecordVectorRegret takes a Gymnasium vector env, not {type(envs).__name__}: "
                "put RecordRegret around each single env"
            )
        VectorWrapper.__init__(self, envs)
        _Recorder.__init__(self)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        before = _totals(self.env.unwrapped)
        result = self.env.reset(seed=seed, options=options)
        self._add_since(before)
        return result

    def step(self, actions: Actions) -> Step:
        before = _totals(self.env.unwrapped)
        result = self.env.step(actions)
        self._add_since(before)
        return result


def _totals(core: object) -> Totals:
    if isinstance(core, Metered):
        meter = core.regret_meter
        return meter.id, meter.steps, meter.regret
    ids, steps, regrets = zip(*((m.id, m.steps, m.regret) for m in _meters(core)), strict=True)
    return ids, sum(steps), sum(regrets)


def _meters(core: object, check: bool = False) -> Sequence[RegretMeter]:
    """The meters of an unwrapped env, or of the envs that it holds."""
    if isinstance(core, Metered):
        return [core.regret_meter]
    # Asking for a missing attribute would end an async env's workers, so check first.
    if isinstance(core, SyncVectorEnv | AsyncVectorEnv) and (
        not check or all(core.call("has_wrapper_attr", "regret_meter"))
    ):
        return core.get_attr("regret_meter")
    raise TypeError(f"regret can be recorded only in this package's envs, not in {core}")
