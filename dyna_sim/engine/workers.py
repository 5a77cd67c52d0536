"""Spreads a study's tasks over threads, processes or a Dask cluster, through joblib."""

import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any

import joblib
import pyarrow as pa

from dyna_sim.engine.forecast import Forecast, forecast
from dyna_sim.engine.playback import Batch, Playback
from dyna_sim.engine.tasks import Assignment, Workshop, divide
from dyna_sim.errors import ScenarioError

_TASKS_PER_JOB = 8
_SHORTEST_TASK, _LONGEST_TASK = 0.03, 1.0
_PROCESS_START_SECONDS = 1.0
_ARM_SECONDS = 1e-3

Finish = Callable[[dict[str, pa.Table]], Any]


def work_through(
    assignments: list[Assignment], log: tuple[str, ...], finish: Finish, jobs: int | None, dask: Any
) -> Generator[tuple[list[Assignment], Any], None, None]:
    """Yields each task as it ends, with what `finish` made of its tables on the worker."""
    work = [(each, forecast(each.arm.setup, log)) for each in assignments]
    if not work:
        return
    workshop = Workshop(log)
    with ExitStack() as stack:
        backend = "dask" if dask is not None else _local_backend(work, jobs or joblib.cpu_count())
        client = {} if dask is None else {"client": _dask_client(dask, stack)}
        stack.enter_context(joblib.parallel_config(backend=backend, **client))
        jobs = joblib.effective_n_jobs(-1 if dask is not None else jobs or -1)
        total = sum(len(runs) * each.run_seconds for (_, runs), each in work)
        seconds = min(max(total / (jobs * _TASKS_PER_JOB), _SHORTEST_TASK), _LONGEST_TASK)
        tasks = list(divide(work, seconds, keeps_tapes=backend == "threading"))
        if backend == "loky" or (backend == "threading" and jobs > 1):
            _compile_ahead(assignments)
        workers = jobs if len(tasks) > 1 or dask is not None else 1
        parallel = joblib.Parallel(
            max(workers, 2 * (dask is not None)), return_as="generator_unordered", batch_size=1
        )
        finished = parallel(
            joblib.delayed(_perform)(workshop, number, task, finish) for number, task in enumerate(tasks)
        )
        try:
            for number, product in finished:
                yield tasks[number], product
        finally:
            workshop.cancelled.set()
            with warnings.catch_warnings(action="ignore"):  # that tasks were dropped, which is the point
                finished.close()


def _perform(workshop: Workshop, number: int, task: list[Assignment], finish: Finish) -> tuple[int, Any]:
    return number, finish(workshop.perform(task))


def _local_backend(work: list[tuple[Assignment, Forecast]], jobs: int) -> str:
    """The player runs on threads side by side, but SimPy needs processes."""
    tapes = {arm.setup.timing: each.tape_seconds for (arm, _), each in work}
    python = sum(tapes.values()) + sum(
        _ARM_SECONDS + len(runs) * each.python_seconds for (_, runs), each in work
    )
    compiled = sum(len(runs) * each.compiled_seconds for (_, runs), each in work)
    on_threads = max(python, (python + compiled) / jobs)
    return "loky" if (python + compiled) / jobs + _PROCESS_START_SECONDS < on_threads else "threading"


def _dask_client(dask: Any, stack: ExitStack) -> Any:
    if not isinstance(dask, str):
        return dask
    try:
        from distributed import Client

        return stack.enter_context(Client(dask, timeout="10s"))
    except ImportError:
        raise ScenarioError('dask: it is not installed; install the extra "dask" of dyna-sim') from None
    except (OSError, ValueError) as error:
        raise ScenarioError(f"dask: no scheduler answers at {dask}: {error}") from None


def _compile_ahead(assignments: list[Assignment]) -> None:
    """So that workers find each player in the cache, and Ctrl-C can interrupt the compiler."""
    kinds = {(arm.setup.world.kind, *arm.setup.agent.kinds): arm for arm, _ in assignments}  # type: ignore[attr-defined]
    for arm in kinds.values():
        Playback(Batch(arm, range(1), ()), 0)
