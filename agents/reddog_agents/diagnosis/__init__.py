"""Trains someone's RL code on probe tables, and names what is wrong with it."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from reddog_agents.diagnosis.findings import Finding, conclusion
from reddog_agents.diagnosis.report import Diagnosis
from reddog_agents.diagnosis.values import read_behaviour, read_values
from reddog_agents.importing import is_ours
from reddog_env import PolicyLike
from reddog_env.core import checks
from reddog_env.core.arrays import Floats
from reddog_env.games import probes
from reddog_env.keys.probe import ProbeKey
from reddog_env.policies import Policy, bind

__all__ = ["Diagnosis", "TrainError", "diagnose"]

MAX_STEPS, MAX_SEED, MAX_CALLS = 10**10, 2**32 - 4, 3
USUAL_GAMMA = 0.99

Train = Callable[[str, int, int], PolicyLike]


class TrainError(ValueError):
    """The user's `train` raised, or returned something that cannot be read."""


def diagnose(
    train: Train,
    *,
    steps: int = 20_000,
    seed: int = 0,
    gamma: float | None = None,
    continuous: bool = False,
) -> Diagnosis:
    """Find out what is wrong with an RL algorithm, if anything.

    A sound learner is usually trained once. Anything else is trained again for twice as long, on
    the next seed, since a fault must stay as it is where slow learning would move on.

    Args:
        train: `train(env_id, steps, seed)` trains on that id, and returns `q_values(...)`,
            `with_critic(...)`, a Stable-Baselines3 model or a bare policy. It is called at most
            three times.
        steps: For the first training.
        seed: For the first training.
        gamma: The discount that the learner is meant to use, if known.
        continuous: Whether the learner needs continuous actions.
    """
    if not callable(train):
        raise TypeError(f"diagnose() needs a function train(env_id, steps, seed), not {train!r}")
    steps, seed = (
        checks.whole("steps", steps, 1, MAX_STEPS),
        checks.whole("seed", seed, 0, MAX_SEED),
    )
    gamma = None if gamma is None else float(checks.fraction("gamma", gamma, 0, 1))
    game: probes.Probe = probes.ContinuousValueProbe() if continuous else probes.ValueProbe()
    findings: list[Finding] = []
    for call in range(MAX_CALLS):
        budget = steps * 2 ** len(findings)
        policy, raises, values = _trained(train, game, budget, seed + call)
        gamma = policy.values.gamma if gamma is None else gamma
        key = ProbeKey(game, USUAL_GAMMA if gamma is None else gamma)
        if game.hands is probes.CHOICE_HANDS:
            findings.append(read_behaviour(key, raises, gamma, budget))
        elif values is None:
            game = probes.ContinuousChoiceProbe() if continuous else probes.ChoiceProbe()
            findings.clear()
        elif not np.isfinite(values).all():
            findings.append(Finding(steps=budget, doubt="its values have diverged"))
        else:
            findings.append(read_values(key, values, raises, gamma, budget))
        settled = conclusion(findings, gamma) if findings else None
        if settled:
            return Diagnosis.of(settled, call + 1, gamma, values is not None)
    last = findings[-1] if findings else Finding(steps=steps)
    doubt = last.doubt or "it had not converged, or trained too briefly to tell"
    return Diagnosis.of(replace(last, doubt=doubt), MAX_CALLS, gamma, values is not None)


def _trained(
    train: Train, game: probes.Probe, steps: int, seed: int
) -> tuple[Policy, Floats, Floats | None]:
    """The policy; its raise on each hand; and each hand's value, if it has values."""
    call = f"train({game.id!r}, {steps}, {seed})"
    try:
        trained = train(game.id, steps, seed)
    except (Exception, SystemExit) as error:
        raise TrainError(f"{call} raised an error:\n{_trace(error)}") from error
    states = ProbeKey(game).states
    try:
        if isinstance(trained, str):
            raise TypeError(f"{trained!r} is text")
        policy = bind(trained, game)
        choices = policy.choose_afresh(states)
        values = policy.values.critic(states) if policy.values.critic else None
        if values is None and policy.values.q:
            rows = policy.values.q(states)
            # Where the action changes nothing, the greedy one is tried most, and so known best.
            values = rows.max(axis=1)
    except Exception as error:
        raise TrainError(
            f"what {call} returned cannot be used. Return q_values(net), with_critic(policy, "
            f"critic), a Stable-Baselines3 model or a policy:\n{_trace(error)}"
        ) from error
    return policy, choices.mean(choices.raises), values


def _trace(error: BaseException) -> str:
    """Without our own frames."""
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not is_ours(Path(frame.filename))]
    return "".join(trace.format()).rstrip()
