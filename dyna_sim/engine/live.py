"""A run on a timeline of its own, as users' processes see it."""

import math
from collections.abc import Callable, Generator
from copy import deepcopy
from functools import lru_cache, partial
from inspect import isgenerator
from typing import Any

import numpy as np
import pandas as pd
import simpy
from numpy.typing import NDArray

from dyna_sim.durations import SECOND, nanoseconds
from dyna_sim.engine.batch import Batch
from dyna_sim.engine.playback import Cancelled, Playback
from dyna_sim.engine.player import ACTUAL
from dyna_sim.engine.shared_tapes import CHUNK_EVENTS
from dyna_sim.engine.tally import RUNNING
from dyna_sim.errors import RunError, ScenarioError
from dyna_sim.messages import explained
from dyna_sim.streams import generator
from dyna_sim.timing.load import URGENT, Hold, Request, free_name, use
from dyna_sim.timing.stretch import Planned
from dyna_sim.timing.tape import REMARK
from dyna_sim.timing.timeline import Timeline
from dyna_sim.timing.watchdog import Stalled

_parsed = lru_cache(256, typed=True)(nanoseconds)


def _ticks(duration: Any) -> int:
    """A random draw may fall below a nanosecond, which in a scenario would be refused."""
    is_short = isinstance(duration, float) and 0 <= duration < 1e6
    return round(float(duration) * SECOND) if is_short else _parsed(duration)


class LiveRun:
    """Whatever is read from it is as of `now`: the tape is first played up to the present."""

    def __init__(self, batch: Batch, run: int) -> None:
        setup = batch.setup
        self._batch, self._playback = batch, Playback(batch, run)
        self._planned = self._playback.player.tally[
            ["stretch_used", "stretch_made", "backups", "credit", "dry"]
        ]
        self._generator = partial(generator, setup.seed, run)
        self._timeline = Timeline(setup.timing, self._generator, self._ask)
        self._names: dict[simpy.Process, str] = {}
        self._started: list[Generator[Any, Any, Any]] = []
        self._generators: dict[str, np.random.Generator] = {}
        self._holds: dict[simpy.Process | None, Hold] = {}
        self._failure: RunError | None = None
        self.env: simpy.Environment = self._timeline.env
        """The run's SimPy environment. Its clock counts nanoseconds."""
        for process in setup.processes:
            self._guarded(partial(self.process, process.call.load(), **deepcopy(process.options)))

    @property
    def now(self) -> float:
        """Simulated seconds."""
        return (int(self._playback.tally["time"]) if self._playback.ended else self.env.now) / SECOND

    @property
    def ended(self) -> bool:
        return self._present().ended

    @property
    def steps(self) -> int:
        return int(self._present().tally["steps"])

    @property
    def episodes(self) -> int:
        """Those that have ended."""
        return int(self._present().tally["episodes"])

    @property
    def backups(self) -> int:
        return int(self._present().tally["backups"])

    @property
    def reward(self) -> float:
        return float(self._present().tally["reward"])

    @property
    def state(self) -> Any:
        """Its number, or a copy of the observation in a world that has no numbers."""
        state = self._present().player.states[ACTUAL]
        return state["values"].copy() if state.dtype.names else int(state)

    @property
    def map(self) -> str | None:
        return self._present().phase.map

    @property
    def tables(self) -> dict[str, NDArray[np.float64]]:
        """Copies of the learner's tables, by name."""
        return {name: table.copy() for name, table in self._present().tables().items()}

    @property
    def values(self) -> NDArray[np.float64]:
        """A copy of the table that the policy acts on, indexed by state and action."""
        return next(iter(self.tables.values()))

    @property
    def model(self) -> pd.DataFrame:
        """A row for each outcome that the model expects."""
        frame = pd.DataFrame(self._present().player.agent.model.outcomes())
        keys = ["state", "action", "next_state"]
        return frame.astype(dict.fromkeys(keys, "int64")).sort_values(keys, ignore_index=True)

    @property
    def queue(self) -> pd.DataFrame:
        """The pairs that wait for a backup, the most urgent first. Empty if the search keeps no queue."""
        frame = pd.DataFrame(self._present().player.agent.search.queue())
        frame = frame.astype({"state": "int64", "action": "int64", "priority": "float64"})
        return frame.sort_values("priority", ascending=False, kind="stable", ignore_index=True)

    @property
    def random(self) -> np.random.Generator:
        """The calling process's own generator, keyed by the seed, the run and its name."""
        name = self._caller()
        if name not in self._generators:
            self._generators[name] = self._generator(f"process {name}")
        return self._generators[name]

    def process(self, function: Any, /, **options: Any) -> simpy.Process:
        """Starts `function(sim, **options)`, or a generator, as a process named after it."""
        events: Any = function if isgenerator(function) else function(self, **options)
        if not isgenerator(events):
            raise ScenarioError(f"{function!r} is not a process: it must be a function that yields events")
        process = self.env.process(events)  # type: ignore[arg-type]
        self._names[process] = free_name(events.__name__)
        self._started.append(events)
        self._keep_up()
        return process

    def timeout(self, duration: float | str) -> simpy.Event:
        """Fires after that many seconds, or a duration such as "5ms"."""
        return self.env.timeout(_ticks(duration))

    def next_step(self) -> simpy.Event:
        """Fires just after the world's next step."""
        world = self._timeline.world
        world.watched = world.watched or self.env.event()
        return world.watched

    def compute(self, duration: float | str, priority: int = URGENT, kind: str = "work") -> simpy.Event:
        """Fires when that much work is done on the processor. More urgent claims interrupt it."""
        processor = self._timeline.processor
        return self.env.process(use(processor, self._caller(), kind, _ticks(duration), priority))

    def request(self, priority: int = URGENT, kind: str = "work") -> Request:
        """Asks to hold the processor, undisturbed: `with sim.request() as turn: yield turn`."""
        hold = Hold(self._timeline.processor, self._caller(), kind, priority)
        owner = self.env.active_process
        if owner is not None and self._holds.setdefault(owner, hold) is hold:
            owner.callbacks.append(self._check_returned)
        self._holds[owner] = hold
        return hold.granted

    def change(self, **keys: Any) -> None:
        """Changes the world now. The keys are those of `[[world.changes]]`."""
        world, playback = self._batch.setup.world, self._playback
        with explained("sim.change"):
            change = world.read_change({**keys, "at_time": 0})
        playback.own_changes.append(change)
        self._timeline.changes.apply(len(world.changes) + len(playback.own_changes) - 1)
        self._play()

    def log(self, kind: str, value: float = math.nan) -> None:
        """Adds an instant to the `events` frame."""
        tape, now = self._timeline.tape, int(self.env.now)
        bits = int(np.float64(value).view(np.int64))
        tape.mark(REMARK, tape.label(self._caller(), str(kind)), now, now, bits)

    def _check_returned(self, owner: Any) -> None:
        hold, processor = self._holds.pop(owner), self._timeline.processor
        if owner.ok and (processor.holder is hold or hold in processor.queue):
            raise Stalled(f"process {hold.process!r} ended, and so never gives the processor back")

    def _caller(self) -> str:
        process = self.env.active_process
        return "user" if process is None else self._names.get(process) or free_name(process.name)

    def _keep_up(self) -> None:
        """Only the player knows when the last episode ends, and users' code must not outlast it."""
        if self._batch.setup.stop.episodes:
            self._timeline.catch_up = self._has_stopped

    def _has_stopped(self) -> bool:
        self._play()
        return bool(self._playback.tally["stopped_by"] != RUNNING)

    def _play(self) -> None:
        self._playback.play(self._timeline.tape.take())
        if self._playback.ended:
            self._timeline.end()

    def _present(self) -> Playback:
        if self._timeline.stretch.cores:
            self._timeline.stretch.sketch(int(self.env.now))
        self._play()
        return self._playback

    def _ask(self) -> Planned:
        self._play()
        planned = Planned._make(self._planned.item())
        return planned._replace(dry=True) if self._playback.ended else planned

    def _advance(self, to_step: int | None = None) -> None:
        """Runs until that step has settled, or to the end."""
        if self._failure:
            raise self._failure
        timeline = self._timeline
        timeline.pause_at = min(to_step or timeline.last_step, timeline.last_step)
        timeline.paused = timeline.ended
        while not timeline.paused:
            self._guarded(partial(timeline.advance, CHUNK_EVENTS))
            self._guarded(self._play)
            if not timeline.ended and timeline.has_stopped():  # its last cycle is still to finish
                timeline.pause_at, timeline.paused = timeline.last_step, False
        while timeline.ended and self._started:  # so that their `finally` blocks run now
            self._guarded(self._started.pop().close)

    def _guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            cause = self._timeline.env.original(error)
            if isinstance(cause, Cancelled | RunError):
                raise cause from None
            is_stall = isinstance(cause, Stalled)
            text = str(cause) if is_stall else f"{type(cause).__name__}: {cause}"
            self._failure = self._playback.failure(int(self.env.now), text)
            raise self._failure from None if is_stall else cause


def play_alone(batch: Batch, run: int) -> list[tuple[str, str]]:
    """Plays a run on its own timeline, and returns the labels of its tape."""
    live = LiveRun(batch, run)
    live._advance()
    return list(live._timeline.tape.labels)
