import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import dyna_sim as ds
from dyna_sim.compiling import kernel
from dyna_sim.streams import Stream, stream_states

PACKAGE = Path(ds.__file__).parent

DIGEST_OF_FRAMES = """
import pandas as pd, dyna_sim as ds
scenario = ds.Scenario.load("blocking", {"runs": 1, "stop.steps": 1100, "log": ["steps", "events", "values"]})
result = ds.run(scenario)
print([int(pd.util.hash_pandas_object(result.frame(name)).sum()) for name in result.manifest.frames])
"""
ONE_UPDATE = """
import dyna_sim as ds
sim = ds.Simulation(ds.Scenario(world={"map": "SG"}, schedule={"k": 0}, stop={"episodes": 1}))
sim.run()
print(sim.values.max())
"""


def python(code, folder, **variables):
    finished = subprocess.run(
        [sys.executable, "-W", "error", "-c", code],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_uncompiled_code_gives_the_same_frames():
    compiled, plain = (python(DIGEST_OF_FRAMES, PACKAGE.parent, NUMBA_DISABLE_JIT=flag) for flag in "01")
    assert compiled == plain


def test_the_cache_is_used_until_a_callee_is_edited(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "dyna_sim", ignore=shutil.ignore_patterns("__pycache__"))
    assert float(python(ONE_UPDATE, tmp_path)) == 0.5
    assert "data loaded" in python(ONE_UPDATE, tmp_path, NUMBA_DEBUG_CACHE="1", NUMBA_DISABLE_JIT="0")

    rule = tmp_path / "dyna_sim/agent/learners/q.py"
    rule.write_text(rule.read_text().replace("return target - self.q", "return target / 2 - self.q"))
    assert float(python(ONE_UPDATE, tmp_path)) == 0.25


def draw(stream, fractions, dice):
    for at in range(len(fractions)):
        fractions[at], dice[at] = stream.uniform(), stream.below(6)


def draws(state, count, compiled=True):
    arguments = Stream(np.array([state])), np.empty(count), np.empty(count, np.int64)
    with np.errstate(over="ignore"):
        (kernel(draw, *arguments) if compiled else draw)(*arguments)
    return arguments[1:]


def test_the_generator_draws_the_same_compiled_and_not():
    (state,) = stream_states(0, range(1), "actor")
    np.testing.assert_array_equal(draws(state, 100), draws(state, 100, compiled=False))


def test_draws_are_even_and_independent():
    (state,) = stream_states(0, range(1), "actor")
    fractions, dice = draws(state, 600_000)
    cells = np.bincount(36 * (10 * fractions[1:]).astype(int) + 6 * dice[1:] + dice[:-1], minlength=360)
    assert stats.chisquare(cells).pvalue > 1e-4


@pytest.mark.parametrize(
    "other", [(1, range(50), "actor"), (0, range(50), "world"), (0, range(50, 100), "actor")]
)
def test_streams_differ_by_seed_purpose_and_run(other):
    assert not set(stream_states(0, range(50), "actor")) & set(stream_states(*other))


def test_a_runs_stream_does_not_depend_on_its_batch():
    assert stream_states(3, range(7, 8), "world")[0] == stream_states(3, range(20), "world")[7]
