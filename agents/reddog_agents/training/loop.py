"""Trains one agent on one game, and grades it as it learns.

`train` and `reddog train` both make a recipe and pass it to `run_recipe`, which has a `Trainer`
run the algorithm, and then grades the policy.
"""

import signal
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from reddog_agents.importing import explain, is_library
from reddog_agents.progress import Update, progress_bar, progress_console
from reddog_agents.runs.folders import RUNS, reserved
from reddog_agents.runs.formats.decisions_npz import Decisions
from reddog_agents.runs.formats.saved_policies import is_network
from reddog_agents.runs.playing import absent, is_q_network, playable
from reddog_agents.runs.record import Record, versions
from reddog_agents.runs.run import Run, save_run
from reddog_agents.training.footprint import OverLimit
from reddog_agents.training.monitoring import Curve, Point, check_finite, one_thread
from reddog_agents.training.recipes import Recipe, recipe_for
from reddog_agents.training.signals import catching, uninterrupted
from reddog_agents.training.trainer import OverBudget, Trainer
from reddog_agents.wording import slug
from reddog_env import Grade, PolicyLike, sampled
from reddog_env.core import checks
from reddog_env.display.blocks import figure
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grading import grade_in

MAX_SEED = 2**32 - 1


class TrainingError(ValueError):
    """A training failed. `run` is what it had learned by then, if anything.

    `policy` is the learner's last policy, even if it could not be graded.
    """

    def __init__(self, message: str, run: Run | None = None, policy: object = None) -> None:
        super().__init__(message)
        self.run, self.policy = run, policy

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
    terminal or a notebook, a bar shows the progress, unless `progress` is false.

    `steps` and `settings` override the preset's. Ctrl-C ends the training early, and the run that
    is returned says so. If the training fails, or SIGTERM or SIGHUP ends the process, the run so
    far is saved under runs/. The same seed gives the same run.
    """
    game = make_game(env_id, **options)
    recipe = recipe_for(agent, game, steps, settings)
    is_shown = progress and progress_console().is_terminal
    bar = progress_bar(slug(recipe.agent), recipe.steps) if is_shown else nullcontext()
    with uninterrupted(dropping=signal.SIGINT) as signals:
        try:
            with bar as update:
                run = run_recipe(recipe, game, seed, update)
        except TrainingError as error:
            if error.run:
                error.args = (f"{error}. {_save_unfinished(error.run, recipe, game)}",)
            raise
        if signals.caught not in (None, signal.SIGINT):
            where = _save_unfinished(run, recipe, game)
            with suppress(OSError):  # After SIGHUP there may be no terminal.
                print(where, file=sys.stderr, flush=True)
    return run


def run_stem(recipe: Recipe, game: Game) -> Path:
    """A run's default folder, without its number."""
    return RUNS / f"{slug(recipe.agent)}-{game.name}"


def _save_unfinished(run: Run, recipe: Recipe, game: Game) -> str:
    folder, error = save_run(run, reserved(run_stem(recipe, game), numbered=True))
    return f"The run so far is saved in {folder}" + (f" ({error})" if error else "")


def run_recipe(recipe: Recipe, game: Game, seed: int, update: Update | None = None) -> Run:
    """Train and grade. A user's learner that cannot start is retried on the flat id, or back."""
    seed = checks.whole("seed", seed, 0, MAX_SEED)
    try:
        return _GradedTrainer(recipe, game, seed, update).run()
    except TrainingError as error:
        has_started = error.policy is not None or isinstance(error.__cause__, OverBudget)
        if has_started or is_library(recipe.algorithm):
            raise
        other = replace(game, flat=not game.flat)
        try:
            run = _GradedTrainer(recipe, other, seed, update).run()
        except TrainingError as again:
            if again.policy is not None:
                raise
            if str(again) != str(error):
                error.args = (f"{error}. On {other.id} too, {again}",)
            raise error from error.__cause__
        print(f"On {game.id}, {error}. It trained on {other.id} instead.", file=sys.stderr)
        return run


def run_unwatched(recipe: Recipe, game: Game, seed: int) -> Any:
    """Train, and return the policy without grading it."""
    trainer = Trainer(recipe, game, seed)
    trainer.learn()
    return trainer.policy


class _GradedTrainer(Trainer):
    """A trainer that keeps a learning curve, and makes a `Run` however the training ends."""

    def __init__(self, recipe: Recipe, game: Game, seed: int, update: Update | None) -> None:
        super().__init__(recipe, game, seed)
        self.curve = Curve(game, recipe.steps)
        self.update: Update = update or (lambda done, note="": None)

    def run(self) -> Run:
        """Learn, and grade. Ctrl-C stops the learning, but lets the grading finish."""
        with catching(fatal=False) as signals:
            try:
                finished = False
                with suppress(KeyboardInterrupt), signals.breakable():
                    self.learn()
                    finished = True
                if self.policy is None:
                    raise KeyboardInterrupt
                run = self._graded()
            except (Exception, SystemExit) as error:
                failure = self._failure(error)
                if not signals.caught:
                    raise failure from error
                warnings.warn(str(failure), stacklevel=2)  # The signal is what the caller must see.
                if not failure.run:
                    raise KeyboardInterrupt from error
                return failure.run
        return run if finished and not signals.caught else _interrupted(run)

    def after_update(self) -> Point | None:
        """Grade the policy if a point of the curve is due, and show the progress."""
        steps, paid = self.played()
        point = None
        if self.curve.due(steps):
            check_finite(self.policy)
            point = self.curve.add(playable(self.policy, self.game, self.seed), steps, paid)
        self.update(steps, f"regret {figure(self.curve.points[-1].regret)}")
        super().after_update()
        return point

    def _graded(self) -> Run:
        """Grade the current policy, and make the run."""
        game, policy = self.game, self.policy
        steps, paid = self.played()
        check_finite(policy)
        played, decisions = playable(policy, game, self.seed), Decisions()
        # A policy's decisions may be all that can be saved, and a random one would not repeat them.
        keep = None if is_network(policy, game) else lambda *batch: decisions.append(batch)
        with one_thread():
            grade = grade_in(game, played, keep=keep)
            # A Q-network never samples.
            sampled_grade = grade if is_q_network(policy, game) else _sampled_grade(policy, game)
        earlier = [point for point in self.curve.points if point.steps < steps]
        curve = [*earlier, Point.of(grade, steps, paid)]
        self.update(steps, f"regret {figure(grade.regret)}")
        return Run(played, self._record(grade, sampled_grade, curve), _decisions=decisions)

    def _failure(self, error: BaseException) -> TrainingError:
        """The error to raise, which holds the run so far if anything was learned."""
        try:
            check_finite(self.policy)
        except ValueError as divergence:  # This is the cause of whatever was raised.
            error = divergence
        message = f"{self.recipe.agent} failed: {explain(error)}"
        has_learned = any(point.steps for point in self.curve.points)
        if not self.curve.grade or not (has_learned or isinstance(error, OverLimit)):
            return TrainingError(message, None, self.policy)
        try:
            run = self._graded()
        except (Exception, SystemExit):
            record = self._record(self.curve.grade, None, self.curve.points)
            message += (
                ". Its last policy cannot be graded, so the run holds no policy, and ends with the "
                f"grade after {record.steps:,} steps"
            )
            run = Run(absent(message, self.game), record, {})
        return TrainingError(message, _interrupted(run, message), self.policy)

    def _record(self, grade: Grade, sampled_grade: Grade | None, curve: list[Point]) -> Record:
        return Record(
            game=self.game.id,
            options=self.game.options,
            agent=self.recipe.agent,
            algorithm=str(self.recipe.algorithm),
            settings=self.recipe.settings,
            seed=self.seed,
            steps=curve[-1].steps,
            seconds=self.seconds,
            interrupted=False,
            versions=versions(),
            grade=grade,
            sampled_grade=sampled_grade,
            curve=curve,
        )


def _interrupted(run: Run, failure: str | None = None) -> Run:
    return replace(run, record=replace(run.record, interrupted=True, failure=failure))


def _sampled_grade(policy: PolicyLike, game: Game) -> Grade | None:
    try:
        return grade_in(game, sampled(policy)) if hasattr(policy, "predict") else None
    except Exception as error:  # The greedy grade and the policy are still good.
        warnings.warn(f"the run has no sampled grade: {explain(error)}", stacklevel=2)
        return None
