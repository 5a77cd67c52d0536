import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from click.testing import CliRunner

import dyna_sim as ds
from dyna_sim.cli import main
from dyna_sim.scenario.files import bundled


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)


def test_the_main_job_prints_a_table_and_saves_frames_and_a_figure(command, tmp_path):
    first = command("run", "blocking", "--runs", "3")
    (folder,) = (tmp_path / "results").iterdir()
    assert folder.name.startswith("blocking-")
    assert (folder / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_parquet(folder / "steps")) == 3 * 3 * 3000
    assert all(arm in first.stdout for arm in ("Dyna-PI", "Dyna-Q", "Dyna-Q+"))
    assert "9/9" in first.stderr

    again = command("run", "blocking", "--runs", "3")
    assert (again.exit_code, again.stdout) == (0, first.stdout)


def test_set_and_seed_reach_the_saved_settings(command):
    command(
        "run", "textbook-blocking", "--out", "here", "--runs", "1", "--seed", "7", "--set", "stop.steps=20"
    )
    result = ds.load("here")
    assert result.manifest.settings("Dyna-Q")["seed"] == 7
    assert result.runs["steps"].tolist() == [20, 20]


def test_a_mistake_is_one_line_with_status_2_and_leaves_nothing(command, tmp_path):
    outcome = command("run", "blocking", "--set", "costs.backup=-1ms")
    assert outcome.exit_code == 2
    assert outcome.stderr.count("\n") == 1
    assert "costs.backup" in outcome.stderr
    assert not list(tmp_path.iterdir())


def test_list_names_every_bundled_scenario(command):
    assert [line.split()[0] for line in command("list").stdout.splitlines()] == list(bundled())


def test_show_prints_only_written_keys_and_can_be_run(command, tmp_path):
    shown = command("show", "blocking", "--set", "agent.learner.initial=1").stdout
    assert tomllib.loads(shown)["agent"] == {"learner": {"initial": 1}}
    (tmp_path / "mine.toml").write_text(shown)
    expected = ds.Scenario.load("blocking", {"agent.learner.initial": 1})
    assert [arm.setup for arm in ds.Scenario.load("mine.toml").arms] == [arm.setup for arm in expected.arms]


def test_help_imports_no_heavy_library():
    code = "import sys, dyna_sim.cli; print(*{'numpy', 'pandas', 'pydantic', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_an_override_that_every_arm_overrides_gets_a_warning(command):
    def warning(assignment):
        return command("show", "budget", "--set", assignment).stderr

    assert "Use --set 'sweep.costs.backup=[3ms]'" in warning("costs.backup=3ms")
    assert "Use --set 'arms.NAME.agent.preset=dyna-q+'" in warning("agent.preset=dyna-q+")
    assert warning("sweep.costs.backup=[3ms]") == warning("agent.policy.kind=greedy") == ""
