"""Reinforcement comparison (Sutton 1984): a critic that predicts the next reward and no further."""

from typing import Literal

from dyna_sim.agent.learners.actor_critic import ActorCriticTables
from dyna_sim.agent.learners.base import SteppingLearner
from dyna_sim.agent.parts import Shape
from dyna_sim.agent.tables import blank
from dyna_sim.settings import NonNegative


class Comparison(SteppingLearner):
    has_action_values = False

    kind: Literal["comparison"] = "comparison"
    policy_step: NonNegative = 10.0

    def build(self, shape: Shape) -> ActorCriticTables:
        return ActorCriticTables(blank(shape), self.table(shape.states), self.steps(), self.policy_step, 0.0)
