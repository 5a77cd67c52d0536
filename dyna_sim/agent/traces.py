"""Eligibility traces: a real step's error also moves the pairs that led up to it. Backups leave none.

The learner has already moved the present pair, so a trace moves only earlier ones. It holds its step size.
"""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.divergence import Fuse, fuse
from dyna_sim.agent.tables import blank
from dyna_sim.compiling import Constant, part
from dyna_sim.settings import KeyProblem, Settings, Share

_FADED = 1e-6
_MARK = np.dtype([("amount", "f8"), ("floor", "f8"), ("entry", "u4")], align=True)


@part
class Trace(NamedTuple):
    """Over one flat table. Only the entries that have not faded take any time."""

    table: NDArray[np.float64]
    marks: NDArray[np.void]
    places: NDArray[np.uint32]
    """By entry, 1 + its place in `marks`, or 0."""
    size: NDArray[np.int64]
    kept: float
    replaces: bool

    def supersede(self, entry: int) -> None:
        if self.replaces and self.places[entry]:
            self.marks[self.places[entry] - 1]["amount"] = 0.0

    def spread(self, error: float) -> None:
        """Decays each trace, and moves its entry."""
        left = 0
        for at in range(self.size[0]):
            mark = self.marks[at]
            entry, floor, amount = mark["entry"], mark["floor"], mark["amount"] * self.kept
            self.places[entry] = 0
            if abs(amount) > floor:
                self.table[entry] += amount * error
                mark = self.marks[left]
                mark["entry"], mark["floor"], mark["amount"] = entry, floor, amount
                left += 1
                self.places[entry] = left
        self.size[0] = left

    def mark(self, entry: int, amount: float) -> None:
        if not self.places[entry]:
            mark = self.marks[self.size[0]]
            mark["entry"], mark["amount"] = entry, 0.0
            self.size[0] += 1
            self.places[entry] = self.size[0]
        mark = self.marks[self.places[entry] - 1]
        mark["amount"] = amount if self.replaces else mark["amount"] + amount
        mark["floor"] = abs(mark["amount"]) * _FADED

    def follow(self, entry: int, amount: float, error: float) -> None:
        self.supersede(entry)
        self.spread(error)
        self.mark(entry, amount)

    def clear(self) -> None:
        for at in range(self.size[0]):
            self.places[self.marks[at]["entry"]] = 0
        self.size[0] = 0

    def cut_unless_greedy(self, agent: Any, experience: Any) -> None:
        chosen = agent.learner.preference(experience.state, experience.action)
        for other in range(agent.actions):
            if agent.learner.preference(experience.state, other) > chosen:
                self.clear()


@part
class NoTraces(NamedTuple):
    is_on: int = Constant(False)

    def before(self, agent: Any, experience: Any) -> None:
        pass

    def after(self, agent: Any, experience: Any, error: float, ends: bool) -> None:
        pass


_NONE = NoTraces()


@part
class QTraces(NamedTuple):
    """Watkins's Q(λ): an action that is not greedy cuts the traces."""

    values: Trace
    fuse: Fuse
    is_on: int = Constant(True)

    def before(self, agent: Any, experience: Any) -> None:
        self.values.cut_unless_greedy(agent, experience)

    def after(self, agent: Any, experience: Any, error: float, ends: bool) -> None:
        state, action = experience.state, experience.action
        self.fuse.allow(experience.reward)
        self.fuse.check(error)
        step = agent.learner.step_size.at(agent.model.visits(state, action))
        self.values.follow(state * agent.actions + action, step, error)
        if ends:
            self.values.clear()


@part
class LinearTraces(NamedTuple):
    values: Trace
    is_on: int = Constant(True)

    def before(self, agent: Any, experience: Any) -> None:
        self.values.cut_unless_greedy(agent, experience)

    def after(self, agent: Any, experience: Any, error: float, ends: bool) -> None:
        learner, state, action = agent.learner, experience.state, experience.action
        count, step = learner.features.active(state), learner.step(state)
        for at in range(count):
            self.values.supersede(learner.entry(state, action, at))
        self.values.spread(error)
        for at in range(count):
            self.values.mark(learner.entry(state, action, at), step * learner.features.level(state, at))
        if ends:
            self.values.clear()


@part
class CriticTraces(NamedTuple):
    critic: Trace
    actor: Trace
    fuse: Fuse
    is_on: int = Constant(True)

    def before(self, agent: Any, experience: Any) -> None:
        pass

    def after(self, agent: Any, experience: Any, error: float, ends: bool) -> None:
        learner, state, action = agent.learner, experience.state, experience.action
        self.fuse.allow(experience.reward)
        self.fuse.check(error)
        self.critic.follow(state, learner.step_size.at(agent.model.visits(state, action)), error)
        self.actor.follow(state * agent.actions + action, learner.policy_step, error)
        if ends:
            self.critic.clear()
            self.actor.clear()


class Traces(Settings):
    decay: Share = 0.0
    """λ: a trace keeps discount × λ of itself at each step."""
    policy_decay: Share | None = None
    """λ of an actor-critic's preferences, if it is not the critic's."""
    revisit: Literal["replace", "accumulate"] = "replace"

    @cached_property
    def is_on(self) -> bool:
        return bool(self.decay or self.policy_decay)

    def check(self, agent: Any) -> None:
        kind = str(agent.learner.kind)
        if self.policy_decay is not None and kind != "actor-critic":
            raise KeyProblem("traces.policy_decay", f"has no effect under the learner {kind!r}")
        if self.is_on and kind not in ("q", "actor-critic", "linear"):
            raise KeyProblem("traces", f"need the learner 'q', 'actor-critic' or 'linear', and not {kind!r}")
        if self.is_on and not agent.direct:
            raise KeyProblem("traces", "spread a real step's own update, so they need direct = true")

    def build(self, agent: Any, learner: Any) -> Any:
        """From the agent's settings, and the part that its learner built."""
        if not self.is_on:
            return _NONE
        settings = agent.learner
        scale = max(abs(settings.initial), agent.bonus.weight)  # values move before any reward
        values = self._trace([*learner.tables().values()][-1], settings.discount * self.decay)
        if settings.kind == "linear":
            return LinearTraces(values)
        if settings.kind == "q":
            return QTraces(values, fuse(scale))
        decay = self.decay if self.policy_decay is None else self.policy_decay
        return CriticTraces(values, self._trace(learner.actor, settings.discount * decay), fuse(scale))

    def _trace(self, table: NDArray[np.float64], kept: float) -> Trace:
        room = np.empty(table.size, _MARK), blank(table.size, np.uint32), np.zeros(1, np.int64)
        return Trace(table.reshape(-1), *room, kept, self.revisit == "replace")
