"""Frames, figures and the report of runs with observations."""

import numpy as np
import pandas as pd
import pytest

import dyna_sim as ds
from dyna_sim.views.plots.axes import blank
from dyna_sim.views.report import save_report

ARMS = {
    "maze": {"world": {"map": "S..\n..G"}, "agent": {"learner": {"kind": "linear"}}},
    "pole": {"world": {"kind": "pole"}},
    "car": {"world": {"kind": "mountain-car"}, "agent": {"learner": {"kind": "linear"}}},
}
pytestmark = pytest.mark.usefixtures("uncompiled")


@pytest.fixture
def mixed(uncompiled, run, tmp_path):
    return run(
        {}, k=1, steps=40, arms=ARMS, log=["progress", "steps", "backups", "values"], out=tmp_path / "out"
    )


def test_arms_with_different_observations_share_one_schema(mixed):
    known = pd.read_parquet(mixed.folder / "steps").groupby("arm", observed=True).count()
    columns = ["state", "obs_position", "next_obs_angle"]
    assert known.loc[list(ARMS), columns].to_numpy().tolist() == [[40, 0, 0], [40, 40, 40], [0, 40, 0]]
    again = ds.load(mixed.folder).replay("car").steps
    assert "obs_angle" not in again
    np.testing.assert_array_equal(again["obs_velocity"], mixed.steps.query("arm == 'car'")["obs_velocity"])


def test_a_simulation_shows_the_observation(mixed):
    sim = ds.Simulation({"arms": ARMS, "schedule": {"k": 1}, "stop": {"steps": 40}}, "car")
    sim.step(7)
    logged = mixed.steps.query("arm == 'car' and step == 7").filter(like="next_obs_").dropna(axis=1)
    assert sim.state.tolist() == logged.iloc[0].tolist()
    assert "step 7" in sim._repr_html_()


def test_figures_draw_the_frames(mixed):
    steps, values = mixed.steps.query("arm == 'car'"), mixed.values.query("arm == 'car' and table == 'q'")
    ax = mixed.plot.values("car", x="velocity", ax=blank()[0])
    best = values.pivot_table("value", "obs_position", "obs_velocity", aggfunc="max")
    np.testing.assert_array_equal(ax.collections[0].get_array(), best)
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), steps[["obs_velocity", "obs_position"]])
    position, _ = mixed.plot.observations("car", ax=blank()[0]).lines
    assert np.corrcoef(position.get_ydata(), steps["obs_position"])[0, 1] == pytest.approx(1)
    assert mixed.plot.policy("maze", ax=blank()[0]).images[0].get_array().shape == (2, 3)


def test_figures_that_do_not_apply_are_refused(mixed):
    with pytest.raises(ds.ScenarioError, match="expected two different numbers"):
        mixed.plot.values("car", x="angle")
    with pytest.raises(ds.ScenarioError, match=r"use plot\.policy"):
        mixed.plot.observations("maze")


def test_the_report_shows_observations_and_values(mixed, tmp_path):
    save_report(mixed, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("What the agent observed") == page.count("Values after step 40") == 2
