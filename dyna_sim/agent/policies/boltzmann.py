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
_SQUARINGS = 8
_POWER = 2.0**_SQUARINGS
_SHORTFALL = 1 / (math.e * _POWER)


@compiled
def _nearly_exp(gap: float) -> float:
    """(1 - gap / n)^n: it takes no call, and falls short of exp(-gap) by less than 1 / (e n)."""
    base = 1 - gap * (1 / _POWER)
    for _ in range(_SQUARINGS):
        base *= base
    return base


@policy_part
class BoltzmannChoice(NamedTuple):
    actions: int
    coldness: float
    """1 / temperature."""
    running_total: NDArray[np.float64]

    def choose(self, preferences: NDArray[np.float64], stream: Stream) -> int:
        """Exponentials are needed only when the draw falls near the border of two actions."""
        fraction = stream.uniform()
        chosen, is_sure = self.locate(preferences, fraction, False)
        return chosen if is_sure else self.locate(preferences, fraction, True)[0]

    def locate(self, preferences: NDArray[np.float64], fraction: float, exactly: bool) -> tuple[int, bool]:
        top, total = largest(preferences, 0, self.actions), -0.0
        for action in range(self.actions):
            gap = (top - preferences[action]) * self.coldness
            gap = gap if gap < _WIDEST_GAP else _WIDEST_GAP
            total += math.exp(-gap) if exactly else _nearly_exp(gap)
            self.running_total[action] = total
        drawn, chosen, is_sure = fraction * total, 0, True
        for action in range(self.actions - 1):
            chosen += int(self.running_total[action] <= drawn)
            is_sure &= abs(self.running_total[action] - drawn) > (self.actions - 1) * _SHORTFALL
        return chosen, is_sure


class Boltzmann(PolicySettings):
    kind: Literal["boltzmann"] = "boltzmann"
    temperature: Positive = 1.0

    def build(self, shape: Shape) -> BoltzmannChoice:
        return BoltzmannChoice(shape.actions, min(1 / self.temperature, 1e308), np.empty(shape.actions))
