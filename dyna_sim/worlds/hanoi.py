"""The Towers of Hanoi. State = the sum of each disk's peg × 3^disk, disk 0 being the smallest."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dyna_sim.settings import Count, KeyProblem, PositiveCount
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.transitions import Tabular, Transitions, outcome_records

MOVES = tuple(permutations(range(3), 2))  # from one peg, to another

Peg = Annotated[Count, Field(le=2)]


@dataclass(frozen=True)
class HanoiPhase(Tabular):
    disks: int
    start: int
    goal: int

    actions = len(MOVES)
    stochastic = False

    def __post_init__(self) -> None:
        if self.start == self.goal:
            raise KeyProblem("goal", f"the tower starts on peg {self.start}, so the goal must be another")

    @property
    def states(self) -> int:
        return 3**self.disks

    @cached_property
    def transitions(self) -> Transitions:
        state, worth = np.arange(self.states), 3 ** np.arange(self.disks + 1)
        top = np.full((3, self.states), self.disks)  # an empty peg's is larger than any disk
        for disk in reversed(range(self.disks)):
            top[state // worth[disk] % 3, state] = disk
        tower = self.states // 2  # every disk on peg 1
        outcomes = outcome_records((self.states, self.actions))
        for action, (source, target) in enumerate(MOVES):
            legal = top[source] < top[target]
            after = state + legal * (target - source) * worth[top[source]]
            move = outcomes[:, action]
            move["next_state"] = after
            move["reward"] = move["terminal"] = legal & (after == self.goal * tower)
        start = (state == self.start * tower).astype(float)
        return Transitions(
            self.actions, start, np.arange(outcomes.size), np.ones(outcomes.size), outcomes.ravel()
        )

    def changed(self, change: "HanoiChange") -> Self:
        return replace(self, **change.model_dump(include={"start", "goal"}, exclude_none=True))


class HanoiChange(Change):
    start: Peg | None = None
    goal: Peg | None = None

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of("start", "goal")


class Hanoi(WorldSettings):
    kind: Literal["hanoi"] = "hanoi"
    disks: Annotated[PositiveCount, Field(le=12)] = 3
    start: Peg = 0
    goal: Peg = 2
    changes: tuple[HanoiChange, ...] = ()

    def first_phase(self) -> HanoiPhase:
        return HanoiPhase(self.disks, self.start, self.goal)

    def read_change(self, table: dict[str, Any]) -> HanoiChange:
        return HanoiChange.model_validate(table)
