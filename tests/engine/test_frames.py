import numpy as np
import pandas as pd
import pytest

import dyna_sim as ds

EVERYTHING = ["progress", "episodes", "steps", "events", "backups", "values", "phases"]
CORRIDOR = {"map": "X.S.G", "rewards": {"step": -0.25}, "max_episode_steps": 6}


@pytest.fixture(scope="module")
def result():
    costs = {"step": "10ms", "decide": "1ms", "learn": "2ms", "backup": "3ms"}
    arms = {"z": {"schedule.k": 2}, "a": {"schedule.k": 3}}
    keys = {"runs": 3, "log": EVERYTHING, "snapshot_every": 40, "stop": {"steps": 100}}
    return ds.run(ds.Scenario(world=CORRIDOR, costs=costs, arms=arms, agent={"policy.epsilon": 0.8}, **keys))


@pytest.mark.parametrize("name", ["runs", *EVERYTHING])
def test_each_frame_begins_with_arm_and_run_in_order(result, name):
    frame = result.frame(name)
    assert list(frame.columns[:2]) == ["arm", "run"]
    assert list(frame["arm"].cat.categories) == ["z", "a"]
    assert frame.equals(frame.sort_values(["arm", "run"], kind="stable"))


def test_steps_follow_the_map(result):
    steps = result.steps
    assert (steps["next_state"] == steps["state"] + steps["action"].map({0: 0, 1: 0, 2: 1, 3: -1})).all()
    assert (steps["reward"] == steps["next_state"].map({0: -1, 4: 1}).fillna(-0.25)).all()
    assert (steps["terminal"] == steps["next_state"].isin([0, 4])).all()
    assert (steps.groupby(["arm", "run", "episode"])["state"].first() == 2).all()


def test_episodes_summarise_the_steps(result):
    episodes = result.episodes.set_index(["arm", "run", "episode"])
    steps = result.steps.groupby(["arm", "run", "episode"])
    assert episodes["steps"].tolist() == steps.size().tolist()
    assert episodes["reward"].tolist() == steps["reward"].sum().tolist()
    assert episodes["end_time"].tolist() == steps["time"].last().tolist()
    expected = np.select(
        [steps["terminal"].last(), steps.size() == 6], ["terminal", "truncated"], "unfinished"
    )
    assert episodes["ended"].tolist() == expected.tolist()
    assert set(expected) == {"terminal", "truncated", "unfinished"}
    assert (episodes.loc["a", "backups"] == 3 * episodes.loc["a", "steps"]).all()


def test_a_checkpoint_is_the_run_that_stops_there(result):
    last = result.progress.groupby(["arm", "run"]).last()
    for column in ("time", "episodes", "reward", "backups"):
        assert last[column].tolist() == result.runs[column].tolist()
    early = result.progress.query("arm == 'a' and step == 10")
    assert early[["time", "backups"]].drop_duplicates().to_numpy().tolist() == [[0.22, 30]]


def test_latency_is_the_thinking_between_steps(result):
    latency = result.steps.query("arm == 'a' and run == 0")["latency"]
    assert latency.tolist() == [0.001] + [0.012] * 99


def test_the_values_are_what_the_steps_and_backups_make_them(result):
    def rows(frame):
        return frame.query("arm == 'a' and run == 1")

    q = np.zeros((5, 4))
    updates = pd.concat([rows(result.steps), rows(result.backups)]).sort_values("time", kind="stable")
    snapshots = {}
    for row in updates.itertuples():
        future = 0 if row.next_state in (0, 4) else 0.95 * q[row.next_state].max()
        q[row.state, row.action] += 0.5 * (row.reward + future - q[row.state, row.action])
        snapshots[row.step] = q.ravel().copy()
    logged = rows(result.values).groupby("step")["value"]
    assert list(logged.groups) == [40, 80, 100]
    for step, values in logged:
        np.testing.assert_allclose(values, snapshots[step], atol=1e-12)


def test_a_critic_has_no_action():
    scenario = ds.Scenario(
        world={"map": "S.G"}, agent={"preset": "dyna-pi"}, stop={"steps": 5}, runs=1, log=["values"]
    )
    counts = ds.run(scenario).values.groupby("table")["action"].agg(["size", "count"])
    assert counts.to_dict("index") == {
        "critic": {"size": 3, "count": 0},
        "preference": {"size": 12, "count": 12},
    }


@pytest.mark.parametrize("stop", [{"steps": 54_321}, {"time": 54_321}, {"episodes": 20_000}])
def test_a_long_run_has_a_few_hundred_evenly_spaced_checkpoints(stop):
    result = ds.run(ds.Scenario(world={"map": "S..G"}, stop=stop, runs=1, log=["progress"]))
    steps = result.progress["step"]
    assert 150 <= len(steps) <= 401
    assert steps.iloc[:-1].diff().nunique() == 1
    assert steps.iloc[-1] == result.runs["steps"][0]


@pytest.mark.parametrize(
    ("stop", "reason", "steps"),
    [
        ({"steps": 7, "time": 100}, "steps", 7),
        ({"steps": 700, "time": 10}, "time", 10),
        ({"steps": 9, "episodes": 1}, "steps", 9),
        ({"episodes": 1}, "limit", 201_000),
    ],
)
def test_a_run_ends_when_the_goal_is_out_of_reach(stop, reason, steps):
    runs = ds.run(ds.Scenario(world={"map": "S.#G"}, stop=stop, runs=1, log=[])).runs
    assert runs[["stopped_by", "steps", "reward"]].to_numpy().tolist() == [[reason, steps, 0]]


def test_a_replay_has_every_frame_and_the_same_steps():
    result = ds.run(ds.Scenario.load("textbook-blocking", {"runs": 3, "stop.steps": 1200}))
    again = result.replay("Dyna-Q+", 2)
    assert len(again.backups) == 12_000
    assert again.phases["step"].tolist() == [0, 1000]
    saved = result.steps.query("arm == 'Dyna-Q+' and run == 2").reset_index(drop=True)
    assert again.steps.drop(columns="arm").equals(saved.drop(columns="arm"))
