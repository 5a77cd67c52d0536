"""What the worlds share whose states are observations, and not indices."""

from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from dyna_sim.observations import Space
from dyna_sim.settings import Settings
from dyna_sim.worlds.base import Change


class Observed:
    """The rest of such a phase. Its `dynamics` are made anew for each run, as they hold scratch space."""

    map: ClassVar[None] = None
    stochastic: ClassVar[bool] = True  # one bin covers many states, so a table meets several outcomes

    @property
    def states(self) -> NoReturn:
        raise ValueError("this world has observations, and no table of states")

    transitions = states

    def shortest_path(self) -> None:
        return None


class Physics(Observed, Settings):
    """A phase that is no more than its constants."""

    def changed(self, change: "PhysicsChange") -> Self:
        return self.model_copy(update=change.constants)

    @classmethod
    def of(cls, world: Settings) -> Self:
        return cls(**{key: getattr(world, key) for key in cls.model_fields})


class PhysicsChange(Change):
    @property
    def constants(self) -> dict[str, float]:
        return self.model_dump(exclude=set(Change.model_fields), exclude_none=True)

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of(*(key for key in type(self).model_fields if key not in Change.model_fields))


def scratch(space: Space) -> NDArray[np.void]:
    """Room for the state that `start` or `step` returns, which lasts until the next call."""
    return np.zeros(1, space.state)


State = Any
