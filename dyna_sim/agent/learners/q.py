"""Q-learning (Watkins 1989)."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.learners.base import StepSize, TableLearner
from dyna_sim.agent.parts import Shape, largest, learner_part, pair_of
from dyna_sim.compiling import rarely


@learner_part
class QTable(NamedTuple):
    q: NDArray[np.float64]
    """Flat, like the other tables on the hottest path: the width of a row is then compiled in."""
    actions: int
    step_size: StepSize
    discount: float

    def preference(self, state: int, action: int) -> float:
        return self.q[pair_of(state, action, self.actions)]

    def target(self, reward: float, next_state: int, terminal: bool) -> float:
        if rarely(terminal):
            return reward
        return reward + self.discount * largest(self.q, next_state * self.actions, self.actions)

    def error(self, state: int, action: int, target: float) -> float:
        return target - self.q[pair_of(state, action, self.actions)]

    def learn(self, state: int, action: int, target: float, count: float) -> float:
        error = self.error(state, action, target)
        self.q[pair_of(state, action, self.actions)] += self.step_size.at(count) * error
        return error

    def tables(self) -> dict[str, NDArray[np.float64]]:
        return {"q": self.q.reshape(-1, self.actions)}


class QLearning(TableLearner):
    kind: Literal["q"] = "q"

    def build(self, shape: Shape) -> QTable:
        return QTable(self.table(shape.pairs), shape.actions, self.steps(), self.discount)
