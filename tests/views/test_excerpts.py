"""What the views ask of a replay: some steps only, and the model's errors."""

import pandas as pd
import pytest

import dyna_sim as ds


@pytest.fixture(scope="module")
def result():
    return ds.run(ds.Scenario.load("blocking", {"runs": 1, "log": [], "stop": {"steps": 8000}}))


@pytest.mark.parametrize("frame", ["steps", "events", "backups"])
def test_an_excerpt_holds_the_rows_of_its_steps(result, frame):
    wanted = [0, 1, 2, 3300, 7999, 8000]
    whole = result.replay("Dyna-Q", log=[frame]).frame(frame)
    part = result.replay("Dyna-Q", log=[frame], only_steps=wanted).frame(frame)
    expected = whole[whole["step"].isin(wanted)].reset_index(drop=True)
    pd.testing.assert_frame_equal(part, expected, check_categorical=False)


def test_snapshots_at_chosen_steps_equal_the_regular_ones(result):
    regular = result.replay("Dyna-Q", log=["values"], snapshot_every=500).values
    chosen = result.replay("Dyna-Q", log=["values"], snapshots_at=[1500, 0]).values
    assert chosen["step"].unique().tolist() == [0, 1500, 8000]
    assert not chosen.query("step == 0")["value"].any()
    assert chosen.query("step == 1500")["value"].tolist() == regular.query("step == 1500")["value"].tolist()


def test_the_model_is_wrong_only_where_the_wall_moved(result):
    replay = result.replay("Dyna-Q+", log=["model_errors", "steps"], snapshots_at=[0, 999, 1001])
    assert not replay.model_errors.query("step == 999")[["distance", "reward_error"]].any(axis=None)
    last_tried = replay.steps.query("step <= 1001").groupby(["state", "action"])["step"].max()
    into_either_gap = {(44, 0), (26, 1), (36, 0), (18, 1)}
    stale = into_either_gap & set(last_tried.index[last_tried <= 1000])
    wrong = replay.model_errors.query("step == 1001 and distance > 0").set_index(["state", "action"])
    assert stale
    assert wrong["distance"].to_dict() == dict.fromkeys(stale, 1)


def test_one_remembered_outcome_of_a_slippery_move_misses_the_others():
    world = {"map": "...\n.S.\n..G", "slip": 0.2}
    result = ds.run({"world": world, "agent": {"model": {"kind": "last"}}, "stop": {"steps": 500}, "runs": 1})
    middle = result.replay(log=["model_errors"]).model_errors.query("state == 4")
    assert len(middle) == 4
    assert set(middle["distance"].round(9)) <= {0.2, 0.9}
