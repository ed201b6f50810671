"""Rewards replies, and grades a model, by the exact value of each answer."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from reddog_env.core import checks
from reddog_env.text.answers import read_answer
from reddog_env.text.generation import KINDS, MAX_QUESTIONS, Question, questions
from reddog_env.text.replies import opens_thinking, text_of, without_thinking

NO_ANSWER = -2.0
"""The reward of a reply with no answer. Every answer gets -1 or more."""
COLUMNS = ("game", "choices", "values")


@dataclass(frozen=True)
class ScoredReply:
    """A scored reply. `cost` is in the game's own unit, and `regret` is `cost` / `Kind.scale`."""

    chosen: float | None
    best: float
    cost: float
    regret: float


def score_reply(
    reply: str,
    game: str,
    choices: Sequence[float],
    values: Sequence[float],
    starts_thinking: bool = False,
) -> ScoredReply:
    """Score one reply. A reply with no answer costs as much as the worst answer."""
    if len(choices) != len(values) or not all(low < high for low, high in pairwise(choices)):
        raise ValueError(
            "a question's choices and values must be two lists of numbers, unpadded and in their "
            f"own order, not {choices!r:.100} and {values!r:.100}"
        )
    kind, values = KINDS[checks.known("game", game, KINDS)], [float(value) for value in values]
    at = read_answer(without_thinking(reply, starts_thinking), choices, kind.rules.unit)
    cost = max(values) - (min(values) if at is None else values[at])
    best = choices[values.index(max(values))]
    return ScoredReply(None if at is None else choices[at], best, cost, cost / kind.scale)


def reward(
    completions: Iterable[object],
    *,
    prompts: Sequence[Any] | None = None,
    log_metric: Callable[[str, float], object] | None = None,
    **columns: Any,
) -> list[float]:
    """A reward function for TRL: 0 for a best answer, down to -1 for others, and -2 for none.

    Args:
        completions: The replies, as strings or chat messages.
        prompts: What the model was given. If a prompt opens a think tag, its reply must close it.
        log_metric: Called with "unanswered" and the share of replies that have no answer.
        columns: A list for each key of a question. Other keywords are ignored.
    """
    replies = [text_of(one) for one in checks.sequence("completions", completions, "replies")]
    columns["prompts"] = prompts or [""] * len(replies)
    for name in (*COLUMNS, "prompts"):
        if isinstance(columns.get(name, ""), str) or len(columns[name]) != len(replies):
            raise ValueError(
                f"reward needs the column {name!r}: a list of {len(replies)}, one for each reply"
            )
    starts_thinking = map(opens_thinking, columns["prompts"])
    scores = list(map(score_reply, replies, *(columns[name] for name in COLUMNS), starts_thinking))
    if log_metric and scores:
        log_metric("unanswered", Score.of(scores).unanswered)
    return [NO_ANSWER if one.chosen is None else 0 - one.regret for one in scores]


@dataclass(frozen=True)
class Score:
    """Means over some questions. `stderr` is the standard error of `regret`, NaN for just one."""

    questions: int
    regret: float
    stderr: float
    unanswered: float

    @classmethod
    def of(cls, scores: list[ScoredReply]) -> "Score":
        regrets, count = [one.regret for one in scores], len(scores)
        stderr = statistics.stdev(regrets) / math.sqrt(count) if count > 1 else math.nan
        unanswered = sum(one.chosen is None for one in scores) / count
        return cls(count, statistics.fmean(regrets), stderr, unanswered)


@dataclass(frozen=True)
class TextMistake(ScoredReply):
    """An answer that was not the best, with its question and the whole reply."""

    question: Question
    reply: str


@dataclass(frozen=True, repr=False)
class TextGrade(Score):
    """A model's score over all the questions, and for each game."""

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
    """Call `ask` once with the prompts of `questions(n, seed=seed)`, and grade its replies."""
    asked = questions(checks.whole("n", n, 1, MAX_QUESTIONS), seed=seed)
    returned = ask([question["prompt"] for question in asked])
    replies = checks.sequence("what ask returns", returned, "replies, one for each prompt")
    if len(replies) != n:
        raise ValueError(f"ask was given {n} prompts, and returned {len(replies)} replies")
    by_game: dict[str, list[ScoredReply]] = {}
    scores, mistakes = [], []
    for question, reply in zip(asked, map(text_of, replies), strict=True):
        scored = score_reply(reply, question["game"], question["choices"], question["values"])
        scores.append(scored)
        by_game.setdefault(question["game"], []).append(scored)
        if scored.chosen is not None and scored.cost:
            mistakes.append(TextMistake(**vars(scored), question=question, reply=reply))
    return TextGrade(
        **vars(Score.of(scores)),
        by_game={game: Score.of(own) for game, own in by_game.items()},
        mistakes=sorted(mistakes, key=lambda one: -one.regret)[:20],
    )
