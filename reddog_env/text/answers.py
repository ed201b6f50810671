"""Finds the final answer in a reply. What is not plainly one of the choices is no answer.

An answer is a sentence, or the end of one, in which every word is known. So a hedge, a bound or a
number that only opens a remark needs no rule of its own: it has a word that is not on the lists.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

MAX_LENGTH = 100_000
"""Only this many characters at the end of a reply are read."""

OTHER_ROLES = "user", "human", "system", "developer", "tool", "function"
THINKING = re.compile(r"[<\[](/?)think(?:ing)?[>\]]")
SPELLINGS = {
    r"such as\W{0,4}answer": "such as",  # The prompt's own example.
    r"\\[dt]?frac\{?(\d{1,3}?)\}?\{?(\d{1,3})\}?": r"\1/\2",
    "\N{FRACTION SLASH}": "/",
    "\N{MINUS SIGN}": "-",
    r"\\%|\bper ?cent\b": "%",
    r"<answer>": "\nanswer:",
    r"</\w{1,9}>|<\|\w{1,20}\|>": "\n",
    r"<\w{1,9}>|\\(text|textbf|mathbf|[,()\[\]])|[*_`$\"#{}\[\]\r\t\u2600-\u27bf\ufe0f]": " ",
    r" +": " ",
    r"\n ?\d+[.)](?= |$)": "\nitem",
    r"(?m)(?<=\d) ?\n[ -]{0,3}(?=[\d.]+ ?$)": ", ",  # A list, with a number on each line.
    r"(answer|answer is)\b ?:? ?\n\s*": r"\1: ",
    r"\b(zero|none|nothing|no raise|no bet)\b": "0",
    r"\b(one[ -])?half\b": "0.5",
    r"\bthree[ -]quarters\b": "0.75",
    r"\b(one[ -])?quarter\b": "0.25",
    r"\bone\b(?! of)": "1",
    r"\btwo\b": "2",
    r"\bthree\b": "3",
    r"\bfour\b": "4",
}
SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |\n")
MARKER = re.compile(
    r"(?P<asked>^[ >-]*(final )?answer( \(in \w+\))? ?:)|answer ?([:=]|is\b|would be)|\\boxed"
)
DOUBT = r"\b(if|whether|unless|suppose|maybe|perhaps|as long as)\b"
ASIDE = re.compile(rf"{DOUBT}|(n.t|not) (think|sure)|\b(ev|value|chance|probability) (is|=) $")
"""After these words, a marker gives no answer."""
REASON = re.compile(
    rf"(?!{DOUBT})\b(because|since|as|which)\b|\((?! ?(or\b|{DOUBT}))| [-\u2013\u2014] (?!\d)"
)
NUMBER = re.compile(r"(-?\d*\.?\d+(?:e[+-]?\d+)?)(?: ?/ ?(\d*\.?\d+))?( ?%)?")
BEFORE_NUMBER = re.compile(
    r"([ ,:=≈]|\\boxed|\b(i|you|we|my|a|the|is|be|should|would|will|so|thus|therefore|about|final"
    r"|answer|best|optimal|choice|option|choose|amount|share|raise|bet|by|of|r|x)\b)*"
)
AFTER_NUMBER = (
    r"([ ,=\u00d7()]|\\boxed|\b(or|is|an|the|my|of|x|times|full|more|extra|additional|best|optimal"
    r"|share|raise|bet|{unit}s?)\b)*[.!]? ?"
)


def text_of(reply: object) -> str | None:
    """A reply's text, from a string or chat messages. Anything else gives None."""
    if isinstance(reply, str):
        return reply
    messages: Sequence[Any] = reply if isinstance(reply, Sequence) else [reply]
    if not all(isinstance(one, Mapping) and {"content", "tool_calls"} & {*one} for one in messages):
        return None
    own = [one.get("content") for one in messages if one.get("role") not in OTHER_ROLES]
    content = own[-1] if own else None
    if isinstance(content, list):
        parts = [part for part in content if isinstance(part, Mapping)]
        return "".join(str(one.get("text", "")) for one in parts if one.get("type") != "reasoning")
    return content if isinstance(content, str) else ""


def read_answer(text: str, choices: Sequence[float], unit: str) -> int | None:
    """Which of the `choices` the text ends by giving."""
    statement = _final_statement(_plain(text), unit)
    given = {_number(max(choices) <= 1, *parts) for parts in NUMBER.findall(statement)}
    if len(given) != 1 or not _is_plain(statement, unit):
        return None
    [number] = given
    return next((at for at, choice in enumerate(choices) if abs(choice - number) < 1e-6), None)


def _plain(text: str) -> str:
    """Without the model's thinking or its markup, and with numbers in one spelling."""
    tagged = THINKING.sub(r"<\1think>", text.lower())
    said = tagged.rpartition("</think>")[2].partition("<think>")[0].strip()[-MAX_LENGTH:]
    said = unicodedata.normalize("NFKC", said)[-MAX_LENGTH:]
    for pattern, spelling in SPELLINGS.items():
        said = re.sub(pattern, spelling, said)
    return said.strip()


def _final_statement(text: str, unit: str) -> str:
    """The last words that set out to answer, even if they fail to: they withdraw earlier ones."""
    sentences = SENTENCE_BREAK.split(text)
    if _is_plain(sentences[-1], unit):
        return sentences[-1]
    for sentence in reversed(sentences):
        for marker in islice(MARKER.finditer(sentence), 5):  # A limit keeps the time linear.
            if ASIDE.search(sentence, 0, marker.start()):
                break
            statement = REASON.split(sentence[marker.end() :], maxsplit=1)[0]
            if marker["asked"] or _opens_with_number(statement):
                return statement
    return ""


def _opens_with_number(statement: str) -> bool:
    first = NUMBER.search(statement[:200])
    return bool(first and BEFORE_NUMBER.fullmatch(statement[: first.start()]))


def _is_plain(statement: str, unit: str) -> bool:
    if len(statement) > 200 or not _opens_with_number(statement):
        return False
    after = NUMBER.sub("\0", statement).partition("\0")[2].replace("\0", " ")
    return bool(re.fullmatch(AFTER_NUMBER.format(unit=unit), after))


def _number(is_share: bool, top: str, bottom: str, percent: str) -> float:
    """Chips are counted, so a share of them could mean two things. So could "0/1"."""
    if (percent or bottom) and not is_share:
        return math.nan
    if bottom and not float(top) * float(bottom):
        return math.nan
    return float(top) / float(bottom or 1) / (100 if percent else 1)
