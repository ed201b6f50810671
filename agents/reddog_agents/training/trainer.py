"""Runs an algorithm: a Stable-Baselines3 class, a generator, or a function that takes an env id."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

from reddog_agents.importing import explain, is_library, is_sb3, resolve
from reddog_agents.training.footprint import MemoryGuard
from reddog_agents.training.monitoring import PlayerEnv, Point, one_thread
from reddog_agents.training.recipes import Recipe, first_argument
from reddog_env import Game, RecordVectorRegret
from reddog_env.games import id_with_options
from reddog_env.meter import STEP_COUNTER
from reddog_env.policies import adapt
from reddog_env.unwrapping import Change
from reddog_env.vector import RedDogVectorEnv

MAX_IDLE_YIELDS = 10_000
"""Only steps use up the budget, so a learner that takes none would never end."""
MAX_OVERRUN = 2**16
"""To finish an update, a learner may pass its budget by this many steps, or by a tenth."""


class OverBudget(ValueError):
    """A learner went on playing long after its budget was spent."""


class Trainer:
    """`learn()` runs one training. `policy` is the latest policy, or None before the first."""

    def __init__(self, recipe: Recipe, game: Game, seed: int) -> None:
        self.recipe, self.game, self.seed = recipe, game, seed
        self.algorithm = resolve(recipe.algorithm)
        self.policy: Any = None
        self.recorder: RecordVectorRegret | None = None
        self.steps, self.seconds = 0, 0.0
        if is_sb3(self.algorithm):
            self.learn = self._learn_sb3
        elif first_argument(self.algorithm) == "env_id":
            self.learn = self._learn_function
        else:
            self.learn = self._learn_generator

    def played(self) -> tuple[int, float | None]:
        """The steps so far, and their regret if all were played in the envs that we gave."""
        if self.recorder is None or self.recorder.steps != self.steps:
            return self.steps, None
        return self.steps, self.recorder.regret_paid

    def after_update(self) -> Point | None:
        """Runs between updates. An override returns the point that it added to a curve, if any."""
        self._memory.check()
        return None

    def _learn_sb3(self) -> None:
        from reddog_agents.sb3.building import build_model
        from reddog_agents.sb3.callback import BetweenUpdates
        from reddog_agents.sb3.vec_env import RedDogVecEnv

        with self._measuring(), one_thread():
            settings = deepcopy(self.recipe.settings)
            env = RedDogVecEnv(self.game.id, settings.pop("n_envs"), **self.game.options)
            self.recorder = RecordVectorRegret(env.batch)
            env.batch = PlayerEnv(self.recorder)
            model = self.policy = build_model(self.algorithm, env, self.seed, settings)
            # Off-policy algorithms log every few episodes, which here is thousands of times a step.
            interval = max(env.num_envs, 4) if hasattr(model, "replay_buffer") else 1
            model.learn(self.recipe.steps, BetweenUpdates(self.after_update), log_interval=interval)

    def _learn_generator(self) -> None:
        """The learner plays our vector env, and yields its policy after each update."""
        game, settings = self.game, dict(self.recipe.settings)
        with self._measuring():
            envs = RedDogVectorEnv(settings.pop("n_envs"), game.id, "SameStep", **game.options)
            envs.reset(seed=self.seed)  # The run repeats even if the learner forgets to seed.
            self.recorder = RecordVectorRegret(envs)
            policies, steps, idle = self._start(PlayerEnv(self.recorder), settings), 0, 0
            while idle < MAX_IDLE_YIELDS:
                with one_thread():  # Entered each time, since a learner may import torch late.
                    try:
                        self.policy = next(policies)
                    except StopIteration:
                        break
                    if self.steps >= self.recipe.steps:
                        break
                    self.after_update()
                idle = idle + 1 if self.steps == steps else 0
                steps = self.steps
        if idle == MAX_IDLE_YIELDS:
            raise ValueError(
                f"it yielded {idle:,} times in a row without calling envs.step. Play the envs "
                "that it is given, or yield less often"
            )
        if self.policy is None:
            raise ValueError("a learner must yield at least one policy")

    def _start(self, envs: PlayerEnv, settings: dict[str, Any]) -> Iterator[Any]:
        try:
            policies = self.algorithm(envs, self.recipe.steps, self.seed, **settings)
        except Exception as error:
            if first_argument(self.algorithm) == "envs":
                raise
            advice = "It was given envs. To get an id, name its first parameter env_id"
            raise ValueError(f"{explain(error):.300}. {advice}") from error
        if not isinstance(policies, Iterator):
            raise ValueError("a learner that is given envs must yield its policy, not return it")
        return policies

    def _learn_function(self) -> None:
        """The learner makes its own envs from an id, and returns its policy."""
        recipe, env_id = self.recipe, id_with_options(self.game)
        with self._measuring(), one_thread():
            policy = self.algorithm(env_id, recipe.steps, self.seed, **recipe.settings)
        if policy is None or isinstance(policy, str):  # Text could name the answer key's policy.
            raise ValueError(f"a learner that is given an id must return a policy, not {policy!r}")
        if not self.steps:
            print(f"{recipe.agent} played no step in this thread: 0 are recorded.", file=sys.stderr)
        attached = adapt(policy).wrappers
        for other in attached.games if attached else ():
            if replace(other, flat=self.game.flat) != self.game:
                raise ValueError(f"it ignored its id: its model trained on {other}")
        self.policy = policy
        if attached and (unknown := attached.first(Change.UNKNOWN)):
            raise ValueError(
                f"{unknown.name}, in its model's env, cannot be checked. If the env changes no "
                "action, observation, reward or ending, set model.env = None before returning"
            )

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        """Steps, time and memory are counted from here, after the imports."""
        budget, outer = self.recipe.steps, STEP_COUNTER.get()
        # These stop by themselves after the update under way, however large its batch.
        is_trusted = is_sb3(self.algorithm) or is_library(self.recipe.algorithm)
        limit = math.inf if is_trusted else budget + max(budget // 10, MAX_OVERRUN)

        def count(steps: int) -> None:
            if self.steps >= limit:
                raise OverBudget(
                    f"it was stopped after {self.steps:,} steps, on a budget of {budget:,}. A step "
                    "of a vector env counts once for each of its envs"
                )
            if outer:  # A learner may itself call `train`.
                outer(steps)
            self.steps += steps

        self._memory, start = MemoryGuard(), time.perf_counter()
        counting = STEP_COUNTER.set(count)
        try:
            yield
        finally:
            STEP_COUNTER.reset(counting)
            self.seconds = time.perf_counter() - start
