"""What the table learners share."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import LearnerSettings
from dyna_sim.agent.tables import blank
from dyna_sim.compiling import Constant, part
from dyna_sim.settings import Number, Share


@part
class StepSize(NamedTuple):
    first: float
    decay: float
    decays: int

    def at(self, count: float) -> float:
        """The step size of a pair that the model has counted so often."""
        if not self.decays or count <= 1:
            return self.first
        return self.first / (math.sqrt(count) if self.decay == 0.5 else count**self.decay)


class SteppingLearner(LearnerSettings):
    step_size: Share = 0.5
    step_decay: Share = 0.0
    initial: Number = 0.0

    def steps(self) -> StepSize:
        return StepSize(self.step_size, self.step_decay, Constant(self.step_decay > 0))

    def table(self, size: int) -> NDArray[np.float64]:
        return np.full(size, self.initial) if self.initial else blank(size)


class TableLearner(SteppingLearner):
    discount: Share = 0.95
