"""Need: the discounted number of visits that the agent expects to pay each state from where it is.

That is one row of (I − γT)⁻¹. Visits are pushed outwards from the agent until what is left in each state is
negligible, so the work depends on the precision and the discount, and not on the size of the world.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Experience, Shape
from dyna_sim.agent.search.whereabouts import Whereabouts, whereabouts
from dyna_sim.compiling import part

_NEAR, _IS_STALE = range(2)


@part
class Need(NamedTuple):
    habits: NDArray[np.float64]
    """How often each action is taken of late. With the model, this gives T."""
    rate: float
    precision: float
    whereabouts: Whereabouts
    visits: NDArray[np.float64]
    unpushed: NDArray[np.float64]
    near: NDArray[np.uint32]
    """Begins with the states whose `visits` are above 0."""
    marks: NDArray[np.int64]

    def observe(self, experience: Experience) -> None:
        self.whereabouts.observe(experience)
        for action in range(self.habits.shape[1]):
            self.habits[experience.state, action] *= 1 - self.rate
        self.habits[experience.state, experience.action] += self.rate
        self.marks[_IS_STALE] = True

    def of(self, state: int) -> float:
        return max(self.visits[state], self.precision)

    def near_count(self) -> int:
        return self.marks[_NEAR]

    def update(self, model: Any, discount: float) -> int:
        """Returns the number of pushes."""
        if not self.marks[_IS_STALE]:
            return 0
        for place in range(self.marks[_NEAR]):
            self.visits[self.near[place]] = self.unpushed[self.near[place]] = 0.0
        self.marks[_NEAR] = self.marks[_IS_STALE] = 0
        self.arrive(self.whereabouts.current(), 1.0)
        pushes, before = 0, -1
        while pushes > before:
            before, place = pushes, 0
            while place < self.marks[_NEAR]:
                if self.unpushed[self.near[place]] > self.precision:
                    self.push(model, self.near[place], discount)
                    pushes += 1
                place += 1
        return pushes

    def push(self, model: Any, state: int, discount: float) -> None:
        leaving, self.unpushed[state] = discount * self.unpushed[state], 0.0
        for action in range(self.habits.shape[1]):
            cursor, goes_on = 0, model.visits(state, action) > 0
            while goes_on:
                chance, _, next_state, terminal, cursor = model.branch(state, action, cursor)
                onward = self.whereabouts.latest_start() if terminal else next_state
                self.arrive(onward, leaving * self.habits[state, action] * chance)
                goes_on = cursor != 0

    def arrive(self, state: int, visits: float) -> None:
        if self.visits[state] == 0 and visits > 0:
            self.near[self.marks[_NEAR]] = state
            self.marks[_NEAR] += 1
        self.visits[state] += visits
        self.unpushed[state] += visits


def need(shape: Shape, rate: float, precision: float) -> Need:
    by_state = np.zeros(shape.states), np.zeros(shape.states), np.empty(shape.states, np.uint32)
    habits = np.full(shape, 1 / shape.actions)
    return Need(habits, rate, precision, whereabouts(shape), *by_state, np.zeros(2, np.int64))
