"""A finite world's outcomes, stored sparsely: what compiled code samples and the solver reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import compiled
from dyna_sim.streams import Stream
from dyna_sim.worlds.dynamics import numbered_part

MOST_PAIRS = 2**24

_OUTCOME = np.dtype([("reward", "f8"), ("next_state", "u4"), ("terminal", "?")], align=True)


def outcome_records(shape: int | tuple[int, ...]) -> NDArray[np.void]:
    return np.zeros(shape, _OUTCOME)


@compiled
def _draw(cumulative: NDArray[np.float64], first: int, last: int, stream: Stream) -> int:
    """An index from `first` to `last`, by bisection. A sure thing uses no random number."""
    if first < last:
        chance = stream.uniform()
        while first < last:
            middle = (first + last) >> 1
            if chance < cumulative[middle]:
                last = middle
            else:
                first = middle + 1
    return first


@numbered_part
class TableDynamics(NamedTuple):
    actions: int
    offsets: NDArray[np.int64]
    outcomes: NDArray[np.void]
    cumulative: NDArray[np.float64]
    starts: NDArray[np.uint32]
    starts_cumulative: NDArray[np.float64]

    def start(self, stream: Stream) -> int:
        return self.starts[_draw(self.starts_cumulative, 0, len(self.starts) - 1, stream)]

    def step(self, state: int, action: int, stream: Stream) -> tuple[float, int, bool]:
        pair = np.int64(state) * self.actions + np.int64(action)
        drawn = self.outcomes[_draw(self.cumulative, self.offsets[pair], self.offsets[pair + 1] - 1, stream)]
        return drawn["reward"], drawn["next_state"], drawn["terminal"]


@dataclass(frozen=True, eq=False)
class Transitions:
    """Each pair's distinct outcomes, in order of pair = state × actions + action."""

    actions: int
    start: NDArray[np.float64]
    """The chance of starting in each state."""
    pair: NDArray[np.int64]
    probability: NDArray[np.float64]
    outcomes: NDArray[np.void]

    @classmethod
    def gather(cls, actions: int, start: Any, pair: Any, probability: Any, outcomes: Any) -> "Transitions":
        """From outcomes in any order. Repeats add up, and a pair with none ends the episode, paying 0."""
        idle = np.flatnonzero(np.bincount(pair, probability, len(start) * actions) == 0)
        endings = outcome_records(len(idle))
        endings["next_state"], endings["terminal"] = idle // actions, True
        possible = probability > 0
        pair = np.r_[pair[possible], idle]
        probability = np.r_[probability[possible], np.ones(len(idle))]
        outcomes = np.concatenate([outcomes[possible], endings], dtype=_OUTCOME)
        order, distinct = _sort(pair * len(start) + outcomes["next_state"], outcomes)
        probability = np.add.reduceat(probability[order], distinct)
        pair, outcomes = pair[order[distinct]], outcomes[order[distinct]]
        return cls(actions, start, pair, probability / np.bincount(pair, probability)[pair], outcomes)

    @property
    def states(self) -> int:
        return len(self.start)

    @property
    def stochastic(self) -> bool:
        return len(self.pair) > self.states * self.actions

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Where each pair's outcomes begin, and where the last pair's end."""
        return np.r_[0, np.bincount(self.pair).cumsum()]

    @cached_property
    def dynamics(self) -> TableDynamics:
        total = self.probability.cumsum()
        cumulative = total - (total - self.probability)[self.offsets[self.pair]]
        starts = np.flatnonzero(self.start).astype(np.uint32)
        return TableDynamics(
            self.actions, self.offsets, self.outcomes, cumulative, starts, self.start[starts].cumsum()
        )

    def distances(self) -> NDArray[np.float64]:
        """The fewest steps from a start to each state within an episode; infinite if there is no way."""
        from scipy.sparse import csgraph, csr_array

        goes_on = ~self.outcomes["terminal"]
        edges = self.pair[goes_on] // self.actions, self.outcomes["next_state"][goes_on]
        graph = csr_array((np.ones(goes_on.sum()), np.array(edges, np.int32)), shape=(self.states,) * 2)
        return csgraph.dijkstra(graph, indices=np.flatnonzero(self.start), unweighted=True, min_only=True)

    def steps_to(self, wanted: NDArray[np.bool_] | None = None) -> int | None:
        """The fewest steps to one of some outcomes: by default, the best paid ending that can be reached."""
        steps = self.distances()[self.pair // self.actions] + 1
        if wanted is None:
            endings, reward = self.outcomes["terminal"] & np.isfinite(steps), self.outcomes["reward"]
            wanted = endings & (reward == reward[endings].max(initial=-np.inf))
        fewest = steps[wanted].min(initial=np.inf)
        return int(fewest) if np.isfinite(fewest) else None


def _sort(key: NDArray[np.int64], outcomes: NDArray[np.void]) -> tuple[Any, Any]:
    """An order that puts equal outcomes together, and where in it each distinct one begins."""
    order = np.argsort(key, kind="stable")
    same_key = np.diff(key[order]) == 0
    differs = _differs(outcomes[order])
    if (same_key & differs).any():  # one successor with several rewards; rare, and slower to sort
        order = np.lexsort((outcomes["terminal"], outcomes["reward"], key))
        differs = _differs(outcomes[order])
    return order, np.flatnonzero(np.r_[True, ~same_key | differs])


def _differs(outcomes: NDArray[np.void]) -> NDArray[np.bool_]:
    return (np.diff(outcomes["reward"]) != 0) | np.diff(outcomes["terminal"])


class Tabular:
    """The rest of a phase, given its `transitions`."""

    map = None

    @property
    def transitions(self) -> Transitions:
        raise NotImplementedError

    @property
    def states(self) -> int:
        return self.transitions.states

    @property
    def actions(self) -> int:
        return self.transitions.actions

    @property
    def stochastic(self) -> bool:
        return self.transitions.stochastic

    @property
    def dynamics(self) -> TableDynamics:
        return self.transitions.dynamics

    def shortest_path(self) -> int | None:
        return None if self.stochastic else self.transitions.steps_to()


def check_pairs(states: int, actions: int) -> None:
    if states * actions > MOST_PAIRS:
        raise ValueError(f"{states:,} states × {actions:,} actions is past the limit of {MOST_PAIRS:,} pairs")
