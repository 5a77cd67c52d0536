"""Learners turn experience, real or hypothetical, into values."""

from typing import Annotated

from dyna_sim.agent.learners.actor_critic import ActorCritic
from dyna_sim.agent.learners.comparison import Comparison
from dyna_sim.agent.learners.linear import Linear
from dyna_sim.agent.learners.policy_only import PolicyOnly
from dyna_sim.agent.learners.q import QLearning
from dyna_sim.agent.parts import LearnerSettings
from dyna_sim.settings import Kinds

Learner = Annotated[
    LearnerSettings, Kinds(QLearning, ActorCritic, Comparison, PolicyOnly, Linear, extends=LearnerSettings)
]
