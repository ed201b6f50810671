"""Diagnoses a training function, a preset, a Stable-Baselines3 class or a generator learner."""

import inspect
import os
import traceback
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple
from unittest.mock import patch

import numpy as np

from reddog_agents.diagnosis.actions import History, read_policy
from reddog_agents.diagnosis.calling import call_protected
from reddog_agents.diagnosis.games import LopsidedGame, ProbeGame, ValueGame
from reddog_agents.diagnosis.probe.log import LOG_VARIABLE, STEP
from reddog_agents.diagnosis.report import Diagnosis, TrainError
from reddog_agents.diagnosis.training import LONG_ENOUGH
from reddog_agents.diagnosis.values import ValueReading, conclusion, read_values
from reddog_agents.diagnosis.verdict import check_allowed, judge
from reddog_agents.importing import is_ours, is_reference, is_sb3, resolve
from reddog_agents.processes.overlay import SCRATCH_VARIABLE
from reddog_agents.training.loop import run_unwatched
from reddog_agents.training.recipes import PRESETS, Recipe, first_argument, recipe_for
from reddog_env import PolicyLike
from reddog_env.core import checks
from reddog_env.core.arrays import Floats
from reddog_env.games import IDS, make_game
from reddog_env.policies import bind

DEFAULT_STEPS, MAX_STEPS, MAX_SEED, MAX_CALLS = 20_000, 10**10, 2**32 - 4, 3
"""`train` is called at most so often for each table."""

Train = Callable[[str, int, int], PolicyLike]


def diagnose(
    train: Callable[..., Any],
    *,
    steps: int = DEFAULT_STEPS,
    seed: int = 0,
    gamma: float | None = None,
    continuous: bool = False,
    observations: Literal["box", "discrete"] = "box",
    allow: Collection[str] = (),
    strict: bool = False,
    here: bool = False,
) -> Diagnosis:
    """Find out what is wrong with an RL algorithm, if anything.

    It is trained on a table of choices, and then on a table of values if it has any. Where it
    looks faulty it is trained again, for twice as long and on the next seed, since a fault must
    stay as it is where slow learning would move on.

    Args:
        train: `train(env_id, steps, seed)` trains on that id, and returns `q_values(...)`,
            `with_critic(...)`, a Stable-Baselines3 model or a bare policy. Or it is a generator,
            `learner(envs, steps, seed)`, that yields one of those.
        steps: For the first training.
        seed: For the first training.
        gamma: The discount that the learner is meant to use, if known.
        continuous: Whether the learner needs continuous actions.
        observations: "box" gives it one-hot vectors, and "discrete" whole numbers. If it cannot
            train on those, it is given the others.
        allow: Faults and checks that are reported, but do not change the verdict.
        strict: Count notes, such as known trade-offs, as faults.
        here: Run it in this process, where it can change your files. Otherwise it runs in a child
            process, whose writes go to a scratch folder.
    """
    if not callable(train):
        raise TypeError(f"diagnose() needs a function train(env_id, steps, seed), not {train!r}")
    allowed = check_allowed(allow)
    flat = checks.known("kind of observations", observations, ("box", "discrete")) == "box"
    subject = subject_for(train, {})
    learner = _Learner(
        subject.train,
        checks.whole("steps", steps, 1, MAX_STEPS),
        checks.whole("seed", seed, 0, MAX_SEED),
        None if gamma is None else float(checks.fraction("gamma", gamma, 0, 1)),
    )
    game = ProbeGame(continuous=continuous or subject.continuous, flat=flat)
    call = partial(learner.diagnose, game, allowed, strict)
    return call() if here or SCRATCH_VARIABLE in os.environ else call_protected(call)


class Subject(NamedTuple):
    train: Train
    steps: int = DEFAULT_STEPS
    continuous: bool = False


def subject_for(target: str | Callable[..., Any], settings: Mapping[str, Any]) -> Subject:
    """A function gets `settings` as keywords."""
    if isinstance(target, str) and not is_reference(target):
        return _preset(target, settings)
    algorithm = resolve(target) if isinstance(target, str) else target
    if not callable(algorithm):
        raise ValueError(f"{target} is no function, and no Stable-Baselines3 class")
    if not (is_sb3(algorithm) or first_argument(algorithm) == "envs"):
        return Subject(partial(algorithm, **settings))
    # Only the algorithms that need continuous actions can add noise to them.
    continuous = "action_noise" in inspect.signature(algorithm).parameters
    recipe = recipe_for(target, make_game("RedDogFlat-v0"), None, settings)
    return Subject(partial(_train, recipe), continuous=continuous)


def _preset(name: str, settings: Mapping[str, Any]) -> Subject:
    """With the settings of its first game."""
    presets = PRESETS[checks.known("agent", name.lower(), PRESETS)]
    game_name, preset = next(iter(presets.items()))
    if not preset.get("flat", True):
        raise ValueError(f"{name} cannot read the flat observations of a probe table")
    game = next(kind(flat=True) for kind, _ in IDS.values() if kind.name == game_name)
    recipe = recipe_for(name, game, None, settings)
    return Subject(partial(_train, recipe), recipe.steps, game.actions.continuous)


def _train(recipe: Recipe, env_id: str, steps: int, seed: int) -> Any:
    return run_unwatched(replace(recipe, steps=steps), make_game(env_id), seed)


@dataclass
class _Learner:
    """The user's `train`, and what its results have said about it."""

    train: Train
    steps: int
    seed: int
    gamma: float | None
    has_values: bool = False
    has_trained: bool = False

    def diagnose(self, game: ProbeGame, allow: list[str], strict: bool) -> Diagnosis:
        flat, first = self._start(game)
        histories = [first]
        if game.continuous:
            histories.append(self._meet_choices(LopsidedGame(continuous=True, flat=flat)))
        value_table = ValueGame(continuous=game.continuous, flat=flat)
        values = self._learn_values(value_table) if self.has_values else None
        steps = max(4 * max(one.readings[-1].steps for one in histories), LONG_ENOUGH)
        advice = (
            f"Try steps={steps}; then, if it is noisy, larger batches or a falling learning rate."
        )
        return judge(histories, self.gamma, allow, strict, advice, values=values)

    def _start(self, game: ProbeGame) -> tuple[bool, History]:
        """Meet the first choices, with whichever observations it can train on."""
        try:
            return game.flat, self._meet_choices(game)
        except TrainError as error:
            if self.has_trained:
                raise
            try:
                return not game.flat, self._meet_choices(replace(game, flat=not game.flat))
            except TrainError as again:
                if str(again).splitlines()[-1] != str(error).splitlines()[-1]:
                    others = "Discrete" if game.flat else "Box"
                    error.args = (f"{error}\nWith {others} observations, {again}",)
                raise error from error.__cause__

    def _meet_choices(self, game: ProbeGame) -> History:
        history = History(game.choices)
        for call in range(MAX_CALLS):
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                log = Path(folder, "log")
                log.touch()
                with patch.dict(os.environ, {LOG_VARIABLE: str(log)}):
                    raises, _ = self._trained(game, call)
                history.log, history.trainings = np.fromfile(log, STEP), call + 1
            reading = read_policy(raises, history.log, game.choices, self.steps * 2**call)
            history.readings.append(reading)
            if "untested" not in history.verdicts:
                break
        return history

    def _learn_values(self, game: ProbeGame) -> ValueReading:
        readings: list[ValueReading] = []
        for call in range(MAX_CALLS):
            steps = self.steps * 2**call
            try:
                raises, values = self._trained(game, call)
            except TrainError as error:  # It trained on the choices, whose episodes are longer.
                cause = str(error).splitlines()[-1]
                doubt = f"it failed on their table, which has episodes of one step ({cause})"
                return ValueReading(steps, trainings=call + 1, doubt=doubt)
            readings.append(read_values(values, raises, self.gamma, steps))
            if settled := conclusion(readings, self.gamma):
                return replace(settled, trainings=call + 1)
        doubt = readings[-1].doubt or "they had not converged"
        return replace(readings[-1], trainings=MAX_CALLS, doubt=doubt)

    def _trained(self, game: ProbeGame, call: int) -> tuple[Floats, Floats | None]:
        """Its mean raise on each hand; and each hand's value, if it has values."""
        arguments = game.importing_id, self.steps * 2**call, self.seed + call
        try:
            trained = self.train(*arguments)
        except (Exception, SystemExit) as error:
            raise TrainError(f"train{arguments} raised an error:\n{_trace(error)}") from error
        self.has_trained = True
        states = game.showing(np.arange(game.size))
        try:
            if isinstance(trained, str):
                raise TypeError(f"{trained!r} is text")
            policy = bind(trained, game)
            choices, (q, critic, gamma, _) = policy.choose_afresh(states), policy.values
            # Where the action changes nothing, the greedy one is tried most, and so known best.
            values = critic(states) if critic else q(states).max(axis=1) if q else None
        except Exception as error:
            raise TrainError(
                f"what train{arguments} returned cannot be used. Return q_values(net), "
                f"with_critic(policy, critic), a Stable-Baselines3 model or a policy:\n"
                + _trace(error)
            ) from error
        self.has_values |= values is not None
        self.gamma = gamma if self.gamma is None else self.gamma
        return choices.mean(choices.raises), values


def _trace(error: BaseException) -> str:
    """Without our own frames."""
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not is_ours(Path(frame.filename))]
    return "".join(trace.format()).rstrip()
