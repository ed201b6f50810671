"""Tunes REINFORCE on exact regret with Optuna, and reports on seeds that it did not tune on."""

from typing import Any

import numpy as np
import optuna

import reddog_agents

TUNING_SEEDS, REPORTING_SEEDS = range(5), range(1000, 1010)
TRIALS, STEPS = 20, 300_000


def regret(settings: dict[str, Any], seed: int) -> float:
    run = reddog_agents.train(
        "policy-gradient", seed=seed, steps=STEPS, settings=settings, progress=False
    )
    return run.grade.regret


def objective(trial: optuna.Trial) -> float:
    """A grade has no sampling noise, so a trial that trails after two seeds can be dropped."""
    trial.suggest_float("learning_rate", 0.001, 10, log=True)
    trial.suggest_int("n_envs", 512, 16384, log=True)
    regrets = []
    for seed in TUNING_SEEDS:
        regrets.append(regret(trial.params, seed))
        trial.report(float(np.mean(regrets)), step=len(regrets))
        if trial.should_prune():
            raise optuna.TrialPruned
    return float(np.mean(regrets))


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_warmup_steps=2),
    )
    study.optimize(objective, TRIALS)
    pruned = sum(trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials)
    # The best trial was picked for its score, which therefore flatters it.
    reported = np.mean([regret(study.best_params, seed) for seed in REPORTING_SEEDS])
    print(f"best settings: {study.best_params} ({pruned} of {TRIALS} trials pruned)")
    print(f"mean regret: {study.best_value:.5f} on the tuning seeds, {reported:.5f} on new ones")
