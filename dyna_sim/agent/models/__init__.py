"""Models stand in for the world during planning."""

from typing import Annotated

from dyna_sim.agent.models.counts import Counts
from dyna_sim.agent.models.last import Last
from dyna_sim.agent.models.none import NoModel
from dyna_sim.agent.parts import ModelSettings
from dyna_sim.settings import Kinds

Model = Annotated[ModelSettings, Kinds(Last, Counts, NoModel, extends=ModelSettings)]
