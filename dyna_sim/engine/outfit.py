"""Builds the player with which a run starts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import Constant
from dyna_sim.engine.batch import Batch
from dyna_sim.engine.planning import Planning
from dyna_sim.engine.player import Player
from dyna_sim.streams import Stream
from dyna_sim.timing.costs import RandomCost

COST_BLOCK = 1 << 13
MOST_WIPED_BYTES = 1 << 20


class Outfit(NamedTuple):
    """It belongs to no run until it is given that run's tally, streams and random costs."""

    player: Player
    streams: NDArray[np.uint64]


def new_outfit(batch: Batch) -> Outfit:
    setup, streams = batch.setup, np.empty_like(batch.streams[0])
    world, actor, planner, eviction = (Stream(streams[at : at + 1]) for at in range(len(streams)))
    is_random = isinstance(setup.costs.backup, RandomCost)
    costs = np.empty(COST_BLOCK, np.int64) if is_random else np.array([setup.costs.backup])
    agent = batch.perception.agent.build(batch.shape, eviction)
    senses = batch.perception.senses(agent.learner)
    player = Player(
        agent,
        senses,
        setup.agent.traces.build(setup.agent, agent.learner),
        Planning(planner, costs, Constant(is_random), setup.costs.upkeep),
        batch.limits,
        Constant(setup.schedule.late == "repeat"),
        batch.journal.tallies,
        np.zeros(2, batch.state),
        np.empty(2, batch.experience),
        world,
        actor,
        batch.pages(senses),
    )
    return Outfit(player, streams)


def outfits_in_turn(batch: Batch) -> Iterator[Outfit]:
    """Each lasts until the next is asked for. Building a small one takes longer than a short run."""
    outfit = new_outfit(batch)
    arrays = _arrays_in([outfit.player.agent, outfit.player.senses, outfit.player.traces])
    is_ours = all(isinstance(kind, str) for kind in batch.setup.agent.kinds)  # a user's `build` may vary
    if is_ours and sum(array.nbytes for array in arrays) <= MOST_WIPED_BYTES:
        views = [np.frombuffer(array, np.uint8).data for array in arrays if array.flags.writeable]
        blanks = [(view, bytes(view)) for view in views]
        while True:
            yield outfit
            for view, blank in blanks:
                view[:] = blank
    del arrays  # or the first run's tables would be held to the end
    while True:
        yield outfit
        outfit = new_outfit(batch)


def memory_of(player: Player) -> int:
    """The bytes of the agent's arrays, each counted once."""
    arrays = _arrays_in([player.agent, player.traces])
    return sum({array.__array_interface__["data"][0]: array.nbytes for array in arrays}.values())


def _arrays_in(fields: list[Any]) -> list[NDArray[Any]]:
    for field in fields:
        if isinstance(field, tuple):
            fields += field
    return [field for field in fields if isinstance(field, np.ndarray) and field.size]
