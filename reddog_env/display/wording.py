"""Values and their errors as text, the same in the terminal, in pictures and in pages."""

import math


def figure(number: float) -> str:
    """Only 0 is shown as 0, and a small figure gets more places."""
    if not number:
        return "0"
    if abs(number) < 1e-4:
        return f"{number:.1e}"
    return f"{number:.6f}" if abs(number) < 0.01 else f"{number:.5f}"


def with_error(number: float, stderr: float) -> str:
    if not stderr:
        return figure(number)
    places = max(5, -math.floor(math.log10(stderr)))
    return f"{number:.{places}f} ± {stderr:.{places}f}"
