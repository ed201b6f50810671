"""Rewards replies, and grades a model, by the exact worth of each answer."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from reddog_env.core import checks
from reddog_env.text.answers import read_answer, text_of
from reddog_env.text.posing import KINDS, MAX_QUESTIONS, Question, questions

NO_ANSWER = -2.0
"""The reward of a reply with no usable answer. The worst answer gets -1 at the least."""
COLUMNS = ("game", "choices", "values")


class Marked(NamedTuple):
    """One reply. `cost` is in the game's own unit, and `regret` is that over the game's scale."""

    chosen: float | None
    best: float
    cost: float
    regret: float


def mark(reply: object, game: str, choices: Sequence[float], values: Sequence[float]) -> Marked:
    """A reply with no usable answer costs what the worst answer does."""
    if len(choices) != len(values) or not all(low < high for low, high in pairwise(choices)):
        raise ValueError(
            "a question's choices and values must be two lists of numbers, unpadded and in their "
            f"own order, not {choices!r:.100} and {values!r:.100}"
        )
    kind, values = KINDS[checks.known("game", game, KINDS)], [float(value) for value in values]
    at = read_answer(text_of(reply) or "", choices, kind.rules.unit)
    cost = max(values) - (min(values) if at is None else values[at])
    best = choices[values.index(max(values))]
    return Marked(None if at is None else choices[at], best, cost, cost / kind.scale)


def reward(completions: Iterable[object], **columns: Any) -> list[float]:
    """A reward function for TRL: 0 for a best answer, down to -1 for others, and -2 for none.

    `columns` holds a list for each key of a question. Other keywords are ignored.
    """
    completions = checks.sequence("completions", completions, "replies")
    for name in COLUMNS:
        if isinstance(columns.get(name, ""), str) or len(columns[name]) != len(completions):
            raise ValueError(
                f"reward needs the column {name!r}: a list of {len(completions)}, one a reply"
            )
    marks = map(mark, completions, *(columns[name] for name in COLUMNS))
    return [NO_ANSWER if one.chosen is None else 0 - one.regret for one in marks]


@dataclass(frozen=True)
class Score:
    """Means over some questions. `stderr` is that of `regret`, and NaN for a single question."""

    questions: int
    regret: float
    stderr: float
    unanswered: float

    @classmethod
    def of(cls, marks: list[Marked]) -> "Score":
        regrets, count = [one.regret for one in marks], len(marks)
        stderr = statistics.stdev(regrets) / math.sqrt(count) if count > 1 else math.nan
        unanswered = sum(one.chosen is None for one in marks) / count
        return cls(count, statistics.fmean(regrets), stderr, unanswered)


@dataclass(frozen=True)
class TextMistake:
    question: Question
    reply: str
    chosen: float | None
    best: float
    cost: float
    regret: float


@dataclass(frozen=True, repr=False)
class TextGrade(Score):
    by_game: dict[str, Score]
    mistakes: list[TextMistake]
    """The 20 costliest answers."""

    def __repr__(self) -> str:
        lines = [f"{'Game':12}{'Questions':>10}{'Regret':>16}{'Unanswered':>12}"]
        for name, one in {**self.by_game, "all": self}.items():
            regret = f"{one.regret:.3f} ± {one.stderr:.3f}"
            lines.append(f"{name:12}{one.questions:10,}{regret:>16}{one.unanswered:12.1%}")
        lines += ["", "The costliest answers:"] * bool(self.mistakes)
        for mistake in self.mistakes[:3]:
            game = mistake.question["game"]
            lines.append(
                f"  {mistake.regret:.3f}  {game}: {mistake.chosen:g} where {mistake.best:g} is "
                f"best, which costs {mistake.cost:.3f} in {KINDS[game].rules.value_unit}"
            )
        return "\n".join(lines)


def grade(ask: Callable[[list[str]], Iterable[object]], n: int, *, seed: int = 0) -> TextGrade:
    """Put `questions(n, seed=seed)` to `ask`, in one list of prompts, and grade its replies."""
    asked = questions(checks.whole("n", n, 1, MAX_QUESTIONS), seed=seed)
    replies = _texts(ask([question["prompt"] for question in asked]), n)
    marks = [
        mark(reply, question["game"], question["choices"], question["values"])
        for reply, question in zip(replies, asked, strict=True)
    ]
    by_game: dict[str, list[Marked]] = {}
    mistakes = []
    for question, reply, marked in zip(asked, replies, marks, strict=True):
        by_game.setdefault(question["game"], []).append(marked)
        if marked.chosen is not None and marked.cost:
            mistakes.append(TextMistake(question, reply, *marked))
    return TextGrade(
        **vars(Score.of(marks)),
        by_game={game: Score.of(own) for game, own in by_game.items()},
        mistakes=sorted(mistakes, key=lambda one: -one.regret)[:20],
    )


def _texts(returned: object, n: int) -> list[str]:
    """A fault in `ask` is refused, since it would pass for a model that cannot answer."""
    replies = checks.sequence("what ask returns", returned, "replies, one for each prompt")
    if len(replies) != n:
        raise ValueError(f"ask was given {n} prompts, and returned {len(replies)} replies")
    texts = ["" if reply is None else text_of(reply) for reply in replies]
    if None in texts:
        odd = replies[texts.index(None)]
        raise TypeError(f"a reply must be a string or chat messages, not {odd!r:.100}")
    return [text or "" for text in texts]
