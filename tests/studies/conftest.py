import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import dyna_sim as ds

ROOT = Path(__file__).parents[2]


@pytest.fixture
def scenario():
    """Makes a small scenario. All of them share one compiled player."""

    def make(**keys):
        return ds.Scenario(**{"world": {"map": "S...\n.#.G"}, "stop": {"steps": 200}, "runs": 4} | keys)

    return make


@pytest.fixture
def assert_same():
    def check(result, expected):
        assert result.manifest.frames == expected.manifest.frames
        for name in expected.manifest.frames:
            pd.testing.assert_frame_equal(
                result.frame(name), expected.frame(name), check_exact=True, obj=name
            )

    return check


@pytest.fixture
def stamps():
    """Tells whether a folder's finished parts were written again."""
    return lambda folder: {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.glob("runs/*.parquet")
    }


@pytest.fixture
def python():
    """Starts Python in a session of its own, as a terminal would."""
    started = []

    def start(*arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, *map(str, arguments)]
        started.append(subprocess.Popen(command, env=environment, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
