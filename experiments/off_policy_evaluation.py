"""Plots the bias and error of three off-policy estimators, against a policy's exact value.

The target policy is the rule of seven, in the default bankroll game. The logs come from a
behaviour policy, which follows the same rule but sometimes acts at random.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

import reddog_env
from reddog_agents.files import save_new_figure
from reddog_env.core.arrays import Bools, Floats, Ints

ENV_ID = "RedDogBankroll-v0"
GOAL, HANDS, ANTE, SPREADS, ACTIONS = 40, 20, 4, 13, 5
SIZES = [30, 100, 300, 1000]
EXPLORATION = 0.2

# Each action's probability, by spread.
TARGET = np.eye(ACTIONS)[[ANTE if 7 <= spread <= 11 else 0 for spread in range(SPREADS)]]
BEHAVIOUR = (1 - EXPLORATION) * TARGET + EXPLORATION / ACTIONS


class Log(NamedTuple):
    """Arrays by episode and hand. They hold zeros once an episode has ended."""

    played: Bools
    spreads: Ints
    chips: Ints
    actions: Ints
    probabilities: Floats
    rewards: Floats
    chips_won: Ints

    def select(self, episodes: slice) -> "Log":
        return Log._make(array[episodes] for array in self)


def play(episodes: int, seed: int) -> Log:
    policy = reddog_env.stochastic(lambda seen: BEHAVIOUR[seen["spread"]], batched=True)
    data = reddog_env.collect(policy, ENV_ID, episodes=episodes, seed=seed)
    seen, won = data.observations, data.next_observations["chips"] - data.observations["chips"]
    columns = seen["spread"], seen["chips"], data.actions, data.probabilities, data.rewards, won
    played = np.arange(HANDS) < np.bincount(data.episodes)[:, None]
    arrays = [np.zeros(played.shape, column.dtype) for column in columns]
    for array, column in zip(arrays, columns, strict=True):
        array[played] = column
    return Log(played, *arrays)


def weights(log: Log) -> Floats:
    """How many times likelier the target is to take an episode's actions, up to each hand."""
    ratios = np.ones(log.played.shape)
    np.divide(TARGET[log.spreads, log.actions], log.probabilities, out=ratios, where=log.played)
    return ratios.cumprod(axis=1)


def importance_sampling(log: Log) -> float:
    return float(np.mean(weights(log)[:, -1] * log.rewards.sum(axis=1)))


def weighted_importance_sampling(log: Log) -> float:
    """Divides by the mean weight. It gives 0 if no episode has any weight."""
    mean_weight = float(weights(log)[:, -1].mean())
    return importance_sampling(log) / mean_weight if mean_weight else 0.0


def doubly_robust(log: Log) -> float:
    """Each half of the log uses a model of the other half, which keeps the estimate unbiased."""
    even, odd = log.select(np.s_[::2]), log.select(np.s_[1::2])
    return float(np.mean([*corrected(even, fit_q(odd)), *corrected(odd, fit_q(even))]))


def corrected(log: Log, model: Floats) -> Floats:
    """For each episode: the model's value, corrected by its importance-weighted errors."""
    hands = np.arange(HANDS)
    q = model[hands, log.chips, log.spreads, log.actions]
    v = (model[hands, log.chips, log.spreads] * TARGET[log.spreads]).sum(axis=-1)
    after = weights(log)
    before = np.column_stack([np.ones(len(after)), after[:, :-1]])
    estimates: Floats = np.sum(after * (log.rewards - q) + before * v, axis=1, where=log.played)
    return estimates


def fit_q(log: Log) -> Floats:
    """The target's Q by hand, chips, spread and action, in a model counted from the log.

    The model is told when a visit ends. It learns how often each spread comes, and how many
    chips each action wins or loses there.
    """
    spreads, actions = log.spreads[log.played], log.actions[log.played]
    moves, outcomes = np.unique(log.chips_won[log.played], return_inverse=True)
    counts = np.zeros((SPREADS, ACTIONS, len(moves)))
    np.add.at(counts, (spreads, actions, outcomes), 1)
    move_chances = counts / counts.sum(axis=-1, keepdims=True).clip(min=1)
    spread_chances = counts.sum(axis=(1, 2)) / counts.sum()

    chips = np.arange(GOAL + 1)
    next_chips = np.clip(chips[:, None] + moves, 0, GOAL)
    q, value = np.zeros((HANDS, len(chips), SPREADS, ACTIONS)), 1.0 * (chips == GOAL)
    for hand in reversed(range(HANDS)):
        q[hand] = np.tensordot(value[next_chips], move_chances, (-1, -1))
        value = (q[hand] * TARGET).sum(axis=-1) @ spread_chances
        value[:ANTE], value[GOAL] = 0, 1
    return q


ESTIMATORS = {
    "importance sampling": importance_sampling,
    "weighted importance sampling": weighted_importance_sampling,
    "doubly robust": doubly_robust,
}


def measure(estimator: Callable[[Log], float], whole: Log, size: int, exact: float) -> Floats:
    """The bias, its 95% margin and the RMSE, over the separate logs of `size` episodes."""
    starts = range(0, len(whole.played) - size + 1, size)
    errors = np.array([estimator(whole.select(np.s_[at : at + size])) for at in starts]) - exact
    margin = 1.96 * errors.std(ddof=1) / np.sqrt(len(errors))
    return np.array([errors.mean(), margin, np.sqrt(np.mean(errors**2))])


def plot(results: Floats, exact: float) -> Figure:
    """`results` is indexed by estimator, size, and the three figures of `measure`."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    for at, (name, style) in enumerate(zip(ESTIMATORS, ("o-", "s--", "^:"), strict=True)):
        bias, margin, rmse = results[at].T
        apart = np.multiply(SIZES, 1.06 ** (at - 1))  # So that the bars do not hide each other.
        left.errorbar(apart, bias, margin, fmt=style, capsize=2)
        right.loglog(SIZES, rmse, style, label=name)
    left.axhline(0, color="black", linewidth=0.7)
    left.set(xscale="log", ylabel="bias, with its 95% interval")
    right.set_ylabel("root-mean-square error")
    right.set_yticks([0.05, 0.1, 0.2, 0.3], ["0.05", "0.1", "0.2", "0.3"])
    right.legend(frameon=False)
    for axes in (left, right):
        axes.set_xlabel("logged episodes")
        axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"Estimating the rule of seven's chance of the goal, which is {exact:.4f}")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=120_000, help="in all (default: 120,000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="off_policy_evaluation.png", help="never overwritten")
    flags = parser.parse_args()
    if flags.episodes < 2 * max(SIZES):
        parser.error(f"--episodes must be at least {2 * max(SIZES)}, for two of the largest logs")

    target = reddog_env.stochastic(lambda seen: TARGET[seen["spread"]], batched=True)
    exact = reddog_env.evaluate(target, ENV_ID).value
    whole = play(flags.episodes, flags.seed)
    results = np.array(
        [[measure(one, whole, size, exact) for size in SIZES] for one in ESTIMATORS.values()]
    )

    print(f"The exact value is {exact:.4f}.")
    print(f"{'Estimator':<30}{'Episodes':>8}{'Bias (95% interval)':>22}{'RMSE':>8}")
    for name, by_size in zip(ESTIMATORS, results, strict=True):
        for size, (bias, margin, rmse) in zip(SIZES, by_size, strict=True):
            print(f"{name:<30}{size:>8,}{bias:>+13.4f} ± {margin:.4f}{rmse:>8.3f}")
    save_new_figure(plot(results, exact), flags.out)


if __name__ == "__main__":
    main()
