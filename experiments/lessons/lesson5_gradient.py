# %% [markdown]
# # 5. The policy gradient, sampled and exact
#
# A policy-gradient learner climbs a hill that it cannot see. It plays some hands, and guesses from
# them which way is up. Here the true slope is known, so we can set the guess beside it.

# %%
import sys
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import reddog_agents
import reddog_env
from reddog_agents.files import save_new_figure

# %% [markdown]
# ## The exact gradient
#
# The policy has a number, a logit, for each of 13 observations and 2 actions: no raise, and a full
# one. Softmax turns them into probabilities. We start from all zeros, a toss of a coin. `evaluate`
# gives the slope of the policy's value by each logit.


# %%
def softmax(logits: Any) -> Any:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def as_policy(logits: Any) -> Any:
    return reddog_env.stochastic(lambda spreads: softmax(logits)[spreads], batched=True)


coin = np.zeros((13, 2))
exact = reddog_env.evaluate(as_policy(coin), "RedDog-v0", raise_steps=1)
print(f"The gradient says to raise more at spreads {np.flatnonzero(exact.gradient[:, 1] > 1e-12)}.")

# %% [markdown]
# ## The sampled gradient
#
# REINFORCE makes the action that it took likelier, in proportion to the reward. It may first take a
# *baseline* from the reward: any figure that does not depend on the action. The usual one is V,
# what the policy expects at that spread.


# %%
def play(envs: Any, spreads: Any, logits: Any, rng: Any) -> tuple[Any, Any, Any]:
    """One hand at each table: the actions, the rewards, and the next spreads."""
    actions = (rng.random(len(spreads)) < softmax(logits)[spreads, 1]).astype(int)
    next_spreads, rewards, *_ = envs.step(actions)
    return actions, rewards, next_spreads


def reinforce(logits: Any, spreads: Any, actions: Any, advantages: Any) -> Any:
    scores = np.eye(2)[actions] - softmax(logits)[spreads]  # The gradient of log probability.
    total = np.zeros_like(logits)
    np.add.at(total, spreads, advantages[:, None] * scores)
    return total / len(spreads)


HANDS, BATCHES = 1000, 400


def estimates(baseline: Any, bonus: float = 0) -> Any:
    """The gradient at the coin toss, from many batches. Every call gets the same cards."""
    envs = gym.make_vec("RedDog-v0", HANDS, autoreset_mode="SameStep", raise_steps=1)
    spreads, rng, found = envs.reset(seed=0)[0], np.random.default_rng(0), []
    for _ in range(BATCHES):
        actions, rewards, next_spreads = play(envs, spreads, coin, rng)
        found.append(reinforce(coin, spreads, actions, rewards + bonus - baseline[spreads]))
        spreads = next_spreads
    return np.array(found)


def noise(found: Any) -> float:
    """A batch's typical distance from the exact gradient, in lengths of that gradient."""
    return float(
        np.sqrt(((found - exact.gradient) ** 2).sum() / BATCHES / (exact.gradient**2).sum())
    )


def cosine(found: Any) -> float:
    lengths = np.linalg.norm(found) * np.linalg.norm(exact.gradient)
    return float((found * exact.gradient).sum() / lengths)


plain = estimates(np.zeros(13))
print(f"One batch of {HANDS:,} hands has a cosine of {cosine(plain[0]):.3f} with the gradient.")
print(f"The mean of {BATCHES} batches has a cosine of {cosine(plain.mean(axis=0)):.3f}.")

# %% [markdown]
# ## What a baseline does
#
# It leaves the mean alone, and removes the noise that could have been foreseen. In Red Dog that is
# little: V is near zero, and most of the noise is the third card, which nobody foresees. But give
# the player a bonus of 5 antes a hand, whatever they do. The gradient is the same as before, and
# without a baseline it drowns.

# %%
BONUS = 5
trials = {
    "no baseline": plain,
    "baseline V": estimates(exact.v),
    "bonus, no baseline": estimates(np.zeros(13), BONUS),
    "bonus, baseline V": estimates(exact.v + BONUS, BONUS),
}
for name, found in trials.items():
    print(f"With {name}, the noise is {noise(found):.2f} times the gradient's length.")

# %% [markdown]
# ## Climbing
#
# A learner is not given V. This one keeps a running mean of the rewards at each spread. `train`
# takes the function, and the key grades each policy that it yields.


# %%
RATE = 5


def climb(
    envs: Any, steps: int, seed: int, bonus: float = 0, baseline: bool = True
) -> Iterator[Any]:
    logits, sums, counts = np.zeros((13, 2)), np.zeros(13), np.zeros(13)
    spreads, rng = envs.reset(seed=seed)[0], np.random.default_rng(seed)
    while True:
        actions, rewards, next_spreads = play(envs, spreads, logits, rng)
        v = sums / np.maximum(counts, 1)
        logits += RATE * reinforce(
            logits, spreads, actions, rewards + bonus - baseline * v[spreads]
        )
        np.add.at(sums, spreads, rewards + bonus)
        np.add.at(counts, spreads, 1)
        spreads = next_spreads
        yield as_policy(logits)


def trained(**settings: Any) -> reddog_agents.Run:
    settings["n_envs"] = 100
    return reddog_agents.train(
        climb, seed=1000, steps=50_000, settings=settings, raise_steps=1, progress=False
    )


runs = {
    "bonus, no baseline": trained(bonus=BONUS, baseline=False),
    "bonus, learned baseline": trained(bonus=BONUS),
}
for name, run in runs.items():
    print(f"With {name}, the regret ends at {run.grade.regret:.4f} antes a hand.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
SPREADS = np.arange(1, 12)
left.bar(SPREADS, exact.gradient[SPREADS, 1], 0.8, color="silver", label="exact")
for name, shift, colour in (
    ("bonus, no baseline", -0.17, "firebrick"),
    ("bonus, baseline V", 0.17, "seagreen"),
):
    slopes = trials[name][:, SPREADS, 1]
    means, deviations = slopes.mean(axis=0), slopes.std(axis=0)
    left.errorbar(SPREADS + shift, means, deviations, fmt=".", color=colour, label=name)
left.set(title=f"From {HANDS:,} hands: mean ± one standard deviation", xticks=SPREADS)
left.set(xlabel="spread", ylabel="slope of the value, by the logit of raising")

for (name, run), colour in zip(runs.items(), ("firebrick", "seagreen"), strict=True):
    hands, regrets = np.array([(point.steps, point.regret) for point in run.record.curve]).T
    right.plot(hands, regrets, color=colour, label=name)
right.set(title="One climb each, on the same cards", xlabel="hands played", ylim=0)
right.set_ylabel("regret (antes a hand)")
left.legend(frameon=False, loc="lower right")
right.legend(frameon=False)
for axes in (left, right):
    axes.spines[["top", "right"]].set_visible(False)
save_new_figure(figure, "lesson5_gradient.png")

# %% [markdown]
# ## Exercises
#
# 1. Check the exact gradient: nudge the logit of raising at spread 7, and see how the value moves.
# 2. With the bonus, how many times the hands does it take to make up for having no baseline?
# 3. A policy almost never raises. What has become of its gradient at spread 7, where it should?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    nudged = coin.copy()
    nudged[7, 1] += 1e-4
    slope = (reddog_env.evaluate(as_policy(nudged), raise_steps=1).value - exact.value) / 1e-4
    print(f"1. The slope is {slope:.6f}, and the gradient says {exact.gradient[7, 1]:.6f}.")

    ratio = (noise(trials["bonus, no baseline"]) / noise(trials["bonus, baseline V"])) ** 2
    print(f"2. About {ratio:.0f} times: noise falls only as the square root of the hands.")

    timid = reddog_env.evaluate(as_policy(coin + np.array([5, 0])), raise_steps=1)
    print(f"3. It is {exact.gradient[7, 1] / timid.gradient[7, 1]:.0f} times smaller.", end=" ")
    print("A policy that is sure learns slowly, even when it is wrong.")
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
