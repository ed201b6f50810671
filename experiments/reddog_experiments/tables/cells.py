"""What the text in a table's cell means."""

import re
from fractions import Fraction

from reddog_env.rules import CONSECUTIVE, PAIR, SPREADS

_NUMBER = r"[+-]?(?:\d{1,20}(?:[.,]\d{0,40})?|[.,]\d{1,40})(?:e[+-]?\d{1,2})?"
_WHOLE = r"\+?(\d{1,4})(?:[.,]0*)?"
_RAISE_WORDS = {"none": "0", "no": "0", "half": "1/2", "full": "1"}
_NO_DECISION = {"consecutive", "pair", str(CONSECUTIVE), str(PAIR)}


def heading(cell: str) -> tuple[str, bool]:
    """A heading less its unit, and whether the unit is per cent. Other units are not dropped."""
    match = re.fullmatch(
        r"[#\s]*(spread|raise)s?[\s_]*(?:[(\[]?(?:in[ _])?(antes?|%|percent|0-1|1-11)[)\]]?)?:?",
        cell.lower(),
    )
    return (match[1], match[2] in ("%", "percent")) if match else ("", False)


def read_raise(cell: str, percent: bool = False) -> Fraction:
    text = _compact(cell).replace("\N{FRACTION SLASH}", "/")
    if text in _RAISE_WORDS:
        return Fraction(_RAISE_WORDS[text])
    match = re.fullmatch(rf"({_NUMBER})(?:/([1-9]\d{{0,9}}))?(?:(%)|antes?)?", text)
    if not match:
        _refuse_date(cell, "1/2")
        raise ValueError(f"the raise {cell!r} is not like 0.5, 1/2, 50%, none, half or full")
    share = Fraction(match[1].replace(",", ".")) / int(match[2] or 1)
    if percent and not match[3] and 0 < share <= 1:
        raise ValueError(
            f"the raise {cell!r} under a % heading could be two things: add its % sign"
        )
    share /= 100 if match[3] or percent else 1
    if not 0 <= share <= 1:
        raise ValueError(f"the raise {cell!r} must be from 0 to 1 ante (0% to 100%)")
    return share


def read_spreads(cell: str, raised: Fraction) -> range:
    """One spread, or a run of them: 7, 7+, 1-6, <7 or >=7."""
    text = _compact(cell).replace("≥", ">=").replace("≤", "<=")
    if text in _NO_DECISION:
        if raised:
            raise ValueError(f"the rules allow no raise at {cell!r}, only at spreads 1 to 11")
        return range(0)
    low, high = _ends(text, cell)
    if not SPREADS[0] <= low <= high <= SPREADS[-1]:
        raise ValueError(f"the spread {cell!r} must lie from 1 to 11, lowest first")
    return range(low, high + 1)


def _compact(cell: str) -> str:
    """Without spaces, but for those that keep two numbers apart."""
    return re.sub(r"(?<!\d)\s+|\s+(?![\d\s])", "", cell.lower())


def _ends(text: str, cell: str) -> tuple[int, int]:
    if match := re.fullmatch(rf"{_WHOLE}(\+|ormore)?", text):
        return int(match[1]), SPREADS[-1] if match[2] else int(match[1])
    if match := re.fullmatch(rf"{_WHOLE}(?:-|to|\.\.){_WHOLE}", text):
        return int(match[1]), int(match[2])
    if match := re.fullmatch(rf"([<>])(=?){_WHOLE}", text):
        bound, strict = int(match[3]), not match[2]
        return (bound + strict, SPREADS[-1]) if match[1] == ">" else (SPREADS[0], bound - strict)
    _refuse_date(cell, "1-6")
    raise ValueError(f"the spread {cell!r} is not like 7, 7+ or 1-6")


def _refuse_date(cell: str, example: str) -> None:
    if re.search(r"\d+[-/.]\d+[-/.]\d+|\d[-. ]+[a-z]{3}$|^[a-z]{3}[- ]\d", cell.lower()):
        raise ValueError(
            f"{cell!r} is a date, which spreadsheets make of entries such as {example}: "
            "format the column as text, and type it again"
        )
