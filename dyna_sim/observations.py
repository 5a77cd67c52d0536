"""What an agent can see of a world: a vector of numbers. Worlds describe it, and agents read it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np


class Quantity(NamedTuple):
    """One number of an observation."""

    name: str
    low: float
    high: float
    is_whole: bool = False

    @property
    def span(self) -> tuple[float, float]:
        """The range to divide evenly. Each whole number has the same share of it."""
        margin = self.is_whole / 2
        return self.low - margin, self.high + margin

    @property
    def choices(self) -> float:
        return int(self.high - self.low) + 1 if self.is_whole else math.inf


@dataclass(frozen=True)
class Space:
    quantities: tuple[Quantity, ...]
    bins: Any = None
    """What `agent.bins` is by default."""
    is_numbered: bool = False
    """Whether a state is an index, which counts through the quantities with the last running fastest."""

    @classmethod
    def numbered(cls, **sizes: int) -> Self:
        return cls(tuple(Quantity(name, 0, size - 1, True) for name, size in sizes.items()), is_numbered=True)

    def __len__(self) -> int:
        return len(self.quantities)

    @property
    def states(self) -> int:
        """How many there are, or 0 if they are not numbered."""
        return int(math.prod(each.choices for each in self.quantities)) if self.is_numbered else 0

    @cached_property
    def state(self) -> np.dtype[Any]:
        """A vector is held in a record, since compiled code can copy and return those, but not arrays."""
        return np.dtype("u4") if self.is_numbered else np.dtype([("values", "f8", (len(self),))], align=True)

    @property
    def columns(self) -> list[str]:
        """Its names in the frames."""
        return [] if self.is_numbered else [f"obs_{each.name}" for each in self.quantities]
