from collections import Counter

import numba
import numpy as np
import pytest

UP, DOWN, RIGHT, LEFT = range(4)


@pytest.mark.parametrize(
    ("state", "action", "expected"),
    [
        (4, UP, (-0.1, 4, False)),  # a wall
        (4, RIGHT, (5, 5, True)),
        (4, LEFT, (-7, 3, True)),
        (4, DOWN, (-2, 7, False)),
        (7, DOWN, (-0.1, 7, False)),  # the edge; a hazard pays only on entry
        (2, RIGHT, (-0.1, 2, False)),  # rows do not wrap
        (1, LEFT, (-0.1, 0, False)),  # out of a wall
    ],
)
def test_moves(world, stream, state, action, expected):
    maze = world(map=".#.\nXSG\n.~.", rewards={"goal": 5, "step": -0.1, "pit": -7, "hazard": -2})
    assert maze.first_phase().dynamics.step(state, action, stream) == expected
    assert stream.state[0] == 1  # no random number was used


@pytest.mark.parametrize(
    ("drawn", "action", "sides"),
    [
        (".#.\n.S.\n...", UP, (3, 5)),
        ("...\n.S.\n.#.", DOWN, (3, 5)),
        ("...\n.S#\n...", RIGHT, (1, 7)),
        ("...\n#S.\n...", LEFT, (1, 7)),
    ],
)
def test_slip_with_a_wall_ahead(world, outcomes, drawn, action, sides):
    expected = {(0, 4, False): 0.8, (0, sides[0], False): 0.1, (0, sides[1], False): 0.1}
    assert outcomes(world(map=drawn, slip=0.2).first_phase(), 4, action) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        ({"map": ".X.\n.SG\n.#S", "slip": 0.3}, 4),
        ({"kind": "gymnasium", "id": "FrozenLake-v1"}, 0),
        ({"kind": "gymnasium", "id": "FrozenLake-v1"}, 14),
        ({"kind": "gymnasium", "id": "CliffWalkingSlippery-v1"}, 36),
    ],
)
def test_samples_match_the_table(world, outcomes, stream, keys, state):
    phase, draws = world(**keys).first_phase(), 4000
    for action in range(4):
        seen = Counter(phase.dynamics.step(state, action, stream) for _ in range(draws))
        table = outcomes(phase, state, action)
        assert seen.keys() == table.keys()
        for outcome, chance in table.items():
            assert abs(seen[outcome] / draws - chance) <= 4.5 * np.sqrt(chance * (1 - chance) / draws)


def test_starts_are_drawn_uniformly(world, stream):
    dynamics = world(map="S.SG").first_phase().dynamics
    seen = Counter(dynamics.start(stream) for _ in range(4000))
    assert seen.keys() == {0, 2}
    assert abs(seen[0] - 2000) < 4.5 * np.sqrt(1000)


def test_changes_add_up_and_keep_the_compiled_types(world):
    changes = [
        {"after_step": 1, "rewards": {"step": -1}},
        {"after_step": 2, "goal": [0, 2]},
        {"after_step": 3, "slip": 0.5, "rewards": {"goal": 3}},
        {"after_step": 4, "start": [0, 1]},
    ]
    phases = world(map="S..G", rewards={"pit": -9}, changes=changes).phases()
    last = phases[-1]
    assert (last.map, last.slip) == (".SG.", 0.5)
    assert (last.rewards.goal, last.rewards.step, last.rewards.pit) == (3, -1, -9)
    assert [phase.stochastic for phase in phases] == [False, False, False, True, True]
    assert len({numba.typeof(phase.dynamics) for phase in phases}) == 1


def test_changes_add_up_in_order_of_time(world):
    changes = [{"after_step": 20, "goal": [0, 2]}, {"after_step": 10, "map": "S...G"}]
    assert [phase.map for phase in world(map="S.#.G", changes=changes).phases()] == [
        "S.#.G",
        "S.G..",
        "S...G",
    ]


def test_a_repeating_goal_keeps_the_walls_of_its_time(world):
    changes = [
        {"after_step": 10, "every": 20, "goal": [0, 1]},
        {"after_step": 20, "every": 20, "goal": [0, 3]},
        {"after_step": 25, "map": "S.#G"},
    ]
    maze = world(map="S..G", changes=changes)
    turns = [(turn.moment, turn.phase.map) for turn in maze.turns()]
    assert turns == [(10, "SG.."), (20, "S..G"), (25, "S.#G"), (30, "SG#.")]
    assert [change["map"] for change in maze.model_dump()["changes"]] == ["SG..", "S..G", "S.#G"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([{"after_step": 1, "map": "S.G"}], "sizes must match"),
        ([{"after_step": 1}], "alters nothing"),
        ([{"after_step": 1, "goal": [0, 0]}], "on the start"),
        ([{"after_step": 1, "goal": [1, 0]}], "outside the map"),
        ([{"after_step": 1, "slip": 0.1, "format": "numbers"}], "no effect"),
        ([{"after_step": 1, "every": 9, "goal": [0, 2]}, {"after_step": 5, "map": "S.#G"}], "inside a wall"),
    ],
)
def test_changes_that_cannot_apply(world, changes, message):
    with pytest.raises(ValueError, match=message):
        world(map="S..G", changes=changes)


@pytest.mark.parametrize(
    ("scale", "shape", "path"), [(1, (6, 9), 14), (3, (18, 27), 6 + 24 + 10), ([2, 1], (12, 9), 19)]
)
def test_navigation_at_any_scale(world, scale, shape, path):
    phase = world(generate={"kind": "navigation", "scale": scale}).first_phase()
    assert phase.cells.shape == shape
    assert phase.states - phase.map.count("#") == 47 * phase.states // 54
    assert phase.shortest_path() == path


@pytest.mark.parametrize("kind", [{"walls": 0.3}, {"walls": 0.6}, {"walls": 1}, {"kind": "corridors"}])
@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 9), (11, 8), (14, 14), (9, 13)])
def test_random_mazes_are_solvable(world, kind, rows, columns):
    for seed in range(8):
        phase = world(generate={**kind, "rows": rows, "columns": columns, "seed": seed}).first_phase()
        assert phase.cells.shape == (rows, columns)
        assert phase.shortest_path() >= rows + columns - 2


def test_the_seed_and_share_of_walls_count(world):
    one, other = (world(generate={"rows": 50, "columns": 50, "seed": seed}).map for seed in (1, 2))
    assert one != other
    assert abs(one.count("#") - 625) < 4.5 * np.sqrt(2500 * 0.25 * 0.75)
