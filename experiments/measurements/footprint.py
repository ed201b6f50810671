"""Memory, the solver's time, and what batching and workers gain. Run it with `make bench`.

Each measurement gets a process of its own, so that peak memory is its own too.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gymnasium as gym

import reddog_env


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def play(size: int, steps: int) -> str:
    before = peak_megabytes()
    envs = gym.make_vec("RedDog-v0", size, autoreset_mode="SameStep")
    spreads, _ = envs.reset(seed=0)
    peaks = []
    for _ in range(steps):
        spreads = envs.step(4 * (spreads >= 7))[0]
        peaks.append(peak_megabytes() - before)
    return f"{peaks[steps // 10]:.0f} MB added after a tenth of them, {peaks[-1]:.0f} MB at the end"


def solve(**options: int) -> str:
    start = time.perf_counter()
    reddog_env.solve("RedDogBankroll-v0", **options)
    return f"{time.perf_counter() - start:.3f} s"


def train(agent: str) -> str:
    import reddog_agents

    return f"{reddog_agents.train(agent, seed=1000).record.steps:,} hands"


def study(agents: str, seeds: int, jobs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--agents", agents, "--seeds", str(seeds), "--jobs", str(jobs), "--out", folder]
        start = time.perf_counter()
        command = [sys.executable, "-m", "reddog_experiments", "benchmark", *flags]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


def with_peak(measure: Callable[[], str]) -> str:
    return f"{measure()}; process peak {peak_megabytes():.0f} MB"


MEASURES: dict[str, Callable[[], str]] = {
    "100M hands at 100,000 tables": partial(play, 100_000, 1000),
    "100M hands at 1,000,000 tables": partial(play, 1_000_000, 100),
    "Solve the default bankroll": solve,
    "Solve 200 → 400 chips in 200 hands": partial(solve, chips=200, goal=400, hands=200),
    "Solve twice that": partial(solve, chips=200, goal=400, hands=400),
    **{f"The {agent} preset": partial(train, agent) for agent in ("ppo", "a2c", "dqn")},
}


def main() -> None:
    for name, measure in MEASURES.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(f"{name}: {process.submit(with_peak, measure).result()}", flush=True)
    for agents, seeds in (("ucb,thompson", 16), ("ppo", 24)):
        one, two = (study(agents, seeds, jobs) for jobs in (1, 2))
        print(f"{agents} on {seeds} seeds: {one:.0f} s with one worker, {two:.0f} s with two")


if __name__ == "__main__":
    main()
