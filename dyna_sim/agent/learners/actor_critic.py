"""The adaptive heuristic critic (Barto, Sutton and Anderson 1983), which is Dyna-PI's learner."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.learners.base import StepSize, TableLearner
from dyna_sim.agent.parts import Shape, learner_part
from dyna_sim.agent.tables import blank
from dyna_sim.settings import NonNegative


@learner_part
class ActorCriticTables(NamedTuple):
    actor: NDArray[np.float64]
    critic: NDArray[np.float64]
    step_size: StepSize
    policy_step: float
    discount: float

    def preference(self, state: int, action: int) -> float:
        return self.actor[state, action]

    def target(self, reward: float, next_state: int, terminal: bool) -> float:
        return reward if terminal else reward + self.discount * self.critic[next_state]

    def error(self, state: int, action: int, target: float) -> float:
        return target - self.critic[state]

    def learn(self, state: int, action: int, target: float, count: float) -> float:
        error = self.error(state, action, target)
        self.critic[state] += self.step_size.at(count) * error
        self.actor[state, action] += self.policy_step * error
        return error

    def tables(self) -> dict[str, NDArray[np.float64]]:
        return {"preference": self.actor, "critic": self.critic}


class ActorCritic(TableLearner):
    has_action_values = False

    kind: Literal["actor-critic"] = "actor-critic"
    policy_step: NonNegative = 10.0

    def build(self, shape: Shape) -> ActorCriticTables:
        critic = self.table(shape.states)
        return ActorCriticTables(blank(shape), critic, self.steps(), self.policy_step, self.discount)
