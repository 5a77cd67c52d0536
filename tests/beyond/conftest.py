import numba
import pytest

import dyna_sim as ds


@pytest.fixture
def uncompiled(monkeypatch):
    """The same code as plain Python, since each new mix of parts takes seconds to compile."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)


@pytest.fixture
def run():
    def one(world, agent=None, k=0, steps=300, runs=1, out=None, **keys):
        keys = {"schedule": {"k": k}, "stop": {"steps": steps}} | keys
        return ds.run(ds.Scenario(world=world, agent=agent or {}, runs=runs, **keys), jobs=1, out=out)

    return one
