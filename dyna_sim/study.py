"""Runs a scenario."""

import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from dyna_sim.engine.forecast import refuse_what_cannot_fit
from dyna_sim.engine.tasks import Assignment, Workshop
from dyna_sim.engine.workers import Finish, work_through
from dyna_sim.errors import ScenarioError
from dyna_sim.results import storage
from dyna_sim.results.frames import in_memory, on_disk
from dyna_sim.results.manifest import Manifest
from dyna_sim.results.result import Result
from dyna_sim.results.schema import LOGGABLE
from dyna_sim.scenario.describing import arm_of, manifest_of, narrowed
from dyna_sim.scenario.messages import explained
from dyna_sim.scenario.scenario import Scenario, as_scenario, frames_to_log
from dyna_sim.scenario.setup import Arm, Excerpt, Setup
from dyna_sim.settings import KeyProblem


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
    dask: a `distributed.Client`, or a scheduler's address, to do the work.
    """
    scenario = as_scenario(scenario)
    if jobs is not None and (not isinstance(jobs, int) or (jobs < 1 and jobs != -1)):
        raise ScenarioError(f"jobs: got {jobs!r}, but expected 1 or more")
    manifest = manifest_of(scenario)
    replayer = partial(replay, arms=scenario.arms)
    work = partial(_work, scenario, jobs=jobs, progress=progress, dask=dask)
    if out is None:
        missing = _missing(scenario, {}, None)
        parts = sorted(work(missing, dict), key=lambda part: part[0])
        return Result(manifest, in_memory([tables for _, tables in parts]), replayer)
    folder = Path(out).expanduser()
    if not folder.exists():
        _missing(scenario, {}, folder.resolve())  # so that a refusal leaves no folder behind
    with storage.writing(folder, manifest, overwrite) as store:
        with closing(work(_missing(scenario, store.finished_runs(), folder), storage.encode)) as finished:
            for (arm, first_run), files in finished:
                store.add(arm, first_run, files)
        return Result(manifest, on_disk(folder, manifest), replayer, folder)


def default_folder(scenario: Scenario) -> Path:
    name = re.sub(r"[^\w+-]+", "-", scenario.name).strip("-")[:60] or "scenario"
    return Path("results", f"{name}-{manifest_of(scenario).hash[:10]}")


def _missing(scenario: Scenario, finished: dict[str, list[int]], folder: Path | None) -> list[Assignment]:
    missing = [
        Assignment(arm, runs)
        for arm in scenario.arms
        for runs in _gaps(sorted(finished.get(arm.label, [])), scenario.runs)
    ]
    refuse_what_cannot_fit([(arm, len(runs)) for arm, runs in missing], scenario.log, folder)
    return missing


def _gaps(finished: list[int], runs: int) -> Iterator[range]:
    bounds = [-1, *(run for run in finished if run < runs), runs]
    return (range(a + 1, b) for a, b in pairwise(bounds) if b > a + 1)


def _work(
    scenario: Scenario,
    missing: list[Assignment],
    finish: Finish,
    jobs: int | None,
    progress: bool | None,
    dask: Any,
) -> Generator[tuple[tuple[int, int], Any], None, None]:
    """Yields each part with the arm number and run at which it begins."""
    total = len(scenario.arms) * scenario.runs
    done = total - sum(len(runs) for _, runs in missing)
    shown = {"disable": None, "delay": 1} if progress is None else {"disable": not progress}
    with (
        tqdm(total=total, initial=done, unit="run", desc=scenario.name, **shown) as bar,
        closing(work_through(missing, scenario.log, finish, jobs, dask)) as finished,
    ):
        for task, product in finished:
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
            setup=Setup.model_validate({key: getattr(arm.setup, key) for key in Setup.model_fields} | every),
        )
        log = frames_to_log(LOGGABLE if log is None else log, [arm.setup] if every or log is None else [])
    refuse_what_cannot_fit([(arm, 1)], log, None)
    tables = Workshop(log).perform([Assignment(arm, range(run, run + 1))])
    return Result(narrowed(manifest, arm, log), in_memory([tables]), partial(replay, arms=[arm]))
