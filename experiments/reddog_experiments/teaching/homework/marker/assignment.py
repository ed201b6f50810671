"""What the marker asks of every assignment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

Functions = Mapping[str, Callable[..., Any]]


class UnmarkableError(Exception):
    """A submission gave nothing to judge. The message tells the student why."""


class Part(NamedTuple):
    name: str
    points: int
    asks: str
    """For the handout."""
    judge: Callable[[Any], str]
    """Given the assignment's `work_of`, says what the code did wrong, or nothing."""
    hint: str
    """Where the student should look."""


@dataclass(frozen=True)
class Assignment(ABC):
    name: str
    title: str
    file: str
    parts: tuple[Part, ...]

    functions: ClassVar[dict[str, str]]
    """The functions that a submission must define, each with its parameters."""
    templates: ClassVar[str]
    """The folder of templates that holds its handout and its starter file."""
    first_part_is_required: ClassVar[bool] = False
    """Whether the other parts earn nothing until the first one passes."""

    def prepare(self, seed: int) -> None:  # noqa: B027
        """Called before `run`, and in each worker process that the student's code starts."""

    @abstractmethod
    def run(self, functions: Functions, seed: int) -> dict[str, Any]:
        """Calls the student's functions, in the student's process. The result is sent as JSON."""

    @abstractmethod
    def work_of(self, result: dict[str, Any]) -> object:
        """What the parts judge, made from that result in the marker's process."""
