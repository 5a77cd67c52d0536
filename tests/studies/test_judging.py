import numpy as np
import pytest
from scipy import stats

import dyna_sim as ds

BUDGETS = {"schedule.k": [0, 1, 20], "costs.backup": ["1ms", "1s"]}
TWO = {"none": {"schedule.k": 0}, "some": {"schedule.k": 5}}


@pytest.fixture
def invented(scenario):
    """A result of one-step runs, whose rewards a test then replaces with draws of its own."""
    return lambda sweep, runs: ds.run(scenario(sweep=sweep, runs=runs, stop={"steps": 1}, log=[]))


def test_summary_agrees_with_scipy(scenario):
    result = ds.run(scenario(arms=TWO, runs=9))
    row, steps = result.summary("episodes").iloc[1], result.runs.query("arm == 'some'")["episodes"]
    assert (row["arm"], row["runs"], row["equal"], row["free"]) == (
        "some",
        9,
        "time, steps",
        "decide, learn, backup",
    )
    expected = [steps.mean(), steps.median(), stats.trim_mean(steps, 0.25)]
    assert row[["mean", "median", "iqm"]].tolist() == pytest.approx(expected)
    assert row["low"] < row["mean"] < row["high"]


def test_compare_is_the_paired_t_interval(scenario):
    result = ds.run(scenario(arms=TWO, runs=12))
    rewards = result.runs.pivot(index="run", columns="arm", values="reward")
    found = result.compare("some", "none")
    assert found["difference"] == pytest.approx((rewards["some"] - rewards["none"]).mean())
    expected = stats.ttest_rel(rewards["some"], rewards["none"]).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(expected)


def test_unequal_times_are_refused_unless_equal_steps_are_asked_for(scenario):
    result = ds.run(scenario(arms=TWO, costs={"backup": 1}))
    for judge in (lambda **keys: result.compare("some", "none", **keys), result.best):
        with pytest.raises(ds.ScenarioError, match=r'200 s in .none. and 1200 s.*stop\.time.*equal="steps"'):
            judge()
        assert np.ravel(judge(equal="steps")["equal"]) == ["steps"]


def test_equal_steps_must_be_true(scenario):
    result = ds.run(scenario(arms=TWO, costs={"backup": 1}, stop={"time": 100}))
    with pytest.raises(ds.ScenarioError, match=r"different numbers of steps.*stop\.steps"):
        result.best(equal="steps")


def test_fewer_steps_are_better_at_equal_episodes(scenario):
    result = ds.run(scenario(arms=TWO, stop={"episodes": 10}, runs=30))
    assert result.best(metric="steps", equal="episodes")["arm"].tolist() == ["some"]
    assert result.best(metric="steps", equal="episodes", minimize=False)["arm"].tolist() == ["none"]


@pytest.mark.parametrize(
    "world", [{"map": "S..G", "rewards": {"step": -1}}, {"map": "XXX\nXSX\nXXG"}], ids=["steps", "pits"]
)
def test_reward_is_refused_where_the_slowest_would_win(scenario, world):
    result = ds.run(scenario(world=world, arms=TWO, costs={"backup": 1}, stop={"time": 100}))
    assert result.summary().set_index("arm")["mean"].idxmax() == "some"
    with pytest.raises(ds.ScenarioError, match='metric="episodes"'):
        result.best()
    assert result.best(metric="episodes")["arm"].tolist() == ["none"]


def test_best_answers_for_each_cost(scenario):
    result = ds.run(scenario(sweep=BUDGETS, stop={"time": 200}, runs=30))
    best, means = result.best("schedule.k", by="costs.backup"), result.summary()
    expected = means.loc[means.groupby("costs.backup")["mean"].idxmax()]
    assert best[["costs.backup", "schedule.k", "mean"]].equals(
        expected[["costs.backup", "schedule.k", "mean"]].reset_index(drop=True)
    )
    assert 0 not in best["tied"][0] and 20 not in best["tied"][1]
    assert result.best("k", where={"backup": "1s"})["arm"].tolist() == [best["arm"][1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({}, "costs.backup: swept too"),
        ({"by": "costs.bakcup"}, "Did you mean 'costs.backup'"),
        ({"by": "costs.backup", "tune": ["costs.backup"]}, "named twice"),
        ({"where": {"costs.backup": 7}}, "Choose from: 0.001, 1.0"),
        ({"by": "costs.backup", "metric": "rewards"}, "Did you mean 'reward'"),
        ({"by": "costs.backup", "metric": "time"}, "is what is held equal"),
    ],
)
def test_best_names_a_mistake(scenario, call, message):
    with pytest.raises(ds.ScenarioError, match=message):
        ds.run(scenario(sweep=BUDGETS, stop={"time": 20})).best("schedule.k", **call)


@pytest.mark.parametrize("rivals", [2, 6])
def test_among_equal_arms_best_seldom_singles_one_out(invented, rivals):
    groups = 150
    result = invented({"seed": range(groups), "schedule.k": range(rivals)}, runs=10)
    result.runs["reward"] = np.random.default_rng(0).normal(5, size=len(result.runs))
    alone = result.best("schedule.k", by="seed")["tied"].map(len) == 0
    assert alone.mean() < 0.05 + 3 * np.sqrt(0.05 * 0.95 / groups)


def test_tuning_does_not_flatter_the_arm_with_more_settings(invented):
    result = invented({"seed": range(40), "schedule.k": [0], "agent.learner.initial": range(20)}, runs=8)
    result.runs["reward"] = np.random.default_rng(0).normal(5, size=len(result.runs))
    best = result.best("schedule.k", by="seed", tune="initial")
    assert set(best["runs"]) == {4}
    # Scored on the runs that chose it, the best of 20 would stand 0.93 above the truth.
    assert best["mean"].mean() == pytest.approx(5, abs=4 / np.sqrt(4 * 40))


def test_tuning_finds_a_setting_that_is_truly_better(invented):
    result = invented({"schedule.k": [0, 1], "agent.learner.initial": [0, 1, 2]}, runs=6)
    runs = result.runs
    runs["reward"] = (runs["agent.learner.initial"] == runs["schedule.k"] + 1) * (1.0 + runs["schedule.k"])
    ranking = result.ranking("schedule.k", tune=["agent.learner.initial"])
    columns = ["schedule.k", "agent.learner.initial", "mean", "best", "tied"]
    assert ranking[columns].values.tolist() == [[0, 1, 1, False, False], [1, 2, 2, True, True]]


def test_variants_get_their_own_answers(scenario):
    arms = {"a": {}, "b": {"sweep": {"agent.policy.epsilon": [0.1, 0.5]}}}
    result = ds.run(scenario(arms=arms, sweep={"schedule.k": [0, 5]}))
    assert result.best("k", tune="epsilon")[["variant", "runs"]].values.tolist() == [["a", 4], ["b", 2]]
    assert len(result.best("k", where={"variant": "a"})) == 1


def test_one_run_tells_nothing_apart(scenario):
    assert len(ds.run(scenario(arms=TWO, runs=1)).best()["tied"][0]) == 1


def test_on_the_pole_the_arm_that_falls_most_never_wins(scenario):
    pole = {"world": {"kind": "pole"}, "arms": TWO, "costs": {"backup": 1}, "log": []}
    timed = ds.run(scenario(**pole, stop={"time": 300}))
    for metric in ("reward", "episodes"):
        with pytest.raises(ds.ScenarioError, match=r'failure.*equal="steps"'):
            timed.best(metric=metric)
    falls = ds.run(scenario(**pole, stop={"steps": 500})).ranking(metric="episodes", equal="steps")
    assert falls.loc[falls["best"], "mean"].item() < falls["mean"].max()
    steps = ds.run(scenario(**pole, stop={"episodes": 5})).ranking(metric="steps", equal="episodes")
    assert steps.loc[steps["best"], "mean"].item() > steps["mean"].min()


def test_a_kind_is_named_as_in_the_labels(invented):
    result = invented({"agent.search.kind": ["uniform", "pairs"]}, 2)
    assert result.arms[0] == "search=uniform"
    assert "agent.search.kind" in result.best("search")


def test_one_frame_is_named_without_a_list(scenario):
    again = ds.run(scenario(), jobs=np.int64(1)).replay(log="backups")
    assert again.manifest.frames == ["runs", "backups"]
    with pytest.raises(ds.ScenarioError, match="Did you mean 'backups'"):
        again.frame("backup")
