"""The simplest architecture: an action's preference grows with the reward that followed it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import LearnerSettings, Shape, learner_part
from dyna_sim.agent.tables import blank
from dyna_sim.settings import NonNegative


@learner_part
class Preferences(NamedTuple):
    actor: NDArray[np.float64]
    policy_step: float

    def preference(self, state: int, action: int) -> float:
        return self.actor[state, action]

    def target(self, reward: float, next_state: int, terminal: bool) -> float:
        return reward

    def error(self, state: int, action: int, target: float) -> float:
        return target

    def learn(self, state: int, action: int, target: float, count: float) -> float:
        self.actor[state, action] += self.policy_step * target
        return target

    def tables(self) -> dict[str, NDArray[np.float64]]:
        return {"preference": self.actor}


class PolicyOnly(LearnerSettings):
    has_action_values = False

    kind: Literal["policy-only"] = "policy-only"
    policy_step: NonNegative = 10.0

    def build(self, shape: Shape) -> Preferences:
        return Preferences(blank(shape), self.policy_step)
