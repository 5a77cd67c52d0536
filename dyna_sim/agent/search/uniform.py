"""Backs up a state drawn evenly from those acted in, and then one of its actions."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import SearchSettings, Shape, search_part
from dyna_sim.compiling import Constant
from dyna_sim.streams import Stream

TRIED, ANY, POLICY = range(3)
_RULES = {"tried": TRIED, "any": ANY, "policy": POLICY}


@search_part
class VisitedStates(NamedTuple):
    rule: int
    actions: int
    states: NDArray[np.uint32]
    places: NDArray[np.uint32]
    size: NDArray[np.int64]
    counts: NDArray[np.uint16]
    tried: NDArray[np.uint16]
    """A row for each state, which begins with the `counts[state]` actions tried there."""

    def add(self, state: int, action: int) -> None:
        if self.counts[state] == 0:
            self.states[self.size[0]], self.places[state] = state, self.size[0]
            self.size[0] += 1
        self.tried[state * self.actions + self.counts[state]] = action
        self.counts[state] += 1

    def remove(self, state: int, action: int) -> None:
        self.counts[state] -= 1
        row = place = state * self.actions
        while self.tried[place] != action:
            place += 1
        self.tried[place] = self.tried[row + self.counts[state]]
        if self.counts[state] == 0:
            self.size[0] -= 1
            last = self.states[self.size[0]]
            self.states[self.places[state]], self.places[last] = last, self.places[state]

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        state = self.states[stream.below(self.size[0])]
        if self.rule == TRIED:
            return state, self.tried[state * self.actions + stream.below(self.counts[state])]
        if self.rule == ANY:
            return state, stream.below(self.actions)
        return state, agent.act(state, step, stream)

    def picks_untried(self) -> bool:
        return self.rule != TRIED

    def imagines_untried(self) -> bool:
        return self.rule == ANY


class Uniform(SearchSettings):
    kind: Literal["uniform"] = "uniform"
    actions: Literal["tried", "any", "policy"] = "tried"

    def build(self, shape: Shape) -> VisitedStates:
        states = np.empty(shape.states, np.uint32), np.empty(shape.states, np.uint32)
        tried = np.zeros(shape.states, np.uint16), np.empty(shape.pairs, np.uint16)
        return VisitedStates(
            Constant(_RULES[self.actions]), shape.actions, *states, np.zeros(1, np.int64), *tried
        )
