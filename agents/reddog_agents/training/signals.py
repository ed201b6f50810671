"""Lets Ctrl-C, SIGTERM or SIGHUP stop a training, but not the grading and saving that follow."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOPS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Catcher:
    """A signal handler that records the first signal, and lets the program continue."""

    def __init__(self) -> None:
        self.caught: int | None = None
        self.replaced: dict[signal.Signals, Any] = {}
        self._breakable = False

    def __call__(self, number: int, frame: object) -> None:
        self.caught = self.caught or number
        if self._breakable:
            raise KeyboardInterrupt

    @contextmanager
    def breakable(self) -> Iterator[None]:
        """Inside this block a signal raises KeyboardInterrupt, even one that arrived earlier."""
        self._breakable = True
        try:
            if self.caught:
                raise KeyboardInterrupt
            yield
        finally:
            self._breakable = False


@contextmanager
def catching(*, fatal: bool) -> Iterator[Catcher]:
    """Catch Ctrl-C and, if `fatal`, also SIGTERM and SIGHUP. Nested blocks share one catcher.

    A signal that the program already handles, or ignores as under nohup, is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {one: signal.getsignal(one) for one in STOPS if is_main}
    catcher = next((one for one in handlers.values() if isinstance(one, Catcher)), Catcher())
    defaults = [signal.default_int_handler, *([signal.SIG_DFL] if fatal else [])]
    taken = [one for one in handlers if handlers[one] in defaults]
    for one in taken:
        catcher.replaced[one] = signal.signal(one, catcher)
    try:
        yield catcher
    finally:
        for one in taken:
            signal.signal(one, handlers[one])


@contextmanager
def uninterrupted(*, dropping: int | None = None) -> Iterator[Catcher]:
    """A signal that arrives inside this block takes effect when it ends, unless it is dropped."""
    catcher = Catcher()
    try:
        with catching(fatal=True) as catcher:
            yield catcher
    finally:
        if catcher.caught and catcher.caught != dropping:
            signal.raise_signal(catcher.caught)


def _catchers() -> dict[signal.Signals, Catcher]:
    return {one: found for one in STOPS if isinstance(found := signal.getsignal(one), Catcher)}


def _restore_in_child() -> None:
    for one, catcher in _catchers().items():
        signal.signal(one, catcher.replaced[one])
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [one])


# A learner's forked child gets the default handlers back, so that it can be terminated. Signals
# are blocked during the fork, or one that arrived before the handlers were restored would be lost.
if sys.platform != "win32":
    os.register_at_fork(
        before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, _catchers()),
        after_in_parent=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, _catchers()),
        after_in_child=_restore_in_child,
    )
