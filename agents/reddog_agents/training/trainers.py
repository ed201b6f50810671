"""Runs a learner, in either of its two forms. Stable-Baselines3's models have sb3/trainer.py."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from reddog_agents.importing import explain, resolve
from reddog_agents.training.monitoring import OnUpdate, PlayerEnv, one_thread
from reddog_agents.training.recipes import Recipe, first_argument
from reddog_agents.wording import describe
from reddog_env import Game, PolicyLike, RecordVectorRegret
from reddog_env.games import id_with_options
from reddog_env.policies import adapt
from reddog_env.vector import RedDogVectorEnv

MAX_IDLE_YIELDS = 10_000
"""Only steps use up the budget, so a learner that takes none would never end."""


class Recorder(Protocol):
    @property
    def steps(self) -> int: ...

    @property
    def regret_paid(self) -> float | None: ...


class Trainer(Protocol):
    @property
    def recorder(self) -> Recorder: ...

    @property
    def policy(self) -> PolicyLike | None: ...

    def learn(self, on_update: OnUpdate) -> None: ...


class LearnerTrainer:
    """Runs a generator that plays a vector env, and yields its policy as it goes."""

    def __init__(self, recipe: Recipe, game: Game, seed: int) -> None:
        settings = dict(recipe.settings)
        envs = RedDogVectorEnv(settings.pop("n_envs"), game.id, "SameStep", **game.options)
        envs.reset(seed=seed)  # A learner that forgets to seed the cards still repeats itself.
        self.recorder, self.steps = RecordVectorRegret(envs), recipe.steps
        learner = resolve(recipe.algorithm)
        try:
            self.policies = learner(PlayerEnv(self.recorder), self.steps, seed, **settings)
        except Exception as error:
            if first_argument(learner) == "envs":
                raise
            advice = "It was given envs. To get an id, name its first parameter env_id"
            raise ValueError(f"{explain(error):.300}. {advice}") from error
        self.policy: Any = None

    def learn(self, on_update: OnUpdate) -> None:
        if not isinstance(self.policies, Iterator):
            raise ValueError("a learner that is given envs must yield its policy, not return it")
        steps, idle = 0, 0
        while True:
            with one_thread():  # Entered anew each time, as a learner may load torch as it goes.
                try:
                    self.policy = next(self.policies)
                except StopIteration:
                    break
                if self.recorder.steps >= self.steps:
                    break
                on_update(self.policy)
            idle = idle + 1 if self.recorder.steps == steps else 0
            steps = self.recorder.steps
            if idle >= MAX_IDLE_YIELDS:
                raise ValueError(
                    f"it yielded {idle:,} times in a row without calling envs.step. Play the envs "
                    "that it is given, or yield less often"
                )
        if self.policy is None:
            raise ValueError("a learner must yield at least one policy")


class Budget(NamedTuple):
    """All that is known of play that nobody watched."""

    steps: int
    regret_paid: None = None


class FunctionTrainer:
    """Runs a `train(env_id, steps, seed)`, which makes its own envs and returns its policy."""

    def __init__(self, recipe: Recipe, game: Game, seed: int) -> None:
        self.recipe, self.arguments = recipe, (id_with_options(game), recipe.steps, seed)
        self.game, self.recorder, self.policy = game, Budget(recipe.steps), None

    def learn(self, on_update: OnUpdate) -> None:
        with one_thread():
            policy = resolve(self.recipe.algorithm)(*self.arguments, **self.recipe.settings)
        if policy is None or isinstance(policy, str):  # Text could name the answer key's policy.
            raise ValueError(f"a learner that is given an id must return a policy, not {policy!r}")
        _, attached = adapt(policy).attachment or (None, None)
        for other in attached.games if attached else ():
            if replace(other, flat=self.game.flat) != self.game:
                raise ValueError(f"it ignored its id: its model trained on {describe(other)}")
        self.policy = policy
