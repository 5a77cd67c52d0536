"""Studies started from users' scripts, whose workers are fresh interpreters."""

import json

import pytest

import dyna_sim as ds

STUDY = """
import multiprocessing, sys, dyna_sim as ds
from concurrent.futures import ProcessPoolExecutor
from dyna_sim.engine import tasks, workers

def rewards():
    workers._PROCESS_START_SECONDS, tasks.MOST_TASK_BYTES = -1e99, 1  # so that it starts processes
    return ds.run(sys.argv[1], jobs=2).runs["reward"].tolist()
"""
IN_A_POOL = """
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(rewards))
"""
IN_AN_EXECUTOR = """
if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(pool.submit(rewards).result())
"""


@pytest.mark.parametrize(
    "ending", ["print(rewards())", IN_A_POOL, IN_AN_EXECUTOR], ids=["no main guard", "pool", "executor"]
)
def test_a_script_gets_its_result_once(scenario, tmp_path, python, ending):
    file, script = tmp_path / "scenario.toml", tmp_path / "script.py"
    file.write_text(scenario().to_toml())
    script.write_text(STUDY + ending)
    expected = ds.run(file).runs["reward"].tolist()
    printed, errors = python(script, file).communicate(timeout=60)
    assert (json.loads(printed or "null"), errors) == (expected, "")
