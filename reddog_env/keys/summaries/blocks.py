"""What a summary is made of. Blocks hold plain text, so a terminal or a page can show them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from reddog_env.grading import Grade

Grader = Callable[[str | Mapping[int, float]], "Grade"]
"""Grades, in the key's game, a built-in policy by its name or a table of raises by spread.

It is passed in, because policies and grading import the keys.
"""


class Text(NamedTuple):
    text: str
    is_title: bool = False
    starts_section: bool = False


class Row(NamedTuple):
    cells: list[str]
    mark: Literal["favourable", "current"] | None = None
    """Why the row should stand out."""


class Grid(NamedTuple):
    headings: list[str]
    rows: list[Row]
    labels: int = 0
    """How many columns, from the left, hold words and not figures."""


Block = Text | Grid


class Summary(NamedTuple):
    subject: str
    """What the blocks are about, to follow the game's name."""
    figures: dict[str, Any]
    """Fit for JSON."""
    blocks: list[Block]

    def extended(self, figures: dict[str, Any], blocks: list[Block]) -> "Summary":
        return Summary(self.subject, self.figures | figures, self.blocks + blocks)


def title(text: str) -> Text:
    return Text(text, is_title=True, starts_section=True)
