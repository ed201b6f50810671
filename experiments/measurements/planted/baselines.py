"""Held-out learners built on Stable-Baselines3, with a one-line bug for each fault."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO, TD3
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.utils import LinearSchedule, polyak_update
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecNormalize

from reddog_agents.dqn import MeanDQN
from reddog_agents.sb3.vec_env import RedDogVecEnv
from reddog_env import PolicyLike, batched

GAMMA, WRONG_GAMMA = 0.99, 0.85
TABLES = 128


class Plumbing(VecEnvWrapper):
    """The faults that lie between the env and the buffer."""

    def __init__(self, env_id: str, faults: Collection[str]) -> None:
        super().__init__(RedDogVecEnv(env_id, TABLES))
        self.faults = faults

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        seen, rewards, dones, infos = self.venv.step_wait()
        for row in dones.nonzero()[0]:
            timed_out = infos[row]["TimeLimit.truncated"]
            if "terminal-bootstrap" in self.faults and not timed_out:
                infos[row]["TimeLimit.truncated"] = True
            if "truncation-as-terminal" in self.faults and timed_out:
                infos[row]["TimeLimit.truncated"] = False
            if "final-observation" in self.faults:
                infos[row]["terminal_observation"] = np.asarray(seen)[row]
        rewards = rewards.clip(-1, 1) if "reward-clipping" in self.faults else rewards
        return seen, rewards, dones, infos


def critic_loss(values: Any, targets: Any, faults: Collection[str]) -> Any:
    errors = values - (targets.flatten() if "broadcast" in faults else targets)
    huber = torch.nn.functional.smooth_l1_loss
    return huber(errors, 0 * errors) if "median-seeking" in faults else errors.square().mean()


def descend(optimizer: torch.optim.Optimizer, loss: Any) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


class PlantedDQN(MeanDQN):
    faults: Collection[str] = ()

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        self._update_learning_rate(self.policy.optimizer)
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size, env=self._vec_normalize_env)
            discounts = self.gamma if batch.discounts is None else batch.discounts
            with torch.no_grad():
                later = self.q_net_target(batch.next_observations).amax(dim=1, keepdim=True)
                targets = batch.rewards + (1 - batch.dones) * discounts * later
            values = self.q_net(batch.observations).gather(1, batch.actions.long())
            descend(self.policy.optimizer, critic_loss(values, targets, self.faults))


class PlantedTD3(TD3):
    faults: Collection[str] = ()

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        assert self.replay_buffer is not None
        self._update_learning_rate([self.actor.optimizer, self.critic.optimizer])
        for _ in range(gradient_steps):
            self._n_updates += 1
            batch = self.replay_buffer.sample(batch_size, env=self._vec_normalize_env)
            seen, following = batch.observations, batch.next_observations
            with torch.no_grad():
                noise = self.target_policy_noise * torch.randn_like(batch.actions)
                planned = (self.actor_target(following) + noise).clamp(-1, 1)
                later = torch.minimum(*self.critic_target(following, planned))
                targets = batch.rewards + (1 - batch.dones) * self.gamma * later
            twins = self.critic(seen, batch.actions)
            descend(self.critic.optimizer, sum(critic_loss(q, targets, self.faults) for q in twins))
            if self._n_updates % self.policy_delay == 0:
                actions = self.actor(seen)
                worth = self.critic.q1_forward(seen, actions).mean()
                loss = worth if "advantage-sign" in self.faults else -worth
                # The penalty keeps tanh from saturating before the critic knows anything.
                descend(self.actor.optimizer, loss + 0.3 * actions.square().mean())
                polyak_update(self.critic.parameters(), self.critic_target.parameters(), self.tau)
                polyak_update(self.actor.parameters(), self.actor_target.parameters(), self.tau)


class PlantedRollouts(RolloutBuffer):
    faults: Collection[str] = ()

    def _get_samples(self, batch_inds: np.ndarray, env: VecNormalize | None = None) -> Any:
        batch = super()._get_samples(batch_inds, env)
        if "advantage-sign" in self.faults:
            batch = batch._replace(advantages=-batch.advantages)
        if "broadcast" in self.faults:
            batch = batch._replace(returns=batch.returns[:, None])
        return batch


def sb3_dqn(
    env_id: str,
    steps: int,
    seed: int,
    faults: Collection[str] = (),
    *,
    bare: bool = False,
    normalize: bool = False,
    n_steps: int = 1,
) -> PolicyLike:
    model = PlantedDQN(
        **_shared(env_id, seed, faults, 0.02, normalize),
        buffer_size=steps + TABLES,
        batch_size=512,
        train_freq=1,
        gradient_steps=2,
        n_steps=n_steps,
        target_update_interval=10**12 if "no-bootstrap" in faults else 2 * TABLES,
        exploration_fraction=0.5,
        exploration_final_eps=0.3,
    )
    model.faults = faults
    return _learn(model, steps, bare)


def sb3_ppo(
    env_id: str,
    steps: int,
    seed: int,
    faults: Collection[str] = (),
    *,
    bare: bool = False,
    normalize: bool = False,
    entropy: float = 0,
    trace: float = 0.95,
) -> PolicyLike:
    model = PPO(
        **_shared(env_id, seed, faults, 0.02, normalize),
        n_steps=4,
        batch_size=4 * TABLES,
        n_epochs=4,
        gae_lambda=trace,
        ent_coef=entropy,
        rollout_buffer_class=PlantedRollouts,
    )
    assert isinstance(model.rollout_buffer, PlantedRollouts)
    model.rollout_buffer.faults = faults
    return _learn(model, steps, bare)


def sb3_td3(
    env_id: str, steps: int, seed: int, faults: Collection[str] = (), *, bare: bool = False
) -> PolicyLike:
    model = PlantedTD3(
        **_shared(env_id, seed, faults, 0.02, normalize=False),
        buffer_size=steps + TABLES,
        learning_starts=1000,
        batch_size=512,
        tau=0 if "no-bootstrap" in faults else 0.5,
        action_noise=NormalActionNoise(np.zeros(1), np.full(1, 0.6)),
    )
    model.faults = faults
    return _learn(model, steps, bare)


def _shared(
    env_id: str, seed: int, faults: Collection[str], rate: float, normalize: bool
) -> dict[str, Any]:
    env: VecEnv = Plumbing(env_id, faults)
    return {
        "policy": "MlpPolicy",
        "env": VecNormalize(env, norm_obs=False) if normalize else env,
        "learning_rate": LinearSchedule(rate, 0, 1),
        "gamma": WRONG_GAMMA if "discount" in faults else GAMMA,
        "policy_kwargs": {"net_arch": [32]},
        "seed": seed,
        "device": "cpu",
    }


def _learn(model: Any, steps: int, bare: bool) -> PolicyLike:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Using a target size")  # torch notices the broadcast.
        model.learn(steps)
    return batched(lambda seen: model.predict(seen, deterministic=True)[0]) if bare else model
