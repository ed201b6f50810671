"""The terminal, or the pipes that stand in for it."""

import io
import os
import sys

import typer

from reddog_agents.wording import printable
from reddog_env.rendering import text
from reddog_env.rendering.scene import Scene

CLEAR = "\x1b[H\x1b[2J"


class Screen:
    """Without colour it sends no control codes at all: each table scrolls up under the last."""

    def __init__(self) -> None:
        self.is_terminal, self.has_keyboard = sys.stdout.isatty(), sys.stdin.isatty()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._colour = self.is_terminal and not plain
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")  # A stray byte is only a typo.

    def show(self, scene: Scene, remarks: list[str]) -> None:
        self.say((CLEAR if self._colour else "\n") + text.draw(scene, self._colour), *remarks)

    def say(self, *lines: str) -> None:
        typer.echo("\n".join(line.rstrip(" ") for line in lines), color=self._colour)

    def ask(self, prompt: str) -> str:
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
