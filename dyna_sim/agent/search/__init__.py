"""Search control chooses what the planner backs up."""

from typing import Annotated

from dyna_sim.agent.parts import SearchSettings
from dyna_sim.agent.search.pairs import Pairs
from dyna_sim.agent.search.uniform import Uniform
from dyna_sim.settings import Kinds

Search = Annotated[SearchSettings, Kinds(Uniform, Pairs, extends=SearchSettings)]
