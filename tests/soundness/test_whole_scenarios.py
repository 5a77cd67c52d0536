import copy

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dyna_sim as ds
from tests.soundness.scenarios import SEEDED, scenarios

LOG = ["progress", "episodes", "steps", "events", "backups"]


def accepted(keys):
    try:
        return ds.Scenario(**keys)
    except ds.ScenarioError:
        return None


def assert_frames_agree(result, run):
    total = result.runs.iloc[run]
    progress, episodes, steps, events, backups = (result.frame(name).query(f"run == {run}") for name in LOG)
    worked = events.dropna(subset="processor")
    spent = (worked["end"] - worked["start"]).groupby(worked["process"], observed=True).sum()
    times = total[["actor_time", "planner_time", "other_time"]].astype(float)
    np.testing.assert_allclose(spent.reindex(["actor", "planner", "load"], fill_value=0), times, atol=1e-9)

    schedule = result.manifest.settings()["schedule"]
    processors = 1 + (schedule.get("cores") or schedule.get("extra_cores") or 0)
    assert total["idle_time"] >= 0
    assert np.isclose(times.sum() + total["idle_time"], total["time"] * processors)
    assert (events["end"] <= total["time"]).all()

    assert len(steps) == episodes["steps"].sum() == (events["kind"] == "step").sum() == total["steps"]
    assert len(backups) == episodes["backups"].sum() == events["backups"].sum() == total["backups"]
    assert (episodes["ended"] != "unfinished").sum() == total["episodes"]
    assert events["value"][events["kind"] == "miss"].sum() == total["missed_ticks"]
    np.testing.assert_allclose([steps["reward"].sum(), episodes["reward"].sum()], total["reward"])
    assert (
        progress.iloc[-1][["step", "time", "backups"]].tolist()
        == total[["steps", "time", "backups"]].tolist()
    )
    assert backups["time"].is_monotonic_increasing


def assert_same_run(one, many, run):
    for name in many.manifest.frames:
        expected = many.frame(name).query(f"run == {run}").reset_index(drop=True)
        pd.testing.assert_frame_equal(one.frame(name), expected, check_categorical=False, check_dtype=False)


@settings(SEEDED, max_examples=100)
@given(scenarios)
def test_a_valid_scenario_ends_with_frames_that_agree(keys):
    scenario = accepted(keys | {"log": LOG})
    assume(scenario)
    result = ds.run(scenario, jobs=1)
    assert_frames_agree(result, 1)
    assert_same_run(result.replay(run=1, log=result.manifest.frames), result, 1)
    assert_same_run(ds.Simulation(scenario, run=1).run(), result, 1)


def places(table, path=()):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        yield (*path, key)
        if isinstance(value, dict | list):
            yield from places(value, (*path, key))


ODD = [
    -1,
    0,
    2.5,
    True,
    "",
    "x",
    "-1ms",
    "1e99",
    10**30,
    float("nan"),
    float("inf"),
    [],
    [[]],
    [1],
    {},
    {"x": 1},
]


@settings(SEEDED, max_examples=400)
@given(scenarios, st.data())
def test_a_scenario_with_an_odd_value_is_accepted_or_gets_a_one_line_scenario_error(keys, data):
    keys = copy.deepcopy(keys) | {"arms": {"a": {"seed": 1}}, "sweep": {"costs.learn": [0]}, "log": ["steps"]}
    *parents, last = data.draw(st.sampled_from(list(places(keys))))
    table = keys
    for parent in parents:
        table = table[parent]
    table[last] = data.draw(st.sampled_from(ODD))
    try:
        assert ds.Scenario(**keys).arms
    except ds.ScenarioError as error:
        assert "\n" not in str(error)
