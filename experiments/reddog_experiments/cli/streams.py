"""Standard output and error, where they lack a character or have lost their reader."""

import codecs
import os
import sys

# One letter for each, so that cards and columns keep their shape.
_PLAIN = str.maketrans("♠♥♦♣┌┐└┘─═│░█×·–−", "SHDC++++-=|.#x.--")


def spell_plainly() -> None:
    """Keep each stream's encoding, which its reader expects, and respell what that lacks."""
    codecs.register_error("reddog-plain", _respelled)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="reddog-plain")  # type: ignore[union-attr]


def _respelled(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    plain = lacking.translate(_PLAIN).replace("±", "+/-").replace("…", "...")
    return plain.encode("ascii", "backslashreplace").decode(), error.end


def flush() -> bool:
    """Whether all output found a reader. The rest is dropped, or Python would complain at exit."""
    delivered = True
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            delivered = False
    return delivered
