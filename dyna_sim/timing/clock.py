"""The clock, and the order of events within one instant."""

from heapq import heappush
from typing import Any

import simpy
from simpy.core import StopSimulation

# SimPy takes the events of an instant by rank. Users' own have its ranks 0 and 1.
FIRST, PLANNER_DONE, ACTOR_DONE, LOAD_DONE = -4, -3, -2, -1
LOAD_DUE, CHANGE_DUE, STEP_DUE, TIME_UP, LAST = 1, 2, 3, 4, 5


class Clock(simpy.Environment):
    """A SimPy environment whose time stays a Python integer of nanoseconds."""

    __slots__ = ("_now",)
    now: int
    has_stopped = False
    _failed: Any = None

    def schedule(self, event: simpy.Event, priority: Any = 1, delay: Any = 0) -> None:
        if delay != int(delay):
            raise ValueError(f"the clock counts whole nanoseconds, not {delay}; for seconds use sim.timeout")
        if not event.ok and not event.defused:  # first, or the run might end and hide it
            self._failed, priority = event, FIRST
        super().schedule(event, priority, int(delay))

    def run(self, until: Any = None) -> Any:
        return None if self.has_stopped else super().run(until)

    def stop(self) -> None:
        """For good, so that a user who calls `run` cannot pass the end."""
        if not self.has_stopped:
            self.has_stopped = True
            Bell(self, FIRST).after(0).callbacks.append(StopSimulation.callback)

    def raise_pending(self) -> None:
        """Raises the failure, if any, that SimPy would with its next event."""
        if self._failed is not None and not self._failed.processed and not self._failed.defused:
            raise self._failed.value

    def has_only_bells(self) -> bool:
        """Whether all that is due wakes only the simulator's own processes."""
        return all(isinstance(event, Bell) or not event.callbacks for *_, event in self._queue)

    def original(self, error: BaseException) -> BaseException:
        """What a process raised. SimPy passes on only a copy, and can fail to make even that."""
        if self._failed is None or self._failed.defused or not self._failed.processed:
            return error
        error = self._failed.value
        while type(error.__cause__) is type(error) and error.__cause__.args == error.args:
            error = error.__cause__
        return error


Clock.now = vars(Clock)["_now"]  # SimPy's property is a Python call, and a step reads the clock twenty times


class Bell(simpy.Event):
    """A timeout that one process uses again and again, and that others can set off.

    For speed it puts itself in SimPy's queue, just as `Environment.schedule` would.
    """

    def __init__(self, env: Clock, rank: int) -> None:
        super().__init__(env)
        self._ok, self._value = True, None  # as in SimPy's own Timeout
        self.rank, self._serial = rank, env._eid
        self._queue: list[Any] = env._queue
        self.awaited = False

    def after(self, delay: int) -> "Bell":
        self.callbacks = []
        heappush(self._queue, (self.env.now + delay, self.rank, next(self._serial), self))
        return self

    def wait(self) -> "Bell":
        self.callbacks = []
        self.awaited = True
        return self

    def ring(self, delay: int = 0) -> "Bell":
        """Wakes the process, if it is in `wait`."""
        if self.awaited:
            self.awaited = False
            heappush(self._queue, (self.env.now + delay, self.rank, next(self._serial), self))
        return self
