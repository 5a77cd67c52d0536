"""A task is what one worker does at a time: some runs of some arms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple

import pyarrow as pa

from dyna_sim.engine.forecast import Forecast
from dyna_sim.engine.live import play_alone
from dyna_sim.engine.playback import Batch, Playback
from dyna_sim.engine.shared_tapes import SharedTapes
from dyna_sim.engine.tables import tables_of
from dyna_sim.scenario.setup import Arm

MOST_TASK_BYTES = 100_000_000
MOST_TASK_ARMS = 250


class Assignment(NamedTuple):
    arm: Arm
    runs: range


@dataclass
class Workshop:
    """What the tasks of a study share within one process. Other processes get an empty one."""

    log: tuple[str, ...]
    tapes: SharedTapes = field(default_factory=SharedTapes)
    cancelled: Event = field(default_factory=Event)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Workshop, (self.log,)

    def perform(self, task: list[Assignment]) -> dict[str, pa.Table]:
        pieces = [self._play(arm, runs) for arm, runs in task]
        return {name: pa.concat_tables([piece[name] for piece in pieces]) for name in pieces[0]}

    def _play(self, arm: Arm, runs: range) -> dict[str, pa.Table]:
        batch = Batch(arm, runs, self.log, self.cancelled)
        if not arm.setup.shares_timeline:
            return tables_of(batch, {run: play_alone(batch, run) for run in runs})
        tape = self.tapes.get(arm.setup.timing)
        playbacks: Iterable[Playback] = (Playback(batch, run) for run in runs)
        # A tape that is not kept passes only once, so its runs go along it side by side.
        for group in ([playback] for playback in playbacks) if tape.is_kept else [list(playbacks)]:
            for chunk in tape:
                for playback in group:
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
        # Where each task writes its own tape, it should have enough runs to be worth it.
        budget = seconds if is_kept and keeps_tapes else max(seconds, 4 * forecast.tape_seconds)
        held = forecast.log_bytes + (0 if is_kept else forecast.state_bytes)
        each = max(forecast.run_seconds / budget, held / MOST_TASK_BYTES)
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
