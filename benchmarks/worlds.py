"""Reading, solving and running worlds, small and large."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dyna_sim as ds
from benchmarks.engine import updates
from benchmarks.harness import Action, Case, command

HUGE = {"rows": 1000, "columns": 1000}
WORLDS: dict[str, dict[str, Any]] = {
    "maze of 54 states": {"generate": {"kind": "navigation"}},
    "maze of 10,000 states": {"generate": {"rows": 100, "columns": 100, "walls": 0.1}},
    "maze of 54 states, slip": {"generate": {"kind": "navigation"}, "slip": 0.2},
    "maze of 10,000 states, slip": {"generate": {"rows": 100, "columns": 100, "walls": 0.1}, "slip": 0.2},
    "Hanoi": {"kind": "hanoi"},
    "Taxi": {"kind": "gymnasium", "id": "Taxi-v4"},
}


def huge_map(kind: str = "random") -> Path:
    Path("maze.txt").write_text(ds.Maze(generate={"kind": kind, **HUGE}).map)
    return Path("maze.txt")


def loading_csv_map() -> Action:
    numbers = huge_map().read_text().translate(str.maketrans(".#SG", "0123"))
    Path("maze.csv").write_text("\n".join(map(",".join, numbers.split())))
    return partial(ds.Maze, file="maze.csv")


def loading_table(states: int = 100_000) -> Action:
    random, rows = np.random.default_rng(0), np.arange(10 * states)
    pairs = pd.DataFrame({"state": rows // 10, "action": rows // 5 % 2, "probability": 0.2})
    outcomes = {
        "next_state": random.integers(states, size=len(rows)),
        "reward": random.normal(size=len(rows)),
    }
    pairs.assign(**outcomes).to_csv("table.csv", index=False)
    return partial(ds.Table, file="table.csv")


def solving(slip: float) -> Action:
    """By the command, since one process remembers what it has solved."""
    Path("huge.toml").write_text(f'world = {{ file = "{huge_map()}", slip = {slip} }}\nstop.steps = 1')
    command("solve", "blocking")  # compiles
    return partial(command, "solve", "huge.toml")


def one_huge_run() -> Action:
    return updates(ds.Scenario(world={"file": huge_map("corridors")}, stop={"steps": 100_000}, runs=1))


def with_known_map(world: dict[str, Any]) -> Action:
    """So that backups range over every state from the first."""
    keys = {"agent": {"model.prior": "world"}, "schedule": {"k": 50}, "stop": {"steps": 20_000}}
    return updates(ds.Scenario(world=world, runs=50, log=[], **keys))


def cases() -> Iterator[Case]:
    for name, world in WORLDS.items():
        yield Case(f"{name}, known map, k = 50", partial(with_known_map, world), "updates")
    yield Case("load a 1000 × 1000 maze", lambda: partial(ds.Maze, file=huge_map()), repeats=1)
    yield Case("load it from CSV", loading_csv_map, repeats=1)
    yield Case("1 run of 100,000 steps on one, default log", one_huge_run, "updates")
    for slip in 0, 0.2:
        yield Case(f"dyna-sim solve, 1000 × 1000, slip {slip}", partial(solving, slip))
    yield Case("load a CSV of 1,000,000 transitions", loading_table, repeats=1)
