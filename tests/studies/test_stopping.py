"""Studies that do not reach their end: killed, interrupted, failing or too large."""

import os
import pickle
import random
import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

import dyna_sim as ds
from dyna_sim import memory
from dyna_sim.engine.tasks import Failure

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

SMALL_PARTS = """
import itertools, signal, sys, dyna_sim as ds
from dyna_sim.engine import tasks
from dyna_sim.results.storage import Store
tasks.MOST_TASK_BYTES = 1
add, added = Store.add, itertools.count()  # however late the kill comes, the study has not ended
Store.add = lambda *arguments: add(*arguments) if next(added) < 100 else signal.pause()
ds.run(sys.argv[1], out=sys.argv[2])
"""
ENDLESS = """
import sys, dyna_sim as ds
from dyna_sim.engine import workers
workers._PROCESS_START_SECONDS = float(sys.argv[3])
arms = {"quick": {}, "endless": {"schedule.k": 10**13}}
scenario = ds.Scenario(world={"map": "S..G"}, stop={"steps": 9}, runs=4, arms=arms)
try:
    ds.run(scenario, out=sys.argv[1], jobs=int(sys.argv[2]))
except KeyboardInterrupt:
    print("stopped")
"""


def wait_until(is_true, process):
    while not is_true():
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


@posix_only
def test_a_killed_study_resumes(scenario, tmp_path, python, stamps, assert_same):
    study, file, folder = scenario(runs=400), tmp_path / "scenario.toml", tmp_path / "out"
    file.write_text(study.to_toml())
    expected, kept = ds.run(file), {}
    for _ in range(2):
        process = python("-c", SMALL_PARTS, file, folder)
        wait_until(lambda kept=kept: len(stamps(folder)) > len(kept), process)
        time.sleep(random.uniform(0, 0.05))
        process.kill()
        process.wait()
        assert kept.items() < stamps(folder).items()
        kept = stamps(folder)
    assert len(kept) < 400
    assert_same(ds.run(file, out=folder), expected)
    assert kept.items() < stamps(folder).items()


@posix_only
@pytest.mark.parametrize(
    ("jobs", "start"), [(1, 1e99), (2, 1e99), (2, -1e99)], ids=["alone", "threads", "processes"]
)
def test_ctrl_c_stops_inside_one_huge_stretch(tmp_path, python, stamps, jobs, start):
    process = python("-c", ENDLESS, tmp_path, jobs, start)
    wait_until(lambda: stamps(tmp_path), process)
    time.sleep(0.2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60) == ("stopped\n", "")


@posix_only
def test_worker_processes_do_not_outlive_a_killed_study(tmp_path, python, stamps):
    process = python("-c", ENDLESS, tmp_path, 2, -1e99)
    wait_until(lambda: stamps(tmp_path), process)
    children = psutil.Process(process.pid).children()
    process.kill()
    try:
        process.communicate(timeout=60)  # returns once all who share its pipes have ended
    finally:
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    assert len(children) >= 2


@pytest.mark.parametrize("saved", [False, True])
def test_finished_runs_are_kept_when_one_raises(scenario, tmp_path, saved):
    code = tmp_path / "mine.py"
    code.write_text(
        "def fail(sim):\n    yield sim.timeout(1)\n    assert sim.random.random() > 0.1, 'unlucky'\n"
    )
    study = scenario(processes=[f"{code}:fail"], runs=200, stop={"steps": 5})
    with pytest.raises(ds.RunError, match="unlucky") as caught:
        ds.run(study, jobs=1, out=tmp_path / "out" if saved else None)
    kept = caught.value.result.runs
    assert f"run {len(kept)}, at 1 s" in str(caught.value) and isinstance(
        caught.value.__cause__, AssertionError
    )
    assert kept.equals(ds.run(study.override(runs=len(kept))).runs)
    sent = pickle.loads(pickle.dumps(Failure(ds.RunError("failed"), caught.value.__cause__)))
    assert 'mine.py", line 3' in str(sent.cause)


@pytest.mark.parametrize("saved", [False, True])
def test_a_log_that_cannot_fit_is_refused_at_once(scenario, tmp_path, saved):
    study = scenario(schedule={"k": 10**9}, log=["steps", "backups"])
    with pytest.raises(ds.ScenarioError, match=r"log: would need about [\d,]+ GB of memory.*'backups' out"):
        ds.run(study, out=tmp_path / "out" if saved else None)
    assert not (tmp_path / "out").exists()


def test_a_log_too_large_for_the_disk_is_refused(scenario, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(ds.ScenarioError, match=r"MB of disk, and 1 MB is free.*'events' out"):
        ds.run(scenario(runs=1000), out=tmp_path)


@pytest.mark.parametrize(("runs", "steps"), [(1, 200_000), (100, 5000)], ids=["one run", "many runs"])
def test_a_log_that_outgrows_its_forecast_ends_the_study(scenario, monkeypatch, runs, steps):
    monkeypatch.setattr(memory, "free_memory", lambda: 30_000_000)
    stop = {"episodes": 1, "steps": steps}
    study = scenario(
        world={"map": "S#G"}, stop=stop, runs=runs, log=["steps", "backups"] if runs == 1 else ["steps"]
    )
    with pytest.raises(ds.ScenarioError, match=r"log: has grown to .* out of log"):
        ds.run(study)


def test_a_saved_frame_too_large_to_read_says_how_to_read_some(scenario, tmp_path, monkeypatch):
    result = ds.run(scenario(), out=tmp_path)
    monkeypatch.setattr(memory, "free_memory", lambda: 50_000)
    assert len(result.runs) == 4
    with pytest.raises(ds.ScenarioError, match=r"steps: would need.*filters"):
        result.frame("steps")
