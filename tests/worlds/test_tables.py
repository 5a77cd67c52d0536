from collections import Counter

import numba
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

HEADER = "state,action,next_state,probability,reward\n"
CLEAN = HEADER + "a,x,a,0.25,-1.5\na,x,b,0.75,0\na,y,b,1,2\nb,x,end,1,3\nb,y,a,1,0\n"


@pytest.fixture
def table(world, saved):
    return lambda text, **keys: world(kind="table", file=saved(text, "t.csv"), **keys)


def test_names_are_numbered_as_they_appear(table, outcomes):
    phase = table(CLEAN).first_phase()
    assert (phase.state_names, phase.action_names) == (["a", "b", "end"], ["x", "y"])
    assert outcomes(phase, 0, 0) == {(-1.5, 0, False): 0.25, (0, 1, False): 0.75}
    assert outcomes(phase, 1, 0) == {(3, 2, True): 1}
    assert phase.stochastic


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        "My world,,,,\n\n" + CLEAN.replace("\nb,x", "\n,,,,\n\n# the rest\nb,x"),
        CLEAN.replace(HEADER, "From,Action,Next State,P,Reward\n"),
        CLEAN.replace("0.25", "1/4").replace("0.75", "75%").replace("-", "−"),
        CLEAN.replace("\n", ",note\n"),
    ],
)
def test_one_table_saved_many_ways(table, text):
    assert table(text) == table(CLEAN)


def test_frames_records_and_text_agree(world, table, tmp_path):
    expected = table(CLEAN)
    frame = pd.read_csv(tmp_path / "t.csv")
    for given in CLEAN, frame, frame.to_dict("records"), frame.to_dict("list"):
        assert world(kind="table", transitions=given) == expected


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("\n" + CLEAN.replace("0.75", "0.7"), {}, "t.csv: line 3: .* state a, action x sum to 0.95"),
        (CLEAN + "b,y,a,1,0\n", {}, "line 6: .* sum to 2"),
        (CLEAN.replace("0.25", "-0.25"), {}, "line 2: the probability '-0.25' is not between"),
        (CLEAN.replace(",3", ",lots"), {}, "line 5: the reward 'lots'"),
        (CLEAN.replace(",3", ",nan"), {}, "line 5: the reward 'nan'"),
        (CLEAN.replace(",3", ""), {}, "line 5: the reward is missing"),
        (CLEAN.replace(",3", ',"1,000"'), {}, "line 5: .* decimal comma"),
        (CLEAN.replace(",3", ",3,5"), {}, "line 5"),
        (CLEAN.replace("reward", "rewrad"), {}, "rename 'rewrad'"),
        (CLEAN.replace("b,y,a", "b,y,A"), {}, "line 6: state A has no transitions.* Did you mean 'a'"),
        (CLEAN.replace("b,y,a,1,0\n", ""), {}, "line 5: there are no transitions for state b, action y"),
        (CLEAN.removeprefix(HEADER), {}, "no header"),
        (HEADER, {}, "no transitions"),
        (CLEAN, {"terminal": []}, "line 5: state end has no transitions"),
        (CLEAN, {"start": "end"}, "is terminal"),
        (CLEAN, {"start": "c"}, "no state c"),
        (CLEAN, {"start": {"a": 0.5, "b": 0.4}}, "sum to 0.9"),
        (HEADER + "0,0,99999999999,1,0", {}, "past the limit"),
    ],
)
def test_mistakes_are_named(table, text, keys, message):
    with pytest.raises(ValueError, match=message):
        table(text, **keys)


def test_actions_that_a_state_lacks(table, outcomes):
    text = CLEAN.replace("b,y,a,1,0\n", "")
    assert outcomes(table(text, missing="copy").first_phase(), 1, 1) == {(3, 2, True): 1}
    assert outcomes(table(text, missing="stay").first_phase(), 1, 1) == {(0, 1, False): 1}


def test_repeats_add_and_termination_belongs_to_the_transition(table, outcomes):
    text = "s,a,next,p,r,done\n0,0,0,.25,1,FALSE\n0,0,0,.5,1,TRUE\n0,0,0,.25,1,FALSE"
    assert outcomes(table(text).first_phase(), 0, 0) == {(1, 0, False): 0.5, (1, 0, True): 0.5}


@pytest.mark.parametrize("start", [{"0": 0.25, "2": 0.75}, [0.25, 0.0, 0.75], np.array([0.25, 0, 0.75])])
def test_starts_are_drawn_by_their_chances(table, stream, start):
    dynamics = table(HEADER + "0,0,1,1,0\n1,0,2,1,0\n2,0,0,1,0", start=start).first_phase().dynamics
    seen = Counter(dynamics.start(stream) for _ in range(4000))
    assert seen.keys() == {0, 2}
    assert abs(seen[0] - 1000) < 4.5 * np.sqrt(4000 * 0.25 * 0.75)


def test_every_layout_of_arrays_gives_one_world(world, outcomes):
    random = np.random.default_rng(0)
    chances, rewards = random.dirichlet(np.ones(3), (3, 2)), random.normal(size=(3, 2, 3))
    expected = {(rewards[1, 1, after], after, False): chances[1, 1, after] for after in range(3)}
    for order in (0, 1, 2), (1, 0, 2), (0, 2, 1):
        made = world(kind="table", transitions=chances.transpose(order), rewards=rewards.transpose(order))
        assert outcomes(made.first_phase(), 1, 1) == pytest.approx(expected)
    sparse = world(kind="table", transitions=[csr_array(chances[:, a]) for a in range(2)], rewards=rewards)
    assert outcomes(sparse.first_phase(), 1, 1) == pytest.approx(expected)


def test_a_cube_needs_its_axes_named(world, outcomes):
    keys = {"kind": "table", "transitions": [[[1, 0], [1, 0]], [[0, 1], [0, 1]]], "rewards": [1, 2]}
    with pytest.raises(ValueError, match="which axis is which"):
        world(**keys)
    assert outcomes(world(**keys, axes="ASS").first_phase(), 0, 1) == {(1, 1, False): 1}
    assert outcomes(world(**keys, axes="state, action, next_state").first_phase(), 0, 1) == {(1, 0, False): 1}


def test_changes_replace_only_the_pairs_that_they_list(table, outcomes):
    changes = [
        {"after_step": 1, "transitions": HEADER + "a,x,end,1,9"},
        {"after_step": 2, "start": "b"},
        {"after_step": 3, "rewards": [[1, 2], [3, 4], [0, 0]]},
    ]
    phases = table(CLEAN, changes=changes).phases()
    assert outcomes(phases[2], 0, 0) == {(9, 2, True): 1}
    assert outcomes(phases[2], 0, 1) == {(2, 1, False): 1}
    assert outcomes(phases[3], 1, 1) == {(4, 0, False): 1}
    assert phases[3].transitions.start.tolist() == [0, 1, 0]
    assert len({numba.typeof(phase.dynamics) for phase in phases}) == 1
    with pytest.raises(ValueError, match="line 2: there is no state c"):
        table(CLEAN, changes=[{"after_step": 1, "transitions": HEADER + "a,x,c,1,9"}])
