"""Counts the pairs in the model, and makes room for a new one once there are `model.capacity`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.chains import Chains, chains
from dyna_sim.agent.parts import ModelSettings, Shape
from dyna_sim.compiling import compiled, part
from dyna_sim.streams import Stream


@compiled
def _evict(pair: int, actions: int, model: Any, search: Any) -> None:
    model.drop(pair // actions, pair % actions)
    search.remove(pair // actions, pair % actions)


@part
class Unbounded(NamedTuple):
    size: NDArray[np.int64]

    def admit(self, state: int, action: int, model: Any, search: Any) -> None:
        self.size[0] += 1

    def refresh(self, state: int, action: int) -> None:
        pass


@part
class EvictOldest(NamedTuple):
    size: NDArray[np.int64]
    capacity: int
    actions: int
    recent: Chains
    """One chain, from the pair tried last to the one tried longest ago."""

    def admit(self, state: int, action: int, model: Any, search: Any) -> None:
        if self.size[0] < self.capacity:
            self.size[0] += 1
        else:
            oldest = int(np.int64(self.recent.before[0]))
            self.recent.pull(0, oldest)
            _evict(oldest - 1, self.actions, model, search)
        self.recent.push(0, state * self.actions + action + 1)

    def refresh(self, state: int, action: int) -> None:
        self.recent.pull(0, state * self.actions + action + 1)
        self.recent.push(0, state * self.actions + action + 1)


@part
class EvictAny(NamedTuple):
    size: NDArray[np.int64]
    actions: int
    held: NDArray[np.int64]
    stream: Stream

    def admit(self, state: int, action: int, model: Any, search: Any) -> None:
        slot = self.size[0]
        if slot < len(self.held):
            self.size[0] += 1
        else:
            slot = self.stream.below(slot)
            _evict(self.held[slot], self.actions, model, search)
        self.held[slot] = state * self.actions + action

    def refresh(self, state: int, action: int) -> None:
        pass


def memory_for(model: ModelSettings, shape: Shape, stream: Stream) -> Any:
    size = np.zeros(1, np.int64)
    if model.capacity is None:
        return Unbounded(size)
    if model.evict == "random":
        return EvictAny(size, shape.actions, np.empty(min(model.capacity, shape.pairs), np.int64), stream)
    return EvictOldest(size, model.capacity, shape.actions, chains(1, shape.pairs))
