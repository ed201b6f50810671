"""Lets a signal end a training, but never the grading and saving that follow it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Catcher:
    """A signal handler that notes the first signal, and lets the work go on."""

    def __init__(self) -> None:
        self.caught: int | None = None
        self._breakable = False

    def __call__(self, number: int, frame: object) -> None:
        self.caught = self.caught or number
        if self._breakable:
            raise KeyboardInterrupt

    @contextmanager
    def breakable(self) -> Iterator[None]:
        """In here a signal raises KeyboardInterrupt, even one that came before."""
        self._breakable = True
        try:
            if self.caught:
                raise KeyboardInterrupt
            yield
        finally:
            self._breakable = False


@contextmanager
def catching(*, fatal: bool) -> Iterator[Catcher]:
    """Catch Ctrl-C and, if `fatal`, the signals that would kill the process.

    A signal that the program handles, or ignores as under nohup, is left alone. Nested uses share
    one catcher.
    """
    if threading.current_thread() is not threading.main_thread():
        yield Catcher()
        return
    handlers = {one: signal.getsignal(one) for one in STOPS}
    catcher = next((one for one in handlers.values() if isinstance(one, Catcher)), Catcher())
    usual = [signal.default_int_handler, *([signal.SIG_DFL] if fatal else [])]
    taken = [one for one in STOPS if handlers[one] in usual]
    for one in taken:
        signal.signal(one, catcher)
    try:
        yield catcher
    finally:
        for one in taken:
            signal.signal(one, handlers[one])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes in here takes effect afterwards."""
    catcher = Catcher()
    try:
        with catching(fatal=True) as catcher:
            yield
    finally:
        if catcher.caught:
            signal.raise_signal(catcher.caught)
