"""An estimate's standard errors, against textbook formulas and the scatter of many estimates."""

import numpy as np
import pytest
from scipy import stats

from reddog_env import grade
from reddog_env.keys.counting import Moments

SHOE = "RedDogShoe-v0"


def test_moments_added_in_batches_are_those_of_the_whole_sample():
    rng = np.random.default_rng(0)
    below = rng.normal(10, 1, 60)
    above = 3 * below + rng.normal(5, 1, 60)
    moments = Moments()
    for batch in np.split(np.arange(60), [7, 30]):
        moments.add({"above": above[batch], "below": below[batch]})
    assert (moments.count, moments.mean("above")) == (60, pytest.approx(above.mean()))
    assert moments.stderr(above=1) == pytest.approx(stats.sem(above))
    assert moments.stderr(above=1, below=-2) == pytest.approx(stats.sem(above - 2 * below))
    leaving_one_out = (above.sum() - above) / (below.sum() - below)
    ratio, error = moments.ratio("above", "below")
    assert ratio == pytest.approx(above.sum() / below.sum())
    assert error == pytest.approx(59**0.5 * leaving_one_out.std(), rel=0.02)  # The jackknife.


def test_a_figure_that_never_varies_has_no_error():
    moments = Moments()
    moments.add({"same": np.full(7, 0.1)})
    assert moments.stderr(same=1) == pytest.approx(0, abs=1e-8)


@pytest.fixture(scope="module")
def estimates():
    """Never raising loses most where the best play wins most, so the errors are correlated."""
    return [grade("never", SHOE, episodes=400, seed=seed, penetration=0.4) for seed in range(100)]


@pytest.mark.parametrize(
    ("figure", "error"),
    [
        ("regret", "stderr"),
        ("value", "value_stderr"),
        ("regret_per_hand", "stderr_per_hand"),
        ("gain", "gain_stderr"),
        ("share", "share_stderr"),
    ],
)
def test_each_stated_error_is_the_scatter_over_seeds(estimates, figure, error):
    fields = [vars(one) | vars(one.counting) for one in estimates]
    figures, errors = (np.array([one[name] for one in fields]) for name in (figure, error))
    assert errors.mean() == pytest.approx(figures.std(ddof=1), rel=0.2)
    assert np.mean(abs(figures - figures.mean()) < 1.96 * errors) > 0.88
