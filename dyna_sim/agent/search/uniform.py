"""Backs up a state drawn evenly from those acted in, and then one of its actions."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import SearchSettings, Shape, parts_of, search_part
from dyna_sim.agent.tables import blank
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
    tried: NDArray[np.uint32]
    """A row for each place in `states`, which begins with the `counts[place]` pairs tried there."""

    def add(self, state: int, action: int) -> None:
        place = self.places[state]
        if place >= self.size[0] or self.states[place] != state:
            place = np.uint32(self.size[0])
            self.states[place], self.places[state], self.counts[place] = state, place, 0
            self.size[0] += 1
        self.tried[place * self.actions + self.counts[place]] = state * self.actions + action
        self.counts[place] += 1

    def remove(self, state: int, action: int) -> None:
        place = self.places[state]
        self.counts[place] -= 1
        row = at = place * self.actions
        while self.tried[at] != state * self.actions + action:
            at += 1
        self.tried[at] = self.tried[row + self.counts[place]]
        if self.counts[place] == 0:
            self.size[0] -= 1
            last = self.size[0]
            self.states[place], self.counts[place] = self.states[last], self.counts[last]
            self.places[self.states[last]] = place
            for at in range(self.actions):
                self.tried[row + at] = self.tried[last * self.actions + at]

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        place = stream.below(self.size[0])
        if self.rule == TRIED:
            pair = self.tried[place * self.actions + stream.below(self.counts[place])]
            return parts_of(pair, self.actions)
        state = self.states[place]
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
        states = np.empty(shape.states, np.uint32), blank(shape.states, np.uint32)
        tried = np.empty(shape.states, np.uint16), np.empty(shape.pairs, np.uint32)
        return VisitedStates(
            Constant(_RULES[self.actions]), shape.actions, *states, np.zeros(1, np.int64), *tried
        )
