"""Stand between users' parts and ours, whose compiled code trusts every state and action that it is given."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import Experience, Shape
from dyna_sim.compiling import compiled, part
from dyna_sim.streams import Stream


class PartFault(Exception):
    """Its arguments are the part's role, and what the part did."""


@compiled
def _exists(shape: Shape, state: int, action: int) -> bool:
    return 0 <= state < shape.states and 0 <= action < shape.actions


@part
class GuardedPolicy(NamedTuple):
    own: Any
    actions: int

    def choose(self, preferences: NDArray[np.float64], stream: Stream) -> Any:
        action = self.own.choose(preferences, stream)
        if not 0 <= action < self.actions or action != np.int64(action):
            raise PartFault("policy", "chose an action that does not exist")
        return np.int64(action)


@part
class GuardedModel(NamedTuple):
    own: Any
    shape: Shape
    known: NDArray[np.bool_]

    def observe(self, experience: Experience) -> None:
        self.known[experience.state, experience.action] = True
        self.own.observe(experience)

    def drop(self, state: int, action: int) -> None:
        self.known[state, action] = False
        self.own.drop(state, action)

    def visits(self, state: int, action: int) -> float:
        visits = float(self.own.visits(state, action))
        if not (visits > 0 if self.known[state, action] else visits == 0):
            raise PartFault(
                "model", "must give `visits` above 0 for the pairs it has observed, and 0 for others"
            )
        return visits

    def successor(self, state: int) -> Any:
        if not _exists(self.shape, state, 0):
            raise PartFault("model", "gave a next state that does not exist")
        return np.uint32(state)

    def sample(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        reward, next_state, terminal = self.own.sample(state, action, stream)
        return float(reward), self.successor(next_state), bool(terminal)

    def branch(self, state: int, action: int, cursor: int) -> tuple[float, float, int, bool, Any]:
        chance, reward, next_state, terminal, following = self.own.branch(state, action, cursor)
        if not 0 <= chance <= 1 + 1e-9:
            raise PartFault("model", "gave a chance that is not from 0 to 1")
        return float(chance), float(reward), self.successor(next_state), bool(terminal), np.int64(following)

    def first_predecessor(self, state: int) -> Any:
        return np.int64(self.own.first_predecessor(state))

    def predecessor(self, cursor: int) -> tuple[Any, Any, Any]:
        state, action, following = self.own.predecessor(cursor)
        if not (_exists(self.shape, state, action) and self.known[np.int64(state), np.int64(action)]):
            raise PartFault("model", "gave a predecessor that it has not observed")
        return np.int64(state), np.int64(action), np.int64(following)

    def room(self) -> int:
        return self.own.room()

    def reweigh(self, state: int, action: int, outcomes: Any, chances: Any) -> None:
        self.own.reweigh(state, action, outcomes, chances)

    def grown(self) -> Self:
        return self._replace(own=self.own.grown())

    def with_predecessors(self, shape: Shape) -> Self:
        return self._replace(own=self.own.with_predecessors(shape))

    def outcomes(self) -> dict[str, Any]:
        return {name: np.asarray(column) for name, column in self.own.outcomes().items()}


@part
class AgentView(NamedTuple):
    """What a user's search may ask of the agent."""

    dyna: Any
    shape: Shape
    step: int

    def check(self, state: int, action: int) -> None:
        if not _exists(self.shape, state, action):
            raise PartFault("search", "asked the agent about a state or action that does not exist")

    def act(self, state: int, stream: Stream) -> int:
        self.check(state, 0)
        return self.dyna.act(state, self.step, stream)

    def preference(self, state: int, action: int) -> float:
        self.check(state, action)
        return self.dyna.learner.preference(state, action)

    def visits(self, state: int, action: int) -> float:
        self.check(state, action)
        return self.dyna.model.visits(state, action)

    def sample(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        if self.visits(state, action) == 0:
            raise PartFault("search", "sampled a pair that the model does not know")
        return self.dyna.model.sample(state, action, stream)

    def error(self, state: int, action: int) -> float:
        if self.visits(state, action) == 0:
            return 0.0
        return self.dyna.learner.error(state, action, self.dyna.expected_target(state, action, self.step))


@part
class GuardedSearch(NamedTuple):
    own: Any
    shape: Shape
    queues: int

    def add(self, state: int, action: int) -> None:
        self.own.add(state, action)

    def remove(self, state: int, action: int) -> None:
        self.own.remove(state, action)

    def foresee(self, agent: Any, state: int, action: int) -> None:
        self.own.foresee(AgentView(agent, self.shape, 0), state, action)

    def observe(self, agent: Any, experience: Experience, error: float, step: int) -> int:
        return self.counted(self.own.observe(AgentView(agent, self.shape, step), experience, error, step))

    def pick(self, agent: Any, step: int, stream: Stream) -> tuple[Any, Any]:
        state, action = self.own.pick(AgentView(agent, self.shape, step), step, stream)
        if not _exists(self.shape, state, action):
            raise PartFault("search", "picked a state or action that does not exist")
        return np.uint32(state), np.uint32(action)

    def follow(self, agent: Any, backup: Experience, error: float, step: int, stream: Stream) -> int:
        return self.counted(self.own.follow(AgentView(agent, self.shape, step), backup, error, step, stream))

    def counted(self, upkeep: int) -> Any:
        if upkeep < 0:
            raise PartFault("search", "reported upkeep below 0")
        if upkeep and not self.queues:
            raise PartFault("search", "reported upkeep, so its settings need `queues = True`")
        return np.int64(upkeep)

    def is_dry(self) -> bool:
        is_dry = bool(self.own.is_dry())
        if is_dry and not self.queues:
            raise PartFault("search", "ran dry, so its settings need `queues = True`")
        return is_dry

    def picks_untried(self) -> bool:
        return True

    def imagines_untried(self) -> bool:
        return self.own.imagines_untried()

    def queue(self) -> dict[str, Any]:
        return self.own.queue()
