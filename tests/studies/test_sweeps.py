import numpy as np
import pytest

import dyna_sim as ds


def test_cells_are_labelled_and_get_columns(scenario):
    arms = {"Q": {}, "bold": {"sweep": {"agent.policy.epsilon": [0.5]}}}
    result = ds.run(scenario(arms=arms, sweep={"costs.backup": ["0.1ms", "1ms"]}, runs=1))
    assert result.runs[["arm", "variant", "costs.backup", "agent.policy.epsilon"]].values.tolist() == [
        ["Q, backup=0.1ms", "Q", 0.0001, 0.1],
        ["Q, backup=1ms", "Q", 0.001, 0.1],
        ["bold, backup=0.1ms, epsilon=0.5", "bold", 0.0001, 0.5],
        ["bold, backup=1ms, epsilon=0.5", "bold", 0.001, 0.5],
    ]
    assert result.manifest.frames == ["runs", "progress", "episodes"]
    assert "costs.backup" in result.progress and "costs.backup" in result.episodes


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("seed", range(2)),
        ("schedule.k", np.array([0, 4])),
        ("stop.steps", [10, 30]),
        ("world.map", ["S.G\n...", "S..\n..G"]),
        ("world.rewards.goal", [1, 2.5]),
        ("world.max_episode_steps", [None, 5]),
        ("schedule.kind", ["serial", "background"]),
        ("schedule", [{"k": 2}, {"kind": "dedicated", "cores": 2}]),
        ("costs.backup", [0.5, {"kind": "exponential", "mean": 0.5}]),
    ],
)
def test_a_saved_cell_equals_the_same_settings_run_alone(scenario, tmp_path, key, values):
    base = scenario(costs={"backup": 0.1}, runs=2)
    ds.run(base.override(sweep={key: values}), out=tmp_path)
    swept = ds.load(tmp_path)
    assert swept.runs[key].nunique(dropna=False) == 2
    for label, value in zip(swept.arms, values, strict=True):
        alone = ds.run(base.override({key: value})).runs.drop(columns="arm")
        assert (
            swept.runs.loc[swept.runs["arm"] == label, alone.columns].values.tolist() == alone.values.tolist()
        )
        assert swept.replay(label, 1).runs["reward"].item() == alone["reward"][1]
    assert len(swept.summary()) == 2


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"schedule.k": 5}, "expected a list"),
        ({"schedule.k": []}, "has no values"),
        ({"schedule.k": [1, 1]}, "lists 1 2 times"),
        ({"schedule.kk": [1]}, "Did you mean 'k'"),
        ({"schedule.k": [1, -1]}, "arm 'k=-1'"),
        ({"runs": [1, 2]}, "cannot set this"),
        (
            {"schedule.k": range(1000), "seed": range(101)},
            "101,000 cells.*limit is 100,000; shorten schedule.k",
        ),
        ({"schedule.k": range(10**30)}, "limit is 100,000"),
    ],
)
def test_a_bad_sweep_is_refused(scenario, sweep, message):
    with pytest.raises(ds.ScenarioError, match=message):
        scenario(sweep=sweep)
