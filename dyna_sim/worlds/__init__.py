"""What the agent lives in."""

from typing import Annotated

from dyna_sim.settings import Kinds
from dyna_sim.worlds.base import WorldSettings
from dyna_sim.worlds.gymnasium_settings import Gymnasium
from dyna_sim.worlds.hanoi import Hanoi
from dyna_sim.worlds.maze import Maze
from dyna_sim.worlds.mountain_car import MountainCar
from dyna_sim.worlds.pole import Pole
from dyna_sim.worlds.random_task import RandomTask
from dyna_sim.worlds.table import Table

World = Annotated[WorldSettings, Kinds(Maze, Table, Gymnasium, Hanoi, RandomTask, Pole, MountainCar)]
