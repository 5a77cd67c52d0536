"""Linear values, and traces that accumulate, can grow without bound. This stops them long before NaN."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import part
from dyna_sim.errors import RunFault

_FACTOR = 1e9


@part
class Fuse(NamedTuple):
    """Blows at an error a billion times the largest reward, bonus weight or initial value."""

    limit: NDArray[np.float64]

    def allow(self, reward: float) -> None:
        if abs(reward) * _FACTOR > self.limit[0]:
            self.limit[0] = min(abs(reward) * _FACTOR, 1e300)

    def check(self, error: float) -> None:
        if not abs(error) <= self.limit[0]:
            raise RunFault("the values have diverged; lower the step size, the discount or the traces' decay")


def fuse(initial: float) -> Fuse:
    made = Fuse(np.zeros(1))
    made.allow(initial)
    return made
