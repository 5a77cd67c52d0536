"""The parts joined into one agent, as in figure 6 of Sutton's "Reinforcement Learning Architectures"."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.bonus import Bonus, Staleness
from dyna_sim.agent.learners import Learner
from dyna_sim.agent.models import Model
from dyna_sim.agent.parts import Experience, Shape
from dyna_sim.agent.policies import Policy
from dyna_sim.agent.search import Search
from dyna_sim.compiling import part
from dyna_sim.settings import Settings
from dyna_sim.streams import Stream

NO_STATE = -1


class Backup(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    bonus: float
    error: float
    upkeep: int
    """Units of search bookkeeping that it took."""


@part
class Dyna(NamedTuple):
    learner: Any
    policy: Any
    model: Any
    search: Any
    bonus: Staleness
    actions: int
    preferences: NDArray[np.float64]
    """Room for the row that the policy acts on."""

    def act(self, state: int, step: int, stream: Stream) -> int:
        for action in range(self.actions):
            self.preferences[action] = self.learner.preference(state, action)
        if self.bonus.in_choice:
            for action in range(self.actions):
                self.preferences[action] += self.bonus.of(state, action, step)
        return self.policy.choose(self.preferences, stream)

    def learn(self, experience: Experience, step: int) -> tuple[float, int]:
        """Takes in the real experience of a step. Returns the error, and the units of upkeep."""
        state, action, reward, next_state, terminal = experience
        self.remember(experience)
        self.bonus.note(state, action, step)
        target = self.learner.target(reward, next_state, terminal)
        return self.learner.learn(state, action, target, self.model.visits(state, action)), 0

    def remember(self, experience: Experience) -> None:
        is_new = self.model.visits(experience.state, experience.action) == 0
        self.model.observe(experience)
        if is_new:
            self.search.add(experience.state, experience.action)

    def back_up(self, step: int, stream: Stream) -> Backup:
        """Learns from one hypothetical experience."""
        state, action = self.search.pick(self, step, stream)
        visits = self.model.visits(state, action)
        reward, next_state, terminal, bonus, error = math.nan, NO_STATE, False, 0.0, 0.0
        is_known = not self.search.picks_untried() or visits > 0
        if is_known or self.search.imagines_untried():
            if is_known:
                reward, next_state, terminal = self.model.sample(state, action, stream)
            else:
                reward, next_state = 0.0, state
            paid = reward
            if self.bonus.in_backup:
                bonus = self.bonus.of(state, action, step)
                paid += bonus
            target = self.learner.target(paid, next_state, terminal)
            error = self.learner.learn(state, action, target, visits)
        return Backup(state, action, reward, next_state, bonus, error, 0)


class AgentSettings(Settings):
    """The `[agent]` table, once its preset has been laid underneath."""

    preset: str
    learner: Learner
    policy: Policy
    model: Model
    search: Search
    bonus: Bonus = Bonus()

    @property
    def kinds(self) -> tuple[Any, ...]:
        return self.learner.kind, self.policy.kind, self.model.kind, self.search.kind

    @property
    def discount(self) -> float:
        """The learner's. One that has none looks only at the next reward."""
        return getattr(self.learner, "discount", 0.0)

    def build(self, shape: Shape) -> Dyna:
        parts = self.learner, self.policy, self.model, self.search, self.bonus
        return Dyna._make([*(each.build(shape) for each in parts), shape.actions, np.empty(shape.actions)])
