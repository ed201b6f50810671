"""What the report says of each finding: what the agent did wrong, and how to fix it."""

from collections.abc import Mapping
from typing import NamedTuple

TABLE, NETWORK, GRADIENT = {"table"}, {"value network"}, {"policy gradient"}
"""The kinds of learner, as sets that can be joined."""
GREEDY, ANY = TABLE | NETWORK, TABLE | NETWORK | GRADIENT


class Advice(NamedTuple):
    does: str
    """Completes "Your agent ..."."""
    bug: str = ""
    fix: str = ""
    """One line each, where the cause is known."""
    hints: Mapping[str, set[str]] = {}
    """Sentences, each with the kinds of learner that it fits."""
    checks: tuple[str, ...] = ()
    """Those that a named fault explains. The first tells it from the other faults."""
    in_table: tuple[str, str] | None = None
    """The bug and the fix in a tabular learner, where they differ."""

    def hints_for(self, kinds: set[str]) -> tuple[str, ...]:
        return tuple(hint for hint, fits in self.hints.items() if kinds & fits)


FAULTS = {
    "advantage-sign": Advice(
        "learns to take the worse action",
        "loss = (log_prob * advantage).mean()",
        "loss = -(log_prob * advantage).mean()",
        {"With Q-values, check the update's sign, and use argmax.": GREEDY},
        ("learns",),
        ("q[s, a] -= alpha * error", "q[s, a] += alpha * error"),
    ),
    "broadcast": Advice(
        "pulls every value towards the mean of the batch",
        "loss = ((values - targets) ** 2).mean()  # (N, 1) - (N,) is (N, N)",
        "loss = ((values.squeeze(1) - targets) ** 2).mean()",
    ),
    "no-bootstrap": Advice(
        "goes by the next reward alone, and ignores what comes later",
        "target = reward",
        "target = reward + gamma * (1 - terminated) * next_value",
        {
            "A frozen target network, or a broadcast in the loss, has the same effect.": NETWORK,
            "So has a gamma near 0, or a next value that is read from the wrong state.": ANY,
            "So have returns that are summed in the wrong direction.": GRADIENT,
        },
        ("waits-for-reward",),
    ),
    "terminal-bootstrap": Advice(
        "adds the next state's value after the episode has terminated",
        "target = reward + gamma * next_value",
        "target = reward + gamma * (1 - terminated) * next_value",
        checks=("stops-at-terminated",),
    ),
    "autoreset-step": Advice(
        "learns from the dummy step on which a vector env resets",
        'envs = gym.make_vec(env_id, n, "sync")',
        'envs = gym.make_vec(env_id, n, "sync", {"autoreset_mode": "SameStep"})',
        {"Or leave the step that follows an ending out of the update.": ANY},
    ),
    "discount": Advice(
        "uses another discount than the one stated",
        "target = reward + gamma * lam * next_value",
        "target = reward + gamma * next_value",
        {"Check too that a default gamma does not replace yours.": ANY},
    ),
    "reward-clipping": Advice(
        "clips rewards, which can change the best policy",
        "reward = np.clip(reward, -1, 1)  # or np.sign, or ClipReward",
        "reward = reward / scale",
        checks=("adds-up-rewards", "prefers-smaller-loss", "takes-best-branch", "backs-long-shot"),
    ),
    "final-observation": Advice(
        "takes the next episode's first observation for this one's last",
        "buffer.add(obs, action, reward, next_obs)  # already reset",
        'buffer.add(obs, action, reward, info["final_obs"] if done else next_obs)',
        checks=("looks-past-truncated",),
    ),
    "truncation-as-terminal": Advice(
        "treats a time limit as a true ending",
        "target = reward + gamma * (1 - (terminated or truncated)) * next_value",
        "target = reward + gamma * (1 - terminated) * next_value",
        {
            "In a vector env, take the next observation from before the reset.": NETWORK,
            "With GAE or n-step returns, keep the mask, and add gamma * value(final_obs) to "
            "a truncated step's reward. Monte Carlo returns have no value to add.": GRADIENT,
        },
        ("looks-past-truncated",),
    ),
    "median-seeking": Advice(
        "goes by an action's usual reward, not by its mean reward",
        "loss = F.smooth_l1_loss(q, target)",
        "loss = F.mse_loss(q, target)",
        {
            "Clipping the gradient of tiny batches has the same effect.": NETWORK | GRADIENT,
            "In a table, the cause is a large step size.": TABLE,
        },
        ("backs-long-shot",),
        ("alpha = 0.8  # a step size so large that it forgets the mean", "alpha = 0.1"),
    ),
}
"""The faults that values can show. A diagnosis says of each whether it was ruled out."""

LAST_STEP = "keeps-episodes-apart", "stops-at-terminated"
AT_TIME_LIMIT = "looks-past-truncated", "keeps-truncations-apart"
PATTERNS = {
    "inverted-mask": Advice(
        "adds the next state's value only when the episode has terminated",
        "target = reward + gamma * terminated * next_value",
        "target = reward + gamma * (1 - terminated) * next_value",
        checks=("waits-for-reward", "stops-at-terminated"),
    ),
    "skipped-last-step": Advice(
        "skips the last step of each episode, and never learns its reward",
        "if not done: update(state, action, reward, next_state)",
        "update(state, action, reward, next_state, terminated)",
        {"Replacing the last reward by a constant can look the same.": ANY},
        (*LAST_STEP, *AT_TIME_LIMIT),
    ),
    "replaced-last-reward": Advice(
        "ignores the reward that the env pays on an episode's last step",
        "memory.add(state, action, -100 if done else reward, next_state, done)",
        "memory.add(state, action, reward, next_state, terminated)",
        {"A loop that skips the last step, by leaving before it stores it, looks the same.": ANY},
        (*LAST_STEP, *AT_TIME_LIMIT),
    ),
    "per-episode-normalization": Advice(
        "normalizes returns within each episode, so it cannot compare two episodes",
        "returns = (returns - returns.mean()) / returns.std()  # one episode",
        "returns = (returns - batch.mean()) / batch.std()  # several episodes",
        checks=(
            *("backs-long-shot", "takes-best-branch", "prefers-smaller-loss"),
            *("adds-up-rewards", *LAST_STEP, *AT_TIME_LIMIT),
        ),
    ),
}
"""The faults that only a pattern of several choices shows."""

_BROADCAST = "A broadcast in the loss: (N, 1) values minus (N,) targets."
_LOCKED_IN = "Exploration that stops before the better action has been tried enough."
FAILED_CHECKS = {
    "finishes-episodes": Advice(
        "resets the env before the episode is over",
        "if not done: env.reset()",
        "if terminated or truncated: env.reset()",
    ),
    "explores": Advice(
        "does not explore, so it never finds the better reward",
        "action = q[state].argmax()  # or epsilon is soon near 0",
        "action = random_action() if random() < epsilon else q[state].argmax()",
        {"Lower epsilon slowly, and break ties at random: argmax takes the first.": TABLE},
    ),
    "learns": Advice(
        "does not learn to take the better action",
        hints={
            "It is never greedy: epsilon stays at 1, or its test is reversed.": GREEDY,
            "The update never runs, as when a warm-up never ends.": ANY,
            "The update gets the wrong state or action, as when `state` is never advanced.": ANY,
            _BROADCAST: NETWORK,
            "No zero_grad() or step(), or a loss cut off from the weights.": NETWORK | GRADIENT,
            "A wrong sign, NaN values, a learning rate far off, or a replaced reward.": ANY,
        },
    ),
    "waits-for-reward": Advice(
        "does not give up a small reward now for a larger one later",
        hints={
            _BROADCAST: NETWORK,
            "A target network that is never updated.": NETWORK,
            "The next value is left out, has the wrong sign or comes from the wrong state.": ANY,
            "Returns that are summed in the wrong direction.": GRADIENT,
        },
    ),
    "takes-best-branch": Advice(
        "does not count on taking its best action later",
        hints={
            "The target uses a min, a mean or the last action, not the max.": GREEDY,
            "The max is taken over the wrong axis.": NETWORK,
            _BROADCAST: NETWORK,
            _LOCKED_IN: ANY,
        },
    ),
    "keeps-episodes-apart": Advice(
        "takes the worse last reward when the next episode then pays more",
        hints={
            "Returns run on across an ending: multiply the running sum by (1 - done).": ANY,
            "The script changes the sign of the last reward.": ANY,
        },
    ),
    "finds-optimum": Advice(
        "does not find the best continuous action",
        hints={
            "Actions are not scaled to the bounds, or are scaled twice.": ANY,
            "The update uses another action than the one that was sampled.": ANY,
        },
    ),
    "adds-up-rewards": Advice(
        "does not prefer the larger sum of rewards",
        hints={
            "An update that never subtracts the old value.": TABLE,
            "Clipped rewards, or a discount above 1.": ANY,
            _LOCKED_IN: ANY,
        },
    ),
    "prefers-smaller-loss": Advice(
        "does not prefer the smaller of two losses on an episode's first step",
        hints={
            "The observation from reset() is thrown away.": ANY,
            "A loss that uses the probability in place of its logarithm.": GRADIENT,
            "Rewards that are clipped or replaced.": ANY,
        },
    ),
    "stops-at-terminated": Advice(
        "does not take the better reward on an episode's last step",
        hints={"The done mask is missing or shifted, or the last reward is changed.": ANY},
    ),
    "resets-after-ending": Advice(
        "keeps stepping after the episode is over",
        "if terminated: env.reset()",
        "if terminated or truncated: env.reset()",
    ),
    "keeps-truncations-apart": Advice(
        "lets rewards from the next episode count after a time limit",
        "gae = delta + gamma * lam * (1 - terminated) * gae",
        "gae = delta + gamma * lam * (1 - (terminated or truncated)) * gae",
    ),
    "scales-actions": Advice(
        "assumes that the bounds of its actions are centred on 0",
        "action = high * tanh(x)",
        "action = low + (high - low) * (tanh(x) + 1) / 2",
    ),
    "stays-in-bounds": Advice(
        "sends actions that are outside the action space, or NaN",
        "env.step(action)",
        "env.step(np.clip(action, low, high))  # learn from the unclipped one",
    ),
    "varies-seeds": Advice(
        "starts every episode from the same seed",
        "env.reset(seed=seed)",
        "env.reset(seed=seed if episode == 0 else None)",
    ),
    "leaves-observations-alone": Advice(
        "writes into the env's own observation", "obs /= scale", "obs = obs / scale"
    ),
    "backs-long-shot": Advice(
        "avoids a rare large win whose mean reward is better",
        hints={
            "A step size so large that the last outcome replaces the mean.": TABLE,
            "A Huber loss.": NETWORK,
            _LOCKED_IN: ANY,
        },
    ),
    "looks-past-truncated": Advice(
        "does not count on the value beyond a time limit",
        hints={"`truncated` is treated as `terminated`, or that step is not learned from.": ANY},
    ),
}
"""For a failed check that no named fault explains, the worst first."""
ADVICE = FAULTS | PATTERNS | FAILED_CHECKS
