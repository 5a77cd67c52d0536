"""Backs up a pair drawn evenly from those that have been tried, or each of them in turn."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import SearchSettings, Shape, parts_of, search_part
from dyna_sim.compiling import Constant
from dyna_sim.streams import Stream


@search_part
class TriedPairs(NamedTuple):
    pairs: NDArray[np.uint32]
    """Each is state × actions + action, which the compiler sees to be the index into the flat tables."""
    size: NDArray[np.int64]
    """And after it, whose turn is next."""
    places: NDArray[np.uint32]
    actions: int
    in_turn: int

    def add(self, state: int, action: int) -> None:
        pair = state * self.actions + action
        self.pairs[self.size[0]], self.places[pair] = pair, self.size[0]
        self.size[0] += 1

    def remove(self, state: int, action: int) -> None:
        self.size[0] -= 1
        last, place = self.pairs[self.size[0]], self.places[state * self.actions + action]
        self.pairs[place], self.places[last] = last, place

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[Any, Any]:
        if self.in_turn:
            turn = self.size[1] if self.size[1] < self.size[0] else 0
            pair, self.size[1] = self.pairs[turn], turn + 1
        else:
            pair = self.pairs[stream.below(self.size[0])]
        return parts_of(pair, self.actions)

    def picks_untried(self) -> bool:
        return False


class Pairs(SearchSettings):
    kind: Literal["pairs"] = "pairs"
    order: Literal["random", "cycle"] = "random"

    def build(self, shape: Shape) -> TriedPairs:
        pairs, places = np.empty(shape.pairs, np.uint32), np.empty(shape.pairs, np.uint32)
        return TriedPairs(
            pairs, np.zeros(2, np.int64), places, shape.actions, Constant(self.order == "cycle")
        )
