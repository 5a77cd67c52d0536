"""Speed and memory on large worlds. Times are CPU time. Run: python benchmarks/worlds.py"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dyna_sim as ds

HUGE = {"rows": 1000, "columns": 1000}


def timed(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def report(what, action):
    print(f"{what:52}{timed(action):8.2f} s")


def refuse(**world):
    try:
        ds.solve(world)
    except ds.ScenarioError:
        return
    raise AssertionError("it was accepted")


def load_and_solve(folder):
    text = ds.Maze(generate=HUGE).map
    (folder / "maze.txt").write_text(text)
    numbers = text.translate(str.maketrans(".#SG", "0123"))
    (folder / "maze.csv").write_text("\n".join(map(",".join, numbers.split())))
    (folder / "over.txt").write_text(("S" * 5000 + "\n") * 5000)
    ds.solve({"map": "S.G"})  # compiles
    for name in "maze.txt", "maze.csv":
        report(f"load a 1000 × 1000 {name}", lambda name=name: ds.Maze(file=folder / name))
    for slip in 0, 0.2:
        report(f"solve it with slip {slip}", lambda slip=slip: ds.solve({"map": text, "slip": slip}))
    report("refuse a 5000 × 5000 map", lambda: refuse(file=folder / "over.txt"))


def load_and_solve_table(folder, states=100_000):
    random, rows = np.random.default_rng(0), np.arange(10 * states)
    columns = {
        "state": rows // 10,
        "action": rows // 5 % 2,
        "next_state": random.integers(states, size=len(rows)),
    }
    frame = pd.DataFrame(columns).assign(probability=0.2, reward=random.normal(size=len(rows)))
    frame.to_csv(folder / "table.csv", index=False)
    report("load a CSV of 1,000,000 transitions", lambda: ds.Table(file=folder / "table.csv"))
    table = ds.Table(file=folder / "table.csv")
    report("solve it", lambda: ds.solve(table))


def nanoseconds_an_update(world, steps=200_000, runs=5):
    """The model is known, so that backups range over every state from the first."""
    keys = {"world": world, "agent": {"model": {"prior": "world"}}, "schedule": {"k": 50}, "log": []}
    scenario = ds.Scenario(**keys, stop={"steps": steps}, runs=runs)
    return min(timed(lambda: ds.run(scenario, jobs=1)) for _ in range(3)) / (runs * steps * 51) * 1e9


def scaling():
    for slip in 0, 0.2:
        small = nanoseconds_an_update({"generate": {"kind": "navigation"}, "slip": slip})
        large = nanoseconds_an_update({"generate": {"rows": 100, "columns": 100, "walls": 0.1}, "slip": slip})
        print(f"an update with slip {slip}: {small:.1f} ns at 54 states, {large:.1f} ns at 10,000")


def run_on(file):
    ds.run(ds.Scenario(world={"file": file}, stop={"steps": 100_000}, runs=1), jobs=1)
    print(f"peak memory, 100,000 steps on 1000 × 1000: {resource.getrusage(0).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(run_on(sys.argv[1]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # First, since a child's peak memory starts at its parent's.
        (folder / "run.txt").write_text(ds.Maze(generate={"kind": "corridors", **HUGE}).map)
        subprocess.run([sys.executable, __file__, folder / "run.txt"], check=True)
        load_and_solve(folder)
        load_and_solve_table(folder)
    scaling()
