# %% [markdown]
# # 2. Luck against skill
#
# One player makes the best raise every time. Another always raises in full. If all you see is
# their winnings, how many hands does it take to tell who is who?

# %%
import sys
from statistics import NormalDist

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import reddog_env
from reddog_agents.files import save_new_figure

key = reddog_env.solve("RedDog-v0", raise_steps=1)
BELL = NormalDist()


def moments(raises: list[int]) -> tuple[float, float]:
    """The mean and the variance of one hand's win, given a raise for each observation."""
    mean = square = 0.0
    for odds, raised in zip(key.odds, raises, strict=True):
        for win, chance in odds.outcomes:
            mean += odds.probability * chance * (1 + raised) * win
            square += odds.probability * chance * ((1 + raised) * win) ** 2
    return mean, square - mean**2


def raising_from(first: int) -> list[int]:
    """Observations 0 and 12 are consecutive cards and a pair, which allow no raise."""
    return [int(first <= spread <= 11) for spread in range(13)]


best, always = [odds.best_raise for odds in key.odds], raising_from(1)
for name, raises in (("Best play", best), ("Always raising", always)):
    mean, variance = moments(raises)
    print(f"{name}: {mean:+.3f} antes a hand, give or take {variance**0.5:.2f}.")

# %% [markdown]
# Both lose, and in one hand the luck is far larger than the gap between them. But over n hands the
# gap grows as n, and the luck only as √n. The best player's lead is close to a bell curve, which
# tells how likely it is to be above zero.


# %%
def lead(rival: list[int]) -> NormalDist:
    """The best player's lead after one hand, when each has cards of their own."""
    (mean, variance), (rival_mean, rival_variance) = moments(best), moments(rival)
    return NormalDist(mean - rival_mean, (variance + rival_variance) ** 0.5)


def chance_ahead(one_hand: NormalDist, hands: float) -> float:
    return BELL.cdf(hands**0.5 * one_hand.mean / one_hand.stdev)


def hands_to_tell(one_hand: NormalDist) -> float:
    """Until the better player is ahead 19 times in 20."""
    return (BELL.inv_cdf(0.95) * one_hand.stdev / one_hand.mean) ** 2


print(f"After 100 hands the best player leads {chance_ahead(lead(always), 100):.0%} of the time.")
print(f"To lead 19 times in 20 takes {hands_to_tell(lead(always)):,.0f} hands.")

# %% [markdown]
# ## Deal the cards
#
# The bell curve is rough over a few hands, and should be checked.
# Seat a crowd of each kind of player, and pair them off.


# %%
def winnings(
    raises: list[int], seed: int, tables: int = 2000, hands: int = 1000
) -> NDArray[np.float64]:
    """The running totals: a row for each hand, and a column for each table."""
    envs = gym.make_vec("RedDog-v0", tables, raise_steps=1, autoreset_mode="SameStep")
    spreads, _ = envs.reset(seed=seed)
    wins = np.zeros((hands, tables))
    for hand in range(hands):
        spreads, wins[hand], *_ = envs.step(np.take(raises, spreads))
    return wins.cumsum(axis=0)


skilled, reckless = winnings(best, seed=1), winnings(always, seed=2)
ahead = (1 + np.sign(skilled - reckless).mean(axis=1)) / 2  # A tie counts as half.
needed = round(hands_to_tell(lead(always)))
print(f"At the tables, after {needed} hands, the best player led in {ahead[needed - 1]:.1%}.")

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
played = np.arange(1, len(ahead) + 1)
crowds = ("best play", skilled, "seagreen"), ("always raising", reckless, "firebrick")
for name, totals, colour in crowds:
    low, high = np.quantile(totals, [0.05, 0.95], axis=1)
    left.fill_between(played, low, high, color=colour, alpha=0.15, linewidth=0)
    left.plot(played, totals[:, :3], color=colour, linewidth=0.5)
    left.plot(played, totals.mean(axis=1), color=colour, linewidth=2, label=name)
left.axhline(0, color="black", linewidth=0.7)
left.set(title="Each band holds nine players in ten", ylabel="antes won")

counts = np.geomspace(10, 1e7, 200)
rivals = ("always raising", always, "firebrick"), ("raising from 6", raising_from(6), "steelblue")
for name, rival, colour in rivals:
    curve = [100 * chance_ahead(lead(rival), hands) for hands in counts]
    right.semilogx(counts, curve, color=colour, label=f"rival: {name}")
dots = np.array([10, 30, 100, 300, 1000])
right.plot(dots, 100 * ahead[dots - 1], "ko", markersize=4, label="as dealt")
right.axhline(95, color="grey", linestyle=":")
right.set(title="A small mistake hides for a long time", ylabel="best player ahead (%)")
right.set_ylim(36, 102)
for axes, corner in ((left, "lower left"), (right, "lower right")):
    axes.set_xlabel("hands played")
    axes.legend(loc=corner, fontsize=9, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
save_new_figure(figure, "lesson2_luck.png")

# %% [markdown]
# That is why the coach and `reddog grade` judge decisions by their odds, and not by their results.
#
# ## Exercises
#
# 1. A rival's only mistake is to raise at spread 6 too. How many hands tell them from the best?
# 2. In a class of 30 who always raise, how many are in profit after 20 hands? After 1,000?
# 3. Deal the best player and the one who always raises the *same* cards. How many hands now?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    print(f"1. {hands_to_tell(lead(raising_from(6))):,.0f} hands.")

    early, late = (30 * np.mean(reckless[hands - 1] > 0) for hands in (20, 1000))
    print(f"2. About {early:.0f} after 20 hands, and {late:.0f} after 1,000.")

    same_cards = np.diff(skilled - winnings(always, seed=1), axis=0)
    shared = NormalDist(same_cards.mean(), same_cards.std())
    print(f"3. About {hands_to_tell(shared):.0f} hands, not {needed}: the luck they share cancels.")
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
