"""The parts of each RL assignment's mark, with their feedback, and the list of assignments."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from reddog_agents.diagnosis.probe.choices import OUTCOMES, hands_of
from reddog_agents.diagnosis.probe.log import Misuse
from reddog_experiments.teaching.homework.marker.assignment import Assignment, Part
from reddog_experiments.teaching.homework.marker.learning import (
    EASY,
    GAMBLES,
    RIVALS,
    LearningAssignment,
    Work,
)
from reddog_experiments.teaching.homework.marker.odds import ODDS

GAMMA = 0.99
SURE, CLOSE = 0.8, 0.25
"""A policy must give the right action this chance, and a Q-value be this close to the truth."""
GAMBLE_MEAN, GAMBLE_ERROR = 4.5, 2.25
"""A constant step size a leaves a root mean square error of 5.5 * sqrt(a / (2 - a)) in the
gambles' values: 1.3 at 0.1, and 3.2 at 0.5. The limit lies between them."""
_SHARED = (*EASY, OUTCOMES, "two losses", "costly wait", "time limit")


def _chooses(better: str, worse: str, *choices: str) -> Callable[[Work], str]:
    def judge(work: Work) -> str:
        right, wrong = work.right_and_wrong(*choices).T
        offered = f"In one state, action A {better}, and action B {worse}. A is better, but your"
        if work.assignment.gives_q:
            worst = (right - wrong).argmin()
            found = f"Q-values are {right[worst]:.3g} for A and {wrong[worst]:.3g} for B."
            return f"{offered} {found}" if right[worst] <= wrong[worst] else ""
        found = f"policy gives A a probability of {right.min():.3g}. It needs {SURE}."
        if right.min() > 0.5:
            found += " It leans the right way, so first try a larger step size. Otherwise:"
        return f"{offered} {found}" if right.min() < SURE else ""

    return judge


def _explores(work: Work) -> str:
    choices = work.assignment.choices
    hands = np.array([hands_of(choices, one) for one in choices if one != OUTCOMES])
    untried = (work.tries[hands] == 0).any(axis=-1).sum()
    return f"Your agent never tried one of the actions in {untried} state(s)." if untried else ""


def _values(work: Work) -> str:
    """Only the best actions' values, since exploration may seldom update the others."""
    # For each: the reward, and the true value of the next state.
    steps = {"easy": (4, 0), "two losses": (-1, 0), "costly wait": (-3, 4), "fork": (0, 4)}
    rewards, next_values = np.repeat(list(steps.values()), 2, axis=0).T
    learned, true = work.right_and_wrong(*steps)[:, 0], rewards + GAMMA * next_values
    worst = abs(learned - true).argmax()
    if abs(learned - true)[worst] > CLOSE:
        return (
            f"One action pays {rewards[worst]} and the next state's value is {next_values[worst]}, "
            f"so its true Q-value is {true[worst]:.3g}. Your Q-value is {learned[worst]:.3g}."
        )
    # The median, because a step size of 1/n keeps a trace of the first, wrong targets.
    discount = np.median((learned - rewards)[next_values > 0]) / 4
    found = f"Your Q-values fit a discount of {discount:.2f}, but the task's discount is {GAMMA}."
    return found if discount < 0.96 or abs(discount - 1) < 0.002 else ""


def _averages(work: Work) -> str:
    learned = work.right_and_wrong(*GAMBLES)[:, 0]
    found = (
        f"In {len(learned)} states, an action pays +10 or -1 with equal chance, so its true value "
        f"is {GAMBLE_MEAN}. Your Q-values for it run from {learned.min():.3g} to "
        f"{learned.max():.3g}."
    )
    return found if np.sqrt(np.mean((learned - GAMBLE_MEAN) ** 2)) > GAMBLE_ERROR else ""


def _outlasts_luck(work: Work) -> str:
    """About one hand in six gets stuck at a step size of 0.5, and one in 500 at 0.1."""
    right = work.right_and_wrong(*RIVALS)[:, 0]
    stuck = int((right < 1 - SURE).sum())
    found = (
        f"In {len(right)} states, action A pays +10 with a 50% chance and action B with a 20% "
        f"chance. Otherwise they pay -1. A is better, but your policy prefers B in {stuck} of them."
    )
    return found if stuck > 1 else ""


def _uses_env(work: Work) -> str:
    steps, allowed = int(work.tries.sum()), work.assignment.steps
    if steps > 1.1 * allowed:
        return f"Your code called env.step {steps:,} times, but `steps` was {allowed:,}."
    faults = {
        Misuse.AFTER_ENDING: "called env.step after the episode had ended",
        Misuse.SAME_SEED: "gave env.reset a seed that it had used before",
        Misuse.OUT_OF_BOUNDS: "sent an action that does not exist",
    }
    counts = {words: work.misuses.get(str(fault.name), 0) for fault, words in faults.items()}
    return " ".join(f"Your code {words} ({n:,} times)." for words, n in counts.items() if n > 10)


_LEARNS = _chooses("pays +4", "pays -4", *EASY)
_WAITS = _chooses("pays -3 now and +4 next", "pays +3 now and -4 next", "costly wait")
_USES_ENV = Part(
    "uses the env", 1, "Reset when an episode ends, seed only once, and keep to `steps`.",
    _uses_env,
    "Call env.reset whenever terminated or truncated is true, and pass the seed only the first "
    "time. `steps` counts calls of env.step, not episodes.",
)  # fmt: skip

Q_LEARNING = LearningAssignment(
    name="q-learning", title="Q-learning", file="q_learning.py", gives_q=True, steps=150_000,
    choices=(*_SHARED, "fork", "ending", *GAMBLES),
    parts=(
        Part("learns", 2, "Prefer a win to a loss.", _LEARNS,
             "After each step, move the Q-value of the state you were in and the action you took "
             "towards the target. Print it before and after one update to see which way it goes. "
             "The table must hold floats, not integers."),
        Part("explores", 1, "Try each action in each state.", _explores,
             "An agent cannot learn about an action that it never takes. Choose a random action "
             "some of the time (epsilon-greedy)."),
        Part("looks ahead", 1, "Pay now for a larger win later.", _WAITS,
             "Your target must add the discounted value of the next state to the reward."),
        Part("best next action", 1, "Assume the best action in the next state.",
             _chooses("leads to a choice between +4 and -4", "pays +0.5", "fork"),
             "The value of the next state is the Q-value of its best action. Check which of its "
             "Q-values your target uses."),
        Part("terminated", 1, "Expect no more reward after an episode terminates.",
             _chooses("pays +1 and ends the episode", "pays -1 and ends it too", "ending"),
             "Your agent may be adding the next state's value after the episode has terminated. "
             "When terminated is true, no more reward can follow."),
        Part("truncated", 1, "Keep the next state's value when a time limit stops the episode.",
             _chooses("pays -0.5 and reaches a state of value +4 as time runs out",
                      "pays +0.5 and reaches one of value -4", "time limit"),
             "Your agent may be treating truncated like terminated. Reset after either, but drop "
             "the next state's value only when terminated is true."),
        Part("values", 1, f"Use the discount, and learn the values of sure rewards within {CLOSE}.",
             _values,
             "Check that your target uses GAMMA and the unchanged reward, and that each update "
             "moves the old value part of the way to the target."),
        Part("averages", 1, "Learn the mean of a gamble, not its last few results.", _averages,
             "If they are far apart, your step size is too large: each new result wipes out the "
             "earlier ones. Use 0.1 or less, or let it fall as the agent learns."),
        _USES_ENV,
    ),
)  # fmt: skip

REINFORCE = LearningAssignment(
    name="reinforce", title="REINFORCE", file="reinforce.py", gives_q=False, steps=150_000,
    choices=(*_SHARED, "long shot", "leak", *RIVALS),
    parts=(
        Part("learns", 2, "Prefer a win to a loss.", _LEARNS,
             "An action with a positive return must become more likely. Print a state's "
             "probabilities before and after one update, and check its sign and its size."),
        Part("returns", 2, "Pay now for a larger win later.", _WAITS,
             "A step's return is its own reward plus the discounted rewards after it. Work out "
             "the returns of a three-step episode by hand, and compare them with your code's."),
        Part("gradient", 2, "Prefer a small loss to a large one.",
             _chooses("pays -1", "pays -2", "two losses"),
             "Use the gradient of the logarithm of the action's probability, which changes the "
             "logits of all the actions. Multiply it by the whole return, not just its sign."),
        Part("long shot", 1, "Take a gamble that usually loses but wins on average.",
             _chooses("pays +10 with a 35% chance and otherwise -1", "pays 0", "long shot"),
             "Do not clip or rescale returns: a large win must count for more than a small loss."),
        Part("averages", 1, "Do not settle on the worse gamble after a few lucky wins.",
             _outlasts_luck,
             "Your step size may be too large: one lucky win makes the policy so sure that it "
             "stops trying the other action. Use 0.1 or less."),
        Part("episodes", 1, "Keep each episode's rewards out of other episodes' returns.",
             _chooses("pays +0.5 and is followed by a bad episode",
                      "pays -0.5 and is followed by a good one", "leak"),
             "Empty your lists of states, actions and rewards when a new episode begins."),
        _USES_ENV,
    ),
)  # fmt: skip

ASSIGNMENTS: dict[str, Assignment] = {one.name: one for one in (ODDS, Q_LEARNING, REINFORCE)}
