"""One timeline: the processes, the processor that they share, and the tape that they write."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import simpy
from simpy.core import EmptySchedule

from dyna_sim.timing.actor import Actor
from dyna_sim.timing.changes import Changes
from dyna_sim.timing.clock import TIME_UP, Bell, Clock
from dyna_sim.timing.costs import RandomCost, durations
from dyna_sim.timing.processor import Processor
from dyna_sim.timing.rules import Timing
from dyna_sim.timing.stretch import Planned, Stretch
from dyna_sim.timing.tape import ANY_STEP, DONE, END, NO_PROCESSOR, PLACE, SETTLE, UNFINISHED, Tape, pack
from dyna_sim.timing.watchdog import Watchdog
from dyna_sim.timing.world import PatientWorld, RealtimeWorld, RepeatingWorld

_WORLDS = {None: PatientWorld, "stay": RealtimeWorld, "repeat": RepeatingWorld}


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
        self._counts_episodes = timing.stop.episodes is not None
        self.catch_up: Callable[[], bool] | None = None
        """Plays the tape, and tells whether the run has made its last step."""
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
            self.world.pauses, self.world.has_stopped = self._pauses, self.has_stopped
            self.world.last_step = self.last_step
        self.watchdog = Watchdog(self.processor, self.world, [self.actor, self.planner])

        processes = [self.world.run(), self.changes.run()]
        processes += [self.planner.run()] if self.planner else []
        processes += [
            self.actor.run(self.world, self.planner.follow if self.planner else None, stretch, self.settle)
        ]
        processes += [load.run(self.processor, draws(f"load {load.name}", load.cost)) for load in timing.load]
        processes += [] if timing.stop.time is None else [self._time_up(timing.stop.time)]
        for process in processes:
            env.process(process)  # type: ignore[arg-type]

    def settle(self, step: int) -> None:
        """A step's cycle is over, or it was a fallback and had none."""
        processor, now = self.processor, self.env.now
        if processor.queue or processor.holder is not self.actor or self.actor.since < now:
            processor.cut(step)
        self.tape.append(pack(SETTLE, DONE, 0, NO_PROCESSOR, 1, now, now, step))
        if step >= self.pause_at:
            self._reach(step)
        if self.catch_up:
            self.catch_up()

    def _reach(self, step: int) -> None:
        if self.world.steps < self.last_step:
            self.paused = True
        elif self._counts_episodes and 0 < self.actor.step < step:
            self.pause_at = self.actor.step  # a run's last episode may have ended there, so its cycle goes on
        else:
            self.end()

    def has_stopped(self) -> bool:
        return self.catch_up is not None and self.catch_up()

    def _pauses(self) -> bool:
        """Before a tick: one that would overtake the cycle of step `pause_at` waits for the next call."""
        self.paused = self.paused or self.world.steps == self.pause_at < self.last_step
        return self.paused

    def end(self) -> None:
        if not self.ended:
            self.paused = self.ended = True
            self.env.stop()

    def _time_up(self, time: int) -> Iterator[simpy.Event]:
        yield Bell(self.env, TIME_UP).after(time)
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
                    return self._check_pause()
                step()
        except EmptySchedule:
            raise self.watchdog.stalled() from None
        return self._check_pause() if self.paused else self.watchdog.look(events)

    def _check_pause(self) -> None:
        self.env.raise_pending()
        if self.ended:
            self.watchdog.check_holder()
