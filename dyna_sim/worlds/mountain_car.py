"""A car too weak to climb straight out of a valley (Moore 1990). Actions: 0 back, 1 coast, 2 forward."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.observations import Quantity, Space
from dyna_sim.settings import Number, Settings
from dyna_sim.streams import Stream
from dyna_sim.worlds.base import WorldSettings
from dyna_sim.worlds.continuous import Physics, PhysicsChange, State, scratch
from dyna_sim.worlds.dynamics import observed_part

LEFT, GOAL, RIGHT, TOP_SPEED = -1.2, 0.5, 0.6, 0.07

SPACE = Space((Quantity("position", LEFT, RIGHT), Quantity("velocity", -TOP_SPEED, TOP_SPEED)), bins=20)


@observed_part
class CarDynamics(NamedTuple):
    gravity: float
    force: float
    scratch: NDArray[np.void]

    def start(self, stream: Stream) -> State:
        return self.at(-0.6 + 0.2 * stream.uniform(), 0.0)

    def step(self, state: State, action: int, stream: Stream) -> tuple[float, int, bool]:
        position, velocity = state["values"][0], state["values"][1]
        velocity += (float(action) - 1) * self.force - math.cos(3 * position) * self.gravity
        velocity = min(max(velocity, -TOP_SPEED), TOP_SPEED)
        position = min(max(position + velocity, LEFT), RIGHT)
        if position == LEFT and velocity < 0:
            velocity = 0.0
        self.at(position, velocity)
        return -1.0, 0, position >= GOAL and velocity >= 0

    def at(self, position: float, velocity: float) -> State:
        state = self.scratch[0]
        state["values"][0], state["values"][1] = position, velocity
        return state


class CarConstants(Settings):
    gravity: Number = 0.0025
    force: Number = 0.001


class CarPhase(Physics, CarConstants):
    @property
    def actions(self) -> int:
        return 3

    @property
    def dynamics(self) -> CarDynamics:
        return CarDynamics(self.gravity, self.force, scratch(SPACE))


class CarChange(PhysicsChange):
    gravity: Number | None = None
    force: Number | None = None


class MountainCar(WorldSettings, CarConstants):
    kind: Literal["mountain-car"] = "mountain-car"
    changes: tuple[CarChange, ...] = ()

    @property
    def space(self) -> Space:
        return SPACE

    def first_phase(self) -> CarPhase:
        return CarPhase.of(self)

    def read_change(self, table: dict[str, Any]) -> CarChange:
        return CarChange.model_validate(table)
