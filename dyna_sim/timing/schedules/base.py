"""What every schedule and its planner provide."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any, ClassVar, Literal

import simpy
from pydantic import model_validator

from dyna_sim.settings import KeyProblem, Settings
from dyna_sim.timing.actor import Actor
from dyna_sim.timing.clock import LAST, PLANNER_DONE, Bell
from dyna_sim.timing.processor import Job, Processor
from dyna_sim.timing.stretch import Planned, Stretch
from dyna_sim.timing.tape import PREEMPTED

MOST_CORES = 1024
_FAR_AHEAD = 2**62


class Planner(Job, ABC):
    """The planner's process. It wakes for stretches of time, never for single backups."""

    def __init__(self, processor: Processor, stretch: Stretch, priority: float) -> None:
        super().__init__(processor, "planner", priority, PLANNER_DONE)
        self.stretch = stretch
        self.learned = Bell(self.env, PLANNER_DONE)
        self._afterwards = Bell(self.env, LAST)

    @abstractmethod
    def run(self) -> Iterator[simpy.Event]: ...

    def follow(self, actor: Actor) -> simpy.Event | None:
        """Called after each `learn`. Returns what the actor must wait for, if anything."""
        self.learned.ring()
        return None

    def start(self) -> None:
        self.since = self.env.now
        self.stretch.gain(1, first=0)

    def write_preempted(self) -> None:
        self.stretch.lose_shared(PREEMPTED)

    def cut(self, step: int) -> None:
        """The stretch has been written already, wherever a run can end."""

    def work_out(self, backups: int) -> Generator[simpy.Event, None, Planned]:
        """Makes that many more backups, when only the player can tell how long they take."""
        env, stretch = self.env, self.stretch
        stretch.cap = stretch.made + backups
        while True:
            if self.processor.holder is not self:
                yield self.bell.wait()
                continue
            horizon = int(min(env.peek(), env.now + _FAR_AHEAD))
            planned = stretch.look_ahead(horizon)
            if planned.dry or planned.made == stretch.cap:
                yield self.bell.after(max(0, stretch.opened + planned.used - env.now))
                return planned
            yield self._afterwards.after(horizon - env.now)


class ScheduleSettings(Settings):
    """The `[schedule]` table."""

    switches: ClassVar[dict[str, tuple[str, ...]]] = {"pace": ("late",)}
    dependents: ClassVar[dict[str, tuple[str, str, Any]]] = {"late": ("pace", "realtime", "stay")}
    """For keys that work under one choice only: the key that chooses, that choice, and their default."""

    pace: Literal["patient", "realtime"] = "patient"
    late: Literal["stay", "repeat"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _fit_dependents(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        for key, (switch, choice, default) in cls.dependents.items():
            applies = table.get(switch, cls.model_fields[switch].default) == choice
            if applies and table.get(key) is None:
                table = {**table, key: default}
            elif not applies and table.get(key) is not None:
                raise KeyProblem(key, f'has no effect unless {switch} = "{choice}"')
        return table

    @property
    def processors(self) -> int:
        return 1

    @property
    def waits_for_backups(self) -> bool:
        """Whether the actor ever waits for a number of backups, so that their cost shapes the timeline."""
        return False

    @property
    def backups_per_cycle(self) -> int | None:
        """Their number, if that limits planning and not the time that there is."""
        return None

    def delay(self, backup: float) -> float:
        """The longest that planning holds up one cycle of the actor, given the cost of a backup."""
        return 0

    @abstractmethod
    def planner(self, processor: Processor, stretch: Stretch, backup: int | None) -> Planner | None:
        """`backup` is what each costs, or None if the player must be asked."""
