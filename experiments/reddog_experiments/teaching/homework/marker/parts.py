"""The assignments: the choices that each gives a learner, and the parts of its mark."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from reddog_agents.diagnosis.probe.choices import OUTCOMES, hands_of
from reddog_agents.diagnosis.probe.log import Misuse
from reddog_experiments.teaching.homework.marker.assignment import Assignment, Part
from reddog_experiments.teaching.homework.marker.learning import EASY, LearningAssignment, Work

GAMMA = 0.99
SURE, CLOSE = 0.8, 0.25
"""A policy must give the right action this chance, and a Q-value be this close to the truth."""
_SHARED = (*EASY, OUTCOMES, "two losses", "long shot", "costly wait", "time limit")


def _chooses(better: str, worse: str, *choices: str) -> Callable[[Work], str]:
    def judge(work: Work) -> str:
        right, wrong = work.right_and_wrong(*choices).T
        offered = f"Offered {better} or {worse}"
        if work.assignment.gives_q:
            missed = int((right <= wrong).sum())
            found = f"{offered}, it did not prefer the first in {missed} of {len(right)} states."
            return found if missed else ""
        found = f"{offered}, it gave the first a chance of only {right.min():.0%}."
        return found if right.min() < SURE else ""

    return judge


def _explores(work: Work) -> str:
    choices = work.assignment.choices
    hands = np.array([hands_of(choices, one) for one in choices if one != OUTCOMES])
    return "" if work.tries[hands].all() else "In one state it never took one of the actions."


def _values(work: Work) -> str:
    """Only the best actions' values, since exploration may seldom update the others."""
    truths = {"easy": 4, "two losses": -1, "costly wait": 4 * GAMMA - 3, "fork": 4 * GAMMA}
    learned = work.right_and_wrong(*truths)[:, 0]
    true = np.repeat(list(truths.values()), 2)
    worst = abs(learned - true).argmax()
    found = f"It valued an action at {learned[worst]:.3g} whose true value is {true[worst]:.3g}."
    return found if abs(learned - true)[worst] > CLOSE else ""


def _averages(work: Work) -> str:
    gambles = work.right_and_wrong("long shot")[:, 0]
    is_last_outcome = np.isclose(gambles[:, None], [10, -1], rtol=0, atol=1e-6).any(axis=1).all()
    return "Its value for a gamble is one outcome, not an average." if is_last_outcome else ""


def _uses_env(work: Work) -> str:
    steps, allowed = int(work.tries.sum()), work.assignment.steps
    if steps > 1.1 * allowed:
        return f"It took {steps:,} steps, and was allowed {allowed:,}."
    faults = {
        Misuse.AFTER_ENDING: "It stepped on after an episode had ended",
        Misuse.SAME_SEED: "It began an episode on a seed that it had used before",
        Misuse.OUT_OF_BOUNDS: "It sent an action that does not exist",
    }
    counts = {words: work.misuses.get(str(fault.name), 0) for fault, words in faults.items()}
    return " ".join(f"{words}, {count:,} times." for words, count in counts.items() if count > 10)


_LEARNS = _chooses("+4", "-4", *EASY)
_WAITS = _chooses("to pay 3 and then win 4", "to win 3 and then pay 4", "costly wait")
_USES_ENV = Part(
    "uses the env", 1, "Reset when an episode ends, seed only once, and keep to `steps`.",
    _uses_env, "Look at your calls of reset, and at what your loop counts.",
)  # fmt: skip

Q_LEARNING = LearningAssignment(
    "q-learning", "Q-learning", "q_learning.py",
    (
        Part("learns", 2, "Prefer a win to a loss.", _LEARNS,
             "Follow one reward from step to the table: which entry moves, and which way?"),
        Part("explores", 1, "Try each action in each state.", _explores,
             "Look at how you choose an action."),
        Part("looks ahead", 1, "Pay now for a larger win later.", _WAITS,
             "Look at what your target holds beside the reward."),
        Part("best next action", 1, "Count on playing well in the next state.",
             _chooses("a later choice between +4 and -4", "a sure 0.5", "fork"),
             "Look at how your target turns the next state's values into one number."),
        Part("terminated", 1, "Expect nothing after an ending.",
             _chooses("+1 with a poor last observation", "-1 with a rich one", "ending"),
             "Look at your target on an episode's last step."),
        Part("truncated", 1, "A time limit is not a termination: the next state keeps its value.",
             _chooses("a win just past the time limit", "a loss just past it", "time limit"),
             "step returns two flags. Look at what each of them does in your code."),
        Part("values", 1, f"Bring the best actions' values within {CLOSE} of the truth.", _values,
             "Compare your update with the Bellman equation, term by term."),
        Part("averages", 1, "Learn a gamble's mean, and not its last outcome.", _averages,
             "Look at how much of the old value an update keeps."),
        _USES_ENV,
    ),
    True, 150_000, (*_SHARED, "fork", "ending"),
)  # fmt: skip

REINFORCE = LearningAssignment(
    "reinforce", "REINFORCE", "reinforce.py",
    (
        Part("learns", 3, "Prefer a win to a loss.", _LEARNS,
             "Follow one reward from step to the policy: what moves, which way and how far?"),
        Part("returns", 2, "Pay now for a larger win later.", _WAITS,
             "Work out by hand the return that your code gives each step of a short episode."),
        Part("gradient", 2, "Prefer a small loss to a large one.",
             _chooses("-1", "-2", "two losses"),
             "Check your gradient against the theorem, and whether returns keep their size."),
        Part("long shot", 1, "Back a rare large win whose mean is good.",
             _chooses("a 35% chance of +10, or else -1,", "a sure 0", "long shot"),
             "Look at all that happens to a return before it weighs the gradient."),
        Part("episodes", 1, "Keep each episode's rewards to itself.",
             _chooses("+0.5 before a bad episode", "-0.5 before a good one", "leak"),
             "Look at what your code still holds when a new episode begins."),
        _USES_ENV,
    ),
    False, 100_000, (*_SHARED, "leak"),
)  # fmt: skip

ASSIGNMENTS: dict[str, Assignment] = {one.name: one for one in (Q_LEARNING, REINFORCE)}
