"""Bundled studies through the command, sweeps of many cells, and their statistics."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import dyna_sim as ds
from benchmarks.engine import warmed
from benchmarks.harness import Action, Case, command, scratch
from dyna_sim.views.table import table

SMALL = {"world": {"map": "S...\n.#.G"}, "stop": {"steps": 200}}
STATISTICS: dict[str, Callable[[Any], Any]] = {
    "table": table,
    "curve": lambda result: result.curve(),
    "best": lambda result: result.best("schedule.k", by="seed"),
}


def bundled(name: str, **layer: Any) -> Action:
    Path("study.toml").write_text(warmed(ds.Scenario.load(name, layer)).to_toml())
    return lambda: command("run", "study.toml", "--out", str(scratch()))


def sweep(cells: int, runs: int) -> Action:
    """Checking the scenario is timed too."""
    ds.run(SMALL)
    grid = {"schedule.k": range(10), "seed": range(cells // 10)}
    return lambda: ds.run(ds.Scenario(**SMALL, sweep=grid, runs=runs), out=scratch())


def cases() -> Iterator[Case]:
    yield Case("dyna-sim run budget, untuned arms", partial(bundled, "budget", arms={"Dyna-Q tuned": None}))
    yield Case("dyna-sim run deadlines", partial(bundled, "deadlines"))
    for cells, runs in (1000, 10), (10_000, 10), (10, 4000), (10, 40_000):
        yield Case(f"{cells:,} cells of {runs:,} small runs, saved", partial(sweep, cells, runs))
    for name, statistic in STATISTICS.items():
        yield Case(
            f"{name} of 1,000 cells", lambda statistic=statistic: partial(statistic, sweep(1000, 10)())
        )
