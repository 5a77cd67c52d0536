"""Kills a study at random, times Ctrl-C, and counts how often intervals cover the truth.

Run `python benchmarks/study_checks.py [kills | interrupts | coverage]` on an idle machine.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dyna_sim as ds
from dyna_sim.results.statistics.intervals import bootstrap, student
from dyna_sim.results.statistics.ranking import leaders

COMMAND = [sys.executable, "-m", "dyna_sim", "run"]
LIBRARY = [sys.executable, "-c", "import sys, dyna_sim as ds; ds.run(sys.argv[1], out=sys.argv[2])"]
SMALL = {"world": {"map": "S...\n.#.G"}, "stop": {"steps": 200}}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def written(folder: Path, **keys: Any) -> Path:
    file = folder / f"{len(list(folder.iterdir()))}.toml"
    file.write_text(ds.Scenario(**keys).to_toml())
    return file


def kills(folder: Path) -> None:
    file, out = written(folder, **SMALL, sweep={"schedule.k": [0, 300, 3000]}, runs=3000), folder / "killed"
    expected, kept, count = ds.run(file), {}, 0
    while True:
        process = subprocess.Popen([*LIBRARY, file, out], **QUIET)
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(random.uniform(0.5, 6)) == 0
            break
        process.kill()
        process.wait()
        parts = {path: path.stat().st_mtime_ns for path in out.glob("runs/*")}
        assert kept.items() <= parts.items(), "a finished part was written again"
        kept, count = parts, count + 1
    for name in expected.manifest.frames:
        pd.testing.assert_frame_equal(ds.load(out).frame(name), expected.frame(name), check_exact=True)
    print(f"killed {count} times at random moments; the resumed study equals an undisturbed one")


def interrupts(folder: Path) -> None:
    ds.run(SMALL)
    slow = {"costs": {"decide": {"kind": "exponential", "mean": 1}}, "stop": {"steps": 10**7}, "log": []}
    for label, keys in {"threads, k = 10^13": {"schedule": {"k": 10**13}}, "processes": slow}.items():
        command = [*COMMAND, written(folder, **SMALL | keys), "--out", folder / label]
        process = subprocess.Popen(command, start_new_session=True, **QUIET)
        time.sleep(10)
        start = time.perf_counter()
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
        print(f"{'from Ctrl-C to exit, ' + label:44}{time.perf_counter() - start:7.2f} s")


def coverage(folder: Path) -> None:
    draw, samples = np.random.default_rng(0), 10_000
    print("runs  mean (normal, skewed)  median  iqm  paired  one of 2, 8 equal arms singled out")
    for runs in (5, 10, 30, 100):
        normal, skewed = draw.normal(size=(samples, runs)), draw.exponential(size=(samples, runs)) - 1
        found = [bootstrap(normal), bootstrap(skewed), bootstrap(normal, "median"), bootstrap(normal, "iqm")]
        shares = [np.mean((low <= 0) & (high >= 0)) for _, low, high in [*found, student(normal)]]
        for arms in (2, 8):
            shares.append(
                np.mean([leaders(each)[1].sum() == 1 for each in draw.normal(size=(samples, arms, runs))])
            )
        print(f"{runs:4}", *(f"{share:8.2%}" for share in shares))


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (kills, interrupts, coverage)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
