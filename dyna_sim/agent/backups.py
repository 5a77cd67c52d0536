"""The ways in which a backup comes by its target."""

from typing import Any, NamedTuple

from dyna_sim.agent.parts import NO_STATE
from dyna_sim.compiling import Constant, compiled, part
from dyna_sim.streams import Stream

Imagined = tuple[float, float, int, bool, int]
"""The target, reward, next state, terminal flag and number of successors."""


@compiled
def expectation(model: Any, learner: Any, state: int, action: int, bonus: float) -> Imagined:
    """Over all that the model expects of a pair. Of several successors, none is named."""
    target, mean, successors, cursor = 0.0, 0.0, 0, 0
    only, ends = NO_STATE, False
    while True:
        chance, reward, next_state, terminal, cursor = model.branch(state, action, cursor)
        if chance > 0:
            target += chance * learner.target(reward + bonus, next_state, terminal)
            mean, successors = mean + chance * reward, successors + 1
            only, ends = next_state, terminal
        if not cursor:
            return target, mean, only if successors == 1 else NO_STATE, ends and successors == 1, successors


@part
class Sampled(NamedTuple):
    is_expected: int = Constant(False)

    def imagine(self, agent: Any, state: int, action: int, bonus: float, stream: Stream) -> Imagined:
        reward, next_state, terminal = agent.model.sample(state, action, stream)
        return agent.learner.target(reward + bonus, next_state, terminal), reward, next_state, terminal, 1


@part
class Recalled(NamedTuple):
    """From the experience that the search has just picked."""

    is_expected: int = Constant(False)

    def imagine(self, agent: Any, state: int, action: int, bonus: float, stream: Stream) -> Imagined:
        reward, next_state, terminal = agent.search.recall()
        return agent.learner.target(reward + bonus, next_state, terminal), reward, next_state, terminal, 1


@part
class Expected(NamedTuple):
    is_expected: int = Constant(True)

    def imagine(self, agent: Any, state: int, action: int, bonus: float, stream: Stream) -> Imagined:
        return expectation(agent.model, agent.learner, state, action, bonus)
