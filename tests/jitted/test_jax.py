"""The JAX games against physical cards, the NumPy games and the grader."""

import subprocess
import sys
from collections import Counter

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import reddog_env
import truth
from reddog_env.jax import make, rules, spaces

KEY = jax.random.key(0)
VISIT = {"chips": 5, "goal": 9, "hands": 3, "ante": 2, "decks": 2}
LISTED = [
    ("RedDog-v0", {"payouts": (5, 6, "4/3", 1), "decks": 6, "raise_steps": 3}),
    ("InBetweenFlat-v0", {"pot": 0.3, "post": 3, "decks": None, "raise_steps": 3}),
    ("RedDogBankroll-v0", VISIT),
    ("RedDogBankrollFlat-v0", VISIT | {"trips": 0}),
]
CONTINUOUS = [("RedDogContinuous-v0", {"trips": 9}), ("InBetweenContinuousFlat-v0", {})]
THREE = {"num_paytables": 3, "first_paytable": 10**9}
PAYTABLES = [
    ("RedDogPaytables-v0", THREE | {"decks": 6}),
    ("RedDogPaytablesFlat-v0", THREE),
    ("RedDogBankrollPaytables-v0", THREE | VISIT),
    ("RedDogBankrollPaytablesFlat-v0", THREE | VISIT | {"goal": 60}),
]
NUMBERS = np.arange(2**15, 2**32, 2**16, dtype=np.uint32)
"""Evenly spaced in place of random ones, so that each result's share of them is its chance."""


def plain(observation):
    """Hashable, and alike for NumPy's and JAX's."""
    if isinstance(observation, dict):
        return tuple(plain(observation[name]) for name in sorted(observation))
    return tuple(np.ravel(observation).round(5).tolist())


def row(tree, at):
    return jax.tree.map(lambda leaf: leaf[at], tree)


@pytest.mark.parametrize("decks", [1, 6, None])
def test_spreads_and_outcomes_come_with_their_exact_chances_and_independently(decks):
    dealer = rules.Dealer(make(decks=decks)[0].game)
    exact = Counter()
    for cards, chance in truth.triples(decks).items():
        exact[truth.observed(*cards[:2]), truth.net_win(*cards, 0)] += float(chance)
    spreads = np.bincount([seen for seen, _ in exact], list(exact.values()))
    following = np.asarray(dealer.spread(NUMBERS))
    outcomes = jax.jit(jax.vmap(jax.vmap(dealer.outcome, (0, None)), (None, 0)))(
        NUMBERS, np.arange(13)
    )
    for (seen, win), chance in exact.items():
        dealt = np.bincount(following, dealer.wins[seen, outcomes[seen]] == win) / len(NUMBERS)
        assert dealt == pytest.approx(chance / spreads[seen] * spreads, abs=2 / len(NUMBERS))


def numpy_transitions(env_id, options, parts, action):
    """The chance of each result, from stacking every deal that shows this spread."""
    if "chips" in parts:
        options = options | {"chips": parts["chips"]}
    env, results = gym.make(env_id, **options).unwrapped, Counter()
    deals = {}  # One deal stands for all that win alike.
    for cards, chance in truth.triples(options.get("decks", 1)).items():
        if truth.observed(*cards[:2]) == parts["spread"]:
            low, high = sorted(cards[:2])
            kind = low < cards[2] < high, cards[2] in cards[:2]
            deals[kind] = cards, deals.get(kind, (0, 0))[1] + chance
    for cards, chance in deals.values():
        stacked = cards[:2] if parts["spread"] == 0 else cards
        env.reset(options={"cards": [*stacked, 2, 3]})  # The next spread is 0.
        if "chips" in parts:
            env._table.hands_left = parts["hands_left"]
        seen, reward, over, *_ = env.step(action)
        results[plain(seen), round(reward, 4), over] += chance
    return {result: float(chance / results.total()) for result, chance in results.items()}


@pytest.mark.parametrize(("env_id", "options"), LISTED + CONTINUOUS)
def test_every_transition_is_the_numpy_games(env_id, options, monkeypatch):
    env, params = make(env_id, **options)
    monkeypatch.setattr(rules, "_draw", lambda number: number)
    # The numbers that deal spread 0 next.
    numbers = np.linspace(0, env._dealer.spread_chances[0] * 2**32, 2000, False).astype(np.uint32)
    step = jax.jit(jax.vmap(env.step, (0, None, None, None)))
    key, (_, start) = reddog_env.solve(env_id, **options), env.reset(numbers[0])
    actions = np.float32([[-3], [0.25], [1]]) if env.num_actions == 1 else range(env.num_actions)
    for at in range(len(key.states["spread"])):
        parts = {name: int(part[at]) for name, part in key.states.items()}
        state = start._replace(parts={name: np.int32(part) for name, part in parts.items()})
        for action in actions:
            _, _, rewards, over, _, info = jax.device_get(step(numbers, state, action, params))
            final = info["final_observation"]
            table = np.column_stack([rewards, over, *jax.tree.leaves(final)])
            starts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
            results = Counter()
            for i, count in zip(starts, np.diff(starts, append=len(table)), strict=True):
                result = plain(row(final, i)), round(float(rewards[i]), 4), bool(over[i])
                results[result] += count / len(numbers)
            expected = numpy_transitions(env_id, options, parts, action)
            assert dict(results) == pytest.approx(expected, abs=0.002)
            seen = row(key.observations, at)
            lost = key.q(seen, key.best_action(seen)) - key.q(seen, action)
            assert info["regret"][0] == pytest.approx(lost, abs=1e-6)


def play(env, params, tables, steps):
    """Random play: arrays by step and table, of what was seen and done, and what came of it."""

    def step(carried, key):
        (seen, state), (act, deal) = carried, jax.random.split(key)
        action = env.action_space(params).sample(act)
        following, state, *results = env.step(deal, state, action, params)
        return (following, state), (seen, action, *results)

    def table(key):
        start, rest = jax.random.split(key)
        return jax.lax.scan(step, env.reset(start, params), jax.random.split(rest, steps))[1]

    return jax.device_get(jax.jit(jax.vmap(table, out_axes=1))(jax.random.split(KEY, tables)))


@pytest.mark.parametrize(
    ("env_id", "options"), [("RedDogShoe-v0", {"penetration": 1}), ("RedDogShoeFlat-v0", {})]
)
def test_a_shoe_replays_in_the_numpy_game_with_the_keys_regret(env_id, options):
    env, params = make(env_id, **options)
    played, key = play(env, params, 8, 27), reddog_env.solve(env_id, **options)
    numpy_env = gym.make(env_id, **options)
    for table in range(8):
        seen, actions, rewards, over, _, info = row(played, (slice(None), table))
        hands, cards = range(over.argmax() + 1), []
        for hand in hands:
            before = env.game.state_of(row(seen, hand))
            after = env.game.state_of(row(info["final_observation"], hand))
            gone = before["unseen"] - after["unseen"]
            if not over[hand]:
                np.subtract.at(gone, [after["low"], after["high"]], 1)
            cards += [before["low"], before["high"], *np.flatnonzero(gone)]
        shown, _ = numpy_env.reset(options={"cards": [int(card) + 2 for card in cards]})
        for hand in hands:
            assert plain(shown) == plain(row(seen, hand))
            values = key.q(shown)
            assert info["regret"][hand] == pytest.approx(
                values.max() - values[actions[hand]], abs=1e-6
            )
            shown, reward, ended, *_ = numpy_env.step(actions[hand])
            assert (reward, ended) == (rewards[hand], over[hand])
        assert plain(shown) == plain(row(info["final_observation"], hand))
        assert env.game.state_of(row(seen, hand + 1))["unseen"].sum() == 50


@pytest.mark.parametrize(("env_id", "options"), PAYTABLES)
def test_each_episode_draws_a_paytable_which_is_shown_paid_and_graded(env_id, options):
    (env, params), key = make(env_id, **options), reddog_env.solve(env_id, **options)
    *steps, info = jax.tree.map(np.concatenate, play(env, params, 2000, 6))
    seen, actions, rewards, over, _ = steps
    assert env.observation_space(params).contains(row(seen, 0))
    rows = key.index(seen)
    np.testing.assert_equal(seen, row(key.observations, rows))
    values = key.q(seen)
    assert info["regret"] == pytest.approx(values.max(axis=1) - key.q(seen, actions), abs=1e-6)

    before, after = row(key.states, rows), key.game.state_of(info["final_observation"])
    assert (before["payouts"] == after["payouts"]).all()
    numbers = before["paytable"] - options["first_paytable"]
    old, new, ended = numbers[:-2000], numbers[2000:], over[:-2000]
    assert (old == new)[~ended].all()
    assert stats.chisquare(np.bincount((3 * old + new)[ended], minlength=9)).pvalue > 0.001
    assert stats.chisquare(np.bincount(numbers[:2000], minlength=3)).pvalue > 0.001

    if "chips" in before:
        stakes = np.minimum(options["ante"] + actions, before["chips"])
        wins = np.minimum(after["chips"], options["goal"]) - before["chips"]
        shown = after["chips"] < options["goal"]  # A flat id hides the chips beyond the goal.
    else:
        stakes, wins, shown = 1 + actions / 4, rewards, True
    at = np.flatnonzero((before["spread"] % 12 > 0) & shown)
    odds, paid = (wins / stakes)[at], before["payouts"][at, before["spread"][at] - 1]
    assert ((odds == paid) | (odds == -1)).all()
    assert len(set(odds)) > 3


def test_a_shoes_first_hand_has_the_chances_of_physical_cards():
    seen, _, _, _, _, info = play(*make("RedDogShoe-v0"), 200_000, 1)
    after = row(info["final_observation"], 0)
    gone = seen["unseen"][0] - after["unseen"] - np.eye(13)[[after["low"], after["high"]]].sum(0)
    dealt = np.stack([seen["low"][0], seen["high"][0], gone.argmax(axis=1)], axis=1) + 2
    exact = Counter()
    for (a, b, c), chance in truth.triples(1).items():
        exact[min(a, b), max(a, b), 2 if abs(a - b) == 1 else c] += float(chance)
    counts = Counter(map(tuple, dealt.tolist()))
    expected = np.array(list(exact.values())) * len(dealt)
    assert stats.chisquare([counts[cards] for cards in exact], expected).pvalue > 0.001


@pytest.mark.parametrize(("env_id", "options"), [*LISTED, *PAYTABLES, ("RedDogBankroll-v0", {})])
def test_regret_and_its_gradient_are_the_graders(env_id, options):
    env, _ = make(env_id, **options)
    key = reddog_env.solve(env_id, **options)
    assert plain(env.observations) == plain(key.observations)
    logits = np.random.default_rng(0).normal(size=key.q(key.observations).shape)
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    policy = reddog_env.stochastic(lambda batch: chances[places(key, batch)], batched=True)
    regret, gradient = jax.jit(jax.value_and_grad(lambda x: env.regret(jax.nn.softmax(x))))(logits)
    assert regret == pytest.approx(reddog_env.grade(policy, env_id, **options).regret, rel=1e-5)
    exact = reddog_env.evaluate(policy, env_id, **options).gradient
    np.testing.assert_allclose(-gradient, exact, atol=1e-5 * abs(exact).max())
    assert env.regret(np.eye(env.num_actions)[key.best_action(key.observations)]) == 0


def places(key, batch):
    return key.index(batch)


@pytest.mark.parametrize(("env_id", "options"), CONTINUOUS)
def test_regret_of_box_actions_is_the_graders(env_id, options):
    (env, _), key = make(env_id, **options), reddog_env.solve(env_id, **options)
    actions = np.linspace(-1.2, 1.2, 13)[:, None]

    def graded(actions):
        policy = reddog_env.batched(lambda batch: actions[places(key, batch)])
        return reddog_env.grade(policy, env_id, **options).regret

    regret, gradient = jax.jit(jax.value_and_grad(env.regret))(actions)
    assert regret == pytest.approx(graded(actions), rel=1e-5)
    nudge = 1e-6 * np.eye(13)[:, [8]]
    slope = (graded(actions + nudge) - graded(actions - nudge)) / 2e-6
    assert gradient[8, 0] == pytest.approx(slope, rel=1e-4)


def test_the_regret_in_infos_adds_up_to_the_policys():
    env, params = make("RedDogBankroll-v0", **VISIT)
    *_, over, _, info = play(env, params, 50_000, 3)
    first_visit = over.cumsum(axis=0) - over == 0
    paid = (info["regret"] * first_visit).sum(axis=0)
    exact = reddog_env.grade("random", "RedDogBankroll-v0", **VISIT).regret
    assert paid.mean() == pytest.approx(exact, abs=4 * float(stats.sem(paid)))


def test_a_lower_time_limit_truncates_and_resets():
    env, params = make("RedDogBankroll-v0", chips=20, goal=400)
    seen, _, _, over, cut, info = play(env, params.replace(max_steps_in_episode=2), 4, 3)
    assert not over.any()
    assert cut.tolist() == [[False] * 4, [True] * 4, [False] * 4]
    assert (info["final_observation"]["hands_left"][1] == 18).all()
    assert (seen["hands_left"][2] == 20).all()
    assert (info["truncated"] == cut).all()
    assert not info["terminated"].any()


@pytest.mark.parametrize("legacy", [False, True])
def test_step_env_does_not_reset(legacy):
    env, params = make("RedDogBankroll-v0", legacy=legacy, goal=400, hands=2)
    seen, start = env.reset_env(KEY, params)
    assert seen == env.get_obs(start) == env.reset(KEY)[0]
    _, state, _, over, _ = env.step_env(KEY, start, 0, params.replace(max_steps_in_episode=1))
    assert over == legacy  # Only gymnax 0.0.9 counts the time limit.
    seen, state, _, over, info = env.step_env(KEY, state, 0, params)
    assert over
    assert info["terminated"]
    assert (seen["hands_left"], state.time) == (0, 2)
    assert seen == env.get_obs(state, params)


def test_a_dict_space_is_gymnaxs_own_and_fits_the_observations():
    gymnax_spaces = pytest.importorskip("gymnax.environments.spaces")  # `make oldest` lacks it.
    env, params = make("RedDogBankroll-v0")
    space, (seen, _) = env.observation_space(params), env.reset(KEY)
    assert isinstance(space, gymnax_spaces.Dict)
    assert space.contains(seen)
    assert not space.contains(seen | {"spread": jnp.int32(13)})
    assert jax.tree.structure(space.sample(KEY)) == jax.tree.structure(seen)


def test_another_games_params_are_refused():
    (env, _), (_, params) = make(), make(decks=6)
    for reset in (env.reset, env.reset_env):
        with pytest.raises(ValueError, match="another game"):
            jax.jit(reset)(KEY, params)
    for step in (env.step, env.step_env):
        with pytest.raises(ValueError, match="another game"):
            jax.jit(step)(KEY, env.reset(KEY)[1], 4, params)


def test_legacy_gives_five_values():
    env, params = make(legacy=True)
    _, _, _, done, info = env.step(KEY, env.reset(KEY, params)[1], 4, params)
    assert done
    assert info["discount"] == 0


@pytest.mark.parametrize(
    ("env_id", "action"),
    [
        ("RedDog-v0", 5),
        ("RedDogBankroll-v0", -1),
        ("RedDogShoe-v0", 99),
        ("InBetweenContinuous-v0", np.nan),
    ],
)
def test_an_action_that_is_not_offered_earns_nan(env_id, action):
    env, _ = make(env_id)
    _, _, reward, *_, info = jax.jit(env.step)(KEY, env.reset(KEY)[1], action)
    assert np.isnan([reward, info["regret"]]).all()


def test_what_is_no_policy_gets_no_regret():
    env, _ = make()
    assert np.isnan([env.regret(np.zeros((13, 5))), env.regret(np.ones((13, 5)))]).all()
    with pytest.raises(ValueError, match=r"shape \(13, 5\)"):
        env.regret(np.full(5, 0.2))
    with pytest.raises(ValueError, match="one integer, not float32"):
        env.step(KEY, env.reset(KEY)[1], jnp.float32(1))
    with pytest.raises(ValueError, match="too many states"):
        make("RedDogShoe-v0")[0].regret(np.ones((13, 5)))


@pytest.mark.parametrize(
    ("env_id", "options", "name"),
    [
        ("RedDogMemory-v0", {}, "RedDogMemory-v0"),
        ("RedDogCounterFlat-v0", {}, "RedDogCounterFlat-v0"),
        ("RedDogBankrollPaytables-v0", {"num_paytables": 1200}, "at most 1,199"),
        ("RedDog-v0", {"render_mode": "ansi"}, "render_mode"),
    ],
)
def test_what_is_not_offered_is_refused_by_name(env_id, options, name):
    with pytest.raises(ValueError, match=name):
        make(env_id, **options)


@pytest.mark.parametrize(
    "env_id", ["RedDogShoe-v0", "RedDogPaytables-v0", "InBetweenContinuousFlat-v0"]
)
def test_without_gymnax_the_spaces_sample_and_contain(env_id, monkeypatch):
    monkeypatch.setattr(spaces, "find_spec", lambda name: None)
    env, _ = make(env_id)
    seen, actions = env.observation_space(), env.action_space()
    assert isinstance(actions, spaces.Space)
    assert seen.contains(env.reset(KEY)[0])
    assert seen.contains(seen.sample(KEY))
    assert actions.contains(actions.sample(KEY))
    assert not actions.contains(jnp.array(7))


def test_a_step_makes_no_call_to_the_host():
    env, _ = make("RedDogBankrollFlat-v0")
    assert "callback" not in str(jax.make_jaxpr(env.step)(KEY, env.reset(KEY)[1], 0))


def test_the_rest_of_the_package_does_not_load_jax():
    code = "import sys, reddog_env; reddog_env.grade('seven'); sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
