"""Trains one agent on one game, while the answer key watches."""

import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from reddog_agents.decisions import grade_and_note
from reddog_agents.folders import RUNS, fill_spare
from reddog_agents.importing import explain, is_sb3, resolve
from reddog_agents.monitoring import Curve, Look, Meter, Point
from reddog_agents.playing import is_q_network, playable
from reddog_agents.progress import Report, progress_line
from reddog_agents.recipes import Recipe, recipe_for
from reddog_agents.runs import Record, Run, versions
from reddog_agents.stopping import catching
from reddog_agents.threads import one_thread
from reddog_agents.wording import slug
from reddog_env import checks, sampled
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grading import grade_in
from reddog_env.vector import RedDogVectorEnv

MAX_SEED = 2**32 - 1


class TrainingError(ValueError):
    """An algorithm raised. `run` is what it had learned by then, if anything."""

    def __init__(self, message: str, run: Run | None = None) -> None:
        super().__init__(message)
        self.run = run

    def __reduce__(self) -> tuple[Any, ...]:
        """A policy may not pickle, and the error must still get out of a worker process."""
        return type(self), self.args


def train(
    agent: str | Callable[..., Any] = "ppo",
    env_id: str = DEFAULT_ID,
    *,
    seed: int = 0,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Train `agent` on `env_id` with `options`, and grade it.

    `agent` is a preset, a learner function, a Stable-Baselines3 class, or a `module:name`. In a
    terminal or a notebook, a line shows the progress, unless `progress` is false.

    `steps` and `settings` override the preset's. Ctrl-C ends the training early, and the run that
    is returned says so. If the algorithm raises, or SIGTERM or SIGHUP ends the process, the run so
    far is saved under runs/. The same seed gives the same run.
    """
    game = make_game(env_id, **options)
    recipe = recipe_for(agent, game, steps, settings)
    with catching(fatal=True) as signals:
        try:
            with progress_line(recipe, game, progress) as report:
                run = run_recipe(recipe, game, seed, report)
                report(run.record.steps, run.record.curve)
        except TrainingError as error:
            if error.run:
                error.args = (f"{error}. {_rescue(error.run, recipe, game)}",)
            raise
        if signals.caught in (None, signal.SIGINT):
            return run
        where = _rescue(run, recipe, game)
    with suppress(OSError):  # After SIGHUP there may be no terminal.
        print(where, file=sys.stderr, flush=True)
    signal.raise_signal(signals.caught)
    return run


def run_stem(recipe: Recipe, game: Game) -> Path:
    """With a number added, the folder of a run that was given none."""
    return RUNS / f"{slug(recipe.agent)}-{game.name}"


def _rescue(run: Run, recipe: Recipe, game: Game) -> str:
    return f"The run so far is saved in {fill_spare(run_stem(recipe, game), run.files())}"


def run_recipe(recipe: Recipe, game: Game, seed: int, report: Report = lambda *_: None) -> Run:
    """Train and grade. Ctrl-C lets the grading finish, and marks the run as interrupted."""
    seed, curve = checks.whole("seed", seed, 0, MAX_SEED), Curve(game, recipe.steps)
    trainer: Trainer | None = None

    def look(policy: Any) -> Point | None:
        assert trainer
        steps, paid = trainer.meter.steps, trainer.meter.paid
        point = curve.add(playable(policy, game, seed), steps, paid) if curve.due(steps) else None
        report(steps, curve.points)
        return point

    def finish(interrupted: bool) -> Run:
        assert trainer
        return _graded(recipe, seed, trainer, curve, time.perf_counter() - start, interrupted)

    with catching(fatal=False) as signals:
        try:
            with signals.breakable():
                kind = _trainer_for(resolve(recipe.algorithm))
                start = time.perf_counter()
                trainer = kind(recipe, game, seed)
                trainer.learn(look)
        except KeyboardInterrupt:
            if trainer is None or trainer.policy is None:
                raise
            return finish(interrupted=True)
        except (Exception, SystemExit) as error:
            # Algorithms raise all kinds of errors, and seldom say who they are.
            failure = TrainingError(f"{recipe.agent} failed: {explain(error)}")
            if any(point.steps for point in curve.points):
                with suppress(Exception):  # The policy may be what broke.
                    failure.run = finish(interrupted=True)
            if not signals.caught:
                raise failure from error
            warnings.warn(str(failure), stacklevel=2)  # The signal is what the caller must see.
            if not failure.run:
                raise KeyboardInterrupt from error
            return failure.run
        run = finish(interrupted=False)
    return replace(run, record=replace(run.record, interrupted=bool(signals.caught)))


def run_unwatched(recipe: Recipe, game: Game, seed: int) -> Any:
    """Train, and return the policy ungraded."""
    trainer = _trainer_for(resolve(recipe.algorithm))(recipe, game, seed)
    trainer.learn(lambda policy: None)
    return trainer.policy


def _graded(
    recipe: Recipe, seed: int, trainer: "Trainer", curve: Curve, seconds: float, interrupted: bool
) -> Run:
    game, policy, meter = curve.game, trainer.policy, trainer.meter
    played = playable(policy, game, seed)
    decisions, sampled_grade = None, None
    with one_thread():
        if is_sb3(policy) or is_q_network(policy, game):
            grade = grade_in(game, played)
        else:
            grade, decisions = grade_and_note(game, policy)
        if is_q_network(policy, game):  # It never samples.
            sampled_grade = grade
        elif hasattr(policy, "predict"):
            sampled_grade = grade_in(game, sampled(policy))
    earlier = [point for point in curve.points if point.steps < meter.steps]
    record = Record(
        game=game.id,
        options=game.options,
        agent=recipe.agent,
        algorithm=str(recipe.algorithm),
        settings=recipe.settings,
        seed=seed,
        steps=meter.steps,
        seconds=seconds,
        interrupted=interrupted,
        versions=versions(),
        grade=grade,
        sampled_grade=sampled_grade,
        curve=[*earlier, Point.of(grade, meter.steps, meter.paid)],
    )
    return Run(played, record, _decisions=decisions)


class Trainer(Protocol):
    @property
    def meter(self) -> Meter: ...

    @property
    def policy(self) -> Any: ...

    def learn(self, look: Look) -> None: ...


class LearnerTrainer:
    """Runs a learner: a generator that plays a vector env and yields its policy as it goes."""

    def __init__(self, recipe: Recipe, game: Game, seed: int) -> None:
        settings = dict(recipe.settings)
        envs = RedDogVectorEnv(settings.pop("n_envs"), game.id, "SameStep", **game.options)
        envs.reset(seed=seed)  # A learner that forgets to seed the cards still repeats itself.
        self.meter, self.steps = Meter(envs), recipe.steps
        self.policies = resolve(recipe.algorithm)(self.meter.seat(), self.steps, seed, **settings)
        self.policy: Any = None

    def learn(self, look: Look) -> None:
        if not isinstance(self.policies, Iterator):
            raise ValueError("a learner must yield its policy, not return it")
        while True:
            with one_thread():  # Asked anew each time, as a learner may load torch as it goes.
                try:
                    self.policy = next(self.policies)
                except StopIteration:
                    break
                if self.meter.steps >= self.steps:
                    break
                look(self.policy)
        if self.policy is None:
            raise ValueError("a learner must yield at least one policy")


def _trainer_for(algorithm: Any) -> Callable[[Recipe, Game, int], Trainer]:
    if not is_sb3(algorithm):
        return LearnerTrainer
    from reddog_agents.sb3 import ModelTrainer

    return ModelTrainer
