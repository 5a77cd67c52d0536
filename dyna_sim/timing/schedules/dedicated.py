"""Planning on processors of its own."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal

import simpy
from pydantic import Field

from dyna_sim.settings import PositiveCount
from dyna_sim.timing.processor import Processor
from dyna_sim.timing.schedules.base import MOST_CORES, Planner, ScheduleSettings
from dyna_sim.timing.stretch import Stretch


class DedicatedPlanner(Planner):
    def __init__(self, processor: Processor, stretch: Stretch, cores: int) -> None:
        super().__init__(processor, stretch, math.inf)
        self.cores = cores

    def run(self) -> Iterator[simpy.Event]:
        yield self.learned.wait()
        self.stretch.gain(self.cores, first=1)


class Dedicated(ScheduleSettings):
    kind: Literal["dedicated"] = "dedicated"
    cores: Annotated[PositiveCount, Field(le=MOST_CORES)] = 1

    @property
    def processors(self) -> int:
        return 1 + self.cores

    def planner(self, processor: Processor, stretch: Stretch, backup: int | None) -> Planner:
        return DedicatedPlanner(processor, stretch, self.cores)
