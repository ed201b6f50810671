# %% [markdown]
# # 6. Why GRPO refuses good long shots
#
# GRPO trains language models without a critic. It samples a group of answers to one question, and
# favours those whose reward beats the group's mean. As first published, it also divides by the
# group's standard deviation. When rewards have luck in them, that small step changes what is
# learned. Sampled scores would hide the damage, but an answer key shows it.

# %%
import sys
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import reddog_env
from reddog_agents.files import save_new_figure

RULES: dict[str, Any] = {"payouts": (5, 6, 4, 1), "raise_steps": 1}
key = reddog_env.solve("RedDog-v0", **RULES)
for spread in (2, 3):
    odds = key.odds[spread]
    print(f"Spread {spread} wins {float(odds.win_probability):.0%} of the time", end=" ")
    print(f"at {odds.payout}:1, so a raise gains {float(odds.edge):.2f} antes.")

# %% [markdown]
# ## Groups
#
# The question is a spread, and the answer is to raise or not. Each of a group's 8 answers gets its
# own third card. The learner sees only spreads and rewards: we play many hands, and sort
# those of one spread into groups.


# %%
def softmax(logits: Any) -> Any:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def groups(spreads: Any, size: int) -> Any:
    """Indices of hands, with a row for each group. Leftover hands are dropped."""
    hands = [np.flatnonzero(spreads == spread) for spread in range(13)]
    return np.concatenate([own[len(own) % size :] for own in hands]).reshape(-1, size)


HANDS, UPDATES, RATE = 4096, 150, 0.5


def grpo(seed: int, divide: bool, size: int = 8, rules: dict[str, Any] = RULES) -> Any:
    """The chance of a raise at each spread, after each update."""
    envs = gym.make_vec("RedDog-v0", HANDS, autoreset_mode="SameStep", **rules)
    spreads, rng = envs.reset(seed=seed)[0], np.random.default_rng(seed)
    logits, history = np.zeros((13, 2)), []
    for _ in range(UPDATES):
        actions = (rng.random(HANDS) < softmax(logits)[spreads, 1]).astype(int)
        next_spreads, rewards, *_ = envs.step(actions)
        group = groups(spreads, size)
        advantages = rewards[group] - rewards[group].mean(axis=1, keepdims=True)
        if divide:
            advantages /= advantages.std(axis=1, keepdims=True) + 1e-4
        seen = spreads[group]
        scores = np.eye(2)[actions[group]] - softmax(logits)[seen]
        steps = advantages[..., None] * scores / np.bincount(seen.ravel())[seen][..., None]
        np.add.at(logits, seen, RATE * steps)
        spreads = next_spreads
        history.append(softmax(logits)[:, 1])
    return np.array(history)


def regret(chances: Any, rules: dict[str, Any] = RULES) -> float:
    """The regret of making the likelier choice at each spread."""
    return reddog_env.grade((chances > 0.5).astype(int), "RedDog-v0", **rules).regret


SEEDS = range(1000, 1005)
runs = {
    "dividing": np.array([grpo(seed, divide=True) for seed in SEEDS]),
    "not dividing": np.array([grpo(seed, divide=False) for seed in SEEDS]),
}
for name, seeds in runs.items():
    print(f"When {name}, five seeds end at regret", *(f"{regret(one[-1]):.4f}" for one in seeds))

# %% [markdown]
# ## Why
#
# Most groups on a long shot hold no win. In those a raise loses 2 and no raise loses 1, and the
# division blows that small gap up to full size. A group with a win has a large deviation, so the
# division shrinks the very win that pays for the rest. The learner comes to count how often a raise
# is better, and not by how much.

# %%
lost = float(1 - key.odds[2].win_probability) ** 8
print(f"At spread 2, {lost:.0%} of the groups hold no win.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
SPREADS, hands = np.arange(1, 12), HANDS * np.arange(1, UPDATES + 1) / 1000
left.bar(SPREADS, key.best_raises[SPREADS], 0.8, color="gainsboro", label="a raise is best")
for (name, seeds), colour, shift in zip(
    runs.items(), ("firebrick", "steelblue"), (-0.15, 0.15), strict=True
):
    dots = left.plot(SPREADS + shift, seeds[:, -1, SPREADS].T, "o", color=colour, markersize=4)
    dots[0].set_label(name)
    right.plot(hands, seeds[:, :, 2].T, color=colour, linewidth=1)
left.set(title="What five seeds learn", xlabel="spread", ylabel="chance of a raise", xticks=SPREADS)
right.set(
    title="At spread 2, a good long shot", xlabel="hands played (thousands)", ylim=left.get_ylim()
)
figure.legend(frameon=False, loc="outside lower center", ncols=3)
for axes in (left, right):
    axes.spines[["top", "right"]].set_visible(False)
save_new_figure(figure, "lesson6_groups.png")

# %% [markdown]
# The fix is to leave the division out: in TRL, `scale_rewards="none"`. Or reward each answer with
# its exact value, as `reddog_env.text.reward` does, so that no luck is left to distort.
#
# ## Exercises
#
# 1. What does it cost to refuse both long shots? Work it out from the key's odds.
# 2. Does the bias show on the casino's paytable, 5, 4, 2, 1?
# 3. Do groups of 64 fix it?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    cost = sum(key.odds[spread].probability * key.odds[spread].edge for spread in (2, 3))
    print(f"1. {float(cost):.4f} antes a hand: each spread's chance, times what its raise gains.")

    casino = {"raise_steps": 1}
    usual = regret(grpo(1000, divide=True, rules=casino)[-1], casino)
    print(f"2. The regret is {usual:.4f}. Its long shots are bad bets, so refusing them is right.")

    at_2, at_3 = grpo(1000, divide=True, size=64)[-1, 2:4]
    print(f"3. Only in part. It raises {at_3:.0%} of the time at spread 3, but {at_2:.0%} at 2.")
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
