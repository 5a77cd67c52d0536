"""The random tasks of Sutton and Barto's figure 8.8."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dyna_sim.settings import Count, KeyProblem, PositiveCount, Share
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.transitions import Tabular, Transitions, outcome_records

MOST_TRANSITIONS = 5_000_000


@dataclass(frozen=True)
class RandomPhase(Tabular):
    size: tuple[int, int, int]
    """States, actions and branches."""
    termination: float
    seed: int

    @cached_property
    def transitions(self) -> Transitions:
        (states, actions, branching), random = self.size, np.random.default_rng(self.seed)
        pairs = states * actions
        outcomes = outcome_records((pairs, branching + 1))
        outcomes["next_state"][:, 1:] = random.integers(states, size=(pairs, branching))
        outcomes["reward"][:, 1:] = random.standard_normal((pairs, branching))
        outcomes["terminal"][:, 0] = True
        chances = np.tile([self.termination, *[(1 - self.termination) / branching] * branching], pairs)
        start, pair = (np.arange(states) == 0).astype(float), np.arange(pairs).repeat(branching + 1)
        return Transitions.gather(actions, start, pair, chances, outcomes.ravel())

    def changed(self, change: "RandomChange") -> Self:
        return replace(self, seed=change.seed)


class RandomChange(Change):
    seed: Count


class RandomTask(WorldSettings):
    kind: Literal["random"] = "random"
    states: PositiveCount = 1000
    actions: Annotated[PositiveCount, Field(le=1000)] = 2
    branching: PositiveCount = 3
    termination: Share = 0.1
    seed: Count = 0
    changes: tuple[RandomChange, ...] = ()

    def first_phase(self) -> RandomPhase:
        return self._phase

    @cached_property
    def _phase(self) -> RandomPhase:
        return RandomPhase((self.states, self.actions, self.branching), self.termination, self.seed)

    def read_change(self, table: dict[str, Any]) -> RandomChange:
        return RandomChange.model_validate(table)

    @model_validator(mode="after")
    def _is_not_too_large(self) -> Self:
        if (count := self.states * self.actions * (self.branching + 1)) > MOST_TRANSITIONS:
            raise KeyProblem("states", f"{count:,} transitions are past the limit of {MOST_TRANSITIONS:,}")
        return self
