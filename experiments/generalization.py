"""Plots exact regret on seen and unseen paytables, against the number that an agent trained on."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import reddog_agents
import reddog_env
from reddog_agents.files import save_new_figure
from reddog_env.games import make_game

UNSEEN: dict[str, Any] = {"first_paytable": 10_000, "num_paytables": 200}
"""No training meets these: it takes at most 10,000 paytables, from number 0."""
FIRST_SEED = 1005
"""The presets were tuned on lower seeds."""


def regrets(flags: argparse.Namespace, job: tuple[int, int]) -> tuple[float, float]:
    """Train once. Returns the regret on the training paytables, and on the unseen ones."""
    count, seed = job
    run = reddog_agents.train(
        flags.agent, flags.env, seed=seed, steps=flags.steps, progress=False, num_paytables=count
    )
    unseen = reddog_env.grade(run.policy, **UNSEEN)
    if not (run.grade.exact and unseen.exact):
        raise ValueError("the policy has a memory or is random, so its regret is not exact")
    return run.grade.regret, unseen.regret


def regret_without_payouts(env_id: str) -> float:
    """For a one-hand game: the least regret of any policy that goes by the spread alone."""
    best = reddog_env.evaluate("optimal", env_id, **UNSEEN)
    spreads = make_game(env_id).state_of(best.observations)["spread"]
    values = [np.bincount(spreads, best.visits * q) for q in best.q.T]  # By raise and spread.
    return float(best.value - np.max(values, axis=0).sum())


def plot(flags: argparse.Namespace, results: NDArray[np.float64]) -> Figure:
    """`results` is indexed by the number of paytables, the seed, and seen or unseen."""
    game = make_game(flags.env)
    figure, axes = plt.subplots(figsize=(6.4, 4), layout="constrained")
    lines = ("training paytables", "steelblue", "s--"), ("200 unseen paytables", "firebrick", "o-")
    for (label, colour, style), by_seed in zip(lines, results.T, strict=True):
        axes.plot(flags.paytables, by_seed.mean(axis=0), style, color=colour, label=label)
        axes.plot(flags.paytables, by_seed.T, ".", color=colour, alpha=0.4, clip_on=False)
    if game.single_step:
        label = "unseen, best policy that ignores the payouts"
        axes.axhline(regret_without_payouts(flags.env), color="grey", linestyle=":", label=label)
    axes.set(xscale="log", xlabel="paytables trained on")
    axes.set(ylim=(0, None), ylabel=f"exact regret ({game.value_unit})")
    axes.set_xticks(flags.paytables, map(str, flags.paytables))
    axes.set_title(f"{flags.agent} on {game.id}\nEach seed, and their mean", wrap=True)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--agent", default="ppo", help="a preset, or your own algorithm as module:name")
    add("--env", default="RedDogPaytables-v0", help="a game of many paytables")
    add("--paytables", type=int, nargs="+", default=[1, 4, 16, 200], help="numbers to train on")
    add("--seeds", type=int, default=3, help="trainings for each number")
    add("--steps", type=int, help="steps in a training, if not the agent's own")
    add("--jobs", type=int, default=2, help="trainings at a time")
    flags = parser.parse_args()
    flags.paytables = sorted(set(flags.paytables))
    if flags.seeds < 1:
        parser.error("--seeds must be at least 1")

    jobs = list(product(flags.paytables, range(FIRST_SEED, FIRST_SEED + flags.seeds)))
    results = []
    try:
        for count in flags.paytables:  # Refuse a bad game before any training.
            make_game(flags.env, num_paytables=count)
        with ProcessPoolExecutor(flags.jobs, get_context("spawn")) as pool:
            print("paytables  seed     seen   unseen")
            finished = pool.map(partial(regrets, flags), jobs)
            for (count, seed), (seen, unseen) in zip(jobs, finished, strict=True):
                print(f"{count:9} {seed:5} {seen:8.5f} {unseen:8.5f}", flush=True)
                results.append((seen, unseen))
    except ValueError as error:
        parser.error(str(error))
    save_new_figure(plot(flags, np.reshape(results, (-1, flags.seeds, 2))), "generalization.png")


if __name__ == "__main__":
    main()
