"""A task is what one worker does at a time: some runs of some arms."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple, NoReturn

import pyarrow as pa

from dyna_sim.engine.batch import Batch
from dyna_sim.engine.forecast import Forecast
from dyna_sim.engine.live import play_alone
from dyna_sim.engine.outfit import outfits_in_turn
from dyna_sim.engine.playback import Playback
from dyna_sim.engine.shared_tapes import SharedTapes
from dyna_sim.engine.tables import Labels, tables_of
from dyna_sim.errors import RunError, ScenarioError
from dyna_sim.fingerprint import computing_code
from dyna_sim.scenario.setup import Arm

MOST_TASK_BYTES = 100_000_000
MOST_TASK_ARMS = 250
_CHEAP_TAPE_SECONDS = 0.05

Tables = dict[str, pa.Table]


class Assignment(NamedTuple):
    arm: Arm
    runs: range


class Failure:
    """A run's error, on its way from a worker. Pickling alone would lose where the user's code raised."""

    def __init__(self, error: Exception, cause: BaseException | None) -> None:
        self.error, self.cause = error, cause

    def __reduce__(self) -> tuple[Any, ...]:
        text = "".join(traceback.format_exception(self.cause)) if self.cause else None
        return Failure, (self.error, WorkerTraceback(f"\n{text}") if text else None)

    def throw(self) -> NoReturn:
        raise self.error from self.cause


class WorkerTraceback(Exception):
    """Where an error was raised in another process."""


@dataclass
class Workshop:
    """What the tasks of a study share within one process. Other processes get an empty one."""

    log: tuple[str, ...]
    cancelled: Any = field(default_factory=Event)
    digest: str = field(default_factory=computing_code)
    tapes: SharedTapes = field(default_factory=SharedTapes)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        cancelled = None if isinstance(self.cancelled, Event) else self.cancelled
        return Workshop, (self.log, cancelled, self.digest)

    def perform(self, task: list[Assignment]) -> Tables:
        _, tables, failure = self.salvage(task)
        return failure.throw() if failure else tables

    def salvage(self, task: list[Assignment]) -> tuple[list[range], Tables, Failure | None]:
        """The runs of each assignment up to the first that fails, their tables, and that failure."""
        if self.digest != computing_code():
            raise ScenarioError("a worker has another version of dyna-sim or NumPy; install the same on all")
        spans, pieces, failure = [], [], None
        for arm, runs in task:
            while runs:
                begun = [runs.start]
                try:
                    pieces.append(self._play(arm, runs, begun))
                    spans.append(runs)
                    break
                except RunError as error:
                    # The batch's logs now hold half a run, so the runs before it are played again.
                    failure, runs = Failure(error, error.__cause__), range(runs.start, begun[0])
            if failure:
                break
        names = pieces[0] if pieces else ()
        return spans, {name: pa.concat_tables([piece[name] for piece in pieces]) for name in names}, failure

    def _play(self, arm: Arm, runs: range, begun: list[int]) -> Tables:
        """`begun` holds the run that is being played."""
        batch = Batch(arm, runs, self.log, self.cancelled)
        if not arm.setup.shares_timeline:
            labels: dict[int, Labels] = {}
            for run in runs:
                begun[0] = run
                labels[run] = play_alone(batch, run)
            return tables_of(batch, labels)
        tape = self.tapes.get(arm.setup.timing)
        in_turn = ([Playback(batch, *each)] for each in zip(runs, outfits_in_turn(batch), strict=False))
        # A tape that is not kept passes only once, so its runs go along it side by side.
        for group in in_turn if tape.is_kept else [[Playback(batch, run) for run in runs]]:
            for chunk in tape:
                for playback in group:
                    begun[0] = playback.run
                    playback.play(chunk)
                if all(playback.ended for playback in group):
                    break
        return tables_of(batch, {runs.start: list(tape.timeline.tape.labels)})


def divide(
    work: list[tuple[Assignment, Forecast]], seconds: float, keeps_tapes: bool
) -> Iterator[list[Assignment]]:
    """Tasks that take about so many seconds each, and fit in memory."""
    task: list[Assignment] = []
    share = 0.0
    for (arm, runs), forecast in work:
        is_kept = SharedTapes.can_keep(arm.setup.timing)
        # Where each task writes its own tape, it should have enough runs, and room, to be worth it.
        budget = seconds if is_kept and keeps_tapes else max(seconds, 4 * forecast.tape_seconds)
        held = forecast.log_bytes + (0 if is_kept else forecast.state_bytes)
        room = MOST_TASK_BYTES / (4 if forecast.tape_seconds < _CHEAP_TAPE_SECONDS else 1)
        each = max(forecast.run_seconds / budget, held / room)
        pieces = min(len(runs), max(1, round(len(runs) * each + 0.4)))
        for number in range(pieces):
            piece = runs[number * len(runs) // pieces : (number + 1) * len(runs) // pieces]
            weight = max(len(piece) * each, forecast.tape_seconds / budget, 1 / MOST_TASK_ARMS)
            if task and share + weight > 1:
                yield task
                task, share = [], 0.0
            task.append(Assignment(arm, piece))
            share += weight
    if task:
        yield task
