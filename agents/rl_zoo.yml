# PPO for RL Zoo; docs/libraries.md has the command. RL Zoo steps single envs one by one, so this
# gathers its large batches from few envs over many steps.
RedDog-v0: &hand
  policy: MlpPolicy
  n_timesteps: 1000000
  n_envs: 256
  n_steps: 32
  batch_size: 8192
  n_epochs: 1
  learning_rate: 0.005
  ent_coef: 0.015
  normalize_advantage: false
  policy_kwargs: "dict(net_arch=dict(pi=[32], vf=[]), activation_fn=nn.Identity)"

RedDogFlat-v0: *hand
