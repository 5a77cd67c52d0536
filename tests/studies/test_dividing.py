"""A run's result depends on its settings and its number alone."""

import pandas as pd
import pytest

import dyna_sim as ds
from dyna_sim.engine import batch, journal, live, outfit, shared_tapes, tasks, workers

LOG = ["progress", "episodes", "steps", "events", "backups", "values", "phases"]
RANDOM = {"kind": "exponential", "mean": 0.3}
ARMS = {
    "serial": {"schedule.k": 3},
    "budget": {"schedule.budget": 0.5},
    "restart": {"schedule": {"kind": "background", "preempt": "restart"}, "costs.backup": RANDOM},
    "late": {"schedule": {"k": 7, "pace": "realtime", "late": "repeat"}, "stop": {"time": 150}},
    "own timeline": {"costs.decide": RANDOM, "schedule": {"kind": "background", "extra_cores": 1}},
    "episodes": {"stop": {"episodes": 5}},
}


@pytest.fixture
def study(scenario):
    world = {"map": "S...\n.#.G", "changes": [{"after_step": 50, "map": "S.#.\n...G"}]}
    return scenario(world=world, arms=ARMS, costs={"learn": 0.1, "backup": 0.3}, log=LOG, snapshot_every=70)


@pytest.mark.parametrize(
    "settings",
    [
        [(shared_tapes, "CHUNK_EVENTS", 7), (live, "CHUNK_EVENTS", 7)],
        [(shared_tapes, "CHUNK_EVENTS", 50), (shared_tapes, "MOST_KEPT_EVENTS", 0)],
        [(batch, "QUOTA", 2)],
        [(outfit, "COST_BLOCK", 3)],
        [(outfit, "MOST_WIPED_BYTES", 0)],
        [(journal, "BUFFER_ROWS", 16)],
        [(tasks, "MOST_TASK_BYTES", 1), (workers, "_WAVE_TASKS_PER_JOB", 2)],
    ],
    ids=["chunks", "unkept tapes", "quota", "cost blocks", "new agents", "buffers", "tasks"],
)
def test_how_work_is_divided_changes_nothing(study, assert_same, monkeypatch, settings):
    expected = ds.run(study, jobs=1)
    for setting in settings:
        monkeypatch.setattr(*setting)
    assert_same(ds.run(study, jobs=2), expected)


@pytest.mark.parametrize(
    "agent",
    [
        {"model": {"kind": "counts", "capacity": 9, "evict": "random", "prior": "world"}},
        {"search.kind": "prioritized", "model.kind": "counts", "bonus.weight": 0.01},
        {"learner": {"kind": "linear", "initial": 1}, "traces.decay": 0.8},
    ],
    ids=["evicting", "sweeping", "linear"],
)
def test_a_wiped_agent_equals_a_new_one(scenario, assert_same, monkeypatch, agent):
    world = {"map": "S...\n.#.G", "slip": 0.2}
    study = scenario(
        world=world, agent=agent, schedule={"kind": "background"}, costs={"backup": 0.3}, log=LOG
    )
    wiped = ds.run(study, jobs=1)
    monkeypatch.setattr(outfit, "MOST_WIPED_BYTES", 0)
    assert_same(wiped, ds.run(study, jobs=1))


def test_runs_log_and_other_arms_change_nothing(study):
    expected = ds.run(study).runs
    for label, arm in ARMS.items():
        alone = ds.Scenario(
            **study.written | {"arms": {label: arm}, "runs": 2, "log": [], "snapshot_every": None}
        )
        rows = expected[(expected["arm"] == label) & (expected["run"] < 2)]
        assert ds.run(alone).runs.values.tolist() == rows.values.tolist()


def test_processes_give_the_same_frames(study, assert_same, monkeypatch, tmp_path):
    expected = ds.run(study, jobs=1)
    monkeypatch.setattr(workers, "_PROCESS_START_SECONDS", -1e9)
    monkeypatch.setattr(tasks, "MOST_TASK_BYTES", 1)
    assert_same(ds.run(study, jobs=2, out=tmp_path), expected)


def test_a_replay_after_loading_gives_the_same_rows(study, tmp_path):
    ds.run(study, out=tmp_path)
    saved = ds.load(tmp_path)
    for label in saved.arms:
        rows = saved.backups[(saved.backups["arm"] == label) & (saved.backups["run"] == 3)]
        again = saved.replay(label, 3).backups
        pd.testing.assert_frame_equal(
            again.drop(columns="arm"), rows.drop(columns="arm").reset_index(drop=True)
        )


def test_a_worker_with_other_code_is_refused(study):
    with pytest.raises(ds.ScenarioError, match="another version"):
        tasks.Workshop((), digest="other").perform([tasks.Assignment(study.arms[0], range(1))])
