"""Trains one agent on one game, while the answer key watches."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from reddog_agents.importing import explain, is_sb3, resolve
from reddog_agents.recipes import Recipe, recipe_for
from reddog_agents.runs import Record, Run, versions
from reddog_agents.watching import Curve, Look, Meter, Point
from reddog_env import checks, sampled
from reddog_env.games import DEFAULT_ID, Game, make_game
from reddog_env.grading import grade_in
from reddog_env.vector import RedDogVectorEnv

MAX_SEED = 2**32 - 1

Report = Callable[[int, list[Point]], None]
"""Told the hands played and the curve so far."""


def train(
    agent: str = "ppo",
    env_id: str = DEFAULT_ID,
    *,
    seed: int = 0,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """Train `agent` (a preset, or a `module:name`) on `env_id` with `options`, and grade it.

    `steps` and `settings` override the preset's. Ctrl-C ends the training early, and the run that
    is returned says so. The same seed gives the same run.
    """
    game = make_game(env_id, **options)
    return follow(recipe_for(agent, game, steps, settings), game, seed)


def follow(recipe: Recipe, game: Game, seed: int, report: Report = lambda *_: None) -> Run:
    seed, curve = checks.whole("seed", seed, 0, MAX_SEED), Curve(game, recipe.steps)

    def look(policy: Any) -> Point | None:
        steps, paid = trainer.meter.steps, trainer.meter.paid
        point = curve.add(policy, steps, paid) if curve.due(steps) else None
        report(steps, curve.points)
        return point

    with _blaming(recipe):
        kind = _trainer_for(resolve(recipe.algorithm))
        start, interrupted = time.perf_counter(), False
        trainer = kind(recipe, game, seed)
        try:
            trainer.learn(look)
        except KeyboardInterrupt:
            if trainer.policy is None:
                raise
            interrupted = True
    seconds, policy, meter = time.perf_counter() - start, trainer.policy, trainer.meter
    with uninterrupted():
        grade = grade_in(game, policy)
        sampled_grade = grade_in(game, sampled(policy)) if hasattr(policy, "predict") else None
    earlier = [point for point in curve.points if point.steps < meter.steps]
    record = Record(
        game=game.id,
        options=game.options,
        agent=recipe.agent,
        algorithm=recipe.algorithm,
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
    return Run(policy, record)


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
        self.policies = resolve(recipe.algorithm)(self.meter, recipe.steps, seed, **settings)
        self.policy: Any = None

    def learn(self, look: Look) -> None:
        if not isinstance(self.policies, Iterator):
            raise ValueError("a learner must yield its policy, not return it")
        for policy in self.policies:
            self.policy = policy
            if self.meter.steps >= self.steps:
                break
            look(policy)
        if self.policy is None:
            raise ValueError("a learner must yield at least one policy")


def _trainer_for(algorithm: Any) -> Callable[[Recipe, Game, int], Trainer]:
    if not is_sb3(algorithm):
        return LearnerTrainer
    from reddog_agents.sb3 import ModelTrainer

    return ModelTrainer


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the moments in which it would lose a trained agent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _blaming(recipe: Recipe) -> Iterator[None]:
    """Algorithms refuse bad settings with all kinds of errors, and seldom say who they are."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{recipe.agent} failed: {explain(error)}") from error
