"""What the agent lives in."""

from typing import Annotated

from dyna_sim.settings import Kinds
from dyna_sim.worlds.base import WorldSettings
from dyna_sim.worlds.maze import Maze

World = Annotated[WorldSettings, Kinds(Maze)]
