"""The resolved settings of one arm. A run's result depends on these and its number alone."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import model_validator

from dyna_sim.agent.settings import AgentSettings
from dyna_sim.settings import Count, KeyProblem, PositiveCount, Settings
from dyna_sim.timing.changes import Trigger
from dyna_sim.timing.costs import Costs
from dyna_sim.timing.load import Load
from dyna_sim.timing.rules import Stop, Timing
from dyna_sim.timing.schedules import Schedule
from dyna_sim.timing.schedules.serial import Serial
from dyna_sim.user_code import UserCode
from dyna_sim.worlds import World


class Process(Settings):
    """A user's SimPy process that joins every run: "file.py:function", or a table with `options`."""

    call: UserCode
    options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, entry: Any) -> Any:
        return entry if isinstance(entry, dict | Process) else {"call": entry}


class Setup(Settings):
    world: World
    agent: AgentSettings
    costs: Costs = Costs()
    schedule: Schedule = Serial()
    stop: Stop
    load: tuple[Load, ...] = ()
    processes: tuple[Process, ...] = ()
    seed: Count = 0
    snapshot_every: PositiveCount | None = None
    evaluate_every: PositiveCount | None = None

    @cached_property
    def timing(self) -> Timing:
        triggers = tuple(
            Trigger(change.at_time is None, change.after_step or change.at_time or 0, change.period)
            for change in self.world.changes
        )
        return Timing(
            self.costs, self.schedule, self.stop, self.load, triggers, self.agent.has_uneven_backups
        )

    @property
    def shares_timeline(self) -> bool:
        return self.timing.is_shareable and not self.processes

    @property
    def user_code(self) -> list[UserCode]:
        named = [*self.agent.kinds, *(process.call for process in self.processes)]
        return [code for code in named if isinstance(code, UserCode)]

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for name, count in Counter(load.name for load in self.load).items():
            if count > 1:
                raise KeyProblem("load", f"{count} tables are named {name!r}; give each its own name")
        self.timing.check()
        return self


class Excerpt(Settings):
    """The part of a run that a replay logs. It alters nothing that happens."""

    only_steps: frozenset[Count] | None = None
    snapshots_at: frozenset[Count] | None = None


@dataclass(frozen=True)
class Arm:
    number: int
    label: str
    variant: str
    """Its name under `[arms]`."""
    setup: Setup
    swept: dict[str, Any] = field(default_factory=dict)
    """Its value for every swept key of the study, as an Arrow scalar of that column's type."""
    excerpt: Excerpt = field(default_factory=Excerpt)
