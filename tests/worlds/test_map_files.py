import pytest

from dyna_sim.worlds.files import LARGEST_FILE

MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n.S@G\nTW.O\n"
PROBLEMS = """version 1
0\ta b.map\t4\t2\t0\t0\t1\t0\t1
0\ta.map\t4\t2\t2\t1\t3\t0\t1.4
0\ta.map\t4\t2\t2\t0\t3\t0\t1
"""


@pytest.mark.parametrize(
    "content",
    [
        "S.#\n.XG",
        "\ufeff  S.#  \r\n\r\n  .XG\r\n",
        "S.#\r.XG",
        "S.#\n.*G",
        "S . #\n. X G",
        '"S",".","#",,\n".","X","G",,\n,,,,',
        "2 0 1\n0 4 3",
        "201\n043",
        "sep=;\n2;0;1\n0;4;3",
        "2\t0\t1\n0\t4\t3",
        "2.000e+00, 0.0, 1.0\n0.0, 4.0, 3.0",
    ],
)
def test_one_map_saved_many_ways(world, saved, content):
    assert world(file=saved(content)) == world(map="S.#\n.XG")


def test_lava_and_quicksand_cost_but_do_not_end_the_episode(world, saved):
    assert world(file=saved("a-w\n-lg")).map == world(file=saved("2,0,1\n0,5,3")).map == "S.#\n.~G"


def test_frozenlake_holes_pay_nothing(world, saved, outcomes):
    lake = world(file=saved("SH\nFG"), rewards={"step": -1})
    assert outcomes(lake.first_phase(), 0, 2) == {(0, 1, True): 1}
    assert world(file=saved("SH\nFG"), rewards={"pit": -2}).rewards.pit == -2


def test_moving_ai(world, saved):
    keys = {"file": saved(MOVING_AI), "problems": saved(PROBLEMS, "a.scen")}
    assert world(**keys, problem=1).map == "SG#.\n##.#"
    assert world(**keys, problem=2).map == "..#G\n##S#"
    assert world(file=keys["file"], start=[1, 2], goal={"x": 3, "y": 0}).map == "..#G\n##S#"
    with pytest.raises(ValueError, match=r"a.scen: line 4: the start .* inside a wall, on line 5 of the map"):
        world(**keys, problem=3)
    with pytest.raises(ValueError, match="no problem 4; the file has 3"):
        world(**keys, problem=4)


def test_format_settles_what_letters_cannot(world, saved):
    with pytest.raises(ValueError, match='format = "movingai"'):
        world(file=saved("S@\n.G"))
    assert world(file=saved("S@\n.G"), format="movingai", start=[1, 0], goal=[0, 0]).map == "G#\nS."
    with pytest.raises(ValueError, match="header that numbers the columns"):
        world(file=saved("0,1,2,3\n2,0,0,3"))
    assert world(file=saved("0,1,2,3\n2,0,0,3"), format="numbers").map == ".#SG\nS..G"


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("\nS..\n\n.?G", {}, "line 4, column 2 has the unknown letter '?'"),
        ("S.#\n.HG", {}, "line 2, column 2 .* formats do not mix"),
        ("2,0\n7,3", {}, "line 2, column 1 has the unknown letter '7'"),
        ("2,,0\n0,0,3", {}, "line 1, column 2 has an empty cell"),
        ("#####\n#S G#", {}, "line 2, column 3 has the unknown letter ' '"),
        ("S..\n.G", {}, "ragged: line 2"),
        ("\n\nS.\n#G", {"start": [1, 0]}, "inside a wall, on line 4"),
        ("\n\nS.\n#G", {"start": [1, 1]}, "on the goal, on line 4"),
        ("S.G", {"start": [0, -1]}, "outside the map"),
        ("0,3", {}, "no start; mark one with 2"),
        ("", {}, "empty"),
        ("S.G".encode("utf-16"), {}, "not UTF-8"),
        (MOVING_AI, {}, "no start or goal"),
        (MOVING_AI.replace("height 2", "height 3"), {}, "height of 3"),
        ("S.G", {"format": "frozen"}, "Did you mean 'frozenlake'"),
        ("S.G", {"map": "S.G"}, "not both"),
    ],
)
def test_mistakes_are_named(world, saved, content, keys, message):
    with pytest.raises(ValueError, match=message):
        world(file=saved(content), **keys)


def test_limits(world, saved, tmp_path):
    with pytest.raises(ValueError, match="past the limit"):
        world(file=saved(("S" * 2049 + "\n") * 2048))
    for generate in {"rows": 10**6, "columns": 10**6}, {"kind": "navigation", "scale": 10**6}:
        with pytest.raises(ValueError, match="past the limit"):
            world(generate=generate)
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        world(file="huge")
