"""What each fault is, what its line of code usually looks like, and how to mend it."""

from typing import NamedTuple


class Fault(NamedTuple):
    does: str
    looks_like: str
    mend: str


FAULTS = {
    "terminal-bootstrap": Fault(
        "adds the next value after `terminated`",
        "target = reward + gamma * next_value",
        "target = reward + gamma * (1 - terminated) * next_value",
    ),
    "truncation-as-terminal": Fault(
        "drops the next value after `truncated`",
        "done = terminated or truncated; target = reward + gamma * (1 - done) * next_value",
        "Mask with `terminated` alone. Use `terminated or truncated` only to know when to reset.",
    ),
    "final-observation": Fault(
        "bootstraps from the reset's observation at a time limit",
        "buffer.add(obs, action, reward, next_obs, terminated)  # next_obs is already reset",
        'Where an episode ended, take next_obs from info["final_obs"], or from before the reset.',
    ),
    "autoreset-step": Fault(
        "learns from NEXT_STEP's dummy transition",
        "next_obs, *_ = envs.step(actions); buffer.add(...)  # for every env, on every step",
        'Skip the step that follows an ending, or use autoreset_mode="SameStep".',
    ),
    "no-bootstrap": Fault(
        "never passes value back from later states",
        "target_net = copy.deepcopy(net)  # and never updated",
        "Copy or blend the weights into the target network as training goes on. Check gamma too.",
    ),
    "discount": Fault(
        "uses another discount than the one stated",
        "target = reward + gamma * lam * next_value  # or a default gamma that is never replaced",
        "Follow gamma from your settings to the target, and apply it once for each step.",
    ),
    "reward-clipping": Fault(
        "clips rewards",
        "reward = np.clip(reward, -1, 1)  # or np.sign, or a ClipReward wrapper",
        "Scale the rewards instead: that keeps the best policy as it is.",
    ),
    "median-seeking": Fault(
        "learns medians, not means",
        "loss = F.smooth_l1_loss(q, target)  # or gradient clipping on tiny batches",
        "Use squared error, or scale rewards to within Huber's delta; clip only large batches.",
    ),
    "broadcast": Fault(
        "pulls every value towards the mean of the batch",
        "loss = ((values - targets) ** 2).mean()  # shapes (N, 1) and (N,) make (N, N)",
        "Squeeze the values, and assert values.shape == targets.shape.",
    ),
    "advantage-sign": Fault(
        "climbs the wrong way",
        "loss = (log_prob * advantage).mean()  # or advantage = value - returns",
        "loss = -(log_prob * (returns - value)).mean()",
    ),
}
