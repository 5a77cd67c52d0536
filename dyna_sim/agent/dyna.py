"""The parts joined into one agent, as in figure 6 of Sutton's "Reinforcement Learning Architectures"."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.backups import expectation
from dyna_sim.agent.bonus import Staleness
from dyna_sim.agent.parts import NO_STATE, Experience
from dyna_sim.compiling import part
from dyna_sim.streams import Stream


class Backup(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    bonus: float
    error: float
    successors: int
    """Each costs one `costs.backup`."""
    upkeep: int
    """Units of search bookkeeping that it took."""


@part
class Dyna(NamedTuple):
    learner: Any
    policy: Any
    model: Any
    search: Any
    bonus: Staleness
    memory: Any
    backups: Any
    is_direct: int
    discount: float
    actions: int
    preferences: NDArray[np.float64]
    """Room for the row that the policy acts on."""

    def act(self, state: int, step: int, stream: Stream) -> int:
        self.weigh(state, step)
        return self.policy.choose(self.preferences, stream)

    def weigh(self, state: int, step: int) -> None:
        for action in range(self.actions):
            self.preferences[action] = self.learner.preference(state, action)
        if self.bonus.in_choice:
            for action in range(self.actions):
                self.preferences[action] += self.bonus.of(state, action, step)

    def learn(self, experience: Experience, step: int) -> tuple[float, int]:
        """Takes in the real experience of a step. Returns the error, and the units of upkeep."""
        state, action, reward, next_state, terminal = experience
        self.remember(experience)
        self.bonus.note(state, action, step)
        target = self.learner.target(reward, next_state, terminal)
        if self.is_direct:
            error = self.learner.learn(state, action, target, self.model.visits(state, action))
        else:
            error = self.learner.error(state, action, target)
        return error, self.search.observe(self, experience, error, step)

    def remember(self, experience: Experience) -> None:
        state, action = experience.state, experience.action
        if self.model.visits(state, action) == 0:
            self.memory.admit(state, action, self.model, self.search)
            self.search.add(state, action)
        else:
            self.memory.refresh(state, action)
        self.model.observe(experience)

    def expected_target(self, state: int, action: int, step: int) -> float:
        """What an expected backup of a known pair would move towards."""
        bonus = self.bonus.of(state, action, step) if self.bonus.in_backup else 0.0
        return expectation(self.model, self.learner, state, action, bonus)[0]

    def back_up(self, step: int, stream: Stream) -> Backup:
        """Learns from one hypothetical experience."""
        state, action = self.search.pick(self, step, stream)
        visits = self.model.visits(state, action)
        reward, next_state, terminal, bonus, error, successors = math.nan, NO_STATE, False, 0.0, 0.0, 1
        is_known = not self.search.picks_untried() or visits > 0
        if is_known or self.search.imagines_untried():
            added = -0.0  # adding this, unlike 0.0, compiles to nothing
            if self.bonus.in_backup:
                added = bonus = self.bonus.of(state, action, step)
            if is_known:
                imagined = self.backups.imagine(self, state, action, added, stream)
                target, reward, next_state, terminal, successors = imagined
            else:
                target, reward, next_state = self.learner.target(bonus, state, False), 0.0, state
            error = self.learner.learn(state, action, target, visits)
        made = Experience(state, action, reward, next_state, terminal)
        upkeep = self.search.follow(self, made, error, step, stream)
        return Backup(state, action, reward, next_state, bonus, error, successors, upkeep)
