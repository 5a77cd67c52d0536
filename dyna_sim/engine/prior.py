"""`model.prior = "world"`: the agent starts with a true model of the world as it begins."""

from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.dyna import Dyna
from dyna_sim.agent.parts import Experience
from dyna_sim.compiling import kernel
from dyna_sim.worlds.base import Phase, WorldSettings


class Lessons(NamedTuple):
    """The outcomes of each pair that an agent can come to try, with the likeliest last."""

    pair: NDArray[np.int64]
    outcomes: NDArray[np.void]
    chances: NDArray[np.float64]
    actions: int


def taught(agent: Dyna, world: WorldSettings) -> Dyna:
    at_once = [change for change in world.changes if change.moment == 0]
    lessons = _lessons(reduce(lambda phase, change: phase.changed(change), at_once, world.first_phase()))
    teach, done = kernel(_teach, agent, lessons, 0), 0
    while (done := teach(agent, lessons, done)) < len(lessons.pair):
        agent = agent._replace(model=agent.model.grown())
    return agent


@lru_cache(maxsize=2)
def _lessons(phase: Phase) -> Lessons:
    table = phase.transitions
    rows = np.flatnonzero(np.isfinite(table.distances())[table.pair // table.actions])
    if table.stochastic:
        rows = rows[np.lexsort((table.probability[rows], table.pair[rows]))]
    return Lessons(table.pair[rows], table.outcomes[rows], table.probability[rows], table.actions)


def _teach(agent: Any, lessons: Lessons, begin: int) -> int:
    """Goes on from lesson `begin`, and returns the one at which the model ran out of room."""
    pairs, outcomes = lessons.pair, lessons.outcomes
    for at in range(begin, len(pairs)):
        if agent.model.room() == 0:
            return at
        state, action, outcome = pairs[at] // lessons.actions, pairs[at] % lessons.actions, outcomes[at]
        agent.remember(
            Experience(state, action, outcome["reward"], outcome["next_state"], outcome["terminal"])
        )
        if at + 1 == len(pairs) or pairs[at + 1] != pairs[at]:
            first = at
            while first and pairs[first - 1] == pairs[at]:
                first -= 1
            if first < at:
                agent.model.reweigh(state, action, outcomes[first : at + 1], lessons.chances[first : at + 1])
            agent.search.foresee(agent, state, action)
    return len(pairs)
