"""The best that can be done in one phase of a world, and how any policy compares."""

from functools import cached_property
from typing import Any

import numpy as np

from dyna_sim.errors import ScenarioError
from dyna_sim.worlds.exact import Equations, Floats, expectation
from dyna_sim.worlds.following import start_value
from dyna_sim.worlds.transitions import Transitions


class Optimum:
    """`values`, `action_values` and `policy` are arrays by state, and then by action."""

    def __init__(self, table: Transitions, discount: float) -> None:
        self._start = table.start
        self._equations = Equations.of(table, discount)
        self.values = self._equations.values()
        self.start_value = expectation(self._start, self.values)

    @cached_property
    def action_values(self) -> Floats:
        return self._equations.action_values(self.values)

    @cached_property
    def policy(self) -> Floats:
        """The chance of each action, shared equally among the optimal ones."""
        best = self._equations.optimal_actions(self.values)
        return best / best.sum(axis=1, keepdims=True)

    def evaluate(self, policy: Any) -> float:
        """The start value of a policy: an action for each state, or the chance of each action in each."""
        negligible = abs(self.start_value) if np.isfinite(self.start_value) else 0.0
        return start_value(self._equations, self._chances(policy), self._start, negligible)

    def values_of(self, policy: Any) -> Floats:
        """Each state's value under a policy."""
        return self._equations.under(self._chances(policy)).values()

    def _chances(self, policy: Any) -> Floats:
        states, actions = self._equations.states, self._equations.actions
        chances = np.asarray(policy)
        if chances.shape == (states,) and np.isin(chances, range(actions)).all():
            chances = chances[:, None] == np.arange(actions)
        if chances.shape != (states, actions) or not _are_chances(chances):
            raise ScenarioError(
                f"policy: expected an action from 0 to {actions - 1} for each of {states} states, "
                f"or a {states} × {actions} array of chances whose rows sum to 1"
            )
        return chances / chances.sum(axis=1, keepdims=True, dtype=float)


def _are_chances(array: Any) -> bool:
    return array.dtype.kind in "biuf" and array.min() >= 0 and abs(array.sum(axis=1) - 1).max() < 1e-6
