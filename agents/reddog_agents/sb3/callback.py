"""Logs a model's regret while it trains."""

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from reddog_agents.training.monitoring import Curve, Point
from reddog_env.core import checks
from reddog_env.policies import adapt

REGRET, GRADED_AT, TIMESTEPS = "grade/regret", "grade/timesteps", "time/total_timesteps"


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
        self._player = adapt(self.model)  # Its env is audited once, not at each point.
        if self.model.num_timesteps:  # It goes on from an earlier call of learn.
            self._curve.points = self.points
        self.points = self._curve.points

    def _on_rollout_start(self) -> None:
        if self._curve.due(self.num_timesteps):
            self._grade()

    def _on_training_end(self) -> None:
        self._grade()
        flush(self.logger, self.model.num_timesteps)

    def _on_step(self) -> bool:
        return True

    def _grade(self) -> None:
        log(self.logger, self._curve.add(self._player, self.model.num_timesteps))


def log(logger: Logger, point: Point) -> None:
    """Add a point to the algorithm's next log row. Dumping here would cut that row in two."""
    boards = [one for one in logger.output_formats if isinstance(one, TensorBoardOutputFormat)]
    others = [one for one in logger.output_formats if one not in boards]
    for board in boards:  # It has no rows, and takes each figure at its own step.
        board.write({REGRET: point.regret}, {REGRET: ()}, point.steps)
    waiting = logger.name_to_value
    if REGRET in waiting:  # No row has come since the last point, so it gets one to itself.
        row = {key: waiting[key] for key in (REGRET, GRADED_AT)} | {TIMESTEPS: waiting[GRADED_AT]}
        for output in others:
            output.write(row, dict.fromkeys(row, ()), int(row[GRADED_AT]))
    logger.record(REGRET, point.regret, exclude="tensorboard")
    logger.record(GRADED_AT, point.steps, exclude="tensorboard")


def flush(logger: Logger, steps: int) -> None:
    """Write the last log row, since the algorithm writes none after its last update."""
    logger.record(TIMESTEPS, steps, exclude="tensorboard")
    logger.dump(steps)
