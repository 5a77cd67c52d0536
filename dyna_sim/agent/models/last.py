"""A model that expects each pair to do what it did last time."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.chains import NoChains, chains
from dyna_sim.agent.parts import Experience, ModelSettings, Shape, model_part, pair_of
from dyna_sim.agent.tables import blank
from dyna_sim.streams import Stream

_ENTRY = np.dtype([("reward", "f8"), ("next_state", "u4"), ("terminal", "?")], align=True)


@model_part
class LastOutcomes(NamedTuple):
    entries: NDArray[np.void]
    counts: NDArray[np.float64]
    actions: int
    arrivals: Any = NoChains()
    """For each state, a chain of the pairs that lead to it, each numbered one higher."""

    def observe(self, experience: Experience) -> None:
        pair = experience.state * self.actions + experience.action
        entry = self.entries[pair]
        self.unchain(pair)
        if not experience.terminal:
            self.arrivals.push(experience.next_state, pair + 1)
        entry["reward"] = experience.reward
        entry["next_state"] = experience.next_state
        entry["terminal"] = experience.terminal
        self.counts[pair] += 1

    def drop(self, state: int, action: int) -> None:
        self.unchain(state * self.actions + action)
        self.counts[state * self.actions + action] = 0

    def unchain(self, pair: int) -> None:
        if self.counts[pair] and not self.entries[pair]["terminal"]:
            self.arrivals.pull(self.entries[pair]["next_state"], pair + 1)

    def visits(self, state: int, action: int) -> float:
        return self.counts[state * self.actions + action]

    def sample(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        entry = self.entries[pair_of(state, action, self.actions)]
        return entry["reward"], entry["next_state"], entry["terminal"]

    def branch(self, state: int, action: int, cursor: int) -> tuple[float, float, int, bool, int]:
        entry = self.entries[pair_of(state, action, self.actions)]
        return 1.0, entry["reward"], entry["next_state"], entry["terminal"], 0

    def first_predecessor(self, state: int) -> int:
        return self.arrivals.first[state]

    def predecessor(self, cursor: int) -> tuple[Any, Any, int]:
        pair = np.int64(cursor) - 1
        return pair // self.actions, pair % self.actions, self.arrivals.after[cursor]

    def with_predecessors(self, shape: Shape) -> Self:
        return self._replace(arrivals=chains(shape.states, shape.pairs))

    def outcomes(self) -> dict[str, Any]:
        pairs = np.flatnonzero(self.counts)
        state, action = np.divmod(pairs, self.actions)
        seen = {name: self.entries[name][pairs] for name in ("reward", "next_state", "terminal")}
        return {"state": state, "action": action, **seen, "probability": np.ones(len(pairs))}


class Last(ModelSettings):
    kind: Literal["last"] = "last"

    def build(self, shape: Shape) -> LastOutcomes:
        return LastOutcomes(blank(shape.pairs, _ENTRY), blank(shape.pairs), shape.actions)
