"""95% intervals. Each function takes a row for each sample and a column for each run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

Floats = NDArray[np.float64]
Estimates = tuple[Floats, Floats, Floats]
"""The estimate, and the two ends of its interval. With one run the ends are NaN."""

TAIL = 0.025
_RESAMPLES = 2000
_MOST_DRAWS = 1000
_SAMPLES_AT_ONCE = 500


def student(samples: Floats, tail: float = TAIL) -> Estimates:
    """The mean and Student's t interval. NaN stands for a run that has no value."""
    runs = np.isfinite(samples).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(samples, axis=1) / runs
        variance = np.nansum((samples - mean[:, None]) ** 2, axis=1) / (runs - 1)
        margin = -special.stdtrit(runs - 1, tail) * np.sqrt(variance / runs)
    return mean, mean - margin, mean + margin


def _middle(cut: Callable[[int], int]) -> Callable[[int], slice]:
    return lambda size: slice(cut(size), size - cut(size))


STATISTICS = {
    "mean": _middle(lambda size: 0),
    "median": _middle(lambda size: (size - 1) // 2),
    "iqm": _middle(lambda size: size // 4),
}
"""Each is the mean of a slice of the sorted values."""


def bootstrap(samples: Floats, statistic: str = "mean") -> Estimates:
    """A percentile bootstrap, widened as Student's t widens the normal interval.

    Without that, it covers only about 84% with 5 runs. The same values always give the same interval.
    """
    runs = samples.shape[1]
    ordered, draws = np.sort(samples, axis=1), min(runs, _MOST_DRAWS)
    estimate = ordered[:, STATISTICS[statistic](runs)].mean(axis=1)
    if runs == 1:
        return estimate, estimate * np.nan, estimate * np.nan
    weights = _resampling(runs, draws, STATISTICS[statistic](draws))
    centred = ordered - estimate[:, None]
    ends = [
        np.quantile(weights @ centred[at : at + _SAMPLES_AT_ONCE].T, [TAIL, 1 - TAIL], axis=0)
        for at in range(0, len(centred), _SAMPLES_AT_ONCE)
    ]
    widening = special.stdtrit(runs - 1, TAIL) / special.ndtri(TAIL) * np.sqrt(draws / (runs - 1))
    low, high = estimate + widening * np.hstack(ends)
    return estimate, low, high


def _resampling(runs: int, draws: int, kept: slice) -> sparse.csr_array:
    """Each resample's statistic as weights on the sorted values, so that one product serves all arms."""
    ranks = np.sort(np.random.default_rng(0).integers(runs, size=(_RESAMPLES, draws)), axis=1)[:, kept]
    starts = np.arange(_RESAMPLES + 1) * ranks.shape[1]
    weights = np.full(ranks.size, 1 / ranks.shape[1])
    return sparse.csr_array((weights, ranks.ravel(), starts), shape=(_RESAMPLES, runs))
