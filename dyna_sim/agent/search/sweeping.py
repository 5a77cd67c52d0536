"""Prioritized sweeping (Sutton and Barto, section 8.4), and Peng and Williams's focused form of it."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Experience, SearchSettings, Shape, search_part
from dyna_sim.agent.search.queue import PairQueue, pair_queue
from dyna_sim.agent.search.whereabouts import Whereabouts, whereabouts
from dyna_sim.compiling import Constant, part
from dyna_sim.settings import NonNegative, Share
from dyna_sim.streams import Stream

_FAR = 1e-100  # the weight of a state to which no way is known; errors still rank such states


@part
class Threshold(NamedTuple):
    absolute: float
    relative: float

    def is_passed(self, error: float, target: float) -> bool:
        return abs(error) > self.absolute and abs(error) > self.relative * abs(target)


@part
class Unfocused(NamedTuple):
    weight: int = Constant(1)

    def of(self, state: int) -> float:
        return 1.0

    def observe(self, experience: Experience, discount: float) -> None:
        pass

    def join(self, state: int, next_state: int, discount: float) -> None:
        pass


@part
class Focus(NamedTuple):
    nearness: NDArray[np.float64]
    """The discount, to the power of the fewest steps from a start found so far."""
    whereabouts: Whereabouts

    def of(self, state: int) -> float:
        return max(self.nearness[state], _FAR)

    def observe(self, experience: Experience, discount: float) -> None:
        if self.whereabouts.observe(experience):
            self.nearness[experience.state] = 1.0
        self.join(experience.state, experience.next_state, discount)

    def join(self, state: int, next_state: int, discount: float) -> None:
        self.nearness[next_state] = max(self.nearness[next_state], discount * self.nearness[state])


@search_part
class Sweeper(NamedTuple):
    waiting: PairQueue
    threshold: Threshold
    focus: Any
    actions: int

    def is_dry(self) -> bool:
        return self.waiting.size() == 0

    def picks_untried(self) -> bool:
        return False

    def remove(self, state: int, action: int) -> None:
        self.waiting.remove(state * self.actions + action)

    def foresee(self, agent: Any, state: int, action: int) -> None:
        self.consider(agent, state, action, 0)

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        self.focus.observe(experience, agent.discount)
        self.consider(agent, experience.state, experience.action, step)
        return 1 + (self.sweep(agent, experience.state, step) if agent.is_direct and error != 0 else 0)

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        pair = self.waiting.top()
        self.waiting.remove(pair)
        return pair // self.actions, pair % self.actions

    def follow(self, agent: Any, backup: Experience, error: float, step: int, stream: Stream) -> int:
        return self.sweep(agent, backup.state, step)

    def sweep(self, agent: Any, changed: int, step: int) -> int:
        examined, cursor = 0, agent.model.first_predecessor(changed)
        while cursor:
            state, action, cursor = agent.model.predecessor(cursor)
            self.focus.join(state, changed, agent.discount)
            self.consider(agent, state, action, step)
            examined += 1
        return examined

    def consider(self, agent: Any, state: int, action: int, step: int) -> None:
        target = agent.expected_target(state, action, step)
        error = agent.learner.error(state, action, target)
        if self.threshold.is_passed(error, target):
            pair, priority = state * self.actions + action, abs(error) * self.focus.of(state)
            if priority > self.waiting.priority(pair):
                self.waiting.put(pair, priority)

    def queue(self) -> dict[str, Any]:
        return self.waiting.columns(self.actions)


class QueueingSearch(SearchSettings):
    queues = True
    sweeps = True

    threshold: NonNegative = 0.0
    tolerance: Share = 1e-12
    """A threshold as a share of the target. Far from a goal, values are below any fixed one."""

    @classmethod
    def suited(cls, stochastic: bool) -> dict[str, Any]:
        """A pair leaves the queue after one backup, so that one should go all the way."""
        whole = {"learner": {"step_size": 1.0, "step_decay": 0.0}, "direct": False}
        return whole | ({"backup": "expected", "search": {"tolerance": 1e-4}} if stochastic else {})

    def thresholds(self) -> Threshold:
        return Threshold(self.threshold, self.tolerance)


class Prioritized(QueueingSearch):
    kind: Literal["prioritized"] = "prioritized"

    def build(self, shape: Shape) -> Sweeper:
        return Sweeper(pair_queue(shape), self.thresholds(), Unfocused(), shape.actions)


class Focused(QueueingSearch):
    kind: Literal["focused"] = "focused"

    def build(self, shape: Shape) -> Sweeper:
        focus = Focus(np.zeros(shape.states), whereabouts(shape))
        return Sweeper(pair_queue(shape), self.thresholds(), focus, shape.actions)
