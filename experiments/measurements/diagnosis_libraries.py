"""What `diagnose` finds in well-known RL libraries, in Markdown. Run it in .venv-interop."""

import argparse
import sys
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch

from reddog_agents import Diagnosis, diagnose
from reddog_agents.diagnosis.functions import DEFAULT_STEPS, subject_for

GAMMA = 0.99  # Every case's stock discount.
SB3, CONTRIB = "stable_baselines3:", "sb3_contrib:"
HEADER = (
    "| Algorithm | Settings that differ from stock | Verdict | Implied discount | Confirmed by |\n"
    "|---|---|---|---|---|"
)


class Change(NamedTuple):
    """What should make a finding go away: other settings, or another class."""

    settings: Mapping[str, Any] = {}
    target: str = ""


class Case(NamedTuple):
    target: str
    settings: Mapping[str, Any] = {}
    change: Change | None = None
    steps: int = DEFAULT_STEPS


SMALL = {"policy_kwargs": {"net_arch": [64, 64]}}
ROLLOUTS = {"n_envs": 32, "n_steps": 32, "batch_size": 256, "learning_rate": 0.003}
REPLAY = {"n_envs": 16, "learning_rate": 0.002, **SMALL}
Q_REPLAY = {"n_envs": 8, "learning_rate": 0.001, "target_update_interval": 1000}
LSTM = {"policy": "MlpLstmPolicy", "policy_kwargs": {"lstm_hidden_size": 16}}
AVERAGED = {"n_envs": 64, "n_eval_episodes": 64, "policy": "LinearPolicy"}
SQUARED_ERROR = Change(target="reddog_agents.dqn:MeanDQN")

CASES = {
    "PPO": Case(SB3 + "PPO", ROLLOUTS),
    "MaskablePPO": Case(CONTRIB + "MaskablePPO", ROLLOUTS),
    "RecurrentPPO": Case(CONTRIB + "RecurrentPPO", ROLLOUTS | LSTM),
    "TRPO": Case(CONTRIB + "TRPO", ROLLOUTS),
    "A2C": Case(SB3 + "A2C", change=Change({"max_grad_norm": 1e9}), steps=10_000),
    "A2C-32": Case(SB3 + "A2C", {"n_envs": 32}, steps=100_000),
    "DQN": Case(SB3 + "DQN", change=SQUARED_ERROR),
    "DQN-8": Case(SB3 + "DQN", Q_REPLAY, SQUARED_ERROR),
    "QRDQN": Case(CONTRIB + "QRDQN", Q_REPLAY | {"policy_kwargs": {"n_quantiles": 25}}),
    "DDPG": Case(SB3 + "DDPG", REPLAY),
    "TD3": Case(SB3 + "TD3", REPLAY),
    "SAC": Case(SB3 + "SAC", REPLAY),
    "TQC": Case(CONTRIB + "TQC", REPLAY | {"batch_size": 64}),
    "CrossQ": Case(CONTRIB + "CrossQ", REPLAY),
    "ARS": Case(CONTRIB + "ARS"),
    "ARS-64": Case(CONTRIB + "ARS", AVERAGED, steps=2_000_000),
    "TorchRL": Case("recipes.torchrl_ppo:train"),
    "Tianshou": Case("recipes.tianshou_dqn:train"),
}


def diagnosed(case: Case, seed: int) -> Diagnosis:
    """The full report goes to stderr."""
    subject, start = subject_for(case.target, case.settings), time.process_time()
    found = diagnose(
        subject.train,
        steps=case.steps,
        seed=seed,
        gamma=GAMMA,
        continuous=subject.continuous,
        here=True,
    )
    print(f"{case.target}, {time.process_time() - start:.0f} s\n{found}\n", file=sys.stderr)
    return found


def listed(settings: Mapping[str, Any]) -> list[str]:
    flat = {**settings, **settings.get("policy_kwargs", {})}
    flat.pop("policy_kwargs", None)
    return [
        f"`{name}={value:g}`" if isinstance(value, float) else f"`{name}={value}`"
        for name, value in flat.items()
    ]


def verdict(found: Diagnosis) -> str:
    return ", ".join(f"`{fault}`" for fault in found.faults) or found.verdict


def confirmation(case: Case, seed: int) -> str:
    if case.change is None:
        return "not tried"
    settings, target = case.change
    changed = case._replace(target=target or case.target, settings={**case.settings, **settings})
    said = ", ".join(listed(settings)) or f"`{target}`"
    return f"{said}: {verdict(diagnosed(changed, seed))}"


def row(name: str, seed: int) -> str:
    case = CASES[name]
    found = diagnosed(case, seed)
    steps = [] if case.steps == DEFAULT_STEPS else [f"{case.steps:,} steps"]
    cells = (
        name.partition("-")[0],
        ", ".join(listed(case.settings) + steps) or "none",
        verdict(found),
        "" if found.gamma is None else f"{found.gamma:.2f}",
        confirmation(case, seed) if found.faults else "",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CASES)} (default: all)")
    parser.add_argument("--seed", type=int, default=1000)
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in CASES]:
        parser.error(f"no case is called {unknown[0]}; there are {', '.join(CASES)}")
    torch.set_num_threads(1)
    print(HEADER)
    for name in args.names or CASES:
        print(row(name, args.seed), flush=True)


if __name__ == "__main__":
    main()
