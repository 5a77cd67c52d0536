"""A quick way to a policy's start value, for runs that are evaluated thousands of times."""

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import kernel
from dyna_sim.worlds.exact import SETTLED, Equations, Floats, expectation

_MOST_BACKUPS = 5_000_000  # past this, the general method repays its preparation


def start_value(equations: Equations, policy: Floats, start: Floats, negligible: float) -> float:
    if equations.discount < 1:
        onward, values = equations.onward, np.zeros(equations.states)
        layout = onward.indptr, onward.indices, onward.data, equations.reward, float(equations.discount)
        queue = np.empty(equations.states, np.uint32)
        arguments = np.ascontiguousarray(policy), start > 0, queue, values, *layout, float(negligible)
        if kernel(_follow, *arguments)(*arguments):
            return expectation(start, values)
    return equations.under(policy).start_value(start, negligible)


def _follow(
    policy: Floats,
    reached: NDArray[np.bool_],
    queue: NDArray[np.uint32],
    values: Floats,
    first: NDArray[np.int32],
    successors: NDArray[np.int32],
    chances: Floats,
    reward: Floats,
    discount: float,
    negligible: float,
) -> bool:
    """Sweeps the states that the policy reaches, farthest first, and says whether they settled."""
    (states, actions), size = policy.shape, 0
    for state in range(states):
        if reached[state]:
            queue[size] = state
            size += 1
    for place in range(states):
        if place == size:
            break
        for action in range(actions):
            pair = queue[place] * actions + action
            for entry in range(first[pair], first[pair + 1]):
                if policy[queue[place], action] and not reached[successors[entry]]:
                    reached[successors[entry]], queue[size] = True, successors[entry]
                    size += 1
    for _ in range(min(_MOST_BACKUPS // size, 10_000)):
        settled = True
        for state in queue[:size][::-1]:
            worth = 0.0
            for action in range(actions):
                if policy[state, action]:
                    pair, ahead = state * actions + action, 0.0
                    for entry in range(first[pair], first[pair + 1]):
                        ahead += chances[entry] * values[successors[entry]]
                    worth += policy[state, action] * (reward[pair] + discount * ahead)
            settled &= abs(worth - values[state]) <= SETTLED * (abs(worth) + negligible)
            values[state] = worth
        if settled:
            return True
    return False
