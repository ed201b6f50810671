"""Logs a model's regret while it trains."""

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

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
        if self.model.num_timesteps:  # It goes on from an earlier call of learn.
            self._curve.points = self.points
        self.points = self._curve.points

    def _on_rollout_start(self) -> None:
        if self._curve.due(self.num_timesteps):
            self._grade()

    def _on_training_end(self) -> None:
        self._grade()

    def _on_step(self) -> bool:
        return True

    def _grade(self) -> None:
        log(self.logger, self._curve.add(self.model, self.model.num_timesteps))


def log(logger: Logger, point: Point) -> None:
    logger.record("grade/regret", point.regret)
    logger.dump(point.steps)
