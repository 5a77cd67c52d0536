"""The tape changes nothing: runs agree with a model that has one event for each backup."""

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import dyna_sim as ds
from tests.timing.cases import PACES, SCHEDULES, examples, scenarios
from tests.timing.naive import NaiveRun

TIMES = ["time", "actor_time", "planner_time", "other_time", "idle_time"]


def in_ns(seconds):
    return np.rint(seconds * 1e9)


def rows(frame, *columns):
    frame = frame[list(columns)].copy()
    for column in {"time", "latency"} & set(columns):
        frame[column] = in_ns(frame[column])
    return [tuple(None if value != value else value for value in row) for row in frame.to_numpy().tolist()]


def happenings(events, tick):
    """When each decision, learning, step, miss and change took effect. A row may hold several misses."""
    happened = []
    for event in events[events.outcome == "done"].itertuples():
        if event.kind == "miss":
            happened += [(in_ns(event.start) + tick * n, "miss") for n in range(int(event.value))]
        elif event.kind in ("decide", "learn", "step", "change"):
            happened.append((in_ns(event.end), event.kind))
    return happened


def assert_agrees(scenario, result, run):
    setup = scenario.arm().setup
    naive = NaiveRun(setup, run).simulate()
    runs, events, steps, backups, values = (
        frame[frame.run == run]
        for frame in (result.runs, result.events, result.steps, result.backups, result.values)
    )
    happened = happenings(events, setup.costs.step)
    for each in happened, naive.happened:  # consecutive misses are logged together, after the last of them
        each.sort(key=lambda happening: happening[1] == "miss")
    assert happened == naive.happened
    assert rows(steps, "time", "state", "action", "reward", "next_state", "backups", "latency") == naive.steps
    assert steps.fallback.tolist() == [step[-1] is None for step in naive.steps]
    assert rows(backups, "time", "step", "state", "action") == [backup[:4] for backup in naive.backups]
    assert backups.error.tolist() == pytest.approx([backup[4] for backup in naive.backups])
    assert values.value.tolist() == pytest.approx(naive.agent.learner.tables()["q"].ravel())
    totals = runs.iloc[0]
    assert {name: in_ns(totals[name]) for name in TIMES} == {name: naive.totals[name] for name in TIMES}
    assert (totals.missed_ticks, totals.episodes) == (naive.totals["missed_ticks"], naive.totals["episodes"])
    assert (totals.steps, totals.backups) == (len(naive.steps), len(naive.backups))
    assert totals.stopped_by == naive.stopped_by


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("kind", ["fixed", "random", "sweeping", "expected"])
@examples(8)
@given(data=st.data())
def test_runs_agree_with_the_naive_model(kind, schedule, pace, data):
    sweeping = kind in ("sweeping", "expected")
    scenario = data.draw(scenarios(schedule, pace, random=kind != "fixed", sweeping=sweeping))
    if kind == "expected":  # with slip, sweeping makes expected backups, and pays for each successor
        scenario = scenario.override({"world.slip": 0.4, "agent.search.threshold": 0.05})
    note(scenario.to_toml())
    result = ds.run(scenario, jobs=1)
    for run in range(scenario.runs):
        assert_agrees(scenario, result, run)
