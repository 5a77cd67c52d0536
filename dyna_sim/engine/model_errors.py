"""How far the agent's model is from the world as it is now, for each pair that the model knows."""

from typing import Any

import numpy as np

from dyna_sim.engine.tally import NEVER
from dyna_sim.scenario.setup import Setup
from dyna_sim.worlds.maps import GOAL, PIT, WALL, cells_of


class ModelErrors:
    frame = "model_errors"

    def __init__(self, setup: Setup) -> None:
        self.every = setup.snapshot_every or NEVER

    def take(self, playback: Any) -> dict[str, Any]:
        """`distance` is the total variation between the two distributions of what comes next."""
        model, world = playback.player.agent.model.outcomes(), playback.phase.transitions
        if text := playback.phase.map:  # the world has no outcomes from a cell that has since closed
            is_open = ~np.isin(cells_of(text).ravel()[model["state"]], (WALL, GOAL, PIT))
            model = {name: column[is_open] for name, column in model.items()}
        believed = model["state"].astype(np.int64) * world.actions + model["action"]
        pairs = np.unique(believed)
        known = np.isin(world.pair, pairs)
        next_state, terminal, reward = (
            np.append(model[name], world.outcomes[name][known])
            for name in ("next_state", "terminal", "reward")
        )
        place = np.searchsorted(pairs, np.append(believed, world.pair[known]))
        excess = np.append(model["probability"], -world.probability[known])
        outcomes, which = np.unique(
            (place << 33) + 2 * next_state.astype(int) + terminal, return_inverse=True
        )
        return {
            "state": pairs // world.actions,
            "action": pairs % world.actions,
            "distance": np.bincount(outcomes >> 33, abs(np.bincount(which, excess))) / 2,
            "reward_error": np.bincount(place, excess * reward).astype(float),
        }
