"""Backs up a pair drawn evenly from those that have been tried."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import SearchSettings, Shape, search_part
from dyna_sim.streams import Stream

_PAIR = np.dtype([("state", "u4"), ("action", "u4")], align=True)


@search_part
class TriedPairs(NamedTuple):
    pairs: NDArray[np.void]
    size: NDArray[np.int64]

    def add(self, state: int, action: int) -> None:
        pair = self.pairs[self.size[0]]
        pair["state"], pair["action"] = state, action
        self.size[0] += 1

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        pair = self.pairs[stream.below(self.size[0])]
        return pair["state"], pair["action"]

    def picks_untried(self) -> bool:
        return False


class Pairs(SearchSettings):
    kind: Literal["pairs"] = "pairs"

    def build(self, shape: Shape) -> TriedPairs:
        return TriedPairs(np.empty(shape.pairs, _PAIR), np.zeros(1, np.int64))
