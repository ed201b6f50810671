# %% [markdown]
# # 4. How an agent learns it
#
# An agent is not told the rules, and cannot count cards. It sees a spread, chooses a raise, and is
# told what it won. The answer key only watches, so we can tell when the agent has it right.

# %%
import sys
from math import sqrt
from statistics import NormalDist
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import reddog_agents
import reddog_env
from reddog_agents.files import save_new_figure

SPREADS = range(1, 12)
key = reddog_env.solve("RedDog-v0")
should_raise = np.array([odds.best_raise for odds in key.odds], bool)

# %% [markdown]
# ## The simplest learner
#
# Keep a total for each spread of what the ante has won there, and believe in raising wherever the
# total is above zero. Seat many such learners, each with cards of its own, and count how many hold
# a wrong belief.

# %%
LEARNERS, HANDS = 500, 30_000
envs = gym.make_vec("RedDog-v0", LEARNERS, autoreset_mode="SameStep")
spreads = envs.reset(seed=0)[0]
everyone, no_raise = np.arange(LEARNERS), np.zeros(LEARNERS, int)
totals = np.zeros((LEARNERS, len(key.odds)))
checks = set(np.geomspace(30, HANDS, 40).round())
wrong = {}

for hand in range(1, HANDS + 1):
    next_spreads, rewards, *_ = envs.step(no_raise)
    totals[everyone, spreads] += rewards
    spreads = next_spreads
    if hand in checks:
        wrong[hand] = np.mean((totals > 0) != should_raise, axis=0)

hardest = max(SPREADS, key=lambda spread: wrong[HANDS][spread])
print(f"After {HANDS:,} hands, {wrong[HANDS][hardest]:.1%} are still wrong at spread {hardest}.")

# %% [markdown]
# ## Why spread 6 is hard
#
# The learner must find the sign of the edge, through the noise of single wins and losses. The
# noise in an average falls only as the square root of the count, so an edge half as large takes
# four times the hands. Spread 6 is nearly a fair bet.


# %%
def noise(odds: Any) -> float:
    """The standard deviation of the ante's win at one spread."""
    return sqrt(sum(chance * (win - odds.edge) ** 2 for win, chance in odds.outcomes))


def hands_to_learn(odds: Any, sure: float = 0.95) -> float:
    """Hands of all kinds: only some of them show this spread."""
    return float((NormalDist().inv_cdf(sure) * noise(odds) / odds.edge) ** 2 / odds.probability)


print("Spread   Edge  Noise  Hands until 19 learners in 20 are right")
for spread in SPREADS:
    odds = key.odds[spread]
    print(f"{spread:6}  {float(odds.edge):+.2f}  {noise(odds):5.2f}  {hands_to_learn(odds):6,.0f}")

# %% [markdown]
# ## A neural network
#
# Our learner was handed a fact: that a raise only multiplies the result. PPO, a standard method of
# reinforcement learning, is not. It tries raises at random, and nudges a network towards those
# that did better than expected. It needs far more hands, but they take only seconds.

# %%
run = reddog_agents.train("ppo", "RedDog-v0", seed=0)
steps = np.array([point.steps for point in run.record.curve])
learned = np.array([point.raises for point in run.record.curve])
print(f"PPO played {run.record.steps:,} hands. Its regret is {run.grade.regret:.5f} antes a hand.")

# %% [markdown]
# That grade is for the network's favourite raises, which can be right by a hair. Let it draw its
# raises as it does in training, and its doubts show.

# %%
doubting = reddog_env.grade(reddog_env.sampled(run.policy))
print("Spread      " + "".join(f"{row.spread:6}" for row in doubting.spreads))
print("Mean raise  " + "".join(f"{row.chosen:6.2f}" for row in doubting.spreads))
least_sure = max(doubting.spreads, key=lambda row: abs(row.chosen - row.best))
print(f"It is furthest from the best raise at spread {least_sure.spread}.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
shares = 100 * np.array(list(wrong.values()))
others = left.semilogx(list(wrong), shares[:, SPREADS], color="silver", linewidth=1)
others[0].set_label("the other spreads")
left.semilogx(list(wrong), shares[:, 7], color="seagreen", linewidth=2, label="spread 7")
left.semilogx(list(wrong), shares[:, 6], color="firebrick", linewidth=2, label="spread 6")
left.set(title="Simple learners settle spread 6 last", ylabel="learners who are wrong (%)")
left.set_xlabel("hands played")
left.legend(frameon=False)
left.spines[["top", "right"]].set_visible(False)

cells = right.pcolormesh(steps / 1e6, SPREADS, learned.T, cmap="Greens", vmin=0, vmax=1)
right.axhline(should_raise.argmax() - 0.5, color="firebrick", linestyle="--")
right.set(title="PPO should raise only above the line", xlabel="millions of hands played")
right.set(ylabel="spread", yticks=SPREADS)
figure.colorbar(cells, label="its favourite raise (antes)")
save_new_figure(figure, "lesson4_learning.png")

# %% [markdown]
# ## Exercises
#
# 1. The hardest mistake to unlearn is raising at spread 6. How costly is it, beside raising at
#    spread 1?
# 2. How many hands until 999 simple learners in 1,000 are right at spread 6?
# 3. If spread 6 paid 11:10, what should a learner do there? Would it find out sooner?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    for number, spread in (("1.", 6), ("  ", 1)):
        mistaken = reddog_env.table({s: int(should_raise[s] or s == spread) for s in SPREADS})
        cost = reddog_env.grade(mistaken).regret
        print(f"{number} Raising at spread {spread} costs {cost:.4f} a hand.")
    print("   The mistake is hard to notice because it matters so little.")

    print(f"2. {hands_to_learn(key.odds[6], sure=0.999):,.0f} hands.")

    kinder = reddog_env.solve(payouts=(5, 4, 2, 1, 1, 1.1, 1)).odds[6]
    print(f"3. Raise, for an edge of {float(kinder.edge):+.3f}.", end=" ")
    print(f"Later: it would take {hands_to_learn(kinder):,.0f} hands.")
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
