"""What each fault and each failed check usually comes from, and how to mend it."""

from typing import NamedTuple


class Fault(NamedTuple):
    does: str
    looks_like: str
    mend: str
    """A line for each kind of learner that needs a remedy of its own."""
    checks: tuple[str, ...] = ()
    """Those that it fails. The first is the one that tells it from the other faults."""
    trade_off: str = ""
    """When it is a known price, and no slip."""


FAULTS = {
    "terminal-bootstrap": Fault(
        "adds the next value after `terminated`",
        "target = reward + gamma * next_value",
        "target = reward + gamma * (1 - terminated) * next_value",
        ("stops-at-terminated",),
    ),
    "truncation-as-terminal": Fault(
        "drops the next value after `truncated`",
        "done = terminated or truncated; target = reward + gamma * (1 - done) * next_value",
        "With one-step targets, as from a replay buffer, mask with `terminated` alone.\n"
        "With GAE or n-step sums, keep `done` in the mask, and add gamma * value(final_obs) to "
        "the reward where it was truncated.\n"
        "In a vector env, take next_obs from before the reset too: see final-observation.",
        ("looks-past-truncated",),
        "Monte Carlo returns, which have no value to add at a time limit, are",
    ),
    "final-observation": Fault(
        "bootstraps from the reset's observation at a time limit",
        "buffer.add(obs, action, reward, next_obs, terminated)  # next_obs is already reset",
        'Where an episode ended, take next_obs from info["final_obs"], or from before the reset.',
        ("looks-past-truncated",),
    ),
    "autoreset-step": Fault(
        "learns from NEXT_STEP's dummy transition",
        "next_obs, *_ = envs.step(actions); buffer.add(...)  # for every env, on every step",
        'Skip the step that follows an ending, or use autoreset_mode="SameStep".',
    ),
    "no-bootstrap": Fault(
        "never passes value back from later states",
        "target_net = copy.deepcopy(net)  # and never updated",
        "Copy or blend the weights into the target network as training goes on. Check gamma too.\n"
        "Without a target network, see that the next value or return is added, with a plus.",
        ("waits-for-reward",),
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
        ("adds-up-rewards", "prefers-smaller-loss", "takes-best-branch", "backs-long-shot"),
    ),
    "median-seeking": Fault(
        "learns medians, not means",
        "loss = F.smooth_l1_loss(q, target)  # or gradient clipping on tiny batches, or in a table "
        "a step size near 1",
        "Use squared error, or scale rewards to within Huber's delta; clip only large batches.\n"
        "In a table, lower the step size, or let it fall with the visits.",
        ("backs-long-shot",),
        "A Huber loss, which steadies training where rewards are not lopsided, is",
    ),
    "broadcast": Fault(
        "pulls every value towards the mean of the batch",
        "loss = ((values - targets) ** 2).mean()  # shapes (N, 1) and (N,) make (N, N)",
        "Squeeze the values, and assert values.shape == targets.shape.",
    ),
    "advantage-sign": Fault(
        "climbs the wrong way",
        "loss = (log_prob * advantage).mean()  # or advantage = value - returns",
        "loss = -(log_prob * (returns - value)).mean()\n"
        "With action values, check the sign of the update, and that the policy takes the argmax.",
        ("learns",),
    ),
}

SUSPECTS = {
    "explores": "No random actions at all, or an epsilon that starts at 0 or is never used.",
    "learns": (
        "The update is never applied, goes to the wrong state or action, leaves out the reward or "
        "never subtracts the old value; the step size is far off; or the script replaces the "
        "env's reward with one of its own. If it acts at random on purpose, let it end with some "
        "greedy episodes in a second env."
    ),
    "prefers-smaller-loss": (
        "The observation from `reset` is thrown away; a policy gradient without its logarithm; "
        "clipped rewards; or returns normalised within each episode, which keeps only their sign. "
        "Normalise over a batch of episodes instead."
    ),
    "adds-up-rewards": (
        "An update that never subtracts the old value; a discount above 1; clipped rewards; or a "
        "policy that stopped exploring at the first action that paid."
    ),
    "waits-for-reward": (
        "The next state's value is left out, has the wrong sign or is read from the wrong state; "
        "an inverted done mask; or returns summed in the wrong direction."
    ),
    "takes-best-branch": (
        "The target takes a min or a mean where it should take a max, takes it over the wrong "
        "axis, or uses this step's action in the next state."
    ),
    "backs-long-shot": (
        "A step size so large that the last outcome replaces the average; a Huber loss; or a "
        "policy that stopped exploring after a few losses."
    ),
    "stops-at-terminated": "The mask is missing or shifted, or the last step is never learned.",
    "looks-past-truncated": "A time limit is taken for an ending.",
    "keeps-episodes-apart": (
        "Returns or advantages run on across an ending. Multiply the running sum by (1 - done), "
        "with the done of the step that is being summed."
    ),
    "keeps-truncations-apart": (
        "GAE or an n-step sum is masked with `terminated` alone. Cut the sum at `terminated or "
        "truncated`, and add gamma * value(final_obs) to the reward where it was truncated."
    ),
    "finds-optimum": (
        "Actions are not scaled to the bounds, or are scaled twice; or the update uses another "
        "action than the one that was sampled."
    ),
    "scales-actions": (
        "`high * tanh(x)` assumes bounds centred on 0. Use low + (high - low) * (tanh(x) + 1) / 2."
    ),
    "resets-after-ending": "The loop tests only `terminated`. Reset on `terminated or truncated`.",
    "finishes-episodes": "The test for the end of an episode is inverted, or always true.",
    "varies-seeds": "Each reset is given the same seed. Seed only the first.",
    "stays-in-bounds": (
        "A sampled action is sent unclipped, or is NaN. Clip what is sent to the env, and keep "
        "the unclipped action for its log-probability."
    ),
    "leaves-observations-alone": "`obs /= scale` writes into the env's array. Make a new one.",
}
"""For a failed check that no named fault explains."""
