"""Other work for the shared processor: periodic load, and whatever users' processes ask for."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count
from types import TracebackType
from typing import Annotated, Self

import simpy
from pydantic import Field, field_validator

from dyna_sim.durations import Duration
from dyna_sim.settings import Settings, Whole
from dyna_sim.timing.clock import LAST, LOAD_DONE, LOAD_DUE, Bell
from dyna_sim.timing.costs import Cost
from dyna_sim.timing.processor import Claim, Job, Processor
from dyna_sim.timing.tape import DONE, NOTE, UNFINISHED

URGENT = -1


def free_name(name: str) -> str:
    if name in ("world", "actor", "planner"):
        raise ValueError(f"{name!r} is the name of one of the simulator's own processes")
    return name


class Load(Settings):
    """One `[[load]]` table."""

    name: Annotated[str, Field(min_length=1)] = "load"
    every: Annotated[Duration, Field(gt=0)]
    cost: Cost
    start: Duration = 0
    priority: Whole = URGENT

    _is_free = field_validator("name")(free_name)

    def run(self, processor: Processor, costs: Iterator[int]) -> Iterator[simpy.Event]:
        env, bell = processor.env, Bell(processor.env, LOAD_DUE)
        for due in count(self.start, self.every):
            if due > env.now:  # otherwise it has fallen behind
                yield bell.after(due - env.now)
            yield from use(processor, self.name, "work", next(costs), self.priority)


def use(
    processor: Processor, process: str, kind: str, duration: int, priority: int
) -> Generator[simpy.Event, None, None]:
    """Does some work on the processor, giving way to more urgent claims. An interrupt calls it off."""
    job = Job(processor, process, priority, LOAD_DONE)
    event = job.begin(processor.tape.label(process, kind), duration)
    with suppress(simpy.Interrupt):
        while event:
            yield event
            event = job.remainder()
    if processor.holder is job:
        processor.tape.work(NOTE, job.label, job.since, processor.env.now, UNFINISHED if event else DONE)
        processor.release()
    else:
        processor.withdraw(job)


class Hold(Claim):
    """The processor, from when `granted` fires until `release`. Nothing preempts it."""

    def __init__(self, processor: Processor, process: str, kind: str, priority: int) -> None:
        super().__init__(processor, process, priority, LAST)
        self.label = self.tape.label(process, kind)
        self.granted = Request(self)
        self.confirming = False
        processor.ask(self)

    def start(self) -> None:
        # A more urgent claim may yet come within this instant.
        super().start()
        if not self.confirming:
            self.confirming = True
            self.bell.after(0).callbacks.append(self._confirm)

    def _confirm(self, event: simpy.Event) -> None:
        self.confirming = False
        if self.processor.holder is self:
            self.granted.succeed()

    def give_way(self) -> bool:
        return not self.granted.triggered and super().give_way()

    def release(self) -> None:
        if self.processor.holder is self:
            if self.granted.triggered:
                self.tape.work(NOTE, self.label, self.since, self.env.now)
            self.processor.release()
        elif self in self.processor.queue:
            self.processor.withdraw(self)


class Request(simpy.Event):
    """Fires when the processor is granted. Leaving its `with` block gives the processor back."""

    def __init__(self, hold: Hold) -> None:
        super().__init__(hold.env)
        self.release = hold.release

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if kind is not GeneratorExit:  # that is the garbage collector, after the run
            self.release()
