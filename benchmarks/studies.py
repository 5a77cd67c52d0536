"""Measures what docs/studies.md and docs/saving.md state: `python benchmarks/studies.py [NAME ...]`.

Run it on an idle machine. Each timed study is a new process, after one that fills Numba's cache.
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
import psutil

import dyna_sim as ds
from dyna_sim.results.statistics.intervals import bootstrap, student
from dyna_sim.results.statistics.ranking import leaders
from dyna_sim.views.table import table

COMMAND = [sys.executable, "-m", "dyna_sim", "run"]
LIBRARY = [sys.executable, "-c", "import sys, dyna_sim as ds; ds.run(sys.argv[1], out=sys.argv[2])"]
SMALL = {"world": {"map": "S...\n.#.G"}, "stop": {"steps": 200}}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def written(folder: Path, **keys: Any) -> Path:
    file = folder / f"{len(list(folder.iterdir()))}.toml"
    file.write_text(ds.Scenario(**keys).to_toml())
    return file


def measure(label: str, *command: Any) -> None:
    """Wall time, CPU time with that of any workers, and the peak memory of the largest process."""
    start, process = time.perf_counter(), psutil.Popen(list(map(str, command)), **QUIET)
    seconds, peak = {}, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            for each in [process, *process.children()]:
                seconds[each.pid], peak = sum(each.cpu_times()[:2]), max(peak, each.memory_info().rss)
        time.sleep(0.05)
    assert process.returncode == 0, command
    wall, cpu = time.perf_counter() - start, sum(seconds.values())
    print(f"{label:44}{wall:7.1f} s{cpu:7.1f} s CPU{peak / 1e6:7.0f} MB")


def bundled(folder: Path) -> None:
    keys = ds.Scenario.load("budget").written
    untuned = {name: arm for name, arm in keys["arms"].items() if "tuned" not in name}
    studies = {name: name for name in ("blocking", "deadlines", "budget")}
    studies["budget without Dyna-Q tuned"] = str(written(folder, **keys | {"arms": untuned}))
    for label, study in studies.items():
        ds.run(ds.Scenario.load(study, {"runs": 1, "stop": {"steps": 1}}))
        measure(f"dyna-sim run {label}", *COMMAND, study, "--out", folder / label)


def size(folder: Path) -> None:
    ds.run(SMALL)
    for cells, runs in [(1000, 10), (10_000, 10), (10, 10_000), (10, 40_000)]:
        sweep = {"schedule.k": list(range(10)), "seed": list(range(cells // 10))}
        file = written(folder, **SMALL, sweep=sweep, runs=runs)
        measure(f"{cells:,} cells of {runs:,} runs", *LIBRARY, file, folder / f"{cells}-{runs}")
    measure("  again, with all there", *LIBRARY, file, folder / f"{cells}-{runs}")
    result = ds.load(folder / "10000-10")
    calls = {"table": lambda: table(result), "summary": result.summary, "curve": result.curve}
    for name, call in (calls | {"best": lambda: result.best("schedule.k", by="seed")}).items():
        start = time.process_time()
        call()
        print(f"{name + ' of 10,000 cells':53}{time.process_time() - start:7.1f} s CPU")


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
    benchmarks = {each.__name__: each for each in (bundled, size, kills, interrupts, coverage)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
