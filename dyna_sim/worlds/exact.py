"""Exact values of a finite world, by Gauss-Seidel value iteration that spreads out from the rewards."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array, eye_array
from scipy.sparse.linalg import spsolve

from dyna_sim.compiling import kernel
from dyna_sim.worlds.transitions import Transitions

Floats = NDArray[np.float64]

SETTLED = 1e-14  # relative, so that a value of 1e-50 far from the goal is as exact as any other
_TIED = 1e-11
_MOST_SWEEPS = 1_000_000
_DIRECT_STATES = 5000  # up to here, solving the linear system is quick however dense its factors get
_UNBOUNDED = "with discount 1 the values do not settle, since reward can go on for ever; use a lower one"


@dataclass(frozen=True, eq=False)
class Equations:
    """Bellman's equations: a state's value is the best of its rows of reward + `onward` @ values."""

    reward: Floats
    onward: csr_array
    """By pair and next state, the chance that the episode goes on there."""
    discount: float

    @classmethod
    def of(cls, table: Transitions, discount: float) -> "Equations":
        outcomes = table.outcomes
        reward = np.bincount(table.pair, table.probability * outcomes["reward"]).astype(float)
        chances = table.probability * ~outcomes["terminal"]
        layout = outcomes["next_state"].astype(np.int32), table.offsets.astype(np.int32)
        onward = csr_array((chances, *layout), shape=(len(reward), table.states))
        onward.eliminate_zeros()
        return cls(reward, onward, discount)

    @property
    def states(self) -> int:
        return self.onward.shape[1]

    @property
    def actions(self) -> int:
        return len(self.reward) // self.states

    def action_values(self, values: Floats) -> Floats:
        ahead = self.discount * (self.onward @ values)
        return (self.reward + ahead).reshape(self.states, -1)

    def optimal_actions(self, values: Floats) -> NDArray[np.bool_]:
        """Which actions are best, to within the rounding of each one's own sum."""
        worth = self.action_values(values)
        size = abs(self.reward) + self.onward @ np.nan_to_num(abs(values), posinf=0)
        doubt = _TIED * size.reshape(worth.shape)
        return worth + doubt >= (worth - doubt).max(axis=1, keepdims=True)

    def under(self, policy: Floats) -> "Equations":
        """The equations of following a policy: one action a state."""
        chosen = np.flatnonzero(policy)
        starts = np.r_[0, np.count_nonzero(policy, axis=1).cumsum()]
        layout = chosen.astype(np.int32), starts.astype(np.int32)
        mix = csr_array((policy.ravel()[chosen], *layout), shape=(self.states, policy.size))
        return Equations(mix @ self.reward, mix @ self.onward, self.discount)

    def among(self, states: NDArray[Any]) -> "Equations":
        """The equations of some states, in the order given. They must lead to no others."""
        pairs = (states[:, None] * self.actions + np.arange(self.actions)).ravel()
        return Equations(self.reward[pairs], self.onward[pairs][:, states], self.discount)

    @cached_property
    def graph(self) -> csr_array:
        """Which states each state can lead to."""
        layout = self.onward.indices.copy(), self.onward.indptr[:: self.actions].copy()
        graph = csr_array((np.ones(self.onward.nnz), *layout), shape=(self.states, self.states))
        graph.sum_duplicates()
        return graph

    def start_value(self, start: Floats, negligible: float = 0.0) -> float:
        """The value of the start alone, which needs only the states that can be reached."""
        reached = np.flatnonzero(np.isfinite(_steps(self.graph, start > 0)))
        return expectation(start[reached], self.among(reached).values(negligible))

    def values(self, negligible: float = 0.0) -> Floats:
        """Each state's value. Those smaller than `negligible` are exact only in proportion to it."""
        floor = self._floor()
        best = self.action_values(np.full(self.states, floor)).max(axis=1)
        live = np.diff(self.graph.indptr) > 0
        sources = best >= best[live].max(initial=-np.inf)
        order = np.argsort(_steps(self.graph.T, sources), kind="stable")
        values = np.empty(self.states)
        values[order] = self.among(order)._iterate(floor, max(negligible, -floor))
        return values

    def _floor(self) -> float:
        """A value that each state can surely get. From below, one sweep in the right order can suffice."""
        if self.discount == 1 or self.actions == 1:
            return 0.0
        return min(0.0, self.reward.reshape(self.states, -1).max(axis=1).min()) / (1 - self.discount)

    def _iterate(self, floor: float, negligible: float) -> Floats:
        values, stale = np.full(self.states, floor), np.ones(self.states, bool)
        if self.discount == 1:
            values[self._doomed()] = -np.inf
        sweeps = min(2000, max(1, 20_000_000 // len(self.reward)))  # then Ctrl-C gets its turn
        layout = *_layout(self.onward), self.onward.data, *_layout(self.graph.T.tocsr())
        arguments = values, stale, self.reward, *layout, float(self.discount), float(negligible), sweeps
        sweep = kernel(_sweep, *arguments)
        for _ in range(0, _MOST_SWEEPS, sweeps):
            if sweep(*arguments):
                if np.isposinf(values).any():
                    break
                return values
            if self.discount < 1 and self.states <= _DIRECT_STATES:
                values[:], stale[:] = self._greedy_values(values), True
        raise ValueError(_UNBOUNDED if self.discount == 1 else "the values do not settle; lower the discount")

    def _greedy_values(self, values: Floats) -> Floats:
        """A step of policy iteration, for a discount so near 1 that sweeps crawl."""
        pairs = np.arange(self.states) * self.actions + self.action_values(values).argmax(axis=1)
        system = eye_array(self.states) - self.discount * self.onward[pairs]
        return spsolve(system.tocsc(), self.reward[pairs])

    def _doomed(self) -> NDArray[np.bool_]:
        """Undiscounted, the states that can neither end the episode nor go on at no cost."""
        shape = self.states, self.actions
        resting = np.ones(self.states, bool)
        while True:
            still = ((self.reward == 0) & (self.onward @ ~resting == 0)).reshape(shape).any(axis=1)
            if (still == resting).all():
                break
            resting = still
        ending = (self.onward.sum(axis=1) < 1 - SETTLED).reshape(shape).any(axis=1)
        doomed = np.isinf(_steps(self.graph.T, resting | ending))
        if (self.reward.reshape(shape)[doomed] > 0).any():
            raise ValueError(_UNBOUNDED)
        return doomed


def expectation(chances: Floats, values: Floats) -> float:
    return float(chances[chances > 0] @ values[chances > 0])


def _steps(graph: Any, sources: NDArray[np.bool_]) -> Floats:
    return csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def _layout(matrix: csr_array) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


def _sweep(
    values: Floats,
    stale: NDArray[np.bool_],
    reward: Floats,
    first: NDArray[np.uint32],
    successors: NDArray[np.uint32],
    chances: Floats,
    first_predecessor: NDArray[np.uint32],
    predecessors: NDArray[np.uint32],
    discount: float,
    negligible: float,
    sweeps: int,
) -> bool:
    """Backs up each state whose successors have moved, and says whether all have settled."""
    actions = len(reward) // len(values)
    for _ in range(sweeps):
        settled = True
        for state in range(len(values)):
            if not stale[state] or values[state] == -np.inf:
                continue
            best = -np.inf
            for pair in range(state * actions, (state + 1) * actions):
                ahead = staying = 0.0
                for entry in range(first[pair], first[pair + 1]):
                    if successors[entry] == state:
                        staying += chances[entry]
                    else:
                        ahead += chances[entry] * values[successors[entry]]
                worth = reward[pair] + discount * ahead
                if staying and worth:  # staying put sums in closed form
                    leaving = 1 - discount * staying
                    worth = worth / leaving if leaving > SETTLED else worth * np.inf
                best = max(best, worth)
            if best == np.inf:
                values[state] = best
                return True
            if abs(best - values[state]) > SETTLED * (abs(values[state]) + negligible):
                values[state], settled = best, False
                for entry in range(first_predecessor[state], first_predecessor[state + 1]):
                    stale[predecessors[entry]] = True
            stale[state] = False
        if settled:
            return True
    return False
