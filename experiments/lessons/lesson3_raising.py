# %% [markdown]
# # 3. How much to raise
#
# The cards do not settle this alone: it depends on what you want. Here are three wishes, and three
# different answers.

# %%
import sys
from math import log
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import reddog_env
from reddog_agents.files import save_new_figure

SPREADS = range(1, 12)
key = reddog_env.solve("RedDog-v0")
RAISES = np.linspace(0, 1, 101)

# %% [markdown]
# ## The most chips on average
#
# A raise is paid as the ante is, so a hand is worth (1 + raise) × edge. That is a straight line,
# and the top of a sloping line is at one end: raise everything or nothing.

# %%
print("Raise     " + "".join(f"{share:7.2f}" for share in RAISES[::25]))
for spread in (6, 7):
    print(f"Spread {spread}  " + "".join(f"{worth:+7.2f}" for worth in key.q(spread)))

# %% [markdown]
# ## The fastest growth: Kelly
#
# If you stake what you have again and again, wins and losses multiply, and losing half hurts more
# than gaining half helps. Kelly's rule makes the most of the average *logarithm* of your purse. It
# stakes the share edge ÷ payout of it, and here the ante is part of that stake.


# %%
def growth(spread: int, purse: float, raised: float) -> float:
    """The expected change in the logarithm of a purse, which is counted in antes."""
    outcomes = key.odds[spread].outcomes
    return float(sum(chance * log(1 + (1 + raised) * win / purse) for win, chance in outcomes))


def kelly_share(spread: int) -> float:
    return float(key.odds[spread].edge / key.odds[spread].payout)


def kelly_raise(spread: int, purse: float) -> float:
    return float(np.clip(kelly_share(spread) * purse - 1, 0, 1))


PURSES = 8, 12, 20
print(f"At spread 7 Kelly stakes {kelly_share(7):.0%} of the purse.")
for purse in PURSES:
    found = max(RAISES, key=lambda raised: growth(7, purse, raised))
    print(f"With {purse:2} antes: raise {kelly_raise(7, purse):.2f}. Trying them all: {found:.2f}.")

# %% [markdown]
# A thin purse should pass up some good bets. And since the game as a whole has a house edge,
# Kelly's first advice is not to sit down.
#
# ## A good bet, too large
#
# In-Between, the game of the classroom's *Size your bet*, has no ante, and lets you bet a pot of
# 40% of your chips. Bet only on the hands that favour you. The mean follows the average gain, but
# the typical player follows the average logarithm, and the two can go opposite ways.

# %%
between = reddog_env.solve("InBetween-v0")
good = [odds for odds in between.odds if odds.edge > 0]
weights = [float(odds.probability) for odds in good]
print(f"Spread 11 wins {float(good[-1].win_probability):.0%} of the time.", end=" ")
print(f"Kelly bets {between.kelly_bets[11]:.0%} of the pot.")

print("From 100 chips, after 50 favourable hands:")
crowds = {"timid": np.full(13, 0.1), "best": between.best_raises, "whole pot": np.ones(13)}
for name, bets in crowds.items():
    gain = mean_log = 0.0
    for odds, weight in zip(good, weights, strict=True):
        for win, likelihood in odds.outcomes:
            change = float(between.game.pot * win) * bets[odds.spread]
            gain += weight / sum(weights) * likelihood * change
            mean_log += weight / sum(weights) * likelihood * log(1 + change)
    mean, typical = 100 * (1 + gain) ** 50, 100 * np.exp(50 * mean_log)
    print(f"{name:>10}: mean {mean:6,.0f}, typical about {typical:3.0f}")

# %% [markdown]
# Every one of those bets wins on average, and the whole pot still ruins most who bet it.
#
# ## The best chance of a goal
#
# Now you must turn your chips into a set sum within so many hands, and nothing else counts. Time
# is short and every ante pays the house, so a bet that loses on average may be the best one.

# %%
CHIPS, GOAL, HANDS, ANTE = 20, 40, 20, 4
VISIT: dict[str, Any] = {"chips": CHIPS, "goal": GOAL, "hands": HANDS, "ante": ANTE}
visit = reddog_env.solve("RedDogBankroll-v0", **VISIT)


def goal_raise(spread: int, chips: int, hands_left: int = HANDS) -> int:
    return int(visit.best_action({"spread": spread, "chips": chips, "hands_left": hands_left}))


print(f"From {CHIPS} chips to {GOAL} in {HANDS} hands. A fair game would give {CHIPS / GOAL:.1%}.")
for name in ("optimal", "seven", "always", "never"):
    chance = reddog_env.grade(name, "RedDogBankroll-v0", **VISIT).value
    print(f"{name:>8}: {chance:.1%}")
losing = [s for s in SPREADS if key.odds[s].edge < 0 and goal_raise(s, CHIPS)]
print(f"On the first hand, the best play backs losing bets at spreads {losing}.")

# %%
figure, (line, hill, grid) = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for spread, colour in ((8, "darkgreen"), (7, "mediumseagreen"), (6, "salmon"), (5, "firebrick")):
    line.plot(RAISES[::25], key.q(spread), "o-", color=colour)
    line.text(1.04, key.q(spread)[-1], f"spread {spread}", color=colour, va="center")
line.axhline(0, color="black", linewidth=0.7)
line.set(title="Average: all or nothing", ylabel="expected win (antes)")

for purse, colour in zip(PURSES, ("darkorange", "steelblue", "indigo"), strict=True):
    gains = 100 * np.array([growth(7, purse, raised) - growth(7, purse, 0) for raised in RAISES])
    hill.plot(RAISES, gains, color=colour, marker="o", markevery=[gains.argmax()])
    hill.text(1.04, gains[-1], f"{purse} antes", color=colour, va="center")
hill.set(title="Kelly: it depends on the purse", ylabel="growth from raising at spread 7 (%)")
for axes in (line, hill):
    axes.set(xlabel="raise (antes)", xlim=(-0.05, 1.3), xticks=RAISES[::25])
    axes.spines[["top", "right"]].set_visible(False)

held = range(ANTE, GOAL)
best = [[goal_raise(spread, chips) for spread in SPREADS] for chips in held]
cells = grid.pcolormesh(SPREADS, held, best, cmap=plt.get_cmap("Greens", ANTE + 1))
cells.set_clim(-0.5, ANTE + 0.5)
last_bad_bet = max(spread for spread in SPREADS if key.odds[spread].edge < 0)
grid.axvline(last_bad_bet + 0.5, color="firebrick", linestyle="--")
figure.colorbar(cells, ticks=range(ANTE + 1), label=f"best raise (chips), {HANDS} hands left")
grid.set(title="A goal: some bad bets are right", xlabel="spread", ylabel="chips", xticks=SPREADS)
save_new_figure(figure, "lesson3_raising.png")

# %% [markdown]
# Every green cell to the left of the dashed line is a raise that loses chips on average.
#
# ## Exercises
#
# 1. How large must a purse be before Kelly raises at spread 7 at all? And in full?
# 2. It is the last hand, you hold 34 chips, and the spread is 4. What do you raise?
# 3. Would ten times as many hands make the goal an even chance?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    print(f"1. Above {1 / kelly_share(7):.1f} antes; in full from {2 / kelly_share(7):.1f}.")

    chances = visit.q({"spread": 4, "chips": 34, "hands_left": 1})
    print(
        f"2. At least {goal_raise(4, 34, 1)} chips, for a chance of {chances.max():.0%}.", end=" "
    )
    print(f"With no raise it is {chances[0]:.0%}.")

    patient = reddog_env.solve("RedDogBankroll-v0", **VISIT | {"hands": 10 * HANDS})
    print(
        f"3. No: {patient.value:.1%}, up from {visit.value:.1%}. No way of betting undoes the edge."
    )
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
