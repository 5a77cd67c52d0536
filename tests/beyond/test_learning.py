"""Features and traces, against the table that they generalise and against dense textbook updates."""

import numpy as np
import pandas as pd
import pytest

import dyna_sim as ds

MAZE = {"map": "S..#.\n.#...\n...#G", "slip": 0.1, "rewards": {"step": -0.01}, "max_episode_steps": 25}
CAR = {"kind": "mountain-car", "max_episode_steps": 60}
TABLE = {"learner": {"step_decay": 0}, "search": {"kind": "replay", "size": 50}}
LOG = ["steps", "backups", "values"]


def one_hot(observation):
    return np.eye(15)[5 * observation[0] + observation[1]]


def smooth(observation):
    position, velocity = observation[0], 14 * observation[1]
    return [1, position, velocity, max(velocity, 0)]


def linear(size=50, **keys):
    return {"learner": {"kind": "linear", **keys}, "search": {"size": size}}


def table_of(result, name):
    rows = result.values[result.values["table"] == name]
    return rows["value"].to_numpy().reshape(rows["state"].max() + 1, -1)


def assert_same_run(a, b):
    for frame in ("steps", "backups"):
        pd.testing.assert_frame_equal(a.frame(frame), b.frame(frame), check_exact=True)
    np.testing.assert_array_equal(table_of(a, "q"), table_of(b, "q"))


@pytest.mark.parametrize("coding", [{"features": one_hot}, {"tilings": 1, "tiles": [3, 5]}])
@pytest.mark.parametrize(("k", "decay"), [(0, 0), (5, 0), (2, 0.8)])
def test_one_hot_features_give_the_tables_results(uncompiled, run, coding, k, decay):
    traces = {"traces": {"decay": decay}}
    table = run(MAZE, TABLE | traces, k, log=LOG)
    assert table.runs["episodes"][0] > 10
    assert_same_run(table, run(MAZE, linear(**coding) | traces, k, log=LOG))


def test_compiled_features_give_them_too_when_learning_lags(run, monkeypatch):
    """Fallback steps wait in a ring, and the planner runs before they are learned from."""
    costs = {"step": "10ms", "decide": "47ms", "backup": "3ms"}
    keys = {
        "costs": costs,
        "schedule": {"kind": "dedicated", "pace": "realtime", "late": "repeat"},
        "log": LOG,
    }
    features = run(MAZE, linear(3, features=one_hot, active=1), **keys)
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    assert features.steps["fallback"].mean() > 0.5
    assert_same_run(run(MAZE, TABLE | {"search": {"kind": "replay", "size": 3}}, **keys), features)


@pytest.mark.parametrize("agent", [{}, {"preset": "dyna-ahc"}, {"learner": {"kind": "linear"}}])
@pytest.mark.parametrize("revisit", ["replace", "accumulate"])
def test_traces_that_decay_at_once_give_the_one_step_learner(uncompiled, run, agent, revisit):
    plain = run(MAZE, agent, 2, 150, log=LOG)
    traced = run(MAZE, agent | {"traces": {"decay": 1e-12, "revisit": revisit}}, 2, 150, log=LOG)
    assert traced.runs["memory"][0] > plain.runs["memory"][0]  # the traces are really kept
    for frame in LOG:
        pd.testing.assert_frame_equal(plain.frame(frame), traced.frame(frame), check_exact=True)


def episodes_of(result):
    return [list(steps.itertuples()) for _, steps in result.steps.groupby("episode")]


def watkins(result, features, actions, step_size, discount, decay, replaces):
    weights = None
    for steps in episodes_of(result):
        trace = None
        for step in steps:
            x, after = (np.array(features(step, prefix), float) for prefix in ("", "next_"))
            weights = np.zeros((len(x), actions)) if weights is None else weights
            q = x @ weights
            trace = 0 * weights if trace is None or q[step.action] < q.max() else discount * decay * trace
            if replaces:
                trace[x != 0, step.action] = 0
            trace[:, step.action] += step_size * x
            future = 0 if step.terminal else discount * (after @ weights).max()
            weights = weights + (step.reward + future - q[step.action]) * trace
    return weights


@pytest.mark.parametrize("revisit", ["replace", "accumulate"])
def test_q_lambda_on_a_table(uncompiled, run, revisit):
    agent = {"learner": {"step_size": 0.2, "step_decay": 0}, "traces": {"decay": 0.9, "revisit": revisit}}
    result = run(MAZE, agent, steps=500, log=["episodes", *LOG])
    assert {"terminal", "truncated"} <= set(result.episodes["ended"])

    def features(step, prefix):
        return np.eye(15)[getattr(step, f"{prefix}state")]

    expected = watkins(result, features, 4, 0.2, 0.95, 0.9, revisit == "replace")
    np.testing.assert_allclose(table_of(result, "q"), expected, atol=1e-9)


@pytest.mark.parametrize("revisit", ["replace", "accumulate"])
def test_q_lambda_on_dense_features(uncompiled, run, revisit):
    agent = linear(features=smooth, step_size=0.01, normalise=False)
    result = run(CAR, agent | {"traces": {"decay": 0.9, "revisit": revisit}}, log=LOG)

    def features(step, prefix):
        return smooth([getattr(step, f"{prefix}obs_{name}") for name in ("position", "velocity")])

    expected = watkins(result, features, 3, 0.01, 0.95, 0.9, revisit == "replace")
    np.testing.assert_allclose(table_of(result, "feature_weights"), expected, atol=1e-5)


def test_the_critics_traces_are_those_of_the_1983_rule(uncompiled, run):
    """One weight a box for the push to the right, rates 1000 and 0.5, and traces that keep 0.9 and 0.8."""
    agent = ds.Scenario.load("pole").written["agent"]
    traces = agent["traces"] | {"decay": 0.8 / 0.95, "policy_decay": 0.9 / 0.95}
    result = run({"kind": "pole"}, agent | {"traces": traces}, steps=600, log=LOG)
    weight, value = np.zeros((2, 162))
    for steps in episodes_of(result):
        eligible, recent = np.zeros((2, 162))
        for step in steps:
            eligible[step.state] += 0.1 * (step.action - 0.5)
            recent[step.state] += 0.2
            surprise = (
                step.reward + (0 if step.terminal else 0.95 * value[step.next_state]) - value[step.state]
            )
            weight, value = weight + 1000 * surprise * eligible, value + 0.5 * surprise * recent
            eligible, recent = 0.9 * eligible, 0.8 * recent
    assert abs(weight).max() > 10
    np.testing.assert_allclose(np.diff(table_of(result, "preference"))[:, 0], weight, atol=1e-3)
    np.testing.assert_allclose(table_of(result, "critic")[:, 0], value, atol=1e-5)


def test_one_step_moves_a_value_by_the_step_size_and_its_neighbours_by_their_overlap(uncompiled):
    scenario = ds.Scenario(
        world={"map": "G" + "." * 15 + "S" + "." * 15, "rewards": {"step": -1}},
        agent=linear(tilings=4, tiles=8, discount=0, initial=2),
        schedule={"k": 0},
        stop={"steps": 5},
    )
    sim = ds.Simulation(scenario)
    assert (sim.values == 2).all()
    sim.step()
    overlap = (2 - sim.values.min(axis=1)) / (0.5 * 3)
    assert overlap[12:21] == pytest.approx([0, 0.25, 0.5, 0.75, 1, 0.75, 0.5, 0.25, 0])


def test_tiles_past_max_features_are_hashed_evenly(uncompiled):
    agent = linear(tiles=1000, max_features=64)
    setup = ds.Scenario(world={"kind": "pole"}, agent=agent, stop={"steps": 1}).arms[0].setup
    tiles, found = setup.perception.coding.build(1), []
    for tiles.observation[:] in np.random.default_rng(0).uniform(-0.2, 0.2, (800, 4)):
        with np.errstate(over="ignore"):
            tiles.encode()
        found += tiles.slots[0].tolist()
    counts = np.bincount(found)
    assert len(counts) == 64
    assert abs(counts - 100).max() < 4.5 * 10


def test_features_are_computed_once_for_each_observation(uncompiled, run):
    seen = []
    run(CAR, linear(features=lambda observation: seen.append(0) or smooth(observation)), k=10, steps=50)
    assert len(seen) == 1 + 51  # one more finds their number


def test_values_that_diverge_stop_the_run(run):
    """Even if only backups after the last real step meet it."""
    agent = linear(features=lambda observation: [30.0], normalise=False, active=1)
    costs = {"step": "10ms", "backup": "0.1ms"}
    keys = {"costs": costs, "schedule": {"kind": "dedicated"}, "stop": {"time": "19ms"}, "log": LOG}
    with pytest.raises(ds.RunError, match=r"run 0, at 0.01 s: after step 1, the values have diverged"):
        run(MAZE, agent, **keys)


def test_traces_that_diverge_stop_the_run(uncompiled, run):
    """In a long stay a trace grows to 100, and each step overshoots by more than the last."""
    learner = {"step_size": 1, "step_decay": 0, "discount": 0.99}
    agent = {"learner": learner, "traces": {"decay": 1, "revisit": "accumulate"}}
    world = {"kind": "table", "transitions": "s,a,next,p,r\n0,0,0,.9,0\n0,0,1,.1,1\n1,0,0,1,0"}
    with pytest.raises(ds.RunError, match="diverged"):
        run(world, agent, steps=5000)


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (lambda: [np.nan, 0], "a NaN"),
        (lambda: [1], r"shape \(1,\), but expected 2"),
        (lambda: [1, 1], "2 features that are not 0, but learner.active is 1"),
        (lambda: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_features_that_fail_are_named(run, later, message):
    def fickle(observation):
        return later() if observation.any() else [1, 0]

    with pytest.raises(ds.RunError, match=rf"fickle, given \[\d, \d\], .*{message}"):
        run(MAZE, linear(features=fickle, active=1), log=LOG)
