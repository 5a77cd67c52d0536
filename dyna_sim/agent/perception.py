"""How an agent meets a world: as numbered states, through bins, or through features."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.bins import MOST_PAIRS, Boxes, boxes_for, ranged
from dyna_sim.agent.parts import Shape
from dyna_sim.agent.senses import AsNumbered, AsSlots, CoordinateReader, VectorReader
from dyna_sim.agent.settings import AgentSettings
from dyna_sim.compiling import Constant, kernel
from dyna_sim.observations import Space
from dyna_sim.settings import KeyProblem

MOST_STORE_BYTES = 2**31
_PAIR_BYTES = 48
_GRID_POINTS = 40
_AS_NUMBERED = AsNumbered()

Tables = dict[str, NDArray[np.float64]]


class Perception:
    """A table over the world's own states."""

    grid: Boxes | None = None
    """The boxes that the rows of `tables` stand for, if they are not states."""

    def __init__(self, agent: AgentSettings, space: Space, actions: int) -> None:
        self.agent, self.space, self.actions = agent, space, actions
        self.states = self.rows = space.states
        """How many indices the agent's parts work on, and how many rows `tables` has."""

    @property
    def shape(self) -> Shape:
        return Shape(self.states, Constant(self.actions))

    @property
    def likely_bytes(self) -> int:
        return self.rows * self.actions * _PAIR_BYTES

    def senses(self, learner: Any) -> Any:
        return _AS_NUMBERED

    def tables(self, senses: Any, learner: Any) -> Tables:
        return learner.tables()

    def numbers(self, states: NDArray[Any]) -> NDArray[Any] | None:
        """The frames' `state` of each of the world's states, if they have one."""
        return states if self.space.is_numbered else None

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        """The middle of each box of `grid`. That of a box without a bound is its one edge."""
        axes = []
        for quantity, cuts in zip(ranged(self.space, self.agent.ranges), self.grid.edges(), strict=True):  # type: ignore[union-attr]
            inner = cuts if len(cuts) else np.zeros(1)
            low, high = np.where(np.isfinite(quantity.span), quantity.span, inner[[0, -1]])
            edges = np.r_[np.min(cuts, initial=low), cuts, np.max(cuts, initial=high)]
            axes.append((edges[:-1] + edges[1:]) / 2)
        boxes, columns = np.arange(math.prod(map(len, axes))), []
        for axis in reversed(axes):
            boxes, place = np.divmod(boxes, len(axis))
            columns.append(axis[place])
        return np.column_stack(columns[::-1])


class Binned(Perception):
    grid: Boxes

    def __init__(self, agent: AgentSettings, space: Space, actions: int) -> None:
        super().__init__(agent, space, actions)
        self.grid = boxes_for(space, agent.bins, agent.ranges, actions)
        self.states = self.rows = self.grid.boxes

    def senses(self, learner: Any) -> Boxes:
        return self.grid

    def numbers(self, states: NDArray[Any]) -> NDArray[Any]:
        return self.grid.numbers(states["values"])


class Featured(Perception):
    """`tables` begins with `q` where that can be listed: for each state, or on a grid over a plane."""

    def __init__(self, agent: Any, space: Space, actions: int) -> None:
        learner = agent.learner.over(space, agent.ranges)
        super().__init__(agent.model_copy(update={"learner": learner}), space, actions)
        self.coding, self.states = learner.coding, 1 + 2 * agent.search.size
        spans = [each.high - each.low for each in ranged(space, agent.ranges)]
        if not space.is_numbered and len(space) <= 2 and math.isfinite(sum(spans)):
            self.grid = boxes_for(space, _GRID_POINTS, agent.ranges, actions)
            self.rows = self.grid.boxes
        self.rows += self.coding.size
        if self.coding.size * actions > 4 * MOST_PAIRS:
            size = f"{self.coding.size:,} features × {actions:,} actions"
            raise KeyProblem("learner", f"{size} is past the limit of {4 * MOST_PAIRS:,} weights")
        if (needed := self.states * self.coding.slot_bytes) > MOST_STORE_BYTES:
            fix = "lower it" + (", or give learner.active" if learner.features else "")
            problem = f"the features of so many transitions would take {needed / 2**30:,.1f} GiB"
            raise KeyProblem("search.size", f"{problem}, and the limit is {MOST_STORE_BYTES >> 30}; {fix}")

    @property
    def likely_bytes(self) -> int:
        return 8 * self.coding.size * self.actions + self.states * self.coding.slot_bytes

    def senses(self, learner: Any) -> AsSlots:
        reader: Any = VectorReader()
        if self.space.is_numbered:
            sizes = np.array([each.choices for each in self.space.quantities], np.uint32)
            strides = (self.space.states // sizes.cumprod()).astype(np.uint32)
            reader = CoordinateReader(strides, sizes, np.empty(self.states, np.uint32))
        return AsSlots(reader, learner.features, np.zeros(1, np.int64))

    def tables(self, senses: Any, learner: Any) -> Tables:
        if self.space.is_numbered:
            states: NDArray[Any] = np.arange(self.space.states, dtype=np.uint32)
        elif self.grid is not None:
            states = np.zeros(len(self.centres), self.space.state)
            states["values"] = self.centres
        else:
            return learner.tables()
        arguments = senses, learner, states, np.empty((len(states), self.actions))
        kernel(_tabulate, *arguments)(*arguments)
        return {"q": arguments[-1], **learner.tables()}


def _tabulate(senses: Any, learner: Any, states: NDArray[Any], q: NDArray[np.float64]) -> None:
    for row in range(len(states)):
        slot = senses.sense(states[row])
        for action in range(learner.actions):
            q[row, action] = learner.preference(slot, action)


def perception_of(agent: AgentSettings, space: Space, actions: int) -> Perception:
    """Raises `KeyProblem`, with a key of `[agent]`, if the agent cannot work in such a world."""
    if agent.model.prior != "none" and not space.is_numbered:
        raise KeyProblem("model.prior", "needs the world's transition table, and this world has none")
    if agent.learner.kind == "linear":
        return Featured(agent, space, actions)
    if not space.is_numbered:
        return Binned(agent, space, actions)
    for key in ("bins", "ranges"):
        if getattr(agent, key) is not None:
            raise KeyProblem(key, "has no effect, as this world numbers its states itself")
    return Perception(agent, space, actions)
