"""Marks correct homework in several styles, and planted bugs, on many seeds. It prints Markdown.

The solutions are in this file, so keep it from students.
"""

import argparse
import os
import time
from typing import Any
from unittest.mock import patch

import gymnasium as gym

from reddog_experiments.teaching.homework.marker.assignment import UnmarkableError
from reddog_experiments.teaching.homework.marker.parts import ASSIGNMENTS

SOLUTIONS = {
    "odds": """
def chance(spread, decks):
    return 4 * decks * spread / (52 * decks - 2)

def expected_value(spread, amount, payouts, decks):
    return (1 + amount) * (chance(spread, decks) * (payouts[spread - 1] + 1) - 1)

def best_raise(spread, payouts, decks):
    return int(expected_value(spread, 0, payouts, decks) > 0)

def fair_payout(spread, decks):
    return 1 / chance(spread, decks) - 1
""",
    "q-learning": """
import gymnasium as gym
import numpy as np

def train(env_id, steps, seed):
    env, rng = gym.make(env_id), np.random.default_rng(seed)
    q, visits = np.zeros((2, env.observation_space.n, env.action_space.n)).tolist()
    state, _ = env.reset(seed=seed)
    for step in range(steps):
        greedy = q[state].index(max(q[state]))
        action = int(rng.random() * 2) if rng.random() < 0.1 else greedy
        after, reward, terminated, truncated, _ = env.step(action)
        visits[state][action] += 1
        target = reward + 0.99 * (not terminated) * max(q[after])
        q[state][action] += 0.1 * (target - q[state][action])
        state = env.reset()[0] if terminated or truncated else after
    return np.array(q)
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
    "odds": {"counts the cards": ("", "")},
    "q-learning": {
        "ε 0.1, step size 0.1": ("", ""),
        "ε 0.1, step size 1/n": ("+= 0.1 *", "+= 1 / visits[state][action] *"),
        "falling ε, step size falling from 0.5": (
            "< 0.1 else", "< max(0.02, 1 - 3 * step / steps) else",
            "+= 0.1 *", "+= 0.5 * (1 - step / steps) *",
        ),
    },
    "reinforce": {
        "no baseline, step size 0.01": ("0.05 *", "0.01 *"),
        "no baseline, step size 0.1": ("0.05 *", "0.1 *"),
        "a baseline, step size 0.1": _BASELINE,
    },
}  # fmt: skip
"""Each is some pairs of a text and what replaces it."""
BUGS: dict[str, dict[str, tuple[str, ...]]] = {
    "odds": {
        "rule of seven": ("expected_value(spread, 0, payouts, decks) > 0", "spread >= 7"),
        "raises as if one deck": ("0, payouts, decks) > 0", "0, payouts, 1) > 0"),
        "always one deck": ("4 * decks * spread / (52 * decks - 2)", "4 * spread / 50"),
        "puts the cards back": ("52 * decks - 2", "52 * decks"),
        "ignores the raise": ("(1 + amount) * ", ""),
        "pays back the stake": ("decks) - 1\n", "decks)\n"),
    },
    "q-learning": {
        "min for max": ("max(q[after])", "min(q[after])"),
        "this action for max": ("max(q[after])", "q[after][action]"),
        "no mask": ("(not terminated) * ", ""),
        "masks truncated": ("(not terminated)", "(not (terminated or truncated))"),
        "never explores": ("< 0.1 else", "< 0 else"),
        "step size 1": ("+= 0.1 *", "+= 1 *"),
        "step size 0.5": ("+= 0.1 *", "+= 0.5 *"),
        "discount 1": ("0.99", "1"),
        "keeps the old value": ("target - q[state][action]", "target"),
        "discount 0.9": ("0.99", "0.9"),
        "no next value": ("0.99", "0"),
        "clips rewards": ("= reward +", "= max(min(reward, 1), -1) +"),
        "ignores truncated": ("if terminated or truncated else", "if terminated else"),
    },
    "reinforce": {
        "wrong sign": ("logits[state] +=", "logits[state] -="),
        "step size 0.5": ("0.05 *", "0.5 *"),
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


def faults(name: str, edits: tuple[str, ...], seed: int) -> dict[str, str]:
    """What each failed part says. The code is our own, so it runs in this process."""
    assignment = ASSIGNMENTS[name]
    functions: dict[str, Any] = {}
    exec(edited(name, edits), functions)
    try:
        with patch.dict(os.environ), patch.dict(gym.registry):
            assignment.prepare(seed)
            work = assignment.work_of(assignment.run(functions, seed))
    except UnmarkableError as error:
        return {part.name: str(error) for part in assignment.parts}
    return {part.name: fault for part in assignment.parts if (fault := part.judge(work))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", default=list(ASSIGNMENTS))
    parser.add_argument("--correct", type=int, default=50, help="seeds for each correct style")
    parser.add_argument("--bugs", type=int, default=1, help="seeds for each planted bug")
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    print("| Assignment | Solution | Full marks |\n|---|---|--:|")
    for kinds, count in ((STYLES, args.correct), (BUGS, args.bugs)):
        seeds, began = range(args.first_seed, args.first_seed + count), time.process_time()
        for assignment in args.assignments:
            for name, edits in kinds[assignment].items():
                full = sum(not faults(assignment, edits, seed) for seed in seeds)
                print(f"| {assignment} | {name} | {full} of {count} |", flush=True)
        print(f"| | Those took {time.process_time() - began:.0f} s of CPU | |")


if __name__ == "__main__":
    main()
