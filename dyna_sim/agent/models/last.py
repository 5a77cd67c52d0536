"""A model that expects each pair to do what it did last time."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Experience, ModelSettings, Shape, model_part
from dyna_sim.streams import Stream

_ENTRY = np.dtype([("reward", "f8"), ("count", "f8"), ("next_state", "u4"), ("terminal", "?")], align=True)


@model_part
class LastOutcomes(NamedTuple):
    entries: NDArray[np.void]

    def observe(self, experience: Experience) -> None:
        entry = self.entries[experience.state, experience.action]
        entry["reward"] = experience.reward
        entry["next_state"] = experience.next_state
        entry["terminal"] = experience.terminal
        entry["count"] += 1

    def visits(self, state: int, action: int) -> float:
        return self.entries[state, action]["count"]

    def sample(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        entry = self.entries[state, action]
        return entry["reward"], entry["next_state"], entry["terminal"]

    def outcomes(self) -> dict[str, Any]:
        state, action = np.nonzero(self.entries["count"])
        seen = {name: self.entries[name][state, action] for name in ("reward", "next_state", "terminal")}
        return {"state": state, "action": action, **seen, "probability": np.ones(len(state))}


class Last(ModelSettings):
    kind: Literal["last"] = "last"

    def build(self, shape: Shape) -> LastOutcomes:
        return LastOutcomes(np.zeros(shape, _ENTRY))
