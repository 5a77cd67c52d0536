"""Backs up a state drawn evenly from those acted in, and then one of its actions."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import SearchSettings, Shape, search_part
from dyna_sim.streams import Stream

TRIED, ANY, POLICY = range(3)
_RULES = {"tried": TRIED, "any": ANY, "policy": POLICY}


@search_part
class VisitedStates(NamedTuple):
    rule: int
    actions: int
    states: NDArray[np.uint32]
    size: NDArray[np.int64]
    tried: NDArray[np.uint32]
    """For each state, the number of actions tried, and then those actions."""

    def add(self, state: int, action: int) -> None:
        if self.tried[state, 0] == 0:
            self.states[self.size[0]] = state
            self.size[0] += 1
        self.tried[state, 0] += 1
        self.tried[state, self.tried[state, 0]] = action

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        state = self.states[stream.below(self.size[0])]
        if self.rule == TRIED:
            return state, self.tried[state, 1 + stream.below(self.tried[state, 0])]
        if self.rule == ANY:
            return state, stream.below(self.actions)
        return state, agent.act(state, step, stream)

    def imagines_untried(self) -> bool:
        return self.rule == ANY


class Uniform(SearchSettings):
    kind: Literal["uniform"] = "uniform"
    actions: Literal["tried", "any", "policy"] = "tried"

    def build(self, shape: Shape) -> VisitedStates:
        states = np.empty(shape.states, np.uint32)
        tried = np.zeros((shape.states, 1 + shape.actions), np.uint32)
        return VisitedStates(_RULES[self.actions], shape.actions, states, np.zeros(1, np.int64), tried)
