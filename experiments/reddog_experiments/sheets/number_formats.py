"""What a spreadsheet's number format makes a number say."""

import re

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
