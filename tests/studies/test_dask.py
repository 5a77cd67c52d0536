import os
import time

import pytest

import dyna_sim as ds
from dyna_sim.engine import tasks

distributed = pytest.importorskip("distributed")

PROCESSES = """
import os

def where(sim):
    yield sim.timeout(1)
    sim.log("pid", os.getpid())

def fail(sim):
    yield sim.timeout(1)
    raise KeyError("lost")
"""


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def code(tmp_path):
    (tmp_path / "mine.py").write_text(PROCESSES)
    return tmp_path / "mine.py"


def test_a_cluster_gives_the_same_frames(client, scenario, tmp_path, assert_same, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_TASK_BYTES", 1)
    study = scenario(sweep={"schedule.k": [0, 5]}, log=["steps", "events", "values"])
    expected = ds.run(study, jobs=1)
    assert_same(ds.run(study, dask=client), expected)
    assert_same(ds.run(study, dask=client.scheduler.address, out=tmp_path), expected)


def test_workers_need_none_of_the_clients_files(client, scenario, tmp_path, code, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maze.txt").write_text("S..G\n")
    study = scenario(world={"file": "maze.txt"}, processes=[f"{code}:where"])
    code.unlink(), (tmp_path / "maze.txt").unlink()
    events = ds.run(study, dask=client, out="relative").events
    assert set(events.loc[events["kind"] == "pid", "value"]) <= set(client.run(os.getpid).values())
    assert (events["kind"] == "pid").sum() == 4 and (tmp_path / "relative" / "events").is_dir()


def test_a_failure_stops_the_other_workers(client, scenario, code):
    arms = {"endless": {"schedule.k": 10**13}, "failing": {"processes": [f"{code}:fail"]}}
    with pytest.raises(ds.RunError, match=r"'failing', run 0.*lost") as caught:
        ds.run(scenario(arms=arms, runs=1), dask=client)
    assert "mine.py" in str(caught.value.__cause__)
    deadline = time.monotonic() + 60
    while any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("dask", ["", True])
def test_what_is_no_cluster_is_refused(scenario, dask):
    with pytest.raises(ds.ScenarioError, match="expected a client"):
        ds.run(scenario(), dask=dask)
