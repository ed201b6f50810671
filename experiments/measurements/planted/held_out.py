"""The learners that the diagnosis was not tuned on, and what is tried with each.

Their settings were chosen on correct runs alone, by how near their values came to the true ones.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from planted.baselines import sb3_dqn, sb3_ppo, sb3_td3
from planted.handmade import actor_critic, replay_dqn
from reddog_env import PolicyLike


class Learner(NamedTuple):
    train: Callable[..., PolicyLike]
    faults: tuple[str, ...]
    """Those that it can have."""
    variants: tuple[dict[str, Any], ...]
    """Settings that are no faults."""
    pairs: tuple[tuple[str, str], ...]
    bare_faults: tuple[str, ...]
    """Those that are also tried with its values withheld."""
    continuous: bool = False


ANY = "terminal-bootstrap", "truncation-as-terminal", "discount", "reward-clipping", "broadcast"
REPLAY = *ANY, "final-observation", "no-bootstrap", "median-seeking"

LEARNERS = {
    "NumPy DQN": Learner(
        replay_dqn,
        REPLAY,
        variants=({"double": True}, {"scale": 0.1}),
        pairs=(("truncation-as-terminal", "median-seeking"), ("terminal-bootstrap", "discount")),
        bare_faults=("no-bootstrap", "median-seeking", "terminal-bootstrap"),
    ),
    "NumPy actor-critic": Learner(
        actor_critic,
        (*ANY, "autoreset-step", "no-bootstrap", "median-seeking", "advantage-sign"),
        variants=({"entropy": 0.1}, {"scale": 0.25}, {"scale": 2}),
        pairs=(("autoreset-step", "truncation-as-terminal"), ("advantage-sign", "discount")),
        bare_faults=("advantage-sign", "reward-clipping", "terminal-bootstrap", "no-bootstrap"),
    ),
    "SB3 DQN": Learner(
        sb3_dqn,
        REPLAY,
        variants=({"n_steps": 3}, {"normalize": True}),
        pairs=(("final-observation", "median-seeking"),),
        bare_faults=("reward-clipping",),
    ),
    "SB3 PPO": Learner(
        sb3_ppo,
        (*ANY, "final-observation", "advantage-sign"),
        variants=({"entropy": 0.05}, {"normalize": True}, {"trace": 0.5}),
        pairs=(("reward-clipping", "truncation-as-terminal"),),
        bare_faults=("advantage-sign",),
    ),
    "SB3 TD3": Learner(
        sb3_td3, (*REPLAY, "advantage-sign"), variants=(), pairs=(), bare_faults=(), continuous=True
    ),
}
