"""What a summary is made of. Blocks hold plain text, so a terminal or a page can show them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from reddog_env.display.blocks import Block

if TYPE_CHECKING:
    from reddog_env.grading import Grade

Grader = Callable[[str | Mapping[int, float]], "Grade"]
"""Grades, in the key's game, a built-in policy by its name or a table of raises by spread.

It is passed in, because policies and grading import the keys.
"""


class Summary(NamedTuple):
    subject: str
    """What the blocks are about, to follow the game's name."""
    figures: dict[str, Any]
    """Fit for JSON."""
    blocks: list[Block]

    def extended(self, figures: dict[str, Any], blocks: list[Block]) -> "Summary":
        return Summary(self.subject, self.figures | figures, self.blocks + blocks)
