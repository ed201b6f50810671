"""`diagnose`, on a learner whose faults are planted here."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

from reddog_agents import diagnose
from reddog_env import batched, q_values, with_critic

IN_VALUES = [
    *("terminal-bootstrap", "truncation-as-terminal", "final-observation", "autoreset-step"),
    *("no-bootstrap", "discount", "reward-clipping", "median-seeking", "broadcast"),
]


def fit(env_id, steps, seed, faults=(), reward=lambda r: r, rate=1.0, bonus=0):
    """Q-learning on random play, with a sweep over all of it for every 500 steps."""
    mode = "NextStep" if "autoreset-step" in faults else "SameStep"
    envs, rng = gym.make_vec(env_id, 100, autoreset_mode=mode), np.random.default_rng(seed)
    seen, rows = envs.reset(seed=seed)[0], []
    for _ in range(max(steps // 100, 1)):
        actions = rng.integers(2, size=100)
        after, rewards, terminated, truncated, info = envs.step(actions)
        following = after.copy()
        if "final_obs" in info and "final-observation" not in faults:
            following[info["_final_obs"]] = np.stack(info["final_obs"][info["_final_obs"]])
        stop = terminated & ("terminal-bootstrap" not in faults)
        stop |= truncated & ~terminated & ("truncation-as-terminal" in faults)
        rows.append((2 * seen.argmax(1) + actions, rewards, following.argmax(1), stop))
        seen = after
    cells, rewards, following, stop = map(np.concatenate, zip(*rows, strict=True))
    rewards = reward(rewards.clip(-1, 1) if "reward-clipping" in faults else rewards)
    gamma = 0 if "no-bootstrap" in faults else 0.9 if "discount" in faults else 0.99
    q = rng.normal(0, 0.01, 2 * seen.shape[1])
    for _ in range(steps // 500):
        targets = rewards + gamma * ~stop * (q.reshape(-1, 2).max(1)[following] + bonus)
        errors = (targets.mean() if "broadcast" in faults else targets) - q[cells]
        errors = errors.clip(-1, 1) if "median-seeking" in faults else errors
        q += (
            rate
            * 0.7
            * np.bincount(cells, errors, len(q))
            / np.bincount(cells, None, len(q)).clip(1)
        )
    return q.reshape(-1, 2)


def learner(env_id, steps, seed, **settings):
    q = fit(env_id, steps, seed, **settings)
    return q_values(lambda seen: seen @ q)


def bare(env_id, steps, seed, sign=1, **settings):
    q = fit(env_id, steps, seed, **settings)
    return batched(lambda seen: (sign * seen @ q).argmax(1))


def run(train=learner, steps=10_000, gamma=0.99, **settings):
    return diagnose(partial(train, **settings), steps=steps, gamma=gamma, strict=True, here=True)


def test_a_correct_learner_is_trained_once_at_each_table():
    found = run(gamma=None)
    assert (found.verdict, found.faults, found.trainings) == ("healthy", [], 2)
    assert found.gamma == pytest.approx(0.99, abs=0.01)
    assert list(found.untested) == ["discount"]


@pytest.mark.parametrize(
    "faults",
    [
        *([one] for one in IN_VALUES),
        ["terminal-bootstrap", "median-seeking"],
        ["terminal-bootstrap", "final-observation"],
    ],
    ids="+".join,
)
@pytest.mark.end_to_end
def test_a_planted_fault_is_named(faults):
    found = run(faults=faults)
    assert (found.verdict, found.faults) == ("faulty", faults)
    assert max(abs(row.learned - row.predicted) for row in found.evidence) < 0.5
    assert max(abs(row.learned - row.true) for row in found.evidence) > 0.3
    assert not {*faults} & {*found.ruled_out, *found.untested}


@pytest.mark.end_to_end
def test_an_actor_that_climbs_the_wrong_way():
    def train(env_id, steps, seed):
        q = fit(env_id, steps, seed)
        return with_critic(
            batched(lambda seen: (seen @ q).argmin(1)), lambda seen: (seen @ q).min(1)
        )

    assert run(train).faults == ["advantage-sign"]


@pytest.mark.parametrize(
    "settings",
    [
        {"reward": lambda r: r / 100},
        {"reward": lambda r: (r - 1.1) / 2},
        {"reward": lambda r: (r + 4) / 10},
        {"bonus": 0.7},
    ],
)
@pytest.mark.end_to_end
def test_scaling_shifting_and_entropy_are_no_faults(settings):
    assert run(**settings).verdict == "healthy"


@pytest.mark.parametrize(
    "settings", [{"steps": 100}, {"steps": 1000}, {"rate": 0.01}, {"rate": 0.15}]
)
@pytest.mark.parametrize("train", [learner, bare])
@pytest.mark.end_to_end
def test_an_undertrained_learner_is_not_called_faulty(train, settings):
    assert run(train, **{"steps": 4000} | settings).verdict != "faulty"


def test_values_that_fit_nothing_are_inconclusive():
    def train(env_id, steps, seed):
        return with_critic(bare(env_id, steps, seed), lambda seen: 9 * np.sin(seen.argmax(1)))

    found = run(train)
    assert (found.verdict, found.faults, found.gamma) == ("inconclusive", [], None)
    assert "Try steps=40000" in found.doubt


@pytest.mark.parametrize(
    ("settings", "faults"),
    [
        ({}, []),
        ({"sign": -1}, ["advantage-sign"]),
        *(
            ({"faults": [one]}, [one])
            for one in (
                "terminal-bootstrap",
                "no-bootstrap",
                "reward-clipping",
                "median-seeking",
                "truncation-as-terminal",
            )
        ),
    ],
)
@pytest.mark.end_to_end
def test_a_bare_policy_is_judged_by_its_choices(settings, faults):
    found = run(bare, **settings)
    assert (found.verdict, found.faults) == ("faulty" if faults else "healthy", faults)
    assert "discount" in found.untested
    assert "gave no values" in found.checks[-1].evidence


@pytest.mark.end_to_end
def test_the_command(reddog, tmp_path):
    line = "diagnose test_diagnosis:learner --steps 5000"
    assert reddog(f"{line} --json").json["verdict"] == "healthy"
    faulty = reddog(f"{line} --gamma 0.5 --plot evidence.png")
    assert (faulty.status, faulty.out.startswith("Faulty: discount")) == (1, True)
    assert (tmp_path / "evidence.png").exists()
    stock = reddog("diagnose stable_baselines3:TD3 --steps 2 --json")
    assert (stock.status, stock.json["verdict"]) == (1, "inconclusive")
    assert "Continuous" in stock.err


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", "line 2, in train\n    return 1 / 0"),
        ("pass", "not None"),
        ("return lambda seen: 7", "from 0 to 1"),
    ],
)
def test_a_train_that_fails_gets_its_traceback(reddog, tmp_path, body, message):
    module = f"broken{len(body)}"
    (tmp_path / f"{module}.py").write_text(f"def train(env_id, steps, seed):\n    {body}\n")
    outcome = reddog(f"diagnose {module}:train")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
