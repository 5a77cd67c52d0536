"""Users' own SimPy processes."""

import runpy
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import simpy
from click.testing import CliRunner

import dyna_sim as ds
from dyna_sim.cli import main
from dyna_sim.engine import workers
from dyna_sim.timing import watchdog
from tests.timing.cases import PACES, timed
from tests.timing.test_properties import assert_accounts_hold, assert_same_frames
from tests.timing.test_rules import intervals

STOPS = [{"steps": 5}, {"time": "1s"}, {"episodes": 3}]
SENSOR = """
def sensor(sim, cost="1ms", fails_at=None):
    while True:
        yield sim.timeout(sim.random.exponential(0.005))
        yield sim.compute(cost, kind="read")
        sim.log("steps", 1 / (sim.steps != fails_at))
"""


def run_with(*processes, **keys):
    return ds.run(timed(processes=list(processes), **{"schedule": {"k": 0}} | keys), jobs=1)


def test_a_process_that_computes_periodically_is_the_same_as_load():
    def camera(sim):
        for number in range(1, 100):
            yield sim.compute("2ms")
            yield sim.env.timeout(number * 7_000_000 - sim.env.now)

    schedule = {"kind": "background"}
    load = [{"name": "camera", "every": "7ms", "cost": "2ms"}]
    assert_same_frames(run_with(camera, schedule=schedule), run_with(load=load, schedule=schedule), 0)


def test_a_process_reads_the_agent_as_of_now():
    def reader(sim):
        yield sim.timeout("20ms")
        for _ in range(4):
            sim.log("backups", sim.backups)
            yield sim.timeout("1ms")

    events = run_with(reader, schedule={"kind": "background"}).events
    assert events.value[events.process == "reader"].tolist() == [2, 2, 2, 3]  # it plans from 14 ms on


def test_a_process_changes_the_world_for_the_next_step():
    def door(sim):
        while sim.steps < 3:
            yield sim.next_step()
        sim.change(map="S#G\n###")

    scheduled = {"map": "S.G\n...", "changes": [{"after_step": 3, "map": "S#G\n###"}]}
    results = run_with(door, stop={"steps": 40}), run_with(world=scheduled, stop={"steps": 40})
    assert_same_frames(*results, 0)


def holder(name, at, duration, priority):
    def hold(sim):
        yield sim.timeout(at)
        with sim.request(priority, kind=name) as turn:
            yield turn
            yield sim.timeout(duration)

    return hold


def test_a_free_processor_goes_to_the_most_urgent_request_of_the_instant():
    result = run_with(holder("mild", "2ms", "1ms", 5), holder("urgent", "2ms", "3ms", -5))
    assert (intervals(result, "urgent"), intervals(result, "mild")) == ([(2, 5, "done")], [(5, 6, "done")])
    assert_accounts_hold(result, 1)


def test_a_queued_request_does_not_block_a_preempting_one_and_a_hold_is_protected():
    result = run_with(holder("mild", "11.2ms", "3ms", 5), holder("urgent", "12ms", "1ms", -5))
    assert intervals(result, "urgent") == [(12, 13, "done")]
    result = run_with(holder("mild", "10ms", "3ms", 5), holder("urgent", "12ms", "1ms", -5))
    assert (intervals(result, "mild"), intervals(result, "urgent")) == (
        [(10, 13, "done")],
        [(13, 14, "done")],
    )


def test_work_is_not_preempted_at_the_instant_that_it_completes():
    result = run_with(holder("urgent", "13ms", "1ms", -5))
    assert intervals(result, "learn")[0] == (11, 13, "done")


def test_an_interrupt_calls_work_off():
    def impatient(sim):
        yield sim.timeout("9ms")
        job = sim.compute("1s")
        yield job | sim.timeout("3ms")
        job.interrupt()

    result = run_with(impatient)
    assert intervals(result, "work") == [(9, 12, "unfinished")]
    assert intervals(result, "learn")[0] == (12, 14, "done")
    assert_accounts_hold(result, 1)


def test_simpy_resources_and_child_processes_work_and_a_caught_error_is_no_failure():
    def child(sim, store):
        yield store.put(7)
        raise KeyError

    def parent(sim):
        store = simpy.Store(sim.env)
        with pytest.raises(KeyError):
            yield sim.env.process(child(sim, store))
        sim.log("got", (yield store.get()))

    assert run_with(parent).events.query("kind == 'got'").value.tolist() == [7]


def test_the_clock_stays_a_python_integer():
    sim = ds.Simulation(timed())
    sim.env.timeout(np.int64(5))
    sim.timeout(1e-12)
    sim.env.run(np.int64(7))
    assert (type(sim.env.now), sim.env.now) == (int, 7)
    with pytest.raises(ValueError, match="whole nanoseconds"):
        sim.env.timeout(0.5)


@pytest.mark.parametrize("stop", STOPS, ids=str)
@pytest.mark.parametrize("by_env", [False, True])
def test_a_process_ends_with_the_run_and_its_open_work_is_logged(stop, by_env):
    seen = []

    def endless(sim):
        try:
            while True:
                yield sim.compute("3ms", priority=1)
                seen.append(sim.env.now / 1e9)
        finally:
            seen.append("closed")

    sim = ds.Simulation(timed(stop=stop, processes=[endless]))
    if by_env:
        sim.env.run()
        sim.env.run(10**12)
    result = sim.run()
    assert seen[-1] == "closed"
    assert max(seen[:-1]) <= result.runs.time[0]
    assert_accounts_hold(result, 1)
    assert_same_frames(result, ds.run(sim.scenario), 0)


class Awkward(Exception):
    """SimPy cannot rebuild it from its `args`."""

    def __init__(self, *, reading):
        super().__init__(f"read {reading}")


def test_an_error_has_its_own_traceback_the_arm_the_run_and_the_time():
    def broken(sim):
        yield sim.timeout("25ms")
        raise Awkward(reading=3)

    sim = ds.Simulation(timed(arms={"fine": {}, "faulty": {"processes": [broken]}}), arm="faulty", run=4)
    for _ in range(2):
        with pytest.raises(ds.RunError, match=r"arm 'faulty', run 4, at 0\.025 s: Awkward: read 3") as caught:
            sim.run()
        assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "broken"


def test_an_error_in_the_last_instant_is_not_hidden():
    def broken(sim):
        with sim.request() as turn:
            yield turn
            yield sim.timeout(2)
            raise Awkward(reading=3)

    with pytest.raises(ds.RunError, match="Awkward"):  # the release lets the last, free `learn` happen
        run_with(broken, costs={}, stop={"steps": 1})


def forgets(sim):
    yield sim.timeout("15ms")
    yield sim.request()


def sleeps(sim):
    yield from forgets(sim)
    yield sim.env.event()


def deadlocks(sim):
    yield from forgets(sim)
    yield sim.compute("1ms")


@pytest.mark.parametrize("stop", STOPS, ids=str)
@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("load", [[], [{"every": "3ms", "cost": "1ms"}]], ids=["alone", "load"])
@pytest.mark.parametrize("hog", [forgets, sleeps, deadlocks])
def test_a_process_that_never_gives_the_processor_back_is_reported(hog, load, pace, stop):
    with pytest.raises(ds.RunError, match=f"'{hog.__name__}' .*never gives the processor back"):
        run_with(hog, schedule=PACES[pace], load=load, stop=stop)


def dozes(sim):
    yield sim.request()
    while True:
        yield sim.timeout("1ms")


def computes(sim):
    while True:
        yield sim.compute("1ms")


def spins(sim):
    while True:
        yield sim.timeout(0)


@pytest.mark.parametrize(
    ("hog", "message"),
    [(dozes, "'dozes' never gives"), (computes, "'computes' never gives"), (spins, "clock")],
)
def test_a_busy_process_that_stops_the_run_is_reported(hog, message, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE", 50_000)
    with pytest.raises(ds.RunError, match=message):
        run_with(hog)


def test_long_work_and_a_busy_bystander_are_not_reported(monkeypatch):
    def poller(sim):
        sim.compute("150ms")
        while True:
            yield sim.timeout("1us")

    monkeypatch.setattr(watchdog, "PATIENCE", 50_000)
    assert run_with(poller, stop={"steps": 1}).runs.time[0] == 0.163


def test_a_run_cannot_alter_the_options_of_the_next():
    def counter(sim, seen):
        seen.append(1)
        sim.log("seen", len(seen))
        yield sim.timeout(0)

    events = run_with({"call": counter, "options": {"seen": []}}, runs=3).events
    assert events.value[events.kind == "seen"].tolist() == [1, 1, 1]


def test_the_saved_runs_of_a_live_function_are_never_reused(tmp_path):
    captured = {"cost": "1ms"}

    def sensor(sim):
        yield sim.compute(captured["cost"])

    scenario = timed(processes=[sensor])
    ds.run(scenario, out=tmp_path / "out")
    captured["cost"] = "2ms"
    assert ds.run(scenario, out=tmp_path / "out", overwrite=True).runs.other_time[0] == 0.002


def test_worker_processes_give_the_same_frames_and_pass_errors_on(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SENSOR)
    call = f"{tmp_path}/mine.py:sensor"
    scenario = timed(processes=[call], runs=8, stop={"steps": 200}, log=["events"])
    alone = ds.run(scenario, jobs=1)
    monkeypatch.setattr(workers, "_SHORTEST_TASK", 0)
    monkeypatch.setattr(workers, "_local_backend", lambda work, jobs: "loky")
    pd.testing.assert_frame_equal(ds.run(scenario, jobs=2).events, alone.events)
    assert alone.runs.other_time.nunique() > 1
    with pytest.raises(ds.RunError, match=r"arm 'default', run \d+, at .* s: ZeroDivisionError") as caught:
        ds.run(scenario.override(processes=[{"call": call, "options": {"fails_at": 9}}]), jobs=2)
    assert 'mine.py", line 6, in sensor' in str(caught.value.__cause__)


def test_the_command_line_shows_the_traceback(tmp_path):
    (tmp_path / "mine.py").write_text(SENSOR)
    (tmp_path / "study.toml").write_text(
        'world.map = "S.G"\nstop.steps = 9\nprocesses = [{ call = "mine.py:sensor", options.fails_at = 2 }]'
    )
    outcome = CliRunner().invoke(main, ["run", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out")])
    assert outcome.exit_code == 1
    assert 'mine.py", line 6, in sensor' in outcome.stderr
    assert "Error: arm 'default', run 0, at 2." in outcome.stderr


@pytest.mark.parametrize(("name", "word"), [("sensor", "missed"), ("door", "Dyna-Q+")])
def test_the_example_scripts_answer(name, word, capsys):
    runpy.run_path(Path(__file__).parents[2] / "scenarios" / f"{name}.py", run_name="__main__")
    assert word in capsys.readouterr().out
