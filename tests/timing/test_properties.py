"""What holds of every run, whatever its timing."""

from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import dyna_sim as ds
from tests.timing.cases import FRAMES, PACES, SCHEDULES, examples, scenarios

ACCOUNTS = ["actor_time", "planner_time", "other_time"]


def for_any_timing(test):
    @pytest.mark.parametrize("pace", PACES)
    @pytest.mark.parametrize("schedule", SCHEDULES)
    @examples(4)
    @given(data=st.data())
    def checked(schedule, pace, data):
        scenario = data.draw(
            scenarios(schedule, pace, data.draw(st.booleans()), sweeping=data.draw(st.booleans()))
        )
        note(scenario.to_toml())
        test(scenario)

    checked.check = test
    return checked


def assert_same_frames(result, expected, run):
    for name in ["runs", *FRAMES]:
        frames = [getattr(each, name) for each in (result, expected)]
        frames = [frame[frame.run == run].reset_index(drop=True) for frame in frames]
        frames = [frame.astype(dict.fromkeys(frame.select_dtypes("category"), str)) for frame in frames]
        pd.testing.assert_frame_equal(*frames, check_exact=True, obj=name)


def assert_accounts_hold(result, processors):
    for totals in result.runs.itertuples():
        events = result.events[result.events.run == totals.run]
        work = events[events.processor.notna()]
        account = work.process.astype(str).where(work.process.isin(["actor", "planner"]), "other") + "_time"
        logged = (work.end - work.start).groupby(account).sum().reindex(ACCOUNTS, fill_value=0)
        assert logged.tolist() == pytest.approx([getattr(totals, name) for name in ACCOUNTS], abs=1e-12)
        assert totals.idle_time >= 0
        assert logged.sum() + totals.idle_time == pytest.approx(totals.time * processors, abs=1e-12)
        assert events.backups.sum() == totals.backups
        assert (events.kind == "step").sum() == totals.steps
        assert events.value[events.kind == "miss"].sum() == totals.missed_ticks
        assert ((events.start >= 0) & (events.start <= events.end) & (events.end <= totals.time)).all()
        assert work.processor.between(0, processors - 1).all()
        for _, held in work.sort_values(["start", "end"]).groupby("processor"):
            assert np.all(held.start.to_numpy()[1:] >= held.end.to_numpy()[:-1])


@for_any_timing
def test_processor_time_is_conserved_and_no_two_holders_overlap(scenario):
    assert_accounts_hold(ds.run(scenario, jobs=1), scenario.arm().setup.schedule.processors)


def look_at(sim):
    return sim.values, sim.steps, sim.backups, sim.state, sim.now


def clock_watcher(sim):
    while True:
        yield sim.timeout("2ns")
        look_at(sim)


def step_watcher(sim, seen):
    while True:
        yield sim.next_step()
        look_at(sim)
        seen.append(sim.steps)


@for_any_timing
def test_a_timeline_of_its_own_stepping_and_reading_alter_no_frame(scenario):
    expected = ds.run(scenario, jobs=1)
    assert_same_frames(ds.Simulation(scenario, run=0).run(), expected, 0)

    sim, seen = ds.Simulation(scenario, run=1), []
    sim.process(clock_watcher)
    sim.process(step_watcher, seen=seen)
    for stride in cycle([1, 3, 1, 2]):
        before = sim.steps
        sim.step(stride)
        look_at(sim)
        if sim.ended:
            break
        assert sim.steps == before + stride
    assert_same_frames(sim.run(), expected, 1)
    assert seen == list(range(1, sim.steps + 1))
