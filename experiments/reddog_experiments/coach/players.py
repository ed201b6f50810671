"""Who chooses the raises: a person at the keyboard, or a policy."""

import time
from contextlib import suppress
from fractions import Fraction
from typing import Protocol

import numpy as np

from reddog_agents.wording import printable
from reddog_env.actions import Slider
from reddog_env.games import Bankroll, Game
from reddog_env.policies import Policy
from reddog_env.wording import plural as count
from reddog_experiments.arguments import blaming
from reddog_experiments.coach.screen import Screen
from reddog_experiments.coach.session import Sitting
from reddog_experiments.tables.cells import read_raise

STEPS_LISTED = 5
SECONDS_TO_READ, SECONDS_TO_SEE = 2.5, 1.0


class Player(Protocol):
    def choose(self, sitting: Sitting) -> float:
        """The raise on the waiting hand, in antes or chips. `EOFError` leaves the table."""

    def linger(self) -> None:
        """Take in the last hand, before the summary pushes it off the screen."""


class Person:
    """At a keyboard every hand waits for Enter. From a pipe, each line is one decision."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def choose(self, sitting: Sitting) -> float:
        game, most = sitting.game, float(sitting.game.max_raise(sitting.state))
        if not most and not self._screen.typed_at:
            return 0.0
        prompt = f"Raise {_offer(game, most)}? Enter is none," if most else "No raise: Enter deals,"
        while (answer := self._screen.ask(f"{prompt} q quits: ")).lower() not in ("q", "quit"):
            with suppress(ValueError):
                return _read(answer or "0", game, most)
            self._screen.say("That is not on offer.")
        raise EOFError

    def linger(self) -> None:
        if self._screen.typed_at:
            self._screen.ask("Enter for the summary: ")
            self._screen.say("")


def _offer(game: Game, most: float) -> str:
    if isinstance(game, Bankroll):
        return f"0 to {most:g} chips"
    if isinstance(game.actions, Slider):
        return "anything from 0 to 1 ante"
    if (steps := game.actions.steps) > STEPS_LISTED:
        return f"0 to 1 ante, in steps of 1/{steps}"
    return f"{', '.join(str(Fraction(step, steps)) for step in range(steps))} or 1 ante"


def _read(answer: str, game: Game, most: float) -> float:
    """The env would cut or ignore a raise that is not on offer; a person should be asked again."""
    raised = int(answer) if isinstance(game, Bankroll) else float(read_raise(answer))
    if 0 <= raised <= most and (isinstance(game.actions, Slider) or raised in game.actions.raises):
        return raised
    raise ValueError(f"a raise of {answer} is not on offer")


class Agent:
    """A policy, which is slowed down only if someone is there to watch."""

    def __init__(self, name: str, policy: Policy, screen: Screen, seed: int | None) -> None:
        self._name, self._policy, self._screen = name, policy, screen
        self._rng = np.random.default_rng(seed)

    def choose(self, sitting: Sitting) -> float:
        # It is asked even where it has no choice, since a memory must see every hand.
        raised = min(self._ask(sitting), float(sitting.game.max_raise(sitting.state)))
        self.linger()
        unit = "chip" if isinstance(sitting.game, Bankroll) else "ante"
        choice = f"raises {count(raised, unit)}" if raised else "does not raise"
        name = printable(self._name)[-40:]
        self._screen.say(f"{name} {choice}." if sitting.scene.may_raise else "No raise is allowed.")
        self._wait(SECONDS_TO_SEE)
        return raised

    def linger(self) -> None:
        self._wait(SECONDS_TO_READ)

    def _ask(self, sitting: Sitting) -> float:
        batch = {name: np.array([part]) for name, part in sitting.state.items()}
        with blaming(self._name):
            if sitting.starting and self._policy.forget:
                self._policy.forget()
            return float(self._policy.choose(batch).draw(self._rng)[0])

    def _wait(self, seconds: float) -> None:
        if self._screen.watched:
            time.sleep(seconds)
