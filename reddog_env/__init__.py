"""Casino Red Dog for Gymnasium, with its answer key. Importing this registers the ids.

The names below are the public ones; the modules behind them may change.
"""

import gymnasium as _gym

from reddog_env.games import IDS as _IDS
from reddog_env.grades import Grade, Mistake
from reddog_env.grading import grade
from reddog_env.keys import solve
from reddog_env.models import sampled
from reddog_env.policies import batched, stateful, stochastic, table

__all__ = [
    "Grade",
    "Mistake",
    "batched",
    "grade",
    "sampled",
    "solve",
    "stateful",
    "stochastic",
    "table",
]

for _id in _IDS:
    _gym.register(
        _id,
        entry_point="reddog_env.env:RedDogEnv",
        vector_entry_point="reddog_env.vector:RedDogVectorEnv",
        kwargs={"env_id": _id},
        # The env checks order and actions itself; these two wrappers would only slow it down.
        order_enforce=False,
        disable_env_checker=True,
    )
