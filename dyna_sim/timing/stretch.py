"""The planner's time, written a stretch at a time. The player turns stretches into backups."""

from collections.abc import Callable
from typing import NamedTuple

from dyna_sim.timing.clock import Clock
from dyna_sim.timing.tape import DONE, NO_CAP, OPEN, PLAN, PLANNING, Tape, pack


class Planned(NamedTuple):
    """How far planning has come. `used` and `made` are of the open stretch."""

    used: int
    made: int
    total: int
    underway: int
    """The time put into a backup that is not complete."""
    dry: bool


class Stretch:
    def __init__(self, env: Clock, tape: Tape, ask: Callable[[], Planned] | None) -> None:
        self.env, self.append, self.ask = env, tape.append, ask
        self.opened = 0
        self.cores = 0
        self.first = 1
        """0 while the shared processor is among its cores."""
        self.cap = NO_CAP
        self.made = 0
        self.yields = False
        """Whether the actor will take the shared processor from it at the next outcome."""

    def gain(self, cores: int, first: int) -> None:
        if self.cores:
            self.split()
        self.opened, self.cores, self.first = self.env.now, self.cores + cores, first

    def lose_shared(self, outcome: int) -> None:
        self.split(outcome)
        self.cores, self.first = self.cores - 1, 1

    def split(self, outcome: int = DONE) -> None:
        """Writes the stretch up to now, and opens the next."""
        now = self.env.now
        if now > self.opened or self.made:
            self.append(pack(PLAN, outcome, PLANNING, self.first, self.cores, self.opened, now, self.cap))
            self.opened, self.cap, self.made = now, self.cap - self.made, 0

    def sketch(self, until: int) -> None:
        """Writes the stretch up to a time, and leaves it open."""
        self.append(pack(PLAN, OPEN, PLANNING, self.first, self.cores, self.opened, until, self.cap))

    def look_ahead(self, until: int) -> Planned:
        """Has the player plan up to a time before which nothing else can happen."""
        assert self.ask is not None
        self.sketch(until)
        planned = self.ask()
        self.made = planned.made
        return planned
