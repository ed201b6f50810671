"""The program of a worker's process: it reads orders, and answers each with two lines of JSON.

The first line says that the run has begun, and the second is its outcome.
"""

import gc
import json
import os
import pickle
import signal
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, BinaryIO

from reddog_agents.training.signals import take


def serve() -> None:
    # Ctrl-C is only noted: it is for the study to say which runs may finish.
    interrupted = Event()
    take(signal.SIGINT, lambda *_: interrupted.set())
    # The pipes are ours alone: a learner reads nothing, and what it prints goes to stderr.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders: SimpleQueue[tuple[Any, Any]] = SimpleQueue()

    # This takes a while to load, and Ctrl-C and the pipes must be in hand by then.
    from reddog_experiments.studies.orders import perform

    Thread(target=_listen, args=(incoming, orders), daemon=True).start()

    def reply(message: object) -> None:
        print(json.dumps(message, default=repr), file=outgoing, flush=True)

    while True:
        outcome = perform(*orders.get(), lambda: reply({"begun": True}))
        reply(outcome | {"stop": outcome.get("stop") or interrupted.is_set()})
        gc.collect()  # The last run's replay buffer hangs in a cycle.


def _listen(incoming: BinaryIO, orders: SimpleQueue[tuple[Any, Any]]) -> None:
    """The pipe closes however the study ends, even by `kill -9`, and this process goes with it."""
    try:
        while True:
            orders.put(pickle.load(incoming))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
