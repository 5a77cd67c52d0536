"""The moments at which the world changes."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import simpy

from dyna_sim.timing.clock import CHANGE_DUE, Bell, Clock
from dyna_sim.timing.tape import CHANGE, CHANGING, Tape


class Trigger(NamedTuple):
    """When one change applies: in steps, or else in nanoseconds."""

    by_step: bool
    first: int
    period: int | None

    def moments(self, number: int) -> Iterator[tuple[int, int]]:
        return ((at, number) for at in (count(self.first, self.period) if self.period else [self.first]))


class Changes:
    def __init__(self, env: Clock, tape: Tape, triggers: tuple[Trigger, ...]) -> None:
        self.env, self.tape = env, tape
        for number, trigger in enumerate(triggers):
            if trigger.first == 0:
                self.apply(number)
        self.by_time = _in_order(triggers, by_step=False)
        self.by_step = _in_order(triggers, by_step=True)
        self._look_up_next()

    def apply(self, number: int) -> None:
        self.tape.mark(CHANGE, CHANGING, self.env.now, self.env.now, number)

    def after_step(self, step: int) -> None:
        while self.next_step == step:
            self.apply(self.next_number)
            self._look_up_next()

    def _look_up_next(self) -> None:
        self.next_step, self.next_number = next(self.by_step, (0, 0))

    def run(self) -> Iterator[simpy.Event]:
        bell = Bell(self.env, CHANGE_DUE)
        for time, number in self.by_time:
            yield bell.after(time - self.env.now)
            self.apply(number)


def _in_order(triggers: tuple[Trigger, ...], by_step: bool) -> Iterator[tuple[int, int]]:
    each = [trigger.moments(number) for number, trigger in enumerate(triggers) if trigger.by_step == by_step]
    return (moment for moment in heapq.merge(*each) if moment[0])
