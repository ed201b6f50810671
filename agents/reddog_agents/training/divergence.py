"""Finds a network that training has ruined. It would still play, and so get a grade."""

import sys


def check_finite(policy: object) -> None:
    """Looks at the torch networks that a policy is, or has as attributes."""
    torch = sys.modules.get("torch")
    if not torch:
        return
    parts = policy, *getattr(policy, "__dict__", {}).values()
    for network in (part for part in parts if isinstance(part, torch.nn.Module)):
        made = (one for one in network.parameters() if not torch.nn.parameter.is_lazy(one))
        if not all(one.isfinite().all() for one in made if one.requires_grad):
            raise ValueError("it diverged: its weights are not finite. Try a lower learning_rate")
