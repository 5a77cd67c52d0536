"""The frame `evaluations`: how far the agent's greedy policy is from optimal, exactly."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dyna_sim.durations import SECOND
from dyna_sim.engine.tally import NEVER
from dyna_sim.scenario.setup import Setup
from dyna_sim.worlds.base import Phase
from dyna_sim.worlds.exact import Equations, Floats
from dyna_sim.worlds.optimum import Optimum

_SHUNNED = -1e100


class Evaluations:
    frame = "evaluations"

    def __init__(self, setup: Setup) -> None:
        self.every = setup.evaluate_every or NEVER
        self.discount = setup.agent.discount
        bonus = setup.agent.bonus
        self.values_hold_bonus = bonus.weight > 0 and bonus.where != "choice"

    def take(self, playback: Any) -> dict[str, Any]:
        agent, time = playback.player.agent, int(playback.tally["time"])
        preferences = next(iter(playback.tables().values()))
        try:
            optimum = _optimum(playback.phase, self.discount)
            best, value = optimum.start_value, optimum.evaluate(_greedy(preferences))
            planned = self._plan(agent.model, *preferences.shape) if self.values_hold_bonus else None
            model_value = math.nan if planned is None else optimum.evaluate(planned)
        except ValueError as error:
            if self.every != NEVER:  # a replay takes this frame unasked, and must not fail for it
                raise playback.failure(time, f"it cannot be evaluated: {error}") from None
            best = value = model_value = math.nan
        return {
            "time": [time / SECOND],
            "start_value": [value],
            "optimal_value": [best],
            "regret": [0.0 if value >= best else best - value],
            "model_value": [model_value],
        }

    def _plan(self, model: Any, states: int, actions: int) -> Floats:
        """The best policy among the actions that the model knows, which no bonus has touched."""
        known = model.outcomes()
        pair, chance = known["state"].astype(np.int32) * actions + known["action"], known["probability"]
        tried = np.bincount(pair, minlength=states * actions).reshape(states, actions) > 0
        reward = np.bincount(pair, chance * known["reward"], tried.size).astype(float)
        reward[(~tried & tried.any(axis=1, keepdims=True)).ravel()] = _SHUNNED
        goes_on = ~known["terminal"]
        places = np.array([pair[goes_on], known["next_state"][goes_on]], np.int32)
        believed = Equations(
            reward, csr_array((chance[goes_on], places), (tried.size, states)), self.discount
        )
        return _shared(believed.optimal_actions(believed.values()))


@lru_cache(maxsize=8)
def _optimum(phase: Phase, discount: float) -> Optimum:
    return Optimum(phase.transitions, discount)


def _greedy(preferences: Floats) -> Floats:
    return _shared(preferences == preferences.max(axis=1, keepdims=True))


def _shared(best: Any) -> Floats:
    """Ties are broken at random, as the agent breaks them."""
    return best / best.sum(axis=1, keepdims=True)
