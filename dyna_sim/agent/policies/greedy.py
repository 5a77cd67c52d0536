"""The best action, with ties broken at random, or with chance epsilon any action."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import PolicySettings, Shape, largest, policy_part
from dyna_sim.settings import Share
from dyna_sim.streams import Stream


@policy_part
class GreedyChoice(NamedTuple):
    actions: int
    epsilon: float

    def choose(self, preferences: NDArray[np.float64], stream: Stream) -> int:
        top = largest(preferences, 0, self.actions)  # even if it explores, which saves a branch
        floor = -np.inf if stream.uniform() < self.epsilon else top
        candidates = 0
        for action in range(self.actions):
            candidates += int(preferences[action] >= floor)
        # Counting up to the drawn candidate takes no branch that the processor could mispredict.
        drawn, passed, chosen = stream.below(candidates), 0, 0
        for action in range(self.actions - 1):
            passed += int(preferences[action] >= floor)
            chosen += int(passed <= drawn)
        return chosen


class Greedy(PolicySettings):
    kind: Literal["greedy"] = "greedy"
    epsilon: Share = 0.1

    def build(self, shape: Shape) -> GreedyChoice:
        return GreedyChoice(shape.actions, self.epsilon)
