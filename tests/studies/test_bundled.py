import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import dyna_sim as ds

# Mean reward of 60 runs of an independent implementation: a row for each cost, a column for each k.
REFERENCE = [
    [942, 1129, 1155, 1162, 1164, 1154, 1109, 1050],
    [942, 1118, 1133, 1109, 1063, 972, 758, 548],
    [942, 1017, 949, 752, 557, 356, 148, 58],
    [942, 505, 325, 137, 61, 19, 4, 1],
]


def test_budget_meets_the_reference_and_planning_loses_at_equal_cost():
    written = ds.Scenario.load("budget").written
    result = ds.run(written | {"arms": {"Dyna-Q": written["arms"]["Dyna-Q"]}})
    rows = result.summary()
    error = rows["std"] * np.sqrt(2 / 60)  # of a difference between two such means
    assert (abs(rows["mean"] - np.ravel(REFERENCE)) < 4 * error + 0.5).all()
    at_equal_cost = result.best("schedule.k", by="costs.backup").iloc[-1]
    assert (at_equal_cost["schedule.k"], at_equal_cost["tied"]) == (0, [])


def test_only_serial_planning_misses_deadlines():
    result = ds.run(ds.Scenario.load("deadlines", {"runs": 1, "stop": {"time": "3s"}}))
    runs = result.runs.set_index(["variant", "costs.step"])
    # A serial cycle takes 12 ms, so the world waits out the ticks that fall within it.
    assert runs["steps"]["serial"].tolist() == [150, 150, 200, 250, 250]
    assert not runs["missed_ticks"].drop("serial").any()
    assert runs["backups"]["background", 0.002] == 0 < runs["backups"]["second core", 0.002]


@pytest.mark.parametrize(("name", "row"), [("budget", "Dyna-Q tuned"), ("deadlines", "second core")])
def test_its_analysis_gives_a_table_and_a_figure(name, row, tmp_path, monkeypatch, capsys):
    written = ds.Scenario.load(name).written
    arms = {label: arm for label, arm in written["arms"].items() if label != "Dyna-PI"}
    sweep = {key: values[:2] for key, values in written["sweep"].items()}
    ds.run(written | {"arms": arms, "sweep": sweep, "runs": 4, "stop": {"time": 3}}, out=tmp_path)
    monkeypatch.setattr(sys, "argv", [name, str(tmp_path)])
    runpy.run_path(Path(__file__).parents[2] / "analysis" / f"{name}.py")
    pyplot.close("all")
    assert row in capsys.readouterr().out and (tmp_path / f"{name}.png").exists()
