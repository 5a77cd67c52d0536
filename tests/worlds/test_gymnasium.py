import pickle
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from dyna_sim.worlds.export import make
from dyna_sim.worlds.gymnasium_settings import Gymnasium


def test_repeated_successors_add_up(world, outcomes):
    lake = world(kind="gymnasium", id="FrozenLake-v1").first_phase()
    assert outcomes(lake, 0, 0) == pytest.approx({(0, 0, False): 2 / 3, (0, 4, False): 1 / 3})


def test_the_time_limit_is_a_default(world):
    assert world(kind="gymnasium", id="FrozenLake-v1").max_episode_steps == 100
    assert world(kind="gymnasium", id="FrozenLake-v1", max_episode_steps=7).max_episode_steps == 7
    assert world(kind="gymnasium", id="FrozenLake-v1", max_episode_steps=None).max_episode_steps is None


def test_options_can_change(world):
    keys = {"kind": "gymnasium", "id": "FrozenLake-v1", "options": {"map_name": "8x8"}}
    icy, dry = world(**keys, changes=[{"after_step": 5, "options": {"is_slippery": False}}]).phases()
    assert (icy.stochastic, dry.stochastic, dry.shortest_path()) == (True, False, 14)
    with pytest.raises(ValueError, match="sizes must match"):
        world(**keys, changes=[{"after_step": 5, "options": {"map_name": "4x4"}}])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"id": "Blackjack-v1", "live": False}, "no transition table"),
        ({"id": "FrozenLak-v1"}, "FrozenLake"),
        ({"id": "FrozenLake-v1", "options": {"slippery": True}}, "slippery"),
        ({"id": "FrozenLake-v1", "options": {"map_name": None}}, "at random"),
    ],
)
def test_what_cannot_run_is_refused(world, keys, message):
    with pytest.raises(ValueError, match=message):
        world(kind="gymnasium", **keys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "keys",
    [
        {"map": "S.X\nS.G", "slip": 0.3, "changes": [{"after_step": 1, "goal": [0, 1]}]},
        {"kind": "hanoi"},
        {"kind": "table", "transitions": "s,a,next,p,r\n0,0,0,.5,0\n0,0,1,.5,1"},
        {"kind": "gymnasium", "id": "FrozenLake-v1"},
    ],
)
def test_exported_worlds_pass_gymnasiums_check(world, keys):
    check_env(make(world(**keys)).unwrapped)


def test_an_exported_world_changes_and_truncates(world):
    changes = [
        {"after_step": 1, "every": 2, "rewards": {"step": 1}},
        {"after_step": 2, "rewards": {"step": 2}},
    ]
    environment = make(world(map="S.G", max_episode_steps=4, changes=changes), "ansi")
    assert environment.reset(seed=0)[0] == 0
    assert environment.unwrapped.P[1][2] == [(1, 2, 1, True)]
    steps = [environment.step(action)[:4] for action in (0, 0, 0, 2)]
    assert steps == [(0, 0, False, False), (0, 1, False, False), (0, 2, False, False), (1, 1, False, True)]
    assert environment.render() == "SAG\n"
    with pytest.raises(gymnasium.error.InvalidAction):
        environment.step(-1)


def test_a_world_is_made_where_its_id_is_not_registered():
    gymnasium.register("Pond-v0", gymnasium.spec("FrozenLake-v1").entry_point, kwargs={"desc": ["SF", "FG"]})
    sent = pickle.dumps(Gymnasium(id="Pond-v0"))
    del gymnasium.registry["Pond-v0"]
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer).first_phase().states)"
    assert int(subprocess.check_output([sys.executable, "-c", worker], input=sent)) == 4
