import pandas as pd
import pytest
from click.testing import CliRunner

import dyna_sim as ds
from dyna_sim.cli import main


def test_a_row_for_each_phase():
    changes = [{"at_time": "2s", "map": "S#G"}, {"after_step": 7, "map": "SG.", "rewards": {"goal": 3}}]
    solution = ds.solve({"map": "S.G", "changes": changes}, discount=0.5)
    assert isinstance(solution, pd.DataFrame)
    assert solution["start_value"].tolist() == [0.5, 0, 3]
    assert solution["shortest_path"].tolist() == [2, pd.NA, 1]
    assert (solution["at_time"][1], solution["after_step"][2]) == (2, 7)
    assert solution.optimum(0).values.tolist() == [0.5, 1, 0]
    assert solution.optimum(2).policy[0].tolist() == [0, 0, 1, 0]


def test_a_scenario_is_solved_at_each_arms_discount():
    solution = ds.solve("blocking")
    assert solution["shortest_path"].tolist() == [10, 16]
    assert solution["start_value"].tolist() == pytest.approx([0.9**9, 0.9**15])
    sweep = {"agent.learner.discount": [0.5, 0.25], "schedule.k": [0, 1]}
    swept = ds.solve(ds.Scenario(world=ds.Maze(map="S.G"), stop={"steps": 1}, sweep=sweep))
    assert swept["start_value"].tolist() == [0.5, 0.25]
    assert swept["arm"].is_unique


@pytest.mark.parametrize(
    ("world", "discount", "message"),
    [
        ({"map": "S?G"}, None, "world.map: line 1, column 2"),
        ({"map": "S.G", "slipp": 0.1}, None, "world.slipp: .* 'slip'"),
        ({"generate": {"rows": 5}}, None, "world.generate.columns"),
        ({"generate": {"rows": 5, "colums": 5}}, None, "world.generate.colums: .* 'columns'"),
        ({"map": "S.G", "changes": [{"after_step": 1, "goal": [0, 0]}]}, None, r"world.changes\[1\]"),
        ({"map": "S.G"}, 1.5, "discount"),
        ("foraging", 1, "discount: .* do not settle"),
    ],
)
def test_mistakes_name_their_place(world, discount, message):
    with pytest.raises(ds.ScenarioError, match=message):
        ds.solve(world, discount)


def test_the_command_takes_a_map_or_a_scenario_that_is_only_a_world(saved, tmp_path):
    saved("S..G", "hall.txt")
    for name in "hall.txt", saved('[world]\nfile = "hall.txt"', "hall.toml"):
        arguments = ["solve", str(tmp_path / name), "--discount", "0.5", "--set", "world.rewards.goal=8"]
        assert CliRunner().invoke(main, arguments).output.split()[-2:] == ["2", "3"]


def test_a_bundled_world_is_a_gymnasium_environment():
    environment = ds.as_gymnasium("hanoi")
    assert (environment.observation_space.n, environment.action_space.n) == (81, 6)


def test_a_layer_moves_the_start_or_picks_another_problem(saved, tmp_path):
    saved("type octile\nheight 1\nwidth 4\nmap\n....", "a.map")
    saved("version 1\n0 a.map 4 1 0 0 3 0 3\n0 a.map 4 1 2 0 0 0 2", "a.scen")
    saved('stop.steps = 1\nworld = { file = "a.map", problems = "a.scen", problem = 1 }', "a.toml")
    layers = {"world.problem": 2}, {"world.start": [0, 1], "world.goal": [0, 2]}
    maps = [ds.Scenario.load(tmp_path / "a.toml", layer).arm().setup.world.map for layer in layers]
    assert maps == ["G.S.", ".SG."]
