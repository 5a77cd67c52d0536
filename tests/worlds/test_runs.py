"""Worlds under agents: priors, evaluations, notes, and the defaults that follow the world."""

import numpy as np
import pandas as pd
import pytest

import dyna_sim as ds
from dyna_sim.results.notes import notes

KNOWN = {"model": {"prior": "world"}}


def run(world, steps, runs=3, **keys):
    return ds.run(ds.Scenario(world=world, stop={"steps": steps}, runs=runs, **keys), jobs=1)


def model_before_any_step(world):
    return ds.Simulation(ds.Scenario(world=world, agent=KNOWN, stop={"steps": 1})).model


def test_a_prior_is_the_true_model_of_what_can_be_reached():
    world = {
        "generate": {"rows": 20, "columns": 20},
        "slip": 0.2,
    }  # outgrows the model's first pool
    table = ds.Maze(**world).first_phase().transitions
    reached = np.isfinite(table.distances())[table.pair // 4]
    model = model_before_any_step(world)
    assert (model["state"] * 4 + model["action"]).tolist() == table.pair[reached].tolist()
    assert model["probability"].to_numpy() == pytest.approx(table.probability[reached])
    for column in "next_state", "reward", "terminal":
        assert model[column].tolist() == pytest.approx(table.outcomes[column][reached].tolist())


def test_a_prior_knows_the_world_as_it_begins_and_no_later():
    changes = [{"after_step": 0, "map": "S.G."}, {"after_step": 1, "map": "SG.."}]
    model = model_before_any_step({"map": "S..G", "changes": changes})
    assert model.loc[model["terminal"], ["state", "next_state"]].to_numpy().tolist() == [[1, 2]]


def test_with_a_known_map_one_spell_of_planning_finds_the_shortest_path():
    agent = KNOWN | {"policy": {"epsilon": 0}}
    result = run({"generate": {"kind": "navigation"}}, 29, agent=agent, schedule={"k": 50_000})
    assert result.episodes.query("episode == 1")["steps"].between(14, 16).all()  # the first step is blind


def test_evaluations_are_exact_and_leave_the_run_alone():
    world = {"map": "S..\n.XG", "slip": 0.2, "changes": [{"after_step": 150, "rewards": {"goal": 2}}]}
    plain, looked = run(world, 250), run(world, 250, evaluate_every=100, snapshot_every=100)
    pd.testing.assert_frame_equal(plain.steps, looked.steps)
    pd.testing.assert_frame_equal(plain.runs, looked.runs)
    solution = ds.solve(world)
    assert looked.evaluations["step"].tolist() == [100, 200, 250] * 3
    for row in looked.evaluations.itertuples():
        values = looked.values
        q = (
            values.loc[(values["run"] == row.run) & (values["step"] == row.step), "value"]
            .to_numpy()
            .reshape(6, 4)
        )
        greedy = q == q.max(axis=1, keepdims=True)
        optimum = solution.optimum(int(row.step > 150))
        assert row.start_value == pytest.approx(optimum.values_of(greedy / greedy.sum(axis=1)[:, None])[0])
        assert row.regret == pytest.approx(optimum.start_value - row.start_value, abs=1e-9)


def test_model_value_sees_through_the_bonus():
    result = run({"map": "S....\n....G"}, 3000, agent={"bonus": {"weight": 0.1}}, evaluate_every=3000)
    assert result.evaluations["model_value"].tolist() == pytest.approx([0.95**4] * 3)
    assert result.evaluations["start_value"].mean() < 0.5
    assert any("model_value" in note for note in notes(result))


@pytest.mark.parametrize(
    ("id", "share"), [("FrozenLake-v1", 0.1), ("Taxi-v4", 0.1), ("CliffWalking-v1", 1e-9)]
)
def test_default_agents_solve_gymnasiums_small_worlds(id, share):
    last = run({"kind": "gymnasium", "id": id}, 200_000, runs=10, log=["evaluations"]).evaluations
    assert (last["regret"] / last["optimal_value"].abs()).mean() < share


def test_a_default_agent_recovers_from_blocking_with_slip():
    world = ds.Scenario.load("blocking").written["world"]
    world = world | {"slip": 0.2, "changes": [world["changes"][0] | {"after_step": 5000}]}
    evaluations = run(world, 20_000, runs=30, log=[], evaluate_every=5000).evaluations
    share = (evaluations["start_value"] / evaluations["optimal_value"]).groupby(evaluations["step"]).mean()
    assert share[5000] < 0.1
    assert share[20_000] > 0.5


def test_notes_name_the_setting_that_helps_in_a_warehouse():
    world = ds.Scenario.load("warehouse").written["world"]
    assert "3 of 3 runs never found the goal. Set agent.learner.initial = 1" in notes(run(world, 50))[1]
    keys = {"schedule": {"k": 100}, "log": []}
    swamped, advised = (
        run(world, 12_000, agent={"bonus.weight": weight, "model.prior": "world"}, **keys)
        for weight in (1e-3, 1e-5)
    )
    assert "Lower agent.bonus.weight to 1e-05" in notes(swamped)[-1]
    assert notes(advised)[1:] == []
    assert advised.runs["reward"].mean() > 5 * swamped.runs["reward"].mean()


@pytest.mark.parametrize("world", [{"map": "XS#G"}, {"map": "S.#G", "max_episode_steps": 5}])
def test_pits_and_truncation_are_not_the_goal(world):
    assert "3 of 3 runs never found the goal. No path" in notes(run(world, 100))[1]
    assert notes(run(world | {"map": world["map"].replace("#", "")}, 500))[1:] == []


@pytest.mark.parametrize("name", ["hanoi", "recycling-robot", "foraging", "goal-change", "warehouse"])
def test_bundled_scenarios_learn(name):
    evaluations = ds.run(ds.Scenario.load(name, {"runs": 5, "log": []}), jobs=1).evaluations
    last = evaluations[evaluations["arm"] != "No planning"].groupby(["arm", "run"], observed=True).tail(1)
    assert (last["model_value"].fillna(last["start_value"]) / last["optimal_value"]).mean() > 0.8


def test_a_saved_result_outlives_its_files(saved, tmp_path):
    saved("s,a,next,p,r\nhere,go,here,.5,0\nhere,go,there,.5,1\n", "t.csv")
    saved("s,a,next,p,r\nhere,go,there,1,5\n", "later.csv")
    text = 'runs = 2\nstop.steps = 20\n[world]\nkind = "table"\nfile = "t.csv"\n'
    saved(text + 'changes = [{ after_step = 10, file = "later.csv" }]', "s.toml")
    steps = ds.run(tmp_path / "s.toml", out=tmp_path / "out", jobs=1).steps.query("run == 1")
    for name in "t.csv", "later.csv", "s.toml":
        (tmp_path / name).unlink()
    assert ds.load(tmp_path / "out").replay(run=1).steps["reward"].tolist() == steps["reward"].tolist()
    assert steps["reward"].tolist()[10:] == [5] * 10


def test_a_sweep_over_generated_mazes_has_its_column():
    result = run({"generate": {"rows": 6, "columns": 6}}, 5, runs=1, sweep={"world.generate.seed": [4, 5]})
    assert result.runs["world.generate.seed"].tolist() == [4, 5]
    assert len({result.manifest.settings(arm)["world"]["map"] for arm in result.arms}) == 2


def test_unbounded_values_fail_an_evaluation_but_not_a_replay():
    world, agent = {"map": "S.G", "rewards": {"step": 1}}, {"learner.discount": 1}
    assert run(world, 20, agent=agent).replay().evaluations["regret"].isna().all()
    with pytest.raises(ds.RunError, match="cannot be evaluated"):
        run(world, 20, agent=agent, evaluate_every=10)
