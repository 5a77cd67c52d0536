"""The world's process, at each pace."""

from collections.abc import Callable, Iterator

import simpy

from dyna_sim.timing.changes import Changes
from dyna_sim.timing.clock import ACTOR_DONE, STEP_DUE, Bell, Clock
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DONE, FALLBACK, MISS, MISSING, PREEMPTED, STEP, STEPPING, Tape


class PatientWorld:
    """Makes each step a while after it is handed the action."""

    def __init__(self, env: Clock, tape: Tape, stretch: Stretch, changes: Changes, costs: Iterator[int]):
        self.env, self.tape, self.stretch, self.changes = env, tape, stretch, changes
        self.cost = costs.__next__
        self.bell = Bell(env, STEP_DUE)
        self.steps = self.handed = 0
        self.watched: simpy.Event | None = None
        """An event that users' processes wait on, to wake after the next step."""
        self.has_woken = False

    def hand_over(self) -> simpy.Event:
        """Takes an action. The actor waits on the same event as the world, and so wakes just after it."""
        self.handed = self.env.now
        return self.bell.ring(self.cost())

    def run(self) -> Iterator[simpy.Event]:
        while True:
            yield self.bell.wait()
            self.step(STEP, self.handed)

    def step(self, op: int, start: int, count: int = 0) -> None:
        stretch = self.stretch
        if stretch.cores:
            stretch.split(PREEMPTED if stretch.yields and stretch.first == 0 and op == STEP else DONE)
        self.tape.mark(op, STEPPING, start, self.env.now, count)
        self.steps += 1
        if self.steps == self.changes.next_step:
            self.changes.after_step(self.steps)
        if self.watched is not None:
            self.watched.succeed()
            self.watched, self.has_woken = None, True

    def after_watchers(self) -> simpy.Event:
        """Users' processes see a step before anything follows from it, such as the end of the run."""
        self.has_woken = False
        return Bell(self.env, STEP_DUE).after(0)

    def close(self) -> None:
        """Writes what is still owed when time is up."""


class RealtimeWorld(PatientWorld):
    """Steps only on its ticks, and stays as it is at a tick that has no action."""

    def __init__(self, env: Clock, tape: Tape, stretch: Stretch, changes: Changes, costs: Iterator[int]):
        super().__init__(env, tape, stretch, changes, costs)
        self.tick = self.cost()
        self.last_tick = 0

    def hand_over(self) -> simpy.Event:
        now = self.handed = self.env.now
        return self.bell.ring(-now % self.tick if now > self.last_tick else self.tick)

    def step(self, op: int, start: int, count: int = 0) -> None:
        self.write_misses(self.env.now - self.tick)
        self.last_tick = self.env.now
        super().step(op, start, count)

    def write_misses(self, until: int) -> None:
        if missed := (until - self.last_tick) // self.tick:
            first = self.last_tick + self.tick
            self.tape.mark(MISS, MISSING, first, self.last_tick + missed * self.tick, missed)

    def close(self) -> None:
        self.write_misses(self.env.now)


class RepeatingWorld(RealtimeWorld):
    """Carries out the last action again at a tick that has none."""

    has_read_state: Callable[[], bool]
    settle: Callable[[int], None]
    pauses: Callable[[], bool]
    has_stopped: Callable[[], bool]
    last_step: int

    def __init__(self, env: Clock, tape: Tape, stretch: Stretch, changes: Changes, costs: Iterator[int]):
        super().__init__(env, tape, stretch, changes, costs)
        self.outcome = Bell(env, ACTOR_DONE)

    def hand_over(self) -> simpy.Event:
        if not self.steps:
            return super().hand_over()
        self.handed = self.env.now
        return self.outcome.wait()

    def run(self) -> Iterator[simpy.Event]:
        yield self.bell.wait()
        self.step(STEP, self.handed)
        while self.steps < self.last_step:
            yield self.bell.after(self.tick)
            if self.watched and self.has_stopped():  # by its episodes, so the player ignores this tick
                self.watched = None
            if self.pauses():
                yield self.bell.after(0)
            if self.outcome.awaited:
                self.step(STEP, self.handed)
                self.outcome.ring()
            else:
                now = self.env.now
                self.tape.mark(MISS, MISSING, now, now, 1)
                self.step(FALLBACK, now, self.has_read_state())
                if self.has_woken:
                    yield self.after_watchers()
                self.settle(self.steps)
