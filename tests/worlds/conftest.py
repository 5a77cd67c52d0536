import json
import pickle

import numpy as np
import pytest
from pydantic import TypeAdapter

from dyna_sim.streams import Stream
from dyna_sim.worlds import World

WORLD = TypeAdapter(World)


@pytest.fixture
def world(tmp_path):
    """Makes a world from its keys, and checks that it survives a manifest and a trip to a worker."""

    def make(**keys):
        made = WORLD.validate_python(keys, context={"folder": tmp_path})
        assert WORLD.validate_python(json.loads(json.dumps(made.model_dump(mode="json")))) == made
        assert pickle.loads(pickle.dumps(made)) == made
        return made

    return make


@pytest.fixture
def saved(tmp_path):
    def save(content, name="world.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def stream():
    with np.errstate(over="ignore"):
        yield Stream(np.array([1], np.uint64))


@pytest.fixture
def outcomes():
    """A pair's outcomes, as {(reward, next state, terminal): chance}."""

    def of(phase, state, action):
        table = phase.transitions
        rows = table.pair == state * table.actions + action
        return dict(zip(table.outcomes[rows].tolist(), table.probability[rows], strict=True))

    return of
