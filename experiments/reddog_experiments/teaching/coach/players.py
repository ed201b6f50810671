"""Who plays at the terminal: a person at the keyboard, or a policy."""

import io
import os
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress

import numpy as np
import typer

from reddog_agents.wording import printable
from reddog_env.policies import Policy
from reddog_env.rendering import text
from reddog_env.rendering.captions import money
from reddog_env.rendering.scene import Scene
from reddog_experiments.arguments import blaming
from reddog_experiments.teaching.coach import advice
from reddog_experiments.teaching.coach.session import Session

CLEAR = "\x1b[H\x1b[2J"
SECONDS_TO_READ, SECONDS_TO_SEE = 2.5, 1.0


class Player(ABC):
    """At a terminal, or pipes. Without colour no control codes are sent, and the text scrolls."""

    def __init__(self) -> None:
        self.is_terminal, self.has_keyboard = sys.stdout.isatty(), sys.stdin.isatty()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._colour = self.is_terminal and not plain

    def play(self, session: Session, coached: bool) -> None:
        """Play until the session is over, or the player leaves. Then sum up."""
        try:
            rules = session.words.rules(session.values[0])
            self._show(session.scene, *rules, *session.words.edge(session.edge), "")
            while not session.over:
                hand = session.step(self.choose(session))
                remarks = advice.after(session, hand, coached) if hand else []
                self._show(session.scene, *remarks, advice.NEW_SHOE if session.reshuffled else "")
            self.pause()
        except (EOFError, KeyboardInterrupt):
            self.say("")
        if not coached:
            self.say(*advice.review(session), "")
        self.say(*advice.summary(session))

    @abstractmethod
    def choose(self, session: Session) -> float:
        """The raise on the waiting hand, in the game's unit. `EOFError` leaves the table."""

    @abstractmethod
    def pause(self) -> None:
        """Leave time to read the last hand, before more text pushes it off the screen."""

    def say(self, *lines: str) -> None:
        typer.echo("\n".join(line.rstrip(" ") for line in lines), color=self._colour)

    def _show(self, scene: Scene, *remarks: str) -> None:
        self.say((CLEAR if self._colour else "\n") + text.draw(scene, self._colour), *remarks)


class Person(Player):
    """At a keyboard every hand waits for Enter. From a pipe, each line is one decision."""

    def __init__(self) -> None:
        super().__init__()
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")  # A stray byte is only a typo.

    def choose(self, session: Session) -> float:
        words, largest = session.words.at(session.state), session.max_raise
        if largest:
            offer = f"{words.on_offer(largest)}? Enter is {words.by_default}"
            prompt = f"{words.bet.capitalize()} {offer}"
        elif self.has_keyboard:
            prompt = f"No {words.bet}: Enter deals"
        else:
            return 0.0
        while (answer := self._ask(f"{prompt}, q quits: ")).lower() not in ("q", "quit"):
            with suppress(ValueError):
                return words.parse(answer, largest) if answer else 0.0
            self.say(f"That is not on offer. {words.typing_hint if largest else ''}")
        raise EOFError

    def pause(self) -> None:
        if self.has_keyboard:
            self._ask("Enter for the summary: ")
            self.say("")

    def _ask(self, prompt: str) -> str:
        # Not `input`, which can miss a Ctrl-C that comes just as its prompt appears.
        line = ""
        try:
            typer.echo(prompt, nl=False)
            line = sys.stdin.readline()
        finally:
            if not (line and self.has_keyboard and self.is_terminal):
                self.say(printable(line.strip()))  # Echo, as a terminal would, and end the line.
        if not line:
            raise EOFError
        return line.strip()


class Agent(Player):
    """A policy, which is slowed down only if someone is there to watch."""

    def __init__(self, name: str, policy: Policy, seed: int | None) -> None:
        super().__init__()
        self._name, self._policy, self._rng = name, policy, np.random.default_rng(seed)

    def choose(self, session: Session) -> float:
        # Ask even where there is no choice, since a policy with a memory must see every hand.
        batch = {name: np.array([part]) for name, part in session.state.items()}
        with blaming(self._name):
            if session.starting:
                self._policy.reset()
            raised = min(float(self._policy.choose(batch).draw(self._rng)[0]), session.max_raise)
        self.pause()
        words = session.words.at(session.state)
        bet, stake = words.bet, words.stake(raised)
        choice = f"{bet}s {money(session.game, stake)}" if stake else f"does not {bet}"
        name = printable(self._name)[-40:]
        self.say(f"{name} {choice}." if session.max_raise else f"No {bet} is allowed.")
        self.pause(SECONDS_TO_SEE)
        return raised

    def pause(self, seconds: float = SECONDS_TO_READ) -> None:
        if self.is_terminal:
            time.sleep(seconds)
