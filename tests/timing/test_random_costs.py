"""Random costs, against theory. Bounds are four standard errors."""

import math

import numpy as np
import pytest
from scipy import stats

import dyna_sim as ds
from tests.timing.cases import timed

EXPONENTIAL = {"kind": "exponential", "mean": "3ms"}
LOG_VARIANCE = math.log(1.25)


def assert_moments(sample, law):
    mean, variance, kurtosis = law.stats(moments="mvk")
    assert abs(sample.mean() - mean) < 4 * math.sqrt(variance / len(sample))
    assert abs(sample.var(ddof=1) - variance) < 4 * variance * math.sqrt((kurtosis + 2) / len(sample))


def milliseconds(result, kind):
    rows = result.events[result.events.kind == kind]
    return ((rows.end - rows.start) * 1e3).round(6).to_numpy()


@pytest.mark.parametrize(
    ("cost", "law"),
    [
        (EXPONENTIAL, stats.expon(scale=3)),
        (
            {"kind": "lognormal", "mean": "2ms", "cv": 0.5},
            stats.lognorm(math.sqrt(LOG_VARIANCE), scale=2 * math.exp(-LOG_VARIANCE / 2)),
        ),
        ({"kind": "uniform", "low": "1ms", "high": "4ms"}, stats.uniform(1, 3)),
        (
            {"kind": "empirical", "samples": [1, 1, 2, 8], "unit": "ms"},
            stats.rv_discrete(values=([1, 2, 8], [0.5, 0.25, 0.25])),
        ),
    ],
    ids=["exponential", "lognormal", "uniform", "empirical"],
)
def test_each_distribution_has_its_moments(cost, law):
    result = ds.run(timed(costs={"decide": cost}, schedule={"k": 0}, stop={"steps": 20_000}, log=["events"]))
    assert_moments(milliseconds(result, "decide"), law)


@pytest.mark.parametrize("preempt", ["resume", "restart"])
def test_exponential_backups_complete_as_a_poisson_process(preempt):
    """They have no memory, so a restart loses nothing. The planner has 99 gaps of 10 ms."""
    schedule = {"kind": "background", "preempt": preempt}
    scenario = timed(schedule=schedule, stop={"steps": 100}, runs=3000, log=[])
    backups = ds.run(scenario.override({"costs.backup": EXPONENTIAL}), jobs=1).runs.backups
    assert_moments(backups, stats.poisson(990 / 3))


@pytest.mark.parametrize("changed", ["step", "decide", "learn", "backup"])
@pytest.mark.parametrize("cost", ["1ms", {"kind": "uniform", "low": "1ms", "high": "2ms"}], ids=str)
def test_changing_one_cost_leaves_the_draws_of_the_others_alone(changed, cost):
    kinds = {"step": "step", "decide": "decide", "learn": "learn", "backup": "plan"}
    costs = dict.fromkeys(kinds, EXPONENTIAL)
    before, after = (
        ds.run(timed(costs=each, stop={"steps": 50})) for each in (costs, costs | {changed: cost})
    )
    for name, kind in kinds.items():
        assert np.array_equal(milliseconds(before, kind), milliseconds(after, kind)) == (name != changed)
    assert not np.array_equal(milliseconds(before, "decide"), milliseconds(before, "learn"))
