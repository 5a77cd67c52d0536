"""Dyna-Q+'s exploration bonus: weight × √(real steps since the pair was tried)."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Shape
from dyna_sim.compiling import part
from dyna_sim.settings import NonNegative, Settings


@part
class Staleness(NamedTuple):
    in_backup: float
    in_choice: float
    tried_at: NDArray[np.int64]

    def note(self, state: int, action: int, step: int) -> None:
        if self.in_backup or self.in_choice:
            self.tried_at[state, action] = step

    def root_age(self, state: int, action: int, step: int) -> float:
        return math.sqrt(step - self.tried_at[state, action])

    def for_backup(self, state: int, action: int, step: int) -> float:
        return self.in_backup * self.root_age(state, action, step) if self.in_backup else 0.0

    def for_choice(self, state: int, action: int, step: int) -> float:
        return self.in_choice * self.root_age(state, action, step)


class Bonus(Settings):
    weight: NonNegative = 0.0
    where: Literal["backup", "choice", "both"] = "backup"

    def build(self, shape: Shape) -> Staleness:
        in_backup = 0.0 if self.where == "choice" else self.weight
        in_choice = 0.0 if self.where == "backup" else self.weight
        tried_at = np.zeros(shape if self.weight else (0, 0), np.int64)
        return Staleness(in_backup, in_choice, tried_at)
