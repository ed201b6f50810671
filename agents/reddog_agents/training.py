"""Trains one agent on one game, while the answer key watches."""

import inspect
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from reddog_agents.importing import resolve
from reddog_agents.recipes import Recipe, recipe_for
from reddog_agents.runs import Record, Run, versions
from reddog_agents.watching import Curve, Meter, Point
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
    seed, interrupted = checks.whole("seed", seed, 0, MAX_SEED), False
    with _blaming(recipe):
        kind = _trainer_for(resolve(recipe.algorithm))
        start = time.perf_counter()
        trainer = kind(recipe, game, seed)
        try:
            trainer.learn(report)
        except KeyboardInterrupt:
            if trainer.policy is None:
                raise
            interrupted = True
    seconds, policy, meter = time.perf_counter() - start, trainer.policy, trainer.meter
    grade = grade_in(game, policy)
    curve = [point for point in trainer.points if point.steps < meter.steps]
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
        sampled_grade=grade_in(game, sampled(policy)) if hasattr(policy, "predict") else None,
        curve=[*curve, Point.of(grade, meter.steps, meter.paid)],
    )
    return Run(policy, record)


class LearnerTrainer:
    """Runs a learner: a generator that plays a vector env and yields its policy as it goes."""

    def __init__(self, recipe: Recipe, game: Game, seed: int) -> None:
        settings = dict(recipe.settings)
        envs = RedDogVectorEnv(settings.pop("n_envs"), game.id, "SameStep", **game.options)
        envs.reset(seed=seed)  # A learner that forgets to seed the cards still repeats itself.
        self.meter, self.curve = Meter(envs), Curve(game, recipe.steps)
        self.points = self.curve.points
        self.policies = resolve(recipe.algorithm)(self.meter, recipe.steps, seed, **settings)
        self.policy: Any = None

    def learn(self, report: Report) -> None:
        if not isinstance(self.policies, Iterator):
            raise ValueError("a learner must yield its policy, not return it")
        for policy in self.policies:
            self.policy = policy
            if self.meter.steps >= self.curve.total:
                break
            if self.curve.due(self.meter.steps):
                self.curve.add(policy, self.meter.steps, self.meter.paid)
            report(self.meter.steps, self.points)
        if self.policy is None:
            raise ValueError("a learner must yield at least one policy")


def _trainer_for(algorithm: Any) -> Any:
    if not (inspect.isclass(algorithm) and hasattr(algorithm, "policy_aliases")):
        return LearnerTrainer
    from reddog_agents.sb3 import Trainer

    return Trainer


@contextmanager
def _blaming(recipe: Recipe) -> Iterator[None]:
    """Algorithms refuse bad settings with all kinds of errors, and seldom say who they are."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{recipe.agent} failed: {type(error).__name__}: {error}") from error
