"""Backs up the pair with the most gain × need (Mattar and Daw 2018)."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from dyna_sim.agent.parts import Experience, Shape, largest, search_part
from dyna_sim.agent.search.need import Need, need
from dyna_sim.agent.search.queue import PairQueue, pair_queue
from dyna_sim.agent.search.sweeping import QueueingSearch, Threshold
from dyna_sim.compiling import compiled
from dyna_sim.settings import KeyProblem, Positive, Share
from dyna_sim.streams import Stream

LEAST_GAIN = 1e-10
MOST_DISCOUNT = 0.99


@compiled
def gain(values: NDArray[np.float64], action: int, new: float, temperature: float) -> float:
    """How much more a Boltzmann policy earns by the new values, if one of `values` becomes `new`."""
    old, values[action] = values[action], -np.inf
    if len(values) == 1:
        return 0.0
    top, weight, worth = largest(values, 0, len(values)), 0.0, 0.0
    for other in range(len(values)):
        if other != action:
            share = math.exp(max((values[other] - top) / temperature, -700.0))
            weight, worth = weight + share, worth + share * values[other]
    # The other actions keep their proportions, so only this one's chance matters.
    after = 1 / (1 + weight * math.exp(min((top - new) / temperature, 600.0)))
    before = 1 / (1 + weight * math.exp(min((top - old) / temperature, 600.0)))
    return (after - before) * (new - worth / weight)


@search_part
class Ranking(NamedTuple):
    gains: PairQueue
    """The pairs that a backup would change."""
    need: Need
    threshold: Threshold
    temperature: float
    actions: int
    values: NDArray[np.float64]
    spent: NDArray[np.int64]
    """The upkeep of the last `pick`."""

    def is_dry(self) -> bool:
        return self.gains.size() == 0

    def picks_untried(self) -> bool:
        return False

    def remove(self, state: int, action: int) -> None:
        self.gains.remove(state * self.actions + action)

    def foresee(self, agent: Any, state: int, action: int) -> None:
        self.score(agent, state, action, 0)

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        self.need.observe(experience)
        if agent.is_direct and error != 0:
            return self.rescore(agent, experience.state, step)
        self.score(agent, experience.state, experience.action, step)
        return 1

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        """All but the near states have the least need, so of their pairs only the most gain can win."""
        best = self.gains.top()
        self.spent[0] = 0
        if self.gains.size() > 1:
            self.spent[0] = self.need.update(agent.model, agent.discount)
            most = self.gains.priority(best) * self.need.of(best // self.actions)
            for place in range(self.need.near_count()):
                state = self.need.near[place]
                for action in range(self.actions):
                    worth = self.gains.priority(state * self.actions + action) * self.need.of(state)
                    self.spent[0] += worth >= 0
                    if worth > most:
                        best, most = state * self.actions + action, worth
        return best // self.actions, best % self.actions

    def follow(self, agent: Any, backup: Experience, error: float, step: int, stream: Stream) -> int:
        return self.spent[0] + self.rescore(agent, backup.state, step)

    def rescore(self, agent: Any, changed: int, step: int) -> int:
        """A state's values enter only the gains of its own pairs, and those of its predecessors."""
        scored, own, cursor = 0, 0, agent.model.first_predecessor(changed)
        while own < self.actions or cursor:
            state, action = changed, own
            if own == self.actions:
                state, action, cursor = agent.model.predecessor(cursor)
            else:
                own += 1
            if agent.model.visits(state, action) > 0:
                self.score(agent, state, action, step)
                scored += 1
        return scored

    def score(self, agent: Any, state: int, action: int, step: int) -> None:
        target = agent.expected_target(state, action, step)
        error = agent.learner.error(state, action, target)
        if self.threshold.is_passed(error, target):
            for other in range(self.actions):
                self.values[other] = agent.learner.preference(state, other)
            gained = gain(self.values, action, target, self.temperature)
            self.gains.put(state * self.actions + action, max(gained, LEAST_GAIN * abs(error)))
        else:
            self.remove(state, action)

    def queue(self) -> dict[str, Any]:
        """Need is as of the last backup that had a choice."""
        columns = self.gains.columns(self.actions)
        gains, needs = (
            columns["priority"],
            np.maximum(self.need.visits[columns["state"]], self.need.precision),
        )
        return columns | {"priority": gains * needs, "gain": gains, "need": needs}


class GainNeed(QueueingSearch):
    kind: Literal["gain-need"] = "gain-need"
    temperature: Positive = 0.2
    habit_step: Share = 0.9
    precision: Annotated[Share, Field(ge=1e-6)] = 1e-4

    @classmethod
    def suited(cls, stochastic: bool) -> dict[str, Any]:
        return super().suited(stochastic) | {"direct": not stochastic}

    def check(self, agent: Any) -> None:
        super().check(agent)
        if agent.discount > MOST_DISCOUNT:
            raise KeyProblem(
                "learner.discount",
                f"may be {MOST_DISCOUNT} at most under 'gain-need', since need sums visits without end",
            )

    def build(self, shape: Shape) -> Ranking:
        return Ranking(
            pair_queue(shape),
            need(shape, self.habit_step, self.precision),
            self.thresholds(),
            self.temperature,
            shape.actions,
            np.empty(shape.actions),
            np.zeros(1, np.int64),
        )
