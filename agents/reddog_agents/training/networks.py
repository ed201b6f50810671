"""Care of torch networks in training, without loading torch for learners that do not use it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and results would depend on how many."""
    torch = sys.modules.get("torch")
    if not torch:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def check_finite(policy: object) -> None:
    """Refuse a policy whose networks have diverged: it would still play, and so get a grade."""
    torch = sys.modules.get("torch")
    if not torch:
        return
    parts = policy, *getattr(policy, "__dict__", {}).values()
    for network in (part for part in parts if isinstance(part, torch.nn.Module)):
        made = (one for one in network.parameters() if not torch.nn.parameter.is_lazy(one))
        if not all(one.isfinite().all() for one in made if one.requires_grad):
            raise ValueError("it diverged: its weights are not finite. Try a lower learning_rate")
