import matplotlib
import pytest

import dyna_sim as ds

matplotlib.use("Agg")

COSTS = {"step": "10ms", "decide": "1ms", "learn": "2ms", "backup": "3ms"}
WORLD = {"map": "...G\n##..\nS...", "changes": [{"after_step": 150, "map": "...G\n.###\nS..."}]}
AWKWARD = ['=1+1 </script><img src=x onerror="document.title=1">', "_$x^$ & $\\frac$"]


def study(**keys):
    return ds.Scenario(**{"world": WORLD, "costs": COSTS, "stop": {"steps": 300}, "runs": 3} | keys)


@pytest.fixture(scope="session")
def run():
    """Runs a small maze whose wall moves, with any keys replaced."""
    return lambda out=None, **keys: ds.run(study(**keys), out=out, jobs=1)


@pytest.fixture(scope="session")
def pair(run, tmp_path_factory):
    """A saved result of two arms whose clocks differ: 28 ms a step, and 13 ms."""
    arms = {"serial": {"schedule": {"k": 5}}, "background": {"schedule": {"kind": "background"}}}
    return ds.load(run(tmp_path_factory.mktemp("pair"), arms=arms).folder)


@pytest.fixture(scope="session")
def awkward(run, tmp_path_factory):
    arms = {name: {"schedule": {"k": k}} for k, name in enumerate(AWKWARD, 1)}
    words = {"name": "<i>$a$</i>", "question": "</title><b>$1 or $2?</b>"}
    return run(tmp_path_factory.mktemp("awkward"), arms=arms, stop={"steps": 40}, **words)


@pytest.fixture(scope="session")
def swept(run, tmp_path_factory):
    sweep = {"schedule.k": [0, 1, 5, 50], "costs.backup": ["0.1ms", "10ms"]}
    return run(tmp_path_factory.mktemp("swept"), world={"map": "S...G"}, stop={"time": "3s"}, sweep=sweep)


@pytest.fixture(scope="session")
def hanoi(run):
    return run(world={"kind": "hanoi", "disks": 2}, log=[], runs=1)


@pytest.fixture(scope="session")
def car(run):
    return run(world={"kind": "mountain-car"}, agent={"learner": {"kind": "linear"}}, runs=1)
