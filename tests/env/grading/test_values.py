"""Learned values, held against the true ones."""

from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TQC
from stable_baselines3 import A2C, DQN, TD3
from stable_baselines3.common.vec_env import VecNormalize

import truth
from reddog_agents import RedDogVecEnv
from reddog_env import batched, grade, q_values, solve, with_critic

BANKROLL, SHOE = "RedDogBankroll-v0", "RedDogShoe-v0"
TRUE_Q = np.array(solve().q_table, float)
NEVER = -1523 / 16575


@pytest.mark.parametrize(
    "source",
    [
        TRUE_Q + 0.25,
        (TRUE_Q + 0.25).tolist(),
        dict(enumerate(TRUE_Q + 0.25)),
        lambda seen: torch.tensor(TRUE_Q, requires_grad=True)[seen] + 0.25,
    ],
)
def test_an_error_that_regret_hides_is_reported(source):
    result = grade(q_values(source))
    assert (result.regret, result.exact) == (0, True)
    assert [result.critic_bias, result.critic_rmse, result.q_error] == pytest.approx([0.25] * 3)
    [dots] = result.plot().axes[0].collections
    assert np.diff(dots.get_offsets().data) == pytest.approx(0.25)


def test_errors_are_weighed_by_visits_over_the_actions_that_differ():
    q = TRUE_Q.copy()
    q[11, 0] -= 1
    q[12, 1:] = -np.inf
    result, share = grade(q_values(q)), 32 / (52 * 51) / 5
    assert [result.critic_bias, result.critic_rmse] == pytest.approx([-share, share**0.5])
    assert grade("seven").critic_bias is grade("seven").critic_rmse is None


def test_a_bankroll_table_is_indexed_as_the_observation_is():
    by_hands = solve(BANKROLL, gamma=0.99).q_table
    q = by_hands.transpose(2, 1, 0, 3)
    assert grade(q_values(q), BANKROLL, gamma=0.99).q_error == 0
    assert abs(by_hands - solve(BANKROLL).q_table).max() == pytest.approx(0.034, abs=5e-4)
    assert grade(q_values(q), BANKROLL).q_error > 0.03
    with pytest.raises(ValueError, match="in that order"):
        grade(q_values(by_hands), BANKROLL)


def test_a_missing_state_is_named_and_a_default_is_used_without_being_stored():
    rows = {spread: row for spread, row in enumerate(TRUE_Q) if spread != 11}
    with pytest.raises(ValueError, match=r"state 11\. .*defaultdict"):
        grade(q_values(rows))
    rows = defaultdict(lambda: np.zeros(5), rows)
    assert [one.situation for one in grade(q_values(rows)).mistakes] == [{"spread": 11}]
    assert len(rows) == 12


def test_whole_floats_are_actions():
    actions = 4.0 * (np.arange(13) >= 7)
    for policy in (actions, actions.__getitem__, batched(actions.__getitem__)):
        assert grade(policy).is_optimal
    for odd, message in (
        (actions / 4, "actions or raises"),
        (actions / 8 * 3, "must be an integer"),
    ):
        with pytest.raises(ValueError, match=message):
            grade(odd)
        with pytest.raises(ValueError, match=message):
            grade(odd.__getitem__)


def test_a_critic_is_held_against_its_own_policy():
    assert grade(with_critic("never", lambda seen: 0 * seen)).critic_bias == pytest.approx(-NEVER)
    game = {"chips": 2, "goal": 4, "hands": 1, "ante": 1}
    result = grade(with_critic("never", lambda seen: 0 * seen["chips"]), BANKROLL, **game)
    chance = truth.visit_chance(**game, policy=lambda *_: (1, 0))
    assert result.critic_bias == pytest.approx(-float(chance))


def constant(model, value):
    with torch.no_grad():
        for name, weights in model.policy.named_parameters():
            is_policy = "action_net" in name or "actor" in name
            weights.fill_(value * ("bias" in name and not is_policy))
    return model


@pytest.mark.parametrize("algorithm", [A2C, DQN, QRDQN, TD3, TQC])
def test_a_models_critic_is_read_by_itself(algorithm):
    env_id = "RedDogContinuous-v0" if algorithm in (TD3, TQC) else "RedDog-v0"
    model = constant(algorithm("MlpPolicy", env_id, policy_kwargs={"net_arch": []}), 2)
    # All values are 2. A Q-row's mean is the worth of half a raise, and so is a slider's middle.
    true = truth.value(lambda spread: 0 if algorithm is A2C else 0.5)
    assert grade(model, env_id).critic_bias == pytest.approx(2 - true)


def test_normalised_rewards_are_allowed_for_or_owned_up_to(tmp_path):
    envs = VecNormalize(RedDogVecEnv("RedDog-v0", 500), norm_obs=False, clip_reward=100)
    model = constant(A2C("MlpPolicy", envs, policy_kwargs={"net_arch": []}).learn(1), 2)
    scale = 1 / envs.normalize_reward(np.ones(1))[0]
    assert grade(model).critic_bias == pytest.approx(2 * scale - NEVER)
    attached, model.env = model.env, None
    assert grade(model).critic_bias == pytest.approx(2 * scale - NEVER)
    model.env = attached
    model.save(tmp_path / "model.zip")
    envs.clip_reward = 3
    for unknown, note in ((model, "clips"), (A2C.load(tmp_path / "model.zip"), "normalised")):
        assert (grade(unknown).critic_bias, note in grade(unknown).critic_note) == (None, True)
    clipped = A2C("MlpPolicy", gym.wrappers.ClipReward(gym.make("RedDog-v0"), -1, 1))
    assert "ClipReward" in grade(clipped).critic_note


def test_a_shoes_values_are_known_for_the_hand_alone():
    key = solve(SHOE)
    policy = q_values(lambda seen: key.q(seen) - 0.5)
    assert grade(policy, SHOE, gamma=0, episodes=20).critic_bias == pytest.approx(-0.5)
    whole = grade(policy, SHOE, episodes=20)
    assert (whole.critic_bias, "gamma=0" in whole.critic_note) == (None, True)
    with pytest.raises(ValueError, match="gamma=0"):
        solve(SHOE, gamma=0.9)
    first_hand = grade("never", SHOE, gamma=0, episodes=4000)
    assert first_hand.value == pytest.approx(NEVER, abs=4 * first_hand.value_stderr)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (q_values(lambda seen: np.zeros((len(seen), 4))), r"shape \(\d+, 5\)"),
        (q_values(np.full((13, 5), np.nan)), "NaN"),
        (q_values(np.zeros((11, 5))), "13 values"),
        (TRUE_Q, "q_values"),
        (with_critic("seven", lambda seen: TRUE_Q[seen]), r"shape \(13,\)"),
        (type("Bare", (), {"predict": lambda self, seen: 0 * seen})(), r"batched\(model.predict\)"),
    ],
)
def test_values_in_the_wrong_form(policy, message):
    with pytest.raises(ValueError, match=message):
        grade(policy)


def rows_of(q, delimiter=",", index=False):
    return "".join(
        delimiter.join(map(str, [at] * index + row)) + "\n" for at, row in enumerate(q.tolist())
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda q: np.save("q.npy", q),
        lambda q: np.savez("q.npz", q),
        lambda q: np.savez("q.npz", visits=q * 0, Q=q),
        lambda q: np.savetxt("q.txt", q),
        lambda q: Path("q.csv").write_text("0,1,2,3,4\n" + rows_of(q)),
        lambda q: Path("q.csv").write_text(",0,1,2,3,4\n" + rows_of(q, index=True)),
        lambda q: Path("q.csv").write_text(
            "spread;q0;q1;q2;q3;q4\n" + rows_of(q, ";", True).replace(".", ",")
        ),
    ],
)
def test_q_tables_in_files(reddog, save):
    save(TRUE_Q + 0.25)
    found = reddog("grade q.* --json").json
    assert (found["regret"], found["critic_bias"]) == (0, pytest.approx(0.25))


def test_a_bankrolls_q_table_with_a_discount_and_a_picture(reddog):
    key = solve(BANKROLL, gamma=0.9, hands=2)
    seen = key.observations
    rows = np.column_stack([seen["hands_left"], seen["chips"], seen["spread"], key.q(seen) - 0.5])
    np.savetxt(
        "q.csv", rows, "%.17g", ",", header="Hands left,chips,spread,a0,a1,a2,a3,a4", comments=""
    )
    out = reddog(f"grade q.csv --env {BANKROLL} --hands 2 --gamma 0.9 --plot q.png").out
    assert ("with bias -0.5" in out, "gamma=0.9" in out) == (True, True)
    assert Path("q.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda: np.save("q.npy", {"q": 1}), "pickle"),
        (lambda: np.savez("q.npz", q=np.array([{}])), "pickle"),
        (lambda: np.savez("q.npz", a=TRUE_Q, b=TRUE_Q), "must be named q"),
        (lambda: np.save("q.npy", np.full((13, 5), 0.2)), "probabilities"),
        (lambda: np.savetxt("q.csv", TRUE_Q[1:12]), "13 values"),
        (lambda: Path("q.csv").write_text(rows_of(TRUE_Q[:, 1:], index=True)), "counts the rows"),
        (lambda: Path("q.onnx").touch(), "InferenceSession"),
    ],
)
def test_files_that_are_no_q_table(reddog, save, message):
    save()
    assert message in reddog("grade q.*").err
