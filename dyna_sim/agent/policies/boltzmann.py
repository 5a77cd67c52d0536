"""Each action with a chance in proportion to exp(preference / temperature)."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import PolicySettings, Shape, largest, policy_part
from dyna_sim.compiling import compiled
from dyna_sim.settings import Positive
from dyna_sim.streams import Stream

_WIDEST_GAP = 40.0  # a chance of exp(-40) is lost in rounding
_SQUARINGS = 6
_POWER = 2.0**_SQUARINGS


@compiled
def _bound(gap: float) -> float:
    """(1 + gap / n)^-n, which is a little above exp(-gap) and takes no call."""
    base = 1 + gap * (1 / _POWER)
    for _ in range(_SQUARINGS):
        base *= base
    return 1 / base


@policy_part
class BoltzmannChoice(NamedTuple):
    actions: int
    coldness: float
    """1 / temperature."""
    running_total: NDArray[np.float64]

    def gap(self, top: float, preference: float) -> float:
        gap = (top - preference) * self.coldness
        return gap if gap < _WIDEST_GAP else _WIDEST_GAP

    def choose(self, preferences: NDArray[np.float64], stream: Stream) -> int:
        """Exact rejection sampling under `_bound`, which seldom needs an exponential."""
        top, total = largest(preferences, 0, self.actions), 0.0
        for action in range(self.actions):
            total += _bound(self.gap(top, preferences[action]))
            self.running_total[action] = total
        while True:
            drawn, chosen = stream.uniform() * total, 0
            for action in range(self.actions - 1):
                chosen += int(self.running_total[action] <= drawn)
            gap, test = self.gap(top, preferences[chosen]), stream.uniform()
            # The chance to keep it is exp(-gap) / bound, and that is at least 1 - gap² / 2n.
            if test < 1 - gap * gap * (0.5 / _POWER) or test * _bound(gap) < math.exp(-gap):
                return chosen


class Boltzmann(PolicySettings):
    kind: Literal["boltzmann"] = "boltzmann"
    temperature: Positive = 1.0

    def build(self, shape: Shape) -> BoltzmannChoice:
        return BoltzmannChoice(shape.actions, min(1 / self.temperature, 1e308), np.empty(shape.actions))
