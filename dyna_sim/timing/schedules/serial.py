"""Planning between steps, while the actor waits."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Literal

import simpy
from pydantic import model_validator

from dyna_sim.durations import Duration
from dyna_sim.settings import Count, KeyProblem
from dyna_sim.timing.processor import ACTOR_PRIORITY, Job, Processor
from dyna_sim.timing.schedules.base import Planner, ScheduleSettings
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DONE, PLAN, PLANNING

DEFAULT_K = 10


class SerialPlanner(Planner):
    """Borrows the processor from the actor after each `learn`."""

    def __init__(self, processor: Processor, stretch: Stretch) -> None:
        super().__init__(processor, stretch, ACTOR_PRIORITY)

    def follow(self, actor: Job) -> simpy.Event:
        self.actor = actor
        self.learned.ring()
        return actor.bell.wait()

    def run(self) -> Iterator[simpy.Event]:
        processor = self.processor
        while True:
            yield self.learned.wait()
            processor.holder = self
            self.start()
            yield from self.plan()
            if processor.holder is self:
                self.leave()
                processor.holder = self.actor
                self.actor.start()
            else:
                processor.withdraw(self)
            self.actor.bell.ring()

    @abstractmethod
    def plan(self) -> Iterator[simpy.Event]: ...


class CountingPlanner(SerialPlanner):
    def __init__(self, processor: Processor, stretch: Stretch, k: int, backup: int | None) -> None:
        super().__init__(processor, stretch)
        self.k, self.backup = k, backup

    def plan(self) -> Iterator[simpy.Event]:
        if self.backup is None:
            return self.work_out(self.k)
        if self.backup == 0:  # an empty stretch would not be written
            self.tape.work(PLAN, PLANNING, self.since, self.since, DONE, self.k)
        return self.work(PLANNING, self.k * self.backup)


class BudgetPlanner(SerialPlanner):
    def __init__(self, processor: Processor, stretch: Stretch, budget: int) -> None:
        super().__init__(processor, stretch)
        self.budget = budget

    def plan(self) -> Iterator[simpy.Event]:
        yield self.bell.after(self.budget)


class Serial(ScheduleSettings):
    rivals = ({"k", "budget"},)

    kind: Literal["serial"] = "serial"
    k: Count | None = None
    budget: Duration | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_one_limit(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        if table.get("k") is not None and table.get("budget") is not None:
            raise KeyProblem("budget", "give either k or budget, not both")
        return {**table, "k": DEFAULT_K} if table.get("k") is table.get("budget") is None else table

    @property
    def waits_for_backups(self) -> bool:
        return bool(self.k)

    @property
    def backups_per_cycle(self) -> int | None:
        return self.k

    def delay(self, backup: float) -> float:
        return self.budget or (self.k or 0) * backup

    def planner(self, processor: Processor, stretch: Stretch, backup: int | None) -> Planner | None:
        if self.k:
            return CountingPlanner(processor, stretch, self.k, backup)
        return BudgetPlanner(processor, stretch, self.budget) if self.budget else None
