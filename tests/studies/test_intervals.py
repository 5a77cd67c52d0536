import numpy as np
import pytest
from scipy import stats

from dyna_sim.results.statistics.intervals import bootstrap, student

SAMPLES = 2000
MARGIN = 4 * np.sqrt(0.95 * 0.05 / SAMPLES)


def coverage(estimates, truth):
    _, low, high = estimates
    return np.mean((low <= truth) & (truth <= high))


@pytest.mark.parametrize("runs", [3, 5, 10, 30, 1500])
def test_the_interval_of_the_mean_covers_it(runs):
    samples = np.random.default_rng(runs).normal(7, 2, (SAMPLES if runs < 1000 else 500, runs))
    assert coverage(bootstrap(samples), 7) == pytest.approx(
        0.95, abs=MARGIN * np.sqrt(SAMPLES / len(samples))
    )


@pytest.mark.parametrize("statistic", ["median", "iqm"])
def test_robust_intervals_cover_the_centre(statistic):
    samples = np.random.default_rng(1).standard_t(3, (SAMPLES, 30))
    assert coverage(bootstrap(samples, statistic), 0) == pytest.approx(0.95, abs=MARGIN)


@pytest.mark.parametrize("runs", [7, 40])
@pytest.mark.parametrize(
    ("statistic", "reference"),
    [("mean", np.mean), ("median", np.median), ("iqm", lambda x, axis: stats.trim_mean(x, 0.25, axis))],
)
def test_it_is_scipys_percentile_bootstrap_widened(statistic, reference, runs):
    sample = np.random.default_rng(2).exponential(size=runs)
    estimate, low, high = (each[0] for each in bootstrap(sample[None], statistic))
    expected = stats.bootstrap([sample], reference, method="percentile", rng=0).confidence_interval
    widening = stats.t.ppf(0.975, runs - 1) / 1.959964 * np.sqrt(runs / (runs - 1))
    assert estimate == pytest.approx(reference(sample, axis=0))
    narrowed = estimate + (np.array([low, high]) - estimate) / widening
    assert narrowed == pytest.approx(expected, abs=0.1 * (expected.high - expected.low))


def test_students_interval_skips_missing_runs():
    _, low, high = student(np.array([[1, 4, np.nan, 6, 2]]))
    assert (low[0], high[0]) == pytest.approx(stats.ttest_1samp([1, 4, 6, 2], 0).confidence_interval())


@pytest.mark.parametrize("interval", [bootstrap, student])
def test_one_run_has_no_interval_and_equal_runs_have_no_width(interval):
    assert np.array_equal(np.ravel(interval(np.array([[3.0]]))), [3, np.nan, np.nan], equal_nan=True)
    assert np.ravel(interval(np.full((1, 6), 3.0))).tolist() == [3, 3, 3]
