"""What the text in a table's cell means."""

import re
from fractions import Fraction

from reddog_env.core.rules import CONSECUTIVE, PAIR, SPREADS

HIDDEN = "address hidden"
_ADDRESS = r"[\w.+%'-]{1,64} ?@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}"  # Mistyped ones too.
_NUMBER = r"[+-]?(?:\d{1,20}(?:[.,]\d{0,40})?|[.,]\d{1,40})(?:e[+-]?\d{1,2})?"
_WHOLE = r"\+?(\d{1,4})(?:[.,]0*)?"
_RAISE_WORDS = {"none": "0", "no": "0", "half": "1/2", "full": "1"}
_NO_DECISION = {"consecutive", "pair", "pairs", "threeofakind", str(CONSECUTIVE), str(PAIR)}
_CHOICES = {
    "full": r"y|yes|true|raise|full (raise|bet)|((bet )?the )?(whole |full )?pot",
    "half": r"half (raise|bet|(the )?pot)",
    "none": r"n|false|(just )?call|stay|pass|(no|don.?t|do not) (raise|bet)",
}
_NOT_APPLICABLE = {"", "-", "--", "n/a", "na", "push"}
_HEADINGS = {
    "spread": r"spreads?",
    "raise": r"(?:(?:my|your|our)[ _])?(?:raise|bet)s?(?:[ _](?:amount|size))?",
    "name": r"(?:.*\byour )?(?:(?:full|first|last|and|family|given|recipient|student'?s?|team|your)"
    r"[ _]?)*(?:sur)?names?\d?"
    r"|(?:student|pupil|player|team)s?",
    "id": r"e-?mail(?: address)?|username|student[ _](?:id|number)",
}
_UNITS = r"antes?|(?:share of (?:the )?)?pot|%|percent|0-1|1-11|y(?:es)?/no?"
_UNIT = rf"[\s_]*(?:[(\[]?(?:in[ _])?({_UNITS})[)\]]?)?[:?]?"
_RUN = r"(?:[<>]=?|[≤≥])?\d+(?:\+| or more| ?(?:-|to) ?\d+)?"
# Words that say that the numbers beside them are something other than raises.
_OTHER = r"chips?|actions?|chances?|prob\w*|odds|edge|ev|values?|regret|why|score|points|feedback"
_NO_RAISE = "call|fold|stay"


def without_addresses(text: str) -> str:
    return re.sub(_ADDRESS, HIDDEN, text) if "@" in text else text


def heading(cell: str) -> tuple[str, bool]:
    """What a heading names, and whether its unit is per cent. Other units are not dropped."""
    for name, pattern in _HEADINGS.items():
        match = re.fullmatch(rf"[#\s]*(?:{pattern}){_UNIT}", cell.lower())
        if match:
            return name, match[1] in ("%", "percent")
    return "", False


def spread_heading(cell: str) -> str:
    """The 7 of "Spread 7", "Raise [7]" or "Your raise at spread 7?". Any other cell, unchanged."""
    before = r"spreads?(?: of| is)?[ :=]*|(?:raise|bet)\??(?: at | ?\[| )"
    match = re.search(rf"(?:{before})({_RUN})(?![.,]?\d)", cell.lower().replace("_", " "))
    return match[1] if match and not is_about_other(cell) else cell


def asks(cell: str) -> bool:
    """Whether a heading asks for the raise at a spread that it names."""
    return spread_heading(cell) != cell


def is_about_other(cell: str) -> bool:
    """Under "Call at spread 7?" a yes is no raise, but "call" beside "raise" is only a choice."""
    text = cell.lower().replace("_", " ")
    words = _OTHER if re.search(r"\b(raise|bet)\b", text) else f"{_OTHER}|{_NO_RAISE}"
    return bool(re.search(rf"\b({words})\b", text))


def spreads_in(cell: str) -> range:
    """The spreads that a cell names, if any."""
    try:
        return read_spreads(cell, Fraction(0))
    except ValueError:
        return range(0)


def is_summary(cell: str) -> bool:
    return bool(re.fullmatch(r"(class |grand )?(average|avg|mean|median|total):?", cell.lower()))


def is_game_word(cell: str) -> bool:
    """Whether a heading that stands where a student's name might is more likely something else."""
    words = rf"{_OTHER}|{_NO_RAISE}|pays?|payouts?|win|lose|best|notes?|comments?|none|half|full|q"
    text = cell.lower().replace("_", " ")
    return bool(re.search(rf"\b({words})\b|^(raise|bet)\b|^[qap]? ?[\d./%]{{1,4}}$", text))


def read_answer(spread: str, raised: str, percent: bool) -> tuple[range, Fraction]:
    """The spreads that one cell names, and the raise that another gives them."""
    if _compact(spread) in _NO_DECISION and raised.lower() in _NOT_APPLICABLE:
        return range(0), Fraction(0)
    if not raised:
        raise ValueError("the raise '' is blank: write 0 for no raise")
    if not percent and re.fullmatch(r"[2-4](\.0*)?", raised):
        raise ValueError(
            f"the raise {raised!r} must be from 0 to 1 ante: "
            "for actions 0 to 4, write 0, 0.25, 0.5, 0.75 and 1"
        )
    share = meaning(raised, percent)
    share = read_raise(raised, percent) if share is None else share  # To say what is wrong.
    return read_spreads(spread_heading(spread), share), share


def meaning(answer: str, percent: bool = False) -> Fraction | None:
    """The raise in "1", "Full raise" or "1 (full raise)". A number and its label must agree."""
    shares = set()
    for part in re.split(r" \((?=.*\)$)", answer.lower(), maxsplit=1):
        text = part.removesuffix(")")
        word = next((word for word, one in _CHOICES.items() if re.fullmatch(one, text)), text)
        try:
            shares.add(read_raise(word, percent))
        except ValueError:
            return None
    return shares.pop() if len(shares) == 1 else None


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
    match = re.fullmatch(rf"{_WHOLE}(\+|ormore)?", text)
    if match:
        return int(match[1]), SPREADS[-1] if match[2] else int(match[1])
    match = re.fullmatch(rf"{_WHOLE}(?:-|to|\.\.){_WHOLE}", text)
    if match:
        return int(match[1]), int(match[2])
    match = re.fullmatch(rf"([<>])(=?){_WHOLE}", text)
    if match:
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


# Quoted or escaped text, padding, a bracketed colour, condition or currency, or one symbol.
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*]|General|.', re.IGNORECASE)
_DIGITS = {"0", "#", "?", "general"}


def shown(number: float, number_format: str) -> str:
    """The number unrounded, with the text that stands by it: 1 is 100% in 0%, but 1% in 0"%"."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if not re.search(r"\[[<>=]", number_format):
        del sections[1:]  # Without conditions, the others are for negatives, zero and text.
    numeric = [tokens for tokens in sections if _DIGITS & {token.lower() for token in tokens}]
    # Sections that disagree make a text that no reader of cells accepts.
    return " or ".join(sorted({_written(number, tokens) for tokens in numeric or [[]]}))


def _written(number: float, tokens: list[str]) -> str:
    figure = f"{number * 100:.12g}%" if "%" in tokens else str(number)
    return figure + "".join(map(_literal, tokens)).strip()


def _literal(token: str) -> str:
    match = re.fullmatch(r'"(.*)"|\\(.)|\[\$([^-]*).*]|([$€£¥\N{FULLWIDTH PERCENT SIGN}])', token)
    return "".join(match.groups("")) if match else ""
