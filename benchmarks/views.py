"""Figures, reports and exports. Alone, `python -m benchmarks.views` prints the size of each report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dyna_sim as ds
from benchmarks.harness import Action, Case, command, scratch
from dyna_sim.views.overview import save_figure
from dyna_sim.views.report import save_report

LONG = {"runs": 1, "log": ["progress"]}
MAZE = {"generate": {"rows": 100, "columns": 100}}
GRID = {"schedule.k": list(range(50)), "costs.backup": [0.001 * n for n in range(1, 41)]}
SCENARIOS: dict[str, Callable[[], ds.Scenario]] = {
    "blocking": partial(ds.Scenario.load, "blocking"),
    "blocking, 100,000 steps": partial(ds.Scenario.load, "blocking", LONG | {"stop": {"steps": 100_000}}),
    "blocking, 1,000,000 steps": partial(ds.Scenario.load, "blocking", LONG | {"stop": {"steps": 1_000_000}}),
    "100 × 100 maze": partial(
        ds.Scenario,
        world=MAZE,
        agent={"model": {"prior": "world"}},
        schedule={"k": 500},
        stop={"steps": 20_000},
        **LONG,
    ),
    "sweep of 2,000 arms": partial(
        ds.Scenario, world={"map": "S...G"}, stop={"time": 100}, runs=3, sweep=GRID
    ),
}


def figure(name: str) -> Action:
    return partial(save_figure, ds.run(SCENARIOS[name]()), scratch() / "figure.png")


def whole_command(name: str, verb: str, *options: Any) -> Action:
    folder = ds.run(SCENARIOS[name](), out=scratch()).folder
    return partial(command, verb, str(folder), *options)


def cases() -> list[Case]:
    return [
        *(Case(f"figure of {name}", partial(figure, name)) for name in ("blocking", "sweep of 2,000 arms")),
        *(Case(f"dyna-sim report, {name}", partial(whole_command, name, "report")) for name in SCENARIOS),
        *(
            Case(
                f"dyna-sim export, blocking, {kind}",
                partial(whole_command, "blocking", "export", "--format", kind),
            )
            for kind in ("csv", "trace", "gif")
        ),
    ]


if __name__ == "__main__":
    for name, scenario in SCENARIOS.items():
        with TemporaryDirectory() as folder:
            path = Path(folder, "report.html")
            save_report(ds.run(scenario()), path)
            print(f"{name:30}{path.stat().st_size / 1e6:6.2f} MB")
