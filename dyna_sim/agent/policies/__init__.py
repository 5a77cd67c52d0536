"""Policies turn a state's values into an action."""

from typing import Annotated

from dyna_sim.agent.parts import PolicySettings
from dyna_sim.agent.policies.boltzmann import Boltzmann
from dyna_sim.agent.policies.greedy import Greedy
from dyna_sim.settings import Kinds

Policy = Annotated[PolicySettings, Kinds(Greedy, Boltzmann, extends=PolicySettings)]
