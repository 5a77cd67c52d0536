"""Trajectory sampling: backs up the pairs that the policy meets as it wanders through the model."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import NO_STATE, Experience, SearchSettings, Shape, search_part
from dyna_sim.agent.search.whereabouts import Whereabouts, whereabouts
from dyna_sim.settings import PositiveCount
from dyna_sim.streams import Stream

_STATE, _LENGTH = range(2)
_SHUNNED = -1e100
_DEPTH_PER_PAIR = 10  # enough for a random walk to cross what is known


@search_part
class Wanderer(NamedTuple):
    whereabouts: Whereabouts
    walk: NDArray[np.int64]
    from_current: bool
    depth: int

    def remove(self, state: int, action: int) -> None:
        pass

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        self.whereabouts.observe(experience)
        return 0

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[int, int]:
        state = self.walk[_STATE]
        if state == NO_STATE:
            state = self.whereabouts.current() if self.from_current else self.whereabouts.any_start(stream)
            self.walk[_STATE], self.walk[_LENGTH] = state, 0
        agent.weigh(state, step)
        for action in range(agent.actions):
            if agent.model.visits(state, action) == 0:
                agent.preferences[action] = _SHUNNED
        return state, agent.policy.choose(agent.preferences, stream)

    def follow(self, agent: Any, backup: Experience, error: float, step: int, stream: Stream) -> int:
        state, terminal = backup.next_state, backup.terminal
        if agent.model.visits(backup.state, backup.action) == 0:
            state = backup.state
        elif state == NO_STATE:  # an expected backup took no one way
            _, state, terminal = agent.model.sample(backup.state, backup.action, stream)
        known = 0.0
        for action in range(agent.actions):
            known += agent.model.visits(state, action)
        self.walk[_LENGTH] += 1
        is_long = self.walk[_LENGTH] >= (self.depth if self.depth else _DEPTH_PER_PAIR * agent.memory.size[0])
        self.walk[_STATE] = NO_STATE if terminal or is_long or known == 0 else np.int64(state)
        return 0


class Trajectory(SearchSettings):
    kind: Literal["trajectory"] = "trajectory"
    origin: Literal["start", "current"] = "start"
    depth: PositiveCount | None = None

    def build(self, shape: Shape) -> Wanderer:
        return Wanderer(
            whereabouts(shape), np.array([NO_STATE, 0]), self.origin == "current", self.depth or 0
        )
