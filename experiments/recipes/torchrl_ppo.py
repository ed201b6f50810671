"""TorchRL's PPO, on a batch of envs. See docs/libraries.md."""

from typing import Any

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import reddog_env

GAMMA = 0.99
LEARNING_RATE = 0.01
ROUNDS = 50
HORIZON = 8  # Steps of every env in each round.
MINIBATCHES = 4


def train(env_id: str, steps: int, seed: int) -> Any:
    torch.manual_seed(seed)
    n = max(steps // (ROUNDS * HORIZON), 1)
    # With autoreset off there are no dummy steps: TorchRL resets the envs that have ended.
    envs = gym.make_vec(env_id, n, autoreset_mode="Disabled", infos=False)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed)
    width = env.observation_spec["observation"].shape[-1]
    logits, value = MLP(width, env.action_spec.n, num_cells=[64]), MLP(width, 1, num_cells=[64])
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = ValueOperator(value)
    advantage = GAE(gamma=GAMMA, lmbda=0.95, value_network=critic)
    # The default critic loss, "smooth_l1", is Huber's, and would not learn the mean.
    ppo = ClipPPOLoss(actor, critic, loss_critic_type="l2", entropy_coeff=0.01)
    optimizer = torch.optim.Adam(ppo.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, ROUNDS)

    frames = n * HORIZON
    collector = Collector(
        env,
        actor,
        frames_per_batch=frames,
        total_frames=frames * ROUNDS,
        auto_register_policy_transforms=False,
    )
    for rollout in collector:
        with torch.no_grad():
            samples = advantage(rollout).reshape(-1)
        for rows in torch.randperm(frames).chunk(MINIBATCHES):
            losses = ppo(samples[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        schedule.step()
    collector.shutdown()

    return reddog_env.with_critic(
        lambda seen: int(logits(torch.tensor(seen)).argmax()),
        lambda batch: value(torch.tensor(batch)),
    )


if __name__ == "__main__":
    policy = train("RedDogFlat-v0", steps=1_000_000, seed=1000)
    grade = reddog_env.grade(policy, "RedDogFlat-v0", gamma=GAMMA)
    print(f"regret {grade.regret:.4f}, bias {grade.critic_bias:+.4f}, rmse {grade.critic_rmse:.4f}")
