"""Spreads a study's tasks over threads, processes or a Dask cluster, through joblib."""

import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import joblib
import psutil
import pyarrow as pa

from dyna_sim.engine.batch import Batch
from dyna_sim.engine.cluster import ClusterEvent, connect
from dyna_sim.engine.forecast import Forecast, forecast
from dyna_sim.engine.playback import Playback
from dyna_sim.engine.tasks import Assignment, Workshop, divide

_TASKS_PER_JOB = 8
_SHORTEST_TASK, _LONGEST_TASK = 0.03, 1.0
_PROCESS_START_SECONDS = 2.0
_ARM_SECONDS = 1e-3
_WAVE_TASKS_PER_JOB = 32

Finish = Callable[[dict[str, pa.Table]], Any]


class Part(NamedTuple):
    done: list[Assignment]
    product: Any
    """What `finish` made of their tables, on the worker."""


def work_through(
    assignments: list[Assignment], log: tuple[str, ...], finish: Finish, jobs: int | None, dask: Any
) -> Generator[Part, None, None]:
    """Yields each part as it ends. If a run fails, the runs before it are yielded before it is raised."""
    work = [(each, forecast(each.arm.setup, log)) for each in assignments]
    if not work:
        return
    with ExitStack() as stack:
        if dask is None:
            with joblib.parallel_config(backend="threading"):  # loky would warn in a pool's worker
                jobs = joblib.effective_n_jobs(jobs or -1)
            workshop, backend = Workshop(log), _local_backend(work, jobs)
            options = {"initializer": _serve, "initargs": (os.getpid(),)} if backend == "loky" else {}
        else:
            client = connect(dask, stack)
            jobs = max(sum(client.nthreads().values()), 2)  # for 1, joblib would do the work here
            workshop, backend, options = Workshop(log, ClusterEvent(client)), "dask", {"client": client}
        total = sum(len(runs) * each.run_seconds for (_, runs), each in work)
        seconds = min(max(total / (jobs * _TASKS_PER_JOB), _SHORTEST_TASK), _LONGEST_TASK)
        tasks = list(divide(work, seconds, keeps_tapes=backend == "threading"))
        if dask is None and (jobs := min(jobs, len(tasks))) > 1:
            _compile_ahead(assignments)
        with joblib.parallel_config(backend=backend, **options):
            parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        # joblib does not wait for its caller, so without waves a slow disk would let parts pile up.
        wave = jobs * _WAVE_TASKS_PER_JOB
        for start in range(0, len(tasks), wave):
            yield from _dispatch(parallel, workshop, tasks[start : start + wave], finish)


def _dispatch(
    parallel: Any, workshop: Workshop, tasks: list[list[Assignment]], finish: Finish
) -> Iterator[Part]:
    calls = (joblib.delayed(_perform)(workshop, number, task, finish) for number, task in enumerate(tasks))
    finished = parallel(calls)
    try:
        for number, spans, product, failure in finished:
            if spans:
                yield Part(
                    [Assignment(arm, runs) for (arm, _), runs in zip(tasks[number], spans, strict=False)],
                    product,
                )
            if failure:
                failure.throw()
    except BaseException:
        workshop.cancelled.set()
        with warnings.catch_warnings(action="ignore"):  # that tasks were dropped, which is the point
            finished.close()
        raise


def _perform(workshop: Workshop, number: int, task: list[Assignment], finish: Finish) -> tuple[Any, ...]:
    spans, tables, failure = workshop.salvage(task)
    return number, spans, finish(tables), failure


def _local_backend(work: list[tuple[Assignment, Forecast]], jobs: int) -> str:
    """The player runs on threads side by side, but SimPy needs processes."""
    if multiprocessing.parent_process():  # at its exit, a child process would wait minutes for idle workers
        return "threading"
    tapes = {arm.setup.timing: each.tape_seconds for (arm, _), each in work}
    python = sum(tapes.values()) + sum(
        _ARM_SECONDS + len(runs) * each.python_seconds for (_, runs), each in work
    )
    compiled = sum(len(runs) * each.compiled_seconds for (_, runs), each in work)
    on_threads = max(python, (python + compiled) / jobs)
    return "loky" if (python + compiled) / jobs + _PROCESS_START_SECONDS < on_threads else "threading"


def _serve(parent: int) -> None:
    """A worker process leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _compile_ahead(assignments: list[Assignment]) -> None:
    """So that workers find each player in the cache, and Ctrl-C can interrupt the compiler."""
    kinds = {(arm.setup.world.kind, *arm.setup.agent.kinds): arm for arm, _ in assignments}  # type: ignore[attr-defined]
    for arm in kinds.values():
        Playback(Batch(arm, range(1), ()), 0)
