"""Marks sound homework in several styles, and harmful slips, on many seeds. It prints Markdown.

The solutions are in this file, so keep it from students.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from reddog_experiments.teaching.homework import MARKER, marker_zip
from reddog_experiments.teaching.homework.marker.downloads import Submission
from reddog_experiments.teaching.homework.marker.marking import mark
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS

SOLUTIONS = {
    "q-learning": """
import gymnasium as gym
import numpy as np

def train(env_id, steps, seed):
    env, rng = gym.make(env_id), np.random.default_rng(seed)
    q, visits = np.zeros((2, env.observation_space.n, env.action_space.n))
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        action = rng.integers(2) if rng.random() < 0.1 else q[state].argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        visits[state, action] += 1
        target = reward + 0.99 * (not terminated) * max(q[after])
        q[state, action] += 0.1 * (target - q[state, action])
        state = env.reset()[0] if terminated or truncated else after
    return q
""",
    "reinforce": """
import gymnasium as gym
import numpy as np

def softmax(logits):
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)

def train(env_id, steps, seed):
    env, rng = gym.make(env_id), np.random.default_rng(seed)
    logits, values = np.zeros((env.observation_space.n, 2)), np.zeros(env.observation_space.n)
    env.reset(seed=seed)
    played, total = [], 0
    while steps > 0:
        (state, _), done, played, total = env.reset(), False, [], 0
        while not done:
            chances = softmax(logits[state])
            action = int(rng.random() < chances[1])
            after, reward, terminated, truncated, _ = env.step(action)
            played.append((state, action, reward, chances))
            state, done, steps = after, terminated or truncated, steps - 1
        for state, action, reward, chances in reversed(played):
            total = reward + 0.99 * total
            slope = -chances
            slope[action] += 1
            logits[state] += 0.05 * total * slope
    return softmax(logits)
""",
}
_BASELINE = (
    "0.05 * total * slope",
    "0.1 * (total - values[state]) * slope\n"
    "            values[state] += 0.1 * (total - values[state])",
)
STYLES: dict[str, dict[str, tuple[str, ...]]] = {
    "q-learning": {
        "ε 0.1, step size 0.1": ("", ""),
        "uniform, step size 1/n": (
            "< 0.1 else", "< 1 else", "+= 0.1 *", "+= 1 / visits[state, action] *",
        ),
        "falling ε, step size 0.5": (
            "< 0.1 else", "< max(0.02, 1 - 3 * step / steps) else", "+= 0.1 *", "+= 0.5 *",
        ),
    },
    "reinforce": {
        "no baseline, step size 0.05": ("", ""),
        "no baseline, step size 0.01": ("0.05 *", "0.01 *"),
        "a baseline, step size 0.1": _BASELINE,
    },
}  # fmt: skip
"""Each is some pairs of a text and what replaces it."""
SLIPS: dict[str, dict[str, tuple[str, ...]]] = {
    "q-learning": {
        "min for max": ("max(q[after])", "min(q[after])"),
        "this action for max": ("max(q[after])", "q[after, action]"),
        "no mask": ("(not terminated) * ", ""),
        "masks truncated": ("(not terminated)", "(not (terminated or truncated))"),
        "never explores": ("< 0.1 else", "< 0 else"),
        "step size 1": ("+= 0.1 *", "+= 1 *"),
        "keeps the old value": ("target - q[state, action]", "target"),
        "discount 0.9": ("0.99", "0.9"),
        "no next value": ("0.99", "0"),
        "clips rewards": ("= reward +", "= max(min(reward, 1), -1) +"),
        "ignores truncated": ("if terminated or truncated else", "if terminated else"),
    },
    "reinforce": {
        "wrong sign": ("logits[state] +=", "logits[state] -="),
        "no logarithm": ("total * slope", "total * slope * chances[action]"),
        "half the gradient": ("slope = -chances", "slope = 0 * chances"),
        "reward for return": ("0.99 * total", "0"),
        "sums forwards": ("reversed(played)", "played"),
        "keeps the episode": ("False, [], 0", "False, played[-4:], 0"),
        "sign of the return": ("0.05 * total", "0.05 * np.sign(total)"),
    },
}


def edited(assignment: str, edits: tuple[str, ...]) -> str:
    source = SOLUTIONS[assignment]
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


def full_marks(assignment: str, edits: tuple[str, ...], seeds: range, jobs: int) -> int:
    with TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        marker, work = Path(folder, MARKER), Submission("", edited(assignment, edits).encode())
        marker.write_bytes(marker_zip())
        marks = pool.map(lambda seed: mark(ASSIGNMENTS[assignment], work, marker, seed=seed), seeds)
        return sum(one.score == one.max_score for one in marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sound", type=int, default=17, help="seeds for each sound style")
    parser.add_argument("--slips", type=int, default=1, help="seeds for each slip")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    print("| Assignment | Solution | Full marks |\n|---|---|--:|")
    for kinds, count in ((STYLES, args.sound), (SLIPS, args.slips)):
        seeds, began = range(args.first_seed, args.first_seed + count), time.monotonic()
        for assignment, named in kinds.items():
            for name, edits in named.items():
                full = full_marks(assignment, edits, seeds, args.jobs)
                print(f"| {assignment} | {name} | {full} of {count} |", flush=True)
        print(f"| | Those took {time.monotonic() - began:.0f} s | |")


if __name__ == "__main__":
    main()
