"""Logs a model's regret while it trains."""

from functools import wraps
from types import SimpleNamespace
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from reddog_agents.watching import Curve, Point
from reddog_env import checks


class RegretCallback(BaseCallback):
    """Logs the greedy policy's regret as `grade/regret`: `model.learn(n, RegretCallback())`.

    It finds the game in the training env, and grades between updates: each `every` steps, or by
    default often at first and less often later. `points` keeps the figures. It only watches.
    """

    def __init__(self, every: int | None = None) -> None:
        super().__init__()
        self.every = None if every is None else checks.whole("every", every, 1, 2**62)
        self.points: list[Point] = []

    def _on_training_start(self) -> None:
        try:
            game = self.training_env.get_attr("game", 0)[0]
        except AttributeError:
            raise ValueError("RegretCallback needs a model that trains on a Red Dog env") from None
        self._curve = Curve(game, self.locals["total_timesteps"], self.every)
        self._curve.points = self.points

    def _on_rollout_start(self) -> None:
        if self._curve.due(self.num_timesteps):
            self._grade()

    def _on_training_end(self) -> None:
        self._grade()

    def _on_step(self) -> bool:
        return True

    def _paid(self) -> float | None:
        return None

    def _grade(self) -> None:
        point = self._curve.add(self._player(), self.model.num_timesteps, self._paid())
        self.logger.record("grade/regret", point.regret)
        self.logger.dump(point.steps)

    def _player(self) -> Any:
        """The model, behind the `VecNormalize` that it trains behind, if there is one."""
        normalizer = self.model.get_vec_normalize_env()
        if normalizer is None:
            return self.model

        @wraps(self.model.predict)
        def predict(observations: Any, **keywords: Any) -> Any:
            return self.model.predict(normalizer.normalize_obs(observations), **keywords)

        return SimpleNamespace(predict=predict)
