"""Planning between steps, while the actor waits."""

from collections.abc import Iterator
from typing import Any, Literal

import simpy
from pydantic import model_validator

from dyna_sim.durations import Duration
from dyna_sim.settings import Count, KeyProblem
from dyna_sim.timing.actor import Actor
from dyna_sim.timing.processor import ACTOR_PRIORITY, Processor
from dyna_sim.timing.schedules.base import Planner, ScheduleSettings
from dyna_sim.timing.stretch import Stretch
from dyna_sim.timing.tape import DONE, PLAN, PLANNING

DEFAULT_K = 10


class SerialPlanner(Planner):
    """Borrows the processor from the actor after each `learn`, for a time or until its work is done."""

    def __init__(self, processor: Processor, stretch: Stretch, duration: int) -> None:
        super().__init__(processor, stretch, ACTOR_PRIORITY)
        self.duration = duration
        """The least that it takes."""

    def follow(self, actor: Actor) -> simpy.Event:
        """The actor waits on the same event as the planner, and so wakes just after it."""
        self.actor, actor.has_lent = actor, True
        self.processor.holder, self.since = self, self.env.now
        self.left, self.was_delayed = self.duration, False
        self.stretch.gain(1, 0)
        return self.bell.ring(self.duration)

    def give_back(self) -> None:
        processor, actor = self.processor, self.actor
        if processor.holder is self:
            self.stretch.lose_shared(DONE)
            processor.holder, actor.since = actor, self.env.now
        else:
            processor.pass_place(self, actor)
        actor.has_lent = False
        if actor.bell.awaited:
            actor.bell.ring()


class BudgetPlanner(SerialPlanner):
    """The budget is time on the clock, so other load takes from it."""

    def run(self) -> Iterator[simpy.Event]:
        while True:
            yield self.bell.wait()
            self.give_back()


class CountingPlanner(SerialPlanner):
    """Makes k backups whose cost is known."""

    def __init__(self, processor: Processor, stretch: Stretch, k: int, backup: int) -> None:
        super().__init__(processor, stretch, k * backup)
        self.k = k

    def run(self) -> Iterator[simpy.Event]:
        while True:
            yield self.bell.wait()
            if not self.duration:  # an empty stretch would not be written
                self.tape.work(PLAN, PLANNING, self.since, self.since, DONE, self.k)
            while self.was_delayed and (event := self.remainder()):
                yield event
            self.give_back()


class AskingPlanner(SerialPlanner):
    """Makes up to k backups, and asks the player how long they take."""

    def __init__(self, processor: Processor, stretch: Stretch, k: int) -> None:
        super().__init__(processor, stretch, 0)
        self.k = k

    def run(self) -> Iterator[simpy.Event]:
        while True:
            yield self.bell.wait()
            yield from self.work_out(self.k)
            self.give_back()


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
        if self.k and backup is None:
            return AskingPlanner(processor, stretch, self.k)
        if self.k:
            return CountingPlanner(processor, stretch, self.k, backup or 0)
        return BudgetPlanner(processor, stretch, self.budget) if self.budget else None
