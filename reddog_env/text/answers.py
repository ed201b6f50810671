"""Finds the final answer in a reply. What is not plainly one of the choices is no answer."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from reddog_env.text.wording import UNITS

MAX_LENGTH = 100_000
"""Only this many characters at the end of a reply are read."""

SPELLINGS = {
    r"[*_]": " ",
    r"\\[dt]?frac\{?(\d{1,3}?)\}?\{?(\d{1,3})\}?": r"\1/\2",
    "\N{FRACTION SLASH}": "/",
    "\N{MINUS SIGN}": "-",
    r"\\%|\bper ?cent\b": "%",
    r"\b(zero|none(?! of)|nothing|no raise|no bet)\b": "0",
    r"\bhalf\b": "0.5",
    r"\bone\b(?! of)": "1",
    r"\btwo\b": "2",
    r"\bthree\b": "3",
    r"\bfour\b": "4",
}
MARKER = re.compile(
    r"""(?P<line>^[ #>-]{0,9}(final[ ])?answer[ ]{0,4}:)  # The line that was asked for.
    | (?<!such[ ]as[ ]") (?<!such[ ]as[ ]) answer["' ]{0,4}([:=>\n]|is\b|would[ ]be)
    | \\boxed""",
    re.VERBOSE | re.MULTILINE,
)
NEXT_LINE = re.compile(r"([^\w\n]{0,9}\n){0,5}(?P<words>.{0,200})")
FILLERS = (
    "i|you|we|my|a|an|the|is|be|should|would|will|best|optimal|choice|option|choose|amount|share"
    "|raise|bet|by|of|e|x|times|antes?|pots?|chips?|boxed|text|textbf|mathbf"
    "|or|and|to|in|out|either|maybe|perhaps|possibly"  # So that a list is seen as one.
)
OTHER_WORD = re.compile(rf"(?<![^\W\d])(?!(?:{FILLERS})(?![^\W\d]))[^\W\d]")
"""A clause ends at any word that could change what its numbers mean."""
NUMBER = re.compile(r"(-?\d*\.?\d+(?:e[+-]?\d+)?)(?: ?/ ?(\d*\.?\d+))?( ?%)?")


def text_of(reply: object) -> str | None:
    """A reply's text, from a string or chat messages. Anything else gives None."""
    if isinstance(reply, str):
        return reply
    messages: Sequence[Any] = reply if isinstance(reply, Sequence) else [reply]
    if not all(isinstance(one, Mapping) and {"role", "content"} & set(one) for one in messages):
        return None
    own = [one.get("content") for one in messages if one.get("role", "assistant") == "assistant"]
    content = own[-1] if own else None
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, Mapping))
    return content if isinstance(content, str) else ""


def read_answer(text: str, choices: Sequence[float], unit: str) -> int | None:
    """Which of the `choices` the text ends by giving."""
    clause = _final_clause(_plain(text))
    if any(other in clause for other in UNITS if other != unit):
        return None
    given = {_number(max(choices) <= 1, *parts) for parts in NUMBER.findall(clause)}
    if len(given) != 1:
        return None
    [number] = given
    return next((at for at, choice in enumerate(choices) if abs(choice - number) < 1e-6), None)


def _plain(text: str) -> str:
    """Without the model's thinking or its emphasis, and with numbers in one spelling."""
    said = text.rpartition("</think>")[2].partition("<think>")[0].strip()[-MAX_LENGTH:]
    said = unicodedata.normalize("NFKC", said).lower()[-MAX_LENGTH:]
    for pattern, spelling in SPELLINGS.items():
        said = re.sub(pattern, spelling, said)
    return said


def _final_clause(text: str) -> str:
    final, read_to = None, 0
    for marker in MARKER.finditer(text):
        following = NEXT_LINE.match(text, marker.end())
        if following and marker.start() >= read_to:  # A box within a clause is part of its list.
            clause = OTHER_WORD.split(following["words"], maxsplit=1)[0]
            if marker["line"] or NUMBER.search(clause):
                final, read_to = clause, following.start("words") + len(clause)
    return _last_line(text) if final is None else final


def _last_line(text: str) -> str:
    """With no marker, a last line may stand alone, but not as the last item of a list."""
    *earlier, last = text.split("\n")
    follows_item = earlier and earlier[-1].strip() and not OTHER_WORD.search(earlier[-1])
    numbers_item = earlier and re.fullmatch(r" *\d\. *", last)
    return "" if follows_item or numbers_item or OTHER_WORD.search(last) else last


def _number(is_share: bool, top: str, bottom: str, percent: str) -> float:
    """A percentage of a count of chips could mean two things, and so matches no choice."""
    divisor = float(bottom or 1) * (100 if percent else 1)
    return float(top) / divisor if divisor and (is_share or not percent) else math.nan
