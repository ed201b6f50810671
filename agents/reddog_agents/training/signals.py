"""Lets a signal end a training, but never the grading and saving that follow it."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

STOPS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_taken: dict[signal.Signals, tuple[Any, Any]] = {}
"""For each signal that we handle, our handler and the one before it."""
_forking = threading.local()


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
        take(one, catcher)
    try:
        yield catcher
    finally:
        for one in taken:
            signal.signal(one, handlers[one])
            _taken.pop(one, None)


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


def take(number: signal.Signals, handler: Callable[[int, object], None]) -> None:
    """Handle a signal in this process alone: a forked child gets the earlier handler back."""
    _taken[number] = handler, signal.getsignal(number)
    signal.signal(number, handler)


def _before_fork() -> None:
    """A signal must wait until the child has its own handlers, or it would be lost."""
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, list(_taken))


def _after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


def _in_child() -> None:
    for number, (ours, earlier) in _taken.items():
        if signal.getsignal(number) is ours:
            signal.signal(number, earlier)
    _taken.clear()
    _after_fork()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
