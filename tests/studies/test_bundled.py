import numpy as np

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
