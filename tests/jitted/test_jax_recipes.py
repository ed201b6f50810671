"""The recipes that train inside one `jit`."""

from pathlib import Path


def test_a_hundred_seeds_end_optimal(recipe):
    regrets = recipe("jax_seeds")["regrets"]
    assert len(regrets) == 100
    assert regrets[:, 0].mean() > 0.001
    assert (regrets[:, -1] == 0).sum() >= 95
    assert Path("seeds.png").exists()


def test_rejax_learns_and_reports_exact_regret(recipe):
    first, *_, last = recipe("rejax_ppo")["regrets"]
    assert first > 0.05
    assert last < 0.005
