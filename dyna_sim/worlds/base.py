"""What every kind of world provides."""

import heapq
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, Self

from pydantic import TypeAdapter, ValidationInfo, field_validator, model_validator

from dyna_sim.durations import Duration, nanoseconds, written
from dyna_sim.observations import Space
from dyna_sim.settings import Count, KeyProblem, PositiveCount, Settings
from dyna_sim.streams import Stream
from dyna_sim.worlds.maps import shape_of
from dyna_sim.worlds.transitions import Transitions

_REPEATS_FORESEEN = 10_000


class Dynamics(Protocol):
    """A world as compiled code sees it: a part that no run alters, unless its phase makes one for each."""

    def start(self, stream: Stream) -> Any:
        """The state in which an episode begins."""

    def step(self, state: Any, action: int, stream: Stream) -> tuple[float, Any, bool]:
        """The reward, the next state, and whether that ends the episode.

        The player takes the state from `arrival(next_state)`, and asks `truncates()` whether the world
        itself cut the episode short. `dynamics.py` supplies both.
        """


class Phase(Protocol):
    """A world between two changes. Equal phases hash alike, so changes that repeat reuse them."""

    def __hash__(self) -> int: ...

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

    @property
    def transitions(self) -> Transitions:
        """Every outcome of every pair, for exact answers."""

    def shortest_path(self) -> int | None:
        """The fewest steps from a start to a goal, where that has a meaning."""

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

    def needs_one_of(self, *keys: str) -> Self:
        if all(getattr(self, key) is None for key in keys):
            raise ValueError(f"this change alters nothing; give it one of: {', '.join(keys)}")
        return self

    @property
    def moment(self) -> int:
        """The step, or nanosecond, at which it first applies."""
        return self.after_step or self.at_time or 0

    @property
    def period(self) -> int | None:
        """The steps, or nanoseconds, between repeats."""
        if self.every is None:
            return None
        return int(self.every) if self.at_time is None else nanoseconds(self.every)


class Turn(NamedTuple):
    """One application of a change."""

    number: int
    """The change's place in the file, from 0."""
    moment: int
    phase: Phase


class WorldSettings(Settings):
    """The `[world]` table. Each kind narrows `changes` to its own subclass of `Change`."""

    max_episode_steps: PositiveCount | None = None
    changes: tuple[Change, ...] = ()

    @abstractmethod
    def first_phase(self) -> Phase: ...

    @abstractmethod
    def read_change(self, table: dict[str, Any]) -> Change:
        """A change from its keys, for users' processes."""

    @property
    def space(self) -> Space:
        """What can be observed of it."""
        phase = self.first_phase()
        if phase.map is None:
            return Space.numbered(state=phase.states)
        rows, columns = shape_of(phase.map)
        return Space.numbered(row=rows, column=columns)

    @property
    def is_live(self) -> bool:
        """Whether its steps are taken in Python."""
        return False

    @property
    def code_digests(self) -> list[str]:
        """Of outside code that computes it, and that no key names as a file."""
        return []

    def phases(self) -> list[Phase]:
        """The first phase, and the one that each change first leads to, listed in file order."""
        first = {turn.number: turn.phase for turn in reversed(self.turns())}
        return [self.first_phase(), *(first[number] for number in range(len(self.changes)))]

    def turns(self) -> list[Turn]:
        """Each change as it first applies, and any repeat that leads to a new phase, in order of time."""
        phase = self.first_phase()
        turns, seen = [], {phase}
        known: dict[tuple[Phase, int], Phase] = {}
        for moment, number in self._foreseen():
            if (phase, number) not in known:
                known[phase, number] = self._apply(number, phase)
            phase = known[phase, number]
            if moment == self.changes[number].moment or phase not in seen:
                turns.append(Turn(number, moment, phase))
                seen.add(phase)
        return turns

    def _foreseen(self) -> Iterator[tuple[int, int]]:
        """The moment and number of each change, with repeats until two periods after the last begins."""
        due = [(change.moment, number) for number, change in enumerate(self.changes)]
        if len({change.at_time is None for change in self.changes}) != 1:
            yield from due  # only a run can tell how steps and times interleave
            return
        horizon = max(due)[0] + 2 * max(change.period or 0 for change in self.changes)
        heapq.heapify(due)
        repeats = 0
        while due:
            moment, number = heapq.heappop(due)
            yield moment, number
            period = self.changes[number].period
            if period and moment + period <= horizon and (repeats := repeats + 1) <= _REPEATS_FORESEEN:
                heapq.heappush(due, (moment + period, number))

    def _apply(self, number: int, phase: Phase) -> Phase:
        try:
            return phase.changed(self.changes[number])
        except ValueError as error:
            raise KeyProblem(f"changes[{number + 1}]", str(error)) from None

    @model_validator(mode="after")
    def _changes_fit(self) -> Self:
        self.phases()
        return self
