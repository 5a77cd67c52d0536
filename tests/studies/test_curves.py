import numpy as np
import pandas as pd
import pytest

import dyna_sim as ds
from dyna_sim.results.statistics.reaching import survival

ARMS = {"quick": {"schedule.k": 0}, "slow": {"schedule.k": 99}}
DETOUR = {"map": "S.G\n...", "changes": [{"after_step": 100, "map": "S#G\n..."}]}


def test_a_curve_by_step_is_the_mean_of_the_logged_steps(scenario):
    result = ds.run(scenario())
    expected = result.steps.pivot(index="step", columns="run", values="reward").cumsum().mean(axis=1)
    assert result.curve("step")["mean"].tolist() == [0, *expected]


def test_arms_of_very_different_lengths_share_a_grid_and_end_where_they_ended(scenario):
    result = ds.run(scenario(arms=ARMS, costs={"backup": 1}))
    quick, slow = (rows for _, rows in result.curve("time", "steps").groupby("arm", observed=True))
    assert (quick["time"].max(), slow["time"].max()) == (200, 20_000)
    assert len(quick) > 30 and set(quick["time"]) <= set(slow["time"])
    assert slow["mean"].to_numpy() == pytest.approx(slow["time"] / 100)
    assert result.curve("updates", "backups", at=[1000]).values.tolist() == [["slow", 1000, 990, 990, 990, 4]]


def test_a_curve_by_episode_stops_before_any_run_drops_out(scenario):
    result = ds.run(scenario(sweep={"schedule.k": [3]}))
    ended = result.episodes.query("ended == 'terminal'").groupby("episode")["steps"]
    curve, longer = result.curve("episode", "steps"), result.curve("episode", "steps", survivors=True)
    assert len(curve) == result.runs["episodes"].min() and set(curve["schedule.k"]) == {3}
    assert longer["mean"].tolist() == pytest.approx(ended.mean().tolist())
    assert longer["runs"].tolist() == ended.size().tolist()


def test_runs_that_never_get_there_are_censored(scenario):
    result = ds.run(scenario(world={"map": "S#G"}))
    assert result.curve("episode").empty
    row = result.time_to(1).iloc[0]
    assert row[["runs", "censored", "median", "mean_at_least"]].tolist() == [4, 4, np.inf, 200]


def test_time_to_a_total_is_when_the_steps_reach_it(scenario):
    result = ds.run(scenario(costs={"step": 2}, runs=10))
    level = result.runs["reward"].median() + 1
    steps = result.steps[result.steps.groupby("run")["reward"].cumsum() >= level]
    expected = steps.groupby("run")["time"].min().reindex(range(10))
    found = result.time_to(level, per_run=True)
    assert found["time"].tolist() == expected.fillna(400).tolist()
    assert found["censored"].tolist() == expected.isna().tolist() and 0 < found["censored"].sum() < 10


def first_streak(episodes, most_steps, length):
    streak = 0
    for episode in episodes.itertuples():
        streak = streak + 1 if episode.steps <= most_steps and episode.ended == "terminal" else 0
        if streak == length:
            return episode.end_step
    return np.nan


def test_recovery_counts_from_the_change_and_only_later_episodes(scenario):
    result = ds.run(scenario(world=DETOUR, runs=10))
    later = result.episodes.query("end_step - steps >= 100")
    expected = pd.Series({run: first_streak(rows, 4, 2) for run, rows in later.groupby("run")})
    found = result.recovery(4, x="step", window=2, per_run=True)
    assert found["step"].tolist() == (expected.reindex(range(10)).fillna(200) - 100).tolist()
    assert not found["censored"].all()
    with pytest.raises(ds.ScenarioError, match="no change 2"):
        result.recovery(4, change=2)


@pytest.mark.parametrize("world", [{"map": "XS...G"}, {"map": "S....G", "max_episode_steps": 2}])
def test_neither_a_pit_nor_a_cut_makes_a_short_episode(scenario, world):
    result = ds.run(scenario(world=world))
    assert result.episodes.query("ended != 'unfinished'")["steps"].min() <= 2
    assert result.time_to(2, "episode_steps")["censored"].tolist() == [4]


def test_the_median_is_kaplan_and_meiers(scenario):
    # The share still searching is 4/5 after 1, 8/15 after 3 and 4/15 after 4. Dropping the censored gives 3.
    result = ds.run(scenario())
    runs = {"arm": "default", "time": [1.0, 2, 3, 4, 5], "censored": [False, True, False, False, True]}
    assert survival(result, pd.DataFrame(runs), "time")["median"].tolist() == [4]


def test_the_medians_interval_covers_it_under_censoring(scenario):
    random, samples = np.random.default_rng(0), 300
    true, ends = random.exponential(size=(2, samples * 40)) * [[1], [3]]
    runs = {"arm": np.repeat(range(samples), 40), "time": np.minimum(true, ends), "censored": ends < true}
    rows = survival(ds.run(scenario()), pd.DataFrame(runs), "time")
    covered = (rows["low"] <= np.log(2)) & (np.log(2) <= rows["high"])
    assert covered.mean() == pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / samples))
