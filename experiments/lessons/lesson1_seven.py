# %% [markdown]
# # 1. From counting cards to "seven"
#
# Two cards are dealt, and you win if a third falls strictly between them. The *spread* is the
# number of ranks that would do. Before the third card comes you may raise, by up to your ante.
# When should you? All it takes is counting.

# %%
import sys
from fractions import Fraction

import gymnasium as gym
import matplotlib.pyplot as plt

import reddog_env
from reddog_agents.files import save_new_figure

SPREADS = range(1, 12)
key = reddog_env.solve("RedDog-v0")

# %% [markdown]
# ## Count the cards
#
# Take a 5 and a 10 out of a deck, and count the cards that lie between them.

# %%
deck = [rank for rank in range(2, 15) for suit in "♠♥♦♣"]
deck.remove(5)
deck.remove(10)
winners = [rank for rank in deck if 5 < rank < 10]
print(f"With a 5 and a 10 on the table, {len(winners)} of the {len(deck)} cards left win.")

# %% [markdown]
# Each rank in the spread adds four winners. A win brings the payout and a loss costs the stake, so
# on average each chip staked returns
#
#     edge = chance × payout − (1 − chance)
#
# The answer key goes through every possible deal instead. It had better agree.

# %%
chances = {spread: Fraction(4 * spread, len(deck)) for spread in SPREADS}
payouts = {spread: key.odds[spread].payout for spread in SPREADS}
edges = {spread: chance * payouts[spread] - (1 - chance) for spread, chance in chances.items()}

print("Spread  Wins  Pays   Edge  The key's")
for spread in SPREADS:
    ours, keys = float(edges[spread]), float(key.odds[spread].edge)
    print(f"{spread:6}  {float(chances[spread]):4.0%}  {payouts[spread]!s:>2}:1", end="")
    print(f"  {ours:+.2f}  {keys:+9.2f}")

# %% [markdown]
# A raise is one more stake on the same card. So raise all you can where the edge is positive, and
# nothing where it is not. That does not beat the house: you must ante on the bad spreads too.

# %%
print(f"Raise from spread {min(spread for spread in SPREADS if edges[spread] > 0)} up.")
print(f"Even so, you lose {float(key.house_edge):.3%} of the ante a hand, on average.")

# %% [markdown]
# ## Why 5:1 is a bad bet
#
# The best payout of any spread belongs to the worst bet. A payout is fair when it equals the
# number of losing cards for each winning one.

# %%
fair = {spread: (1 - chance) / chance for spread, chance in chances.items()}
print(f"Spread 1 pays {payouts[1]}:1, where {float(fair[1]):g}:1 would be fair.")
print(f"It loses {float(-edges[1]):.0%} of every chip staked.")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
colours = ["seagreen" if edges[spread] > 0 else "firebrick" for spread in SPREADS]
left.bar(SPREADS, [float(payout) for payout in payouts.values()], color=colours, label="paid")
left.plot(SPREADS, [float(payout) for payout in fair.values()], "ko-", label="fair")
left.set(title="Narrow spreads pay more, but not enough", ylabel="payout, to 1")
left.legend(frameon=False)
right.margins(y=0.08)
bars = right.bar(SPREADS, [float(edge) for edge in edges.values()], color=colours)
right.bar_label(bars, fmt="%+.2f", fontsize=8, padding=2)
right.set(title="Raise where the edge is positive", ylabel="average return on a chip staked")
for axes in (left, right):
    axes.set(xlabel="spread", xticks=SPREADS)
    axes.spines[["top", "right"]].set_visible(False)
save_new_figure(figure, "lesson1_seven.png")

# %% [markdown]
# ## A good decision can lose, and a bad one can win
#
# Stack the deck, and raise in full twice. One card says nothing about the decision before it.

# %%
env = gym.make("RedDog-v0")
FULL_RAISE = 4
for cards in ([2, 14, 14], [7, 9, 8]):
    spread, _ = env.reset(options={"cards": cards})
    won = env.step(FULL_RAISE)[1]
    worth = key.q(spread)[FULL_RAISE]
    print(
        f"A full raise at spread {spread} is worth {worth:+.2f} antes. This time: {float(won):+g}."
    )

# %% [markdown]
# ## Exercises
#
# 1. What is the smallest whole payout that would make spread 1 worth a raise?
# 2. A friend raises in full whenever the table pays 2:1 or more. What does that cost a hand,
#    against the best play?
# 3. With eight decks, do you raise from a different spread? Does the house gain or lose?
#
# ## Answers
#
# Run the script with `--answers`, or in a notebook set `SHOW_ANSWERS = True`.

# %%
SHOW_ANSWERS = "--answers" in sys.argv
if SHOW_ANSWERS:
    print("\nAnswers to the exercises:")
    for payout in range(5, 20):
        if reddog_env.solve(payouts=(payout, 4, 2, 1)).odds[1].best_raise:
            print(f"1. {payout}:1, the first whole number above the fair {float(fair[1]):g}.")
            break

    friend = reddog_env.grade(reddog_env.table({s: int(payouts[s] >= 2) for s in SPREADS}))
    print(f"2. {friend.regret:.4f} antes, on top of the house's {float(key.house_edge):.4f}.")

    eight = reddog_env.solve(decks=8)
    first = min(spread for spread in SPREADS if eight.odds[spread].best_raise)
    trips, rarer = (float(one.odds[12].win_probability) for one in (eight, key))
    print(f"3. Raise from spread {first}. The house edge falls to {float(eight.house_edge):.3%},")
    print(f"   since a pair becomes three of a kind {trips:.1%} of the time, up from {rarer:.1%}.")
else:
    print("\nThe script ends with three exercises. Run it with --answers to see their answers.")
