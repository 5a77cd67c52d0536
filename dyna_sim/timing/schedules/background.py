"""Planning whenever nobody else wants the processor."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

import simpy
from pydantic import Field

from dyna_sim.settings import Count, PositiveCount
from dyna_sim.timing.processor import Processor
from dyna_sim.timing.schedules.base import MOST_CORES, Planner, ScheduleSettings
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DISCARD, DONE, NO_CAP, PLANNING


class ResumingPlanner(Planner):
    def __init__(self, processor: Processor, stretch: Stretch, extra_cores: int = 0) -> None:
        super().__init__(processor, stretch, math.inf)
        self.extra_cores = extra_cores
        stretch.yields = True

    def run(self) -> Iterator[simpy.Event]:
        processor = self.processor
        yield self.learned.wait()
        self.stretch.gain(self.extra_cores, first=1)
        yield processor.spare.after(0)
        while True:
            if processor.holder is None:
                processor.ask(self)
            yield processor.spare.wait()

    def give_way(self) -> bool:
        self.write_preempted()
        return True


class RestartingPlanner(ResumingPlanner):
    def give_way(self) -> bool:
        self.write_preempted()
        self.tape.mark(DISCARD, PLANNING, self.env.now, self.env.now)
        return True


class UnyieldingPlanner(Planner):
    """Plans on until someone asks for the processor, and then to the end of its burst."""

    def __init__(self, processor: Processor, stretch: Stretch, burst: int, backup: int | None) -> None:
        super().__init__(processor, stretch, math.inf)
        self.burst, self.backup = burst, backup
        self.made_before = 0

    def run(self) -> Iterator[simpy.Event]:
        processor = self.processor
        yield self.learned.wait()
        yield processor.spare.after(0)
        while True:
            while processor.holder is not None:
                yield processor.spare.wait()
            processor.ask(self)
            yield self.bell.wait()
            yield from self.finish_burst()
            self.stretch.lose_shared(DONE)
            self.stretch.cap = NO_CAP
            processor.release()
            yield processor.spare.after(0)

    def give_way(self) -> bool:
        self.bell.ring()
        return False

    def finish_burst(self) -> Iterator[simpy.Event]:
        if self.backup is not None:
            yield self.bell.after((self.since - self.env.now) % (self.burst * self.backup))
            return
        planned = self.stretch.look_ahead(self.env.now)
        into_burst = (planned.total - self.made_before) % self.burst
        if not planned.dry and (into_burst or planned.underway):
            planned = yield from self.work_out(self.burst - into_burst)
        self.made_before = planned.total


class Background(ScheduleSettings):
    switches: ClassVar[dict[str, tuple[str, ...]]] = {
        **ScheduleSettings.switches,
        "preempt": ("extra_cores", "burst"),
    }
    dependents: ClassVar[dict[str, tuple[str, str, Any]]] = {
        **ScheduleSettings.dependents,
        "extra_cores": ("preempt", "resume", 0),
        "burst": ("preempt", "never", 1),
    }

    kind: Literal["background"] = "background"
    preempt: Literal["resume", "restart", "never"] = "resume"
    extra_cores: Annotated[Count, Field(le=MOST_CORES)] | None = None
    burst: PositiveCount | None = None

    @property
    def processors(self) -> int:
        return 1 + (self.extra_cores or 0)

    @property
    def waits_for_backups(self) -> bool:
        return self.preempt == "never"

    def delay(self, backup: float) -> float:
        return (self.burst or 0) * backup

    def planner(self, processor: Processor, stretch: Stretch, backup: int | None) -> Planner:
        if self.burst:
            return UnyieldingPlanner(processor, stretch, self.burst, backup)
        if self.preempt == "restart":
            return RestartingPlanner(processor, stretch)
        return ResumingPlanner(processor, stretch, self.extra_cores or 0)
