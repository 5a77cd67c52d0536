"""All that shapes a timeline, and what can be told about one before it runs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pydantic import model_validator

from dyna_sim.durations import LONGEST, Duration
from dyna_sim.settings import KeyProblem, PositiveCount, Settings
from dyna_sim.timing.changes import Trigger
from dyna_sim.timing.costs import Costs, RandomCost, average
from dyna_sim.timing.load import Load
from dyna_sim.timing.processor import ACTOR_PRIORITY
from dyna_sim.timing.schedules.base import ScheduleSettings

NO_LAST_STEP = 2**62


class Stop(Settings):
    steps: PositiveCount | None = None
    time: Duration | None = None
    episodes: PositiveCount | None = None

    @model_validator(mode="after")
    def _is_given(self) -> Self:
        if self.steps is self.time is self.episodes is None:
            raise ValueError("the run would never end; give at least one of steps, time and episodes")
        return self

    @property
    def last_step(self) -> int:
        """With `episodes` alone this is a cut-off, since the goal may be out of reach."""
        if self.steps is None and self.episodes is not None:
            return min(200_000 + 1_000 * self.episodes, NO_LAST_STEP)
        return self.steps or NO_LAST_STEP


@dataclass(frozen=True)
class Timing:
    costs: Costs
    schedule: ScheduleSettings
    stop: Stop
    load: tuple[Load, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    queues: bool = False
    """Whether the search can run dry or needs upkeep."""

    @property
    def known_backup(self) -> int | None:
        """What every backup adds to the planner's time, if that can be told without running them."""
        backup = self.costs.backup
        if isinstance(backup, RandomCost) or (self.queues and (backup or self.costs.upkeep)):
            return None
        return backup

    @cached_property
    def is_shareable(self) -> bool:
        """Whether nothing that happens in a run can alter its timeline."""
        costs = [self.costs.step, self.costs.decide, self.costs.learn, *(load.cost for load in self.load)]
        if any(isinstance(cost, RandomCost) for cost in costs):
            return False
        return self.known_backup is not None or not self.schedule.waits_for_backups

    def step_time(self, slowest: bool) -> float:
        """The mean time from one step to the next, leaving other load aside."""
        costs, schedule = self.costs, self.schedule
        step, thinking = average(costs.step), average(costs.decide) + average(costs.learn)
        if slowest or not (
            schedule.waits_for_backups and (self.queues or schedule.backups_per_cycle is None)
        ):
            thinking += schedule.delay(average(costs.backup))
        if schedule.pace == "patient":
            return step + thinking
        return step if schedule.late == "repeat" else step * max(1, math.ceil(thinking / step))

    @cached_property
    def most_steps(self) -> float:
        quickest = self.step_time(slowest=False)
        if self.stop.time is None or not quickest:
            return self.stop.last_step
        return min(self.stop.last_step, self.stop.time / quickest + 1)

    @cached_property
    def most_time(self) -> float:
        planning = self.schedule.delay(average(self.costs.backup))  # a last cycle may outlast the ticks
        by_steps = max(self.stop.last_step * self.step_time(slowest=True), planning) / (1 - self._stolen)
        return by_steps if self.stop.time is None else min(by_steps, self.stop.time)

    @property
    def most_backups(self) -> float:
        if (k := self.schedule.backups_per_cycle) is not None:
            return k * self.most_steps
        return self.most_time * self.schedule.processors / max(average(self.costs.backup), 1)

    @property
    def most_events(self) -> float:
        periods = [load.every / 4 for load in self.load]  # the work, and what it interrupts
        periods += [each.period for each in self.triggers if each.period and not each.by_step]
        others = sum(self.most_time / period for period in periods)
        return (4 + 2 * (self.schedule.processors > 1)) * self.most_steps + others

    @property
    def _stolen(self) -> float:
        urgent = [load for load in self.load if load.priority < ACTOR_PRIORITY]
        return sum(average(load.cost) / load.every for load in urgent)

    def check(self) -> None:
        """Refuses what would never end, or would overflow the clock."""
        costs, schedule, stop = self.costs, self.schedule, self.stop
        if schedule.pace == "realtime" and (isinstance(costs.step, RandomCost) or not costs.step):
            raise KeyProblem(
                "costs.step", 'must be fixed and above 0 under pace = "realtime": it is the tick'
            )
        if not average(costs.backup) and schedule.backups_per_cycle is None:
            raise KeyProblem("costs.backup", "is 0, so planning would never end; give it a cost, or use k")
        if stop.steps is stop.episodes is None and self.step_time(slowest=False) < 1:
            raise KeyProblem("stop.time", "would never come, as a cycle takes no time; give costs.step")
        if self._stolen >= 1:
            raise KeyProblem(
                "load", f"takes {self._stolen:.0%} of the processor, so the actor would never run"
            )
        if self.most_time * schedule.processors > LONGEST:
            raise KeyProblem("stop", "time × processors would pass the clock's limit of 2^63 ns (292 years)")
