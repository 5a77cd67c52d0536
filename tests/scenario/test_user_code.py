import subprocess
import sys
from functools import partial
from importlib import import_module

import pytest

import dyna_sim as ds
from dyna_sim.views.report import save_report

BASE = {"world": {"map": "S..G"}, "stop": {"steps": 5}, "runs": 1}
TASK = "def task(sim):\n    yield sim.compute(COST)\n"
STUDY = f"ds.run({BASE} | dict(processes=[task]), out='saved', overwrite=True)"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved_by(script, folder):
    (folder / "script.py").write_text(f"import dyna_sim as ds\nCOST = 1\n{TASK}{script}\n")
    subprocess.run([sys.executable, "script.py"], check=True)
    return ds.load("saved")


def test_a_replay_never_runs_a_script_over_its_own_result(tmp_path):
    result = saved_by(STUDY, tmp_path)
    with pytest.raises(ds.ScenarioError, match=r"task was an object of a running script"):
        result.replay()
    assert ds.load("saved").manifest.hash == result.manifest.hash


def test_a_script_with_a_main_guard_is_replayed(tmp_path):
    result = saved_by(f"if __name__ == '__main__':\n    {STUDY}", tmp_path)
    assert result.replay().runs["other_time"].item() == 1


def test_an_object_without_a_name_is_replayed_only_from_memory():
    def task(sim, cost):
        yield sim.compute(cost)

    result = ds.run(BASE | {"processes": [partial(task, cost=2)]}, out="saved")
    assert result.replay().runs["other_time"].item() == 2
    with pytest.raises(ds.ScenarioError, match="file of its own"):
        ds.load("saved").replay()


def test_an_edit_to_a_package_beside_the_file_takes_effect(tmp_path):
    (tmp_path / "plant").mkdir()
    (tmp_path / "plant/__init__.py").touch()
    (tmp_path / "task.py").write_text(f"from plant.random import COST\n{TASK}")
    standard = sys.modules["random"]
    for cost in (1, 0.25):
        (tmp_path / "plant/random.py").write_text(f"COST = {cost}")
        assert ds.run(BASE | {"processes": ["task.py:task"]}).runs["other_time"].item() == cost
    assert sys.modules["random"] is standard


def test_a_file_that_raises_as_it_loads_is_reported_with_its_line(tmp_path):
    (tmp_path / "task.py").write_text(f"{TASK}import absent_module\n")
    with pytest.raises(ds.ScenarioError, match=r"task.py, line 3: ModuleNotFoundError"):
        ds.Scenario(**BASE, processes=["task.py:task"])


def test_a_report_outlives_the_code_but_has_no_player(tmp_path):
    (tmp_path / "task.py").write_text(f"COST = 1\n{TASK}")
    ds.run(BASE | {"processes": ["task.py:task"]}, out="saved")
    (tmp_path / "task.py").unlink()
    save_report(ds.load("saved"), "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(part in page for part in ("No player is shown", "task.py", "<table", '"Replay" hidden'))
    with pytest.raises(ds.ScenarioError, match=r"cannot replay.*task\.py"):
        save_report(ds.load("saved"), "report.html", run=0)


ENVIRONMENT = """
import gymnasium

class Paying(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(1)
    P = {0: {0: [(1.0, 0, PAY, False)]}}
    initial_state_distrib = [1.0]

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, PAY, False, False, {}

gymnasium.registry.pop("Paying-v0", None)
gymnasium.register("Paying-v0", entry_point=Paying)
"""


@pytest.mark.parametrize("live", [True, False])
def test_an_edited_environment_that_is_named_by_id_is_not_stale(tmp_path, monkeypatch, live):
    monkeypatch.syspath_prepend(tmp_path)
    study = BASE | {"world": {"kind": "gymnasium", "id": "Paying-v0", "live": live}}
    hashes = []
    for pay in (1, 25):
        (tmp_path / "paying.py").write_text(f"PAY = {pay}{ENVIRONMENT}")
        monkeypatch.delitem(sys.modules, "paying", raising=False)
        import_module("paying")
        for _ in range(2):
            result = ds.run(study)
            assert result.runs["reward"].item() == 5 * pay
            hashes.append(result.manifest.hash)
    assert hashes[0] == hashes[1] != hashes[2] == hashes[3]
