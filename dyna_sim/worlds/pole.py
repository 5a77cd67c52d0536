"""A pole hinged on a cart (Barto, Sutton and Anderson 1983). Action 0 pushes left, and 1 right."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dyna_sim.observations import Quantity, Space
from dyna_sim.settings import NonNegative, Number, Settings
from dyna_sim.streams import Stream
from dyna_sim.worlds.base import WorldSettings
from dyna_sim.worlds.continuous import Physics, PhysicsChange, State, scratch
from dyna_sim.worlds.dynamics import observed_part

TRACK, MOST_TILT, TICK = 2.4, math.radians(12), 0.02

SPACE = Space(
    (
        Quantity("position", -TRACK, TRACK),
        Quantity("velocity", -3.0, 3.0),
        Quantity("angle", -MOST_TILT, MOST_TILT),
        Quantity("angular_velocity", -3.5, 3.5),
    ),
    bins=(
        (-0.8, 0.8),
        (-0.5, 0.5),
        tuple(map(math.radians, (-6, -1, 0, 1, 6))),
        tuple(map(math.radians, (-50, 50))),
    ),
)

# Within these no step can overflow.
Size = Annotated[Number, Field(ge=1e-6, le=1e6)]
Pull = Annotated[Number, Field(ge=-1e6, le=1e6)]


@observed_part
class PoleDynamics(NamedTuple):
    gravity: float
    cart_mass: float
    pole_mass: float
    half_length: float
    force: float
    start_spread: float
    step_reward: float
    failure_reward: float
    scratch: NDArray[np.void]

    def start(self, stream: Stream) -> State:
        state = self.scratch[0]
        for at in range(4):
            state["values"][at] = (2 * stream.uniform() - 1) * self.start_spread + 0.0  # never -0
        return state

    def step(self, state: State, action: int, stream: Stream) -> tuple[float, int, bool]:
        now, after = state["values"], self.scratch[0]["values"]
        position, velocity, angle, spin = now[0], now[1], now[2], now[3]
        mass, moment = self.cart_mass + self.pole_mass, self.pole_mass * self.half_length
        sine, cosine = math.sin(angle), math.cos(angle)
        push = ((self.force if action == 1 else -self.force) + moment * (spin * spin) * sine) / mass
        inertia = self.half_length * (4 / 3 - self.pole_mass * (cosine * cosine) / mass)
        swing = (self.gravity * sine - cosine * push) / inertia
        after[0] = position + TICK * velocity
        after[1] = velocity + TICK * (push - moment * swing * cosine / mass)
        after[2] = angle + TICK * spin
        after[3] = spin + TICK * swing
        has_failed = abs(after[0]) > TRACK or abs(after[2]) > MOST_TILT
        return self.failure_reward if has_failed else self.step_reward, 0, has_failed


class PoleRewards(Settings):
    step: Number = 0.0
    failure: Number = -1.0


class PoleConstants(Settings):
    gravity: Pull = 9.8
    cart_mass: Size = 1.0
    pole_mass: Size = 0.1
    half_length: Size = 0.5
    force: Pull = 10.0
    start_spread: Annotated[NonNegative, Field(le=MOST_TILT)] = 0.0
    rewards: PoleRewards = PoleRewards()


class PolePhase(Physics, PoleConstants):
    @property
    def actions(self) -> int:
        return 2

    @property
    def dynamics(self) -> PoleDynamics:
        body = self.gravity, self.cart_mass, self.pole_mass, self.half_length, self.force
        return PoleDynamics(*body, self.start_spread, self.rewards.step, self.rewards.failure, scratch(SPACE))


class PoleChange(PhysicsChange):
    gravity: Pull | None = None
    cart_mass: Size | None = None
    pole_mass: Size | None = None
    half_length: Size | None = None
    force: Pull | None = None


class Pole(WorldSettings, PoleConstants):
    kind: Literal["pole"] = "pole"
    changes: tuple[PoleChange, ...] = ()

    @property
    def space(self) -> Space:
        return SPACE

    def first_phase(self) -> PolePhase:
        return PolePhase.of(self)

    def read_change(self, table: dict[str, Any]) -> PoleChange:
        return PoleChange.model_validate(table)
