import numba
import pytest


@pytest.fixture(autouse=True, scope="module")
def uncompiled():
    """Any combination of parts starts at once, and NumPy checks every index."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba.config, "DISABLE_JIT", True)
        yield
