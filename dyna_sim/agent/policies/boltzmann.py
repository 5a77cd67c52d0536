"""Each action with a chance in proportion to exp(preference / temperature)."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import PolicySettings, Shape, largest, policy_part
from dyna_sim.settings import Positive
from dyna_sim.streams import Stream


@policy_part
class BoltzmannChoice(NamedTuple):
    actions: int
    temperature: float
    running_total: NDArray[np.float64]

    def choose(self, preferences: NDArray[np.float64], stream: Stream) -> int:
        top, total = largest(preferences, 0, self.actions), 0.0
        for action in range(self.actions):
            # Below exp(-40) a weight is lost in rounding, and underflow is slow.
            total += math.exp(max((preferences[action] - top) / self.temperature, -40.0))
            self.running_total[action] = total
        drawn, chosen = stream.uniform() * total, 0
        for action in range(self.actions - 1):
            chosen += int(self.running_total[action] <= drawn)
        return chosen


class Boltzmann(PolicySettings):
    kind: Literal["boltzmann"] = "boltzmann"
    temperature: Positive = 1.0

    def build(self, shape: Shape) -> BoltzmannChoice:
        return BoltzmannChoice(shape.actions, self.temperature, np.empty(shape.actions))
