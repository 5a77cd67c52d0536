"""What every kind of world provides."""

from abc import abstractmethod
from typing import Any, Protocol, Self

from pydantic import TypeAdapter, ValidationInfo, field_validator, model_validator

from dyna_sim.durations import Duration, nanoseconds, written
from dyna_sim.settings import Count, KeyProblem, PositiveCount, Settings
from dyna_sim.streams import Stream


class Dynamics(Protocol):
    """A world as compiled code sees it: a part that no run alters."""

    def start(self, stream: Stream) -> Any:
        """The state in which an episode begins."""

    def step(self, state: Any, action: int, stream: Stream) -> tuple[float, Any, bool]:
        """The reward, the next state, and whether that ends the episode."""


class Phase(Protocol):
    """A world between two changes. Equal phases hash alike, so changes that repeat reuse them."""

    @property
    def states(self) -> int: ...

    @property
    def actions(self) -> int: ...

    @property
    def stochastic(self) -> bool:
        """Whether a pair can have more than one outcome."""

    @property
    def map(self) -> str | None:
        """The grid, one line a row, if the world is one."""

    @property
    def dynamics(self) -> Dynamics: ...

    def changed(self, change: Any) -> "Phase":
        """The next phase, whose dynamics have the same types. Raises `ValueError` if it cannot follow."""


class Change(Settings):
    """When a change applies. Each kind of world adds the keys that say what it alters."""

    after_step: Count | None = None
    at_time: Duration | None = None
    every: int | float | str | None = None

    @field_validator("every", mode="plain")
    @classmethod
    def _in_steps_or_time(cls, every: Any, info: ValidationInfo) -> int | float | str | None:
        if every is None or info.data.get("at_time") is None:
            return TypeAdapter(PositiveCount | None).validate_python(every)
        if not nanoseconds(every):
            raise ValueError("must be longer than 0")
        return written(nanoseconds(every))

    @model_validator(mode="after")
    def _has_one_moment(self) -> Self:
        if (self.after_step is None) == (self.at_time is None):
            raise ValueError("a change needs exactly one of after_step and at_time")
        return self

    @property
    def period(self) -> int | None:
        """The steps, or nanoseconds, between repeats."""
        if self.every is None:
            return None
        return int(self.every) if self.at_time is None else nanoseconds(self.every)


class WorldSettings(Settings):
    """The `[world]` table. Each kind narrows `changes` to its own subclass of `Change`."""

    max_episode_steps: PositiveCount | None = None
    changes: tuple[Change, ...] = ()

    @abstractmethod
    def first_phase(self) -> Phase: ...

    @abstractmethod
    def read_change(self, table: dict[str, Any]) -> Change:
        """A change from its keys, for users' processes."""

    def phases(self) -> list[Phase]:
        """The first phase, and the one after each change in file order."""
        phases = [self.first_phase()]
        for number, change in enumerate(self.changes, 1):
            try:
                phases.append(phases[-1].changed(change))
            except ValueError as error:
                raise KeyProblem(f"changes[{number}]", str(error)) from None
        return phases

    @model_validator(mode="after")
    def _changes_fit(self) -> Self:
        self.phases()
        return self
