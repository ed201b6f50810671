"""Wrappers that charge each action its exact regret, while any library trains."""

from typing import TYPE_CHECKING, Any, NamedTuple, SupportsFloat, cast

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper

from reddog_env.audit import Change, Env, audit
from reddog_env.core.arrays import Action, Actions, Bools, Floats, Observation, State, select
from reddog_env.env import RedDogEnv
from reddog_env.games import Game
from reddog_env.keys import key_of
from reddog_env.vector import Info, RedDogVectorEnv, Step

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 1024
PIECE = 8192


class Paid(NamedTuple):
    """A recorder's totals at one moment."""

    steps: int
    regret_paid: float


class _Recorder:
    """The totals, and a history of them that is thinned by half whenever it fills."""

    def __init__(self, game: Game) -> None:
        self.steps, self.regret_paid = 0, 0.0
        self._key = key_of(game)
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
        figure.suptitle(f"Regret while training on {self._key.game.id}")
        return figure

    def _charge(self, steps: int, regret: float) -> None:
        self.steps += steps
        self.regret_paid += regret
        if self.steps - self._points[-1].steps >= self._gap:
            self._points.append(Paid(self.steps, self.regret_paid))
            if len(self._points) == MAX_POINTS:
                self._points = self._points[::2]
                self._gap = self._points[-1].steps // (len(self._points) - 1)


class RecordRegret(gym.Wrapper[Any, Any, Any, Any], _Recorder, RecordConstructorArgs):
    """Totals the `steps` played in one env and their exact regret, `regret_paid`.

    `curve` has both over time, and `plot()` draws it. The agent is shown nothing new.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        if isinstance(env, VectorEnv):
            raise TypeError("RecordRegret takes a single env: use RecordVectorRegret for a batch")
        game = _audited_game(env)
        self._core = cast(RedDogEnv, env.unwrapped)
        RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        _Recorder.__init__(self, game)

    def step(self, action: Action) -> tuple[Observation, SupportsFloat, bool, bool, Info]:
        state, raised = self._core.state(), self._core.game.actions.read(action)
        outcome = self.env.step(action)
        if self._core.stepped:  # `Autoreset` turns some steps into resets.
            self._charge(1, self._key.cost(state, np.array([raised])).item())
        return outcome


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
        game, core = _audited_game(envs), envs.unwrapped
        self._core = core if isinstance(core, RedDogVectorEnv) else _SeparateEnvs(core, game)
        self._costs = np.zeros(envs.num_envs)
        VectorWrapper.__init__(self, envs)
        _Recorder.__init__(self, self._core.game)

    def step(self, actions: Actions) -> Step:
        # Read first, or a sync env would play the tables that come before a bad action.
        raises = self._core.game.actions.read_batch(actions, len(self._costs))
        self._price(self._core.state(), raises[:, None])
        outcome = self.env.step(actions)
        played = self._core.stepped
        steps = int(np.count_nonzero(played))
        if steps < len(played):
            self._costs *= played
        self._charge(steps, float(np.add.reduce(self._costs)))
        return outcome

    def _price(self, state: State, raises: Floats) -> None:
        """Small pieces and a lasting array spare a large batch the page faults of new memory."""
        for start in range(0, len(raises), PIECE):
            rows = slice(start, start + PIECE)
            self._costs[rows] = self._key.cost(select(state, rows), raises[rows])[:, 0]


class _SeparateEnvs:
    """Asks the envs of a sync or async vector env what the native one knows of its tables."""

    def __init__(self, envs: VectorEnv, game: Game) -> None:
        if not isinstance(envs, SyncVectorEnv | AsyncVectorEnv):
            raise TypeError(f"the tables of {envs} cannot be seen: a learner's regret is hidden")
        self._envs, self.game = envs, game

    def state(self) -> State:
        states = self._envs.call("state")
        return {name: np.array([state[name] for state in states]) for name in states[0]}

    @property
    def stepped(self) -> Bools:
        if self._envs.autoreset_mode is AutoresetMode.SAME_STEP:
            return np.ones(self._envs.num_envs, bool)
        return np.array(self._envs.get_attr("stepped"))


def _audited_game(env: Env) -> Game:
    found = audit(env)
    game = found.only_game("put RecordRegret around each env of this package")
    finding = found.first(Change.ACTIONS | Change.UNKNOWN)
    if finding:
        raise ValueError(
            f"{finding}, so the wrong action might be charged: put the recorder inside that wrapper"
        )
    return game
