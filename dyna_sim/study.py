"""Runs a scenario."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from threading import RLock
from typing import Any

from tqdm.auto import tqdm

from dyna_sim.engine.forecast import refuse_what_cannot_fit
from dyna_sim.engine.tasks import Assignment, Tables, Workshop
from dyna_sim.engine.workers import Finish, work_through
from dyna_sim.errors import RunError, ScenarioError
from dyna_sim.memory import Growth
from dyna_sim.messages import explained
from dyna_sim.results import storage
from dyna_sim.results.frames import in_memory, on_disk
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.result import Result
from dyna_sim.results.schema import LOGGABLE
from dyna_sim.scenario.describing import arm_of, manifest_of, narrowed
from dyna_sim.scenario.scenario import Scenario, as_scenario, frames_to_log
from dyna_sim.scenario.setup import Arm, Excerpt, Setup
from dyna_sim.settings import KeyProblem

Place = tuple[int, int]
"""The arm number and the run at which a part begins."""


class _Bar(tqdm):
    """tqdm's own lock is a semaphore, which leaks when a pool terminates the worker that made it."""


_Bar.set_lock(RLock())


def run(
    scenario: Scenario | str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    overwrite: bool = False,
    dask: Any = None,
) -> Result:
    """Runs every arm of a scenario, a TOML file or a bundled name.

    out: a folder to save in. Runs of the same scenario that are already there are not made again.
    jobs: how many cores to use; by default all.
    progress: whether to show a bar; by default on a terminal or in a notebook, once a study takes a while.
    overwrite: whether to replace another result in `out`.
    dask: a `distributed.Client`, a cluster, or a scheduler's address, to do the work.
    """
    scenario = as_scenario(scenario)
    if jobs is not None and (not isinstance(jobs, Integral) or (jobs < 1 and jobs != -1)):
        raise ScenarioError(f"jobs: got {jobs!r}, but expected 1 or more")
    manifest = manifest_of(scenario)
    replayer = partial(replay, arms=scenario.arms)
    work = partial(_work, scenario, jobs=jobs, progress=progress, dask=dask)
    if out is None:
        parts: dict[Place, Tables] = {}
        growth = Growth("save the result with out=")

        def held() -> Result:
            return Result(manifest, in_memory([parts[place] for place in sorted(parts)]), replayer)

        with _offering(lambda: held() if parts else None), closing(work({}, None, dict)) as finished:
            for place, tables in finished:
                parts[place] = tables
                for name, table in tables.items():
                    growth.add(name, table.nbytes)
        return held()
    folder = Path(out).expanduser()
    if not folder.exists():
        _missing(scenario, {}, folder.resolve())  # so that a refusal leaves no folder behind
    with storage.writing(folder, manifest, overwrite) as store:

        def saved() -> Result:
            return Result(manifest, on_disk(folder, manifest), replayer, folder)

        finished = work(store.finished_runs(), folder, storage.encode)
        with _offering(lambda: None if store.is_empty else saved()), closing(finished):
            for place, files in finished:
                store.add(*place, files)
        return saved()


@contextmanager
def _offering(finished: Callable[[], Result | None]) -> Iterator[None]:
    try:
        yield
    except RunError as error:
        error.result = finished()
        raise


def default_folder(scenario: Scenario) -> Path:
    name = re.sub(r"[^\w+-]+", "-", scenario.name).strip("-")[:60] or "scenario"
    return Path("results", f"{name}-{manifest_of(scenario).hash[:10]}")


def _missing(scenario: Scenario, finished: dict[str, list[range]], folder: Path | None) -> list[Assignment]:
    missing = [
        Assignment(arm, runs)
        for arm in scenario.arms
        for runs in _gaps(finished.get(arm.label, []), scenario.runs)
    ]
    refuse_what_cannot_fit([(arm, len(runs)) for arm, runs in missing], scenario.log, folder)
    return missing


def _gaps(finished: list[range], runs: int) -> Iterator[range]:
    start = 0
    for span in [*sorted(finished, key=lambda span: span.start), range(runs, runs)]:
        if gap := range(start, min(span.start, runs)):
            yield gap
        start = max(start, span.stop)


def _work(
    scenario: Scenario,
    finished: dict[str, list[range]],
    folder: Path | None,
    finish: Finish,
    jobs: int | None,
    progress: bool | None,
    dask: Any,
) -> Generator[tuple[Place, Any], None, None]:
    """Makes the runs that are not finished, and yields each part with its place."""
    missing, total = _missing(scenario, finished, folder), len(scenario.arms) * scenario.runs
    done = total - sum(len(runs) for _, runs in missing)
    shown = {"disable": None, "delay": 1} if progress is None else {"disable": not progress}
    with (
        _Bar(total=total, initial=done, unit="run", desc=scenario.name, **shown) as bar,
        closing(work_through(missing, scenario.log, finish, jobs, dask)) as parts,
    ):
        for task, product in parts:
            yield (task[0].arm.number, task[0].runs.start), product
            bar.update(sum(len(runs) for _, runs in task))


def replay(
    manifest: Manifest,
    label: str,
    run: int,
    log: tuple[str, ...] | None,
    every: dict[str, Any],
    arms: list[Arm] | None = None,
) -> Result:
    """Without `arms`, the arm is rebuilt from the manifest."""
    arm = next(arm for arm in arms if arm.label == label) if arms else arm_of(manifest, label)
    with explained("replay"):
        excerpt = Excerpt.model_validate({key: every.pop(key, None) for key in Excerpt.model_fields})
        if excerpt.snapshots_at is not None:
            every = {key: None for key in Setup.model_fields if key.endswith("_every")} | every
        for key in every:
            if not key.endswith("_every"):
                raise KeyProblem(key, "a replay can set only how often the run is looked at")
        arm = replace(
            arm,
            excerpt=excerpt,
            observed=tuple(arm.setup.perception.space.columns),
            setup=Setup.model_validate({key: getattr(arm.setup, key) for key in Setup.model_fields} | every),
        )
        possible = [name for name in LOGGABLE if name not in arm.setup.impossible_frames]
        log = frames_to_log(possible if log is None else log, [arm.setup] if every or log is None else [])
    refuse_what_cannot_fit([(arm, 1)], log, None)
    tables = Workshop(log).perform([Assignment(arm, range(run, run + 1))])
    return Result(narrowed(manifest, arm, log), in_memory([tables]), partial(replay, arms=[arm]))
