"""Senses turn the world's states into the indices that the agent's parts work on.

`sense(state)` is for acting, and `sense_step(state, next_state, terminal)` for learning.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import Constant, part


@part
class AsNumbered(NamedTuple):
    """For a table over a world that numbers its states. It compiles to nothing."""

    unused: int = Constant(0)

    def sense(self, state: Any) -> Any:
        return state

    def sense_step(self, state: Any, next_state: Any, terminal: bool) -> tuple[Any, Any]:
        return state, next_state


@part
class VectorReader(NamedTuple):
    unused: int = Constant(0)

    def value(self, state: Any, at: int) -> float:
        return state["values"][at]

    def note(self, slot: int, state: Any) -> None:
        pass


@part
class CoordinateReader(NamedTuple):
    """Reads an index as the quantities that it counts through: a maze's row and column."""

    strides: NDArray[np.uint32]
    sizes: NDArray[np.uint32]
    origins: NDArray[np.uint32]
    """The state in each slot, for the log of backups."""

    def value(self, state: Any, at: int) -> float:
        return float(np.uint32(state // self.strides[at]) % self.sizes[at])

    def note(self, slot: int, state: Any) -> None:
        self.origins[slot] = state


@part
class AsSlots(NamedTuple):
    """For the linear learner. Slot 0 is what it saw last. The others go round in step with the ring of
    `replay`, two to a transition, so a slot is written over only as its transition is."""

    reader: Any
    features: Any
    turn: NDArray[np.int64]

    def sense(self, state: Any) -> Any:
        seen, is_new = self.features.observation, False
        for at in range(len(seen)):
            value = self.reader.value(state, at)
            is_new |= value != seen[at]
            seen[at] = value
        if is_new:
            self.features.encode()
        return np.uint32(0)

    def sense_step(self, state: Any, next_state: Any, terminal: bool) -> tuple[Any, Any]:
        slot = self.turn[0] + 1
        self.turn[0] = slot + 1 if slot + 2 < len(self.features.slots) else 0
        for later in range(2):  # a loop, so that the coding is compiled once
            self.reader.note(slot + later, next_state if later else state)
            if not (later and terminal):
                self.sense(next_state if later else state)
                self.features.keep(slot + later)
        return np.uint32(slot), np.uint32(slot + 1)
