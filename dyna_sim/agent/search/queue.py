"""A priority queue that holds each pair at most once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Shape
from dyna_sim.compiling import part

_ENTRY = np.dtype([("priority", "f8"), ("pair", "i8")], align=True)


@part
class PairQueue(NamedTuple):
    heap: NDArray[np.void]
    """A binary heap from entry 1. The `pair` of entry 0 is its size."""
    places: NDArray[np.uint32]
    """Each pair's entry, or 0."""

    def size(self) -> int:
        return self.heap[0]["pair"]

    def top(self) -> int:
        return self.heap[1]["pair"]

    def priority(self, pair: int) -> float:
        """-1 for a pair that is not queued."""
        return self.heap[self.places[pair]]["priority"]

    def put(self, pair: int, priority: float) -> None:
        if not self.places[pair]:
            self.heap[0]["pair"] += 1
            self.places[pair] = self.heap[0]["pair"]
        self.settle(self.places[pair], pair, priority)

    def remove(self, pair: int) -> None:
        place = self.places[pair]
        if place:
            last = self.heap[self.heap[0]["pair"]]
            self.heap[0]["pair"] -= 1
            self.places[pair] = 0
            if last["pair"] != pair:
                self.settle(place, last["pair"], last["priority"])

    def settle(self, vacant: Any, pair: int, priority: float) -> None:
        """Moves a vacant place up or down to where the priority belongs, and fills it."""
        heap, place, size = self.heap, np.int64(vacant), self.heap[0]["pair"]
        while True:
            other = place >> 1
            if not (other and heap[other]["priority"] < priority):
                other = 2 * place
                if other < size:
                    other += heap[other + 1]["priority"] > heap[other]["priority"]
                if other > size or not heap[other]["priority"] > priority:
                    break
            heap[place] = heap[other]
            self.places[heap[place]["pair"]], place = place, other
        heap[place]["priority"], heap[place]["pair"], self.places[pair] = priority, pair, place

    def columns(self, actions: int) -> dict[str, Any]:
        entries = self.heap[1 : self.size() + 1]
        state, action = np.divmod(entries["pair"], actions)
        return {"state": state, "action": action, "priority": entries["priority"].copy()}


def pair_queue(shape: Shape) -> PairQueue:
    heap = np.empty(shape.pairs + 1, _ENTRY)
    heap[0] = -1.0, 0
    return PairQueue(heap, np.zeros(shape.pairs, np.uint32))
