"""Search control chooses what the planner backs up."""

from typing import Annotated

from dyna_sim.agent.parts import SearchSettings
from dyna_sim.agent.search.gain_need import GainNeed
from dyna_sim.agent.search.pairs import Pairs
from dyna_sim.agent.search.replay import Replay
from dyna_sim.agent.search.sweeping import Focused, Prioritized
from dyna_sim.agent.search.trajectory import Trajectory
from dyna_sim.agent.search.uniform import Uniform
from dyna_sim.settings import Kinds

SEARCHES = Kinds(Uniform, Pairs, Replay, Trajectory, Prioritized, Focused, GainNeed, extends=SearchSettings)
Search = Annotated[SearchSettings, SEARCHES]
