"""What the labels of a user's table say. A label that is not recognised is never guessed at."""

import re
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real

import numpy as np

from reddog_env.core.arrays import Floats
from reddog_env.core.rules import CONSECUTIVE, PAIR

Tokens = tuple[str | float, ...]
"""A label as its words and numbers: `"Spread_7"` and `("spread", 7)` are the same."""

STATE_HEADINGS = {"state", "states", "observation", "observations", "obs", "s"}
ACTION_HEADINGS = {"action", "actions", "a", "raise", "raises"}
VALUE_WORDS = {"q", "qvalue", "value", "values", "p", "prob", "probability", "probabilities", "pi"}

_TOKEN = re.compile(
    r"hands[ _]left|[a-z]+|-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[^\s_,;:=|()[\]{}'\"]"
)
_TYPE_NAME = re.compile(r"(?:np\.\w+|array|tensor)(?=\()")
_SPREAD_WORDS = {("consecutive",): CONSECUTIVE, ("pair",): PAIR}
# The R language heads its columns V1, V2… or X1, X2…
_ACTION_PREFIXES = ACTION_HEADINGS | VALUE_WORDS | {"act", "column", "s", "v", "x"}
_SHARES = {"none": 0, "no": 0, "call": 0, "quarter": 0.25, "half": 0.5, "full": 1}
_SHARES |= {"three quarters": 0.75, "three quarter": 0.75}


def tokens(label: object) -> Tokens:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, Real):
        return (float(label),)
    if hasattr(label, "_asdict"):
        return tokens(tuple(label._asdict().items()))
    if isinstance(label, tuple | list):
        return tuple(token for part in label for token in tokens(part))
    text = _TYPE_NAME.sub("", re.sub(r"(?<=[a-z])-(?=[a-z])", " ", str(label).lower()))
    return tuple(
        float(one) if re.fullmatch(r"-?\.?\d.*", one) else one.replace(" ", "_")
        for one in _TOKEN.findall(text)
    )


def heading(label: object) -> str:
    """A label as lower-case words. Empty for the names that pandas gives to unnamed columns."""
    text = " ".join(one if isinstance(one, str) else f"{one:g}" for one in tokens(label))
    return "" if label is None or re.fullmatch(r"index|(unnamed|level) \d+", text) else text


def read_state(label: Tokens, sizes: dict[str, int]) -> tuple[int, ...] | None:
    """The observation's parts, in the order of `sizes`. None if the label is no observation."""
    if label and label[0] in STATE_HEADINGS:
        label = label[1:]
    names, parts = label[::2], label
    if len(label) == 2 * len(sizes) and set(names) == set(sizes):
        parts = tuple(label[2 * names.index(name) + 1] for name in sizes)
    if len(parts) != len(sizes):
        return None
    state = []
    for part, (name, size) in zip(parts, sizes.items(), strict=True):
        number = _SPREAD_WORDS.get((str(part),), part) if name == "spread" else part
        if isinstance(number, str) or number % 1 or not 0 <= number < size:
            return None
        state.append(int(number))
    return tuple(state)


def read_actions(labels: Iterable[Hashable], raises: Floats) -> dict[Hashable, int]:
    """Each label's action. They are read together: 1 is action 1 beside 2, a raise beside ½."""
    parsed = {label: _parse_action(label) for label in labels}
    count, numbers = len(raises), {number for number, _ in parsed.values()}
    first_action = int(numbers == set(range(1, count + 1)))
    shares = raises / raises[-1]
    readings = []
    for scale in (np.arange(count, dtype=float) + first_action, shares):
        found = {
            label: _nearest_action(number, shares if is_share else scale)
            for label, (number, is_share) in parsed.items()
        }
        if -1 not in found.values() and found not in readings:
            readings.append(found)
    if len(readings) == 1 or (readings and any(is_share for _, is_share in parsed.values())):
        return readings[-1]
    fault = "could be actions or raises" if readings else "are not this game's actions"
    raise ValueError(
        f"the labels {listed(list(parsed))} {fault}. Number the actions from 0 (no raise) to "
        f"{count - 1} (a full raise), and give each of them"
    )


def names_every_action(labels: Sequence[Hashable], raises: Floats) -> bool:
    try:
        return len(labels) == len(raises) == len(set(read_actions(labels, raises).values()))
    except ValueError:
        return False


def listed(labels: Sequence[object]) -> str:
    return ", ".join(f"{label!r:.40}" for label in labels[:8]) + ", …" * (len(labels) > 8)


def _parse_action(label: object) -> tuple[float, bool]:
    """A label's number, and whether that is surely a share of the largest raise."""
    parts = [one for one in tokens(label) if one not in _ACTION_PREFIXES]
    match parts:
        case [float(number)]:
            return number, False
        case [float(percent), "%"]:
            return percent / 100, True
        case [float(above), "/" | "\N{FRACTION SLASH}", float(below)] if below:
            return above / below, True
    words = " ".join(map(str, parts))
    if label is None or words not in _SHARES:
        raise ValueError(
            f"the label {label!r:.40} names no action and no part of the observation. Label "
            "actions as in 0, 1, 2… or a0, a1, a2…, or by their raises, and drop other columns"
        )
    return _SHARES[words], True


def _nearest_action(number: float, scale: Floats) -> int:
    """The index of `number` in `scale`, or -1. Thirds are written rounded, so near is enough."""
    nearest = int(abs(scale - number).argmin())
    return nearest if abs(scale[nearest] - number) < 0.0045 else -1
