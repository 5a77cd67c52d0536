"""Dyna-Q+'s exploration bonus: weight × √(real steps since the pair was tried)."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Shape
from dyna_sim.agent.tables import blank
from dyna_sim.compiling import Constant, part
from dyna_sim.settings import NonNegative, Settings


@part
class Staleness(NamedTuple):
    weight: float
    in_backup: int
    in_choice: int
    tried_at: NDArray[np.int64]

    def note(self, state: int, action: int, step: int) -> None:
        if self.in_backup or self.in_choice:
            self.tried_at[state, action] = step

    def of(self, state: int, action: int, step: int) -> float:
        return self.weight * math.sqrt(step - self.tried_at[state, action])


class Bonus(Settings):
    weight: NonNegative = 0.0
    where: Literal["backup", "choice", "both"] = "backup"

    def build(self, shape: Shape) -> Staleness:
        in_backup = Constant(self.weight > 0 and self.where != "choice")
        in_choice = Constant(self.weight > 0 and self.where != "backup")
        tried_at = blank(shape if self.weight else (0, 0), np.int64)
        return Staleness(self.weight, in_backup, in_choice, tried_at)
