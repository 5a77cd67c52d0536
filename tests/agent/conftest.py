import numba
import numpy as np
import pytest

import dyna_sim as ds
from dyna_sim.agent.parts import Shape
from dyna_sim.streams import Stream


@pytest.fixture
def stream():
    with np.errstate(over="ignore"):
        yield Stream(np.array([1], np.uint64))


@pytest.fixture
def agent(stream):
    """Builds an agent from its keys, to be called uncompiled."""

    def build(states=4, actions=4, **keys):
        keys = {key.replace("__", "."): value for key, value in keys.items()}
        scenario = ds.Scenario(world={"map": "SG"}, stop={"steps": 1}, agent=keys)
        return scenario.arm().setup.agent.build(Shape(states, actions), stream)

    return build


@pytest.fixture
def uncompiled(monkeypatch):
    """For a short run, quicker than compiling; and NumPy checks every index."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
