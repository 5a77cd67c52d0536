"""The player, the schedules, the frames, scaling, and the command line."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import dyna_sim as ds
from benchmarks.harness import Action, Case, command, scratch

JITTER = {"kind": "exponential", "mean": "1ms"}
COSTS = {"step": "10ms", "decide": "1ms", "learn": "1ms", "backup": "1ms"}
SCHEDULES: dict[str, dict[str, Any]] = {
    "serial": {},
    "budget": {"budget": "10ms"},
    "background": {"kind": "background"},
    "restart": {"kind": "background", "preempt": "restart"},
    "never": {"kind": "background", "preempt": "never"},
    "dedicated": {"kind": "dedicated"},
    "realtime": {"pace": "realtime"},
    "repeat": {"pace": "realtime", "late": "repeat"},
}


def shortcut(**keys: Any) -> Any:
    """The work that peers are timed on: the shortcut maze, 6000 steps, k = 10."""
    world = ds.Scenario.load("shortcut").written["world"]
    return ds.Scenario(**{"world": world, "stop": {"steps": 6000}, "runs": 2000, "log": []} | keys)


def warmed(scenario: Any) -> Any:
    ds.run(scenario.override(runs=1, stop={"steps": 2}))
    return scenario


def updates(scenario: Any, jobs: int = 1) -> Action:
    warmed(scenario)
    return lambda: ds.run(scenario, jobs=jobs).runs[["steps", "backups"]].to_numpy().sum()


def on_shortcut(name: str, jobs: int = 1, **keys: Any) -> Case:
    return Case(name, lambda: updates(shortcut(**keys), jobs), "updates")


def rows(frame: str, saved: bool, **keys: Any) -> Action:
    scenario = warmed(shortcut(log=[frame], **keys))
    return lambda: len(ds.run(scenario, jobs=1, out=scratch() if saved else None).frame(frame))


def main_job(compiled: bool) -> Action:
    def run() -> None:
        cache = {} if compiled else {"NUMBA_CACHE_DIR": str(scratch())}
        command("run", "blocking", "--out", str(scratch()), env=os.environ | cache)

    if compiled:
        run()
    return run


def by_hand() -> Action:
    scenario = warmed(shortcut())

    def run() -> int:
        sim = ds.Simulation(scenario)
        while not sim.ended:
            sim.step()
        return sim.steps

    return run


def cases() -> Iterator[Case]:
    pairs = {"search.kind": "pairs"}
    yield on_shortcut("Dyna-Q, search pairs", agent=pairs)
    yield on_shortcut("the same on 2 cores", jobs=2, agent=pairs)
    for preset in ("dyna-q", "dyna-q+", "dyna-pi"):
        yield on_shortcut(f"preset {preset}", agent={"preset": preset})
    for runs in 400, 2000:
        own = {"costs": COSTS | {"decide": JITTER}, "runs": runs}
        yield on_shortcut(f"a timeline for each of {runs} runs", **own)
        # Once only, so that starting the workers is timed too.
        yield on_shortcut(f"a timeline for each of {runs} runs, 2 cores", jobs=2, **own)._replace(repeats=1)
    for name, schedule in SCHEDULES.items():
        yield on_shortcut(f"schedule {name}", costs=COSTS, schedule=schedule, runs=500)
        costs = COSTS | {"decide": JITTER, "backup": JITTER}
        yield on_shortcut(f"schedule {name}, random costs", costs=costs, schedule=schedule, runs=10)
    for frame, runs in {
        "progress": 2000,
        "episodes": 2000,
        "steps": 500,
        "events": 200,
        "backups": 50,
    }.items():
        yield Case(f"frame {frame}", partial(rows, frame, False, runs=runs), "rows")
    yield Case("frame values", partial(rows, "values", False, runs=100, snapshot_every=100), "rows")
    yield Case("frame events, saved and read", partial(rows, "events", True, runs=200), "rows")
    yield on_shortcut("1 run of 1000 steps, default log", runs=1, stop={"steps": 1000}, log=None)
    yield Case("1 run, stepped by hand", by_hand, "steps")
    for steps in (10**5, 10**6, 10**7):
        yield on_shortcut(f"1 run of {steps:,} steps", runs=1, stop={"steps": steps})
    for runs in (200, 20_000):
        yield on_shortcut(f"{runs:,} runs", runs=runs)
    yield Case("dyna-sim --help", lambda: partial(command, "--help"))
    yield Case("dyna-sim run blocking", partial(main_job, compiled=True))
    yield Case("dyna-sim run blocking, first time", partial(main_job, compiled=False))
