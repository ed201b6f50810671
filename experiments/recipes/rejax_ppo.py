"""Rejax's PPO on the JAX game, with exact regret from its evaluation callback."""

from typing import Any

import jax
from jax import Array
from rejax import PPO

from reddog_env.jax import make

env, params = make("RedDogFlat-v0", legacy=True)  # Rejax unpacks five values from a step.


def exact_regret(ppo: Any, state: Any, key: Array) -> Array:
    """Of greedy play. This runs inside `jit`, in place of sampled episodes."""
    policy = ppo.actor.apply(state.actor_ts.params, env.observations, method="_action_dist")
    return env.regret(jax.nn.one_hot(policy.mode(), env.num_actions))


ppo = PPO.create(
    env=env,
    env_params=params,
    total_timesteps=2**21,
    eval_freq=2**18,
    num_envs=8192,
    num_steps=1,
    num_epochs=1,
    num_minibatches=1,
    learning_rate=0.02,
    ent_coef=0.02,
    agent_kwargs={"hidden_layer_sizes": (16,)},
).replace(eval_callback=exact_regret)

if __name__ == "__main__":
    _, regrets = jax.jit(ppo.train)(jax.random.key(1000))
    print("regret:", " ".join(f"{regret:.4f}" for regret in regrets))
