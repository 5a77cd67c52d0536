"""One timeline: the processes, the processor that they share, and the tape that they write."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import simpy
from simpy.core import EmptySchedule

from dyna_sim.timing.actor import Actor
from dyna_sim.timing.changes import Changes
from dyna_sim.timing.clock import TIME_UP, Bell, Clock
from dyna_sim.timing.costs import RandomCost, durations
from dyna_sim.timing.load import Hold
from dyna_sim.timing.processor import Processor
from dyna_sim.timing.rules import Timing
from dyna_sim.timing.schedules.base import Planner
from dyna_sim.timing.stretch import Planned, Stretch
from dyna_sim.timing.tape import ANY_STEP, END, PLACE, SETTLE, UNFINISHED, Tape
from dyna_sim.timing.world import PatientWorld, RealtimeWorld, RepeatingWorld

PATIENCE = 1_000_000
"""Events that may pass while the actor is kept waiting, or the clock stands still."""

_WORLDS = {None: PatientWorld, "stay": RealtimeWorld, "repeat": RepeatingWorld}


class Stalled(Exception):
    """The run cannot go on."""


def _no_generator(purpose: str) -> np.random.Generator:
    raise ValueError(f"a timeline with a random {purpose} cannot be shared")


class Timeline:
    """`generator` gives a cost its random numbers, and `ask` plays the tape. A shared one needs neither."""

    def __init__(
        self,
        timing: Timing,
        generator: Callable[[str], np.random.Generator] = _no_generator,
        ask: Callable[[], Planned] | None = None,
    ) -> None:
        self.env = env = Clock()
        self.tape = tape = Tape()
        self.processor = Processor(env, tape)
        self.stretch = stretch = Stretch(env, tape, ask)
        self.changes = Changes(env, tape, timing.triggers)
        self.last_step = self.pause_at = timing.stop.last_step
        self.paused = self.ended = False
        self.on_settle: Callable[[], object] | None = None
        self._stuck: tuple[object, int] = None, 0
        tape.mark(PLACE, 0, 0, 0)

        def draws(name: str, cost: int | RandomCost) -> Iterator[int]:
            return durations(cost, partial(generator, name))

        costs = timing.costs
        self.world = _WORLDS[timing.schedule.late](
            env, tape, stretch, self.changes, draws("step", costs.step)
        )
        self.actor = Actor(self.processor, draws("decide", costs.decide), draws("learn", costs.learn))
        self.planner = timing.schedule.planner(self.processor, stretch, timing.known_backup)
        if isinstance(self.world, RepeatingWorld):
            self.world.has_read_state, self.world.settle = self.actor.has_read_state, self.settle
            self.world.pauses = self._pauses

        processes = [self.world.run(), self.changes.run()]
        processes += [self.planner.run()] if self.planner else []
        processes += [self.actor.run(self.world, self.planner, stretch, self.settle)]
        processes += [load.run(self.processor, draws(f"load {load.name}", load.cost)) for load in timing.load]
        processes += [] if timing.stop.time is None else [self._time_up(timing.stop.time)]
        for process in processes:
            env.process(process)  # type: ignore[arg-type]

    def settle(self, step: int) -> None:
        """A step's cycle is over, or it was a fallback and had none."""
        processor, now = self.processor, self.env.now
        if processor.queue or processor.holder is not self.actor or self.actor.since < now:
            processor.cut(step)
        self.tape.mark(SETTLE, 0, now, now, step)
        if step >= self.pause_at:
            self.paused = True
            self.ended = self.ended or step == self.last_step
        if self.on_settle:
            self.on_settle()

    def _pauses(self) -> bool:
        """Before a tick: one that would overtake the cycle of step `pause_at` waits for the next call."""
        self.paused = self.paused or self.world.steps == self.pause_at < self.last_step
        return self.paused

    def end(self) -> None:
        self.paused = self.ended = True

    def _time_up(self, time: int) -> Iterator[simpy.Event]:
        yield Bell(self.env, TIME_UP).after(time)
        if isinstance(self.processor.holder, Hold) and self.env.peek() == math.inf:
            raise self._stalled()
        if self.stretch.cores:
            self.stretch.split(UNFINISHED)
        self.processor.cut(ANY_STEP)
        self.world.close()
        self.tape.mark(END, 0, time, time)
        self.end()

    def advance(self, events: int) -> None:
        """Runs that many events, or until step `pause_at` has settled, or to the end."""
        step = self.env.step
        try:
            for _ in range(events):
                if self.paused:
                    return
                step()
        except EmptySchedule:
            raise self._stalled() from None
        self._watch(events)

    def _watch(self, events: int) -> None:
        holder = self.processor.holder
        waiting = [claim for claim in (self.actor, self.planner) if claim in self.processor.queue]
        starved = waiting[0] if waiting and not isinstance(holder, Planner) else None
        mark = ("waiting", starved.asked) if starved else (self.env.now, self.world.steps)
        self._stuck = mark, events + self._stuck[1] if mark == self._stuck[0] else 0
        if self._stuck[1] >= PATIENCE:
            raise self._stalled() if starved else Stalled("a process keeps the clock from advancing")

    def _stalled(self) -> Stalled:
        holder = self.processor.holder
        assert holder is not None
        return Stalled(f"process {holder.process!r} never gives the processor back")
