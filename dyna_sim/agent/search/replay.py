"""Experience replay (Lin 1992): stored transitions stand in for the model."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dyna_sim.agent.parts import Experience, SearchSettings, Shape, search_part
from dyna_sim.settings import KeyProblem, PositiveCount
from dyna_sim.streams import Stream

_TRANSITION = np.dtype(
    [("reward", "f8"), ("state", "u4"), ("next_state", "u4"), ("action", "u4"), ("terminal", "?")], align=True
)
_HELD, _NEXT, _PICKED = range(3)


@search_part
class Store(NamedTuple):
    ring: NDArray[np.void]
    marks: NDArray[np.int64]

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        place = self.marks[_NEXT]
        kept = self.ring[place]
        kept["state"], kept["action"], kept["reward"], kept["next_state"], kept["terminal"] = experience
        self.marks[_HELD] = max(self.marks[_HELD], place + 1)
        self.marks[_NEXT] = place + 1 if place + 1 < len(self.ring) else 0
        return 0

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        self.marks[_PICKED] = place = stream.below(self.marks[_HELD])
        return self.ring[place]["state"], self.ring[place]["action"]

    def recall(self) -> tuple[float, int, bool]:
        kept = self.ring[self.marks[_PICKED]]
        return kept["reward"], kept["next_state"], kept["terminal"]

    def picks_untried(self) -> bool:
        return False


class Replay(SearchSettings):
    recalls = True

    kind: Literal["replay"] = "replay"
    size: Annotated[PositiveCount, Field(le=100_000_000)] = 1_000_000

    def check(self, agent: Any) -> None:
        if agent.model.capacity is not None:
            raise KeyProblem(
                "model.capacity", "does not bound the store of 'replay'; set search.size instead"
            )
        if agent.model.prior != "none":
            raise KeyProblem(
                "model.prior", "has no effect under 'replay', which backs up only real experience"
            )

    def build(self, shape: Shape) -> Store:
        return Store(np.empty(self.size, _TRANSITION), np.zeros(3, np.int64))
