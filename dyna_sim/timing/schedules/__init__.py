"""Schedules say when the planner has a processor."""

from typing import Annotated

from dyna_sim.settings import Kinds
from dyna_sim.timing.schedules.background import Background
from dyna_sim.timing.schedules.base import ScheduleSettings
from dyna_sim.timing.schedules.dedicated import Dedicated
from dyna_sim.timing.schedules.serial import Serial

Schedule = Annotated[ScheduleSettings, Kinds(Serial, Background, Dedicated)]
