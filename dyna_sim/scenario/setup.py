"""The resolved settings of one arm. A run's result depends on these and its number alone."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import model_validator

from dyna_sim.agent.learners.linear import Linear
from dyna_sim.agent.perception import Perception, perception_of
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

    @cached_property
    def perception(self) -> Perception:
        try:
            return perception_of(self.agent, self.world.space, self.world.first_phase().actions)
        except KeyProblem as problem:
            raise KeyProblem(f"agent.{problem.key}", str(problem)) from problem.__cause__

    @property
    def calls_python(self) -> bool:
        """Whether each real step does."""
        return self.world.is_live or self._features is not None

    @property
    def _features(self) -> UserCode | None:
        return self.agent.learner.features if isinstance(self.agent.learner, Linear) else None

    @property
    def impossible_frames(self) -> tuple[str, ...]:
        """Those that compare the agent with the world's transition table, if it has none."""
        return () if self.perception.space.is_numbered else ("evaluations", "model_errors")

    @property
    def shares_timeline(self) -> bool:
        return self.timing.is_shareable and not self.processes

    @property
    def user_code(self) -> list[UserCode]:
        named = [*self.agent.kinds, *(process.call for process in self.processes)]
        named += [self._features, getattr(self.world, "factory", None)]
        return [code for code in named if isinstance(code, UserCode)]

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        for name, count in Counter(load.name for load in self.load).items():
            if count > 1:
                raise KeyProblem("load", f"{count} tables are named {name!r}; give each its own name")
        self.timing.check()
        if "evaluations" in self.impossible_frames and self.evaluate_every:
            raise KeyProblem("evaluate_every", "needs the world's transition table, and this world has none")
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
    observed: tuple[str, ...] = ()
    """The observation columns of all the study's arms, so that one schema serves every part."""
