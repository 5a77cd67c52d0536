"""A discrete-event simulator of Sutton's Dyna, in which thinking takes time."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `dyna-sim --help` does not wait for Numba and pandas.
_HOMES = {
    "RunError": "errors",
    "ScenarioError": "errors",
    "run": "study",
    "load": "loading",
    "Result": "results.result",
    "Scenario": "scenario.scenario",
    "Simulation": "simulation",
    "solve": "solving",
    "check_part": "checking",
    "as_gymnasium": "solving",
    # Typed settings
    "Maze": "worlds.maze",
    "Table": "worlds.table",
    "Gymnasium": "worlds.gymnasium_settings",
    "Hanoi": "worlds.hanoi",
    "RandomTask": "worlds.random_task",
    "Pole": "worlds.pole",
    "MountainCar": "worlds.mountain_car",
    "Linear": "agent.learners.linear",
    "Traces": "agent.traces",
    "QLearning": "agent.learners.q",
    "ActorCritic": "agent.learners.actor_critic",
    "Comparison": "agent.learners.comparison",
    "PolicyOnly": "agent.learners.policy_only",
    "Greedy": "agent.policies.greedy",
    "Boltzmann": "agent.policies.boltzmann",
    "Last": "agent.models.last",
    "Counts": "agent.models.counts",
    "Uniform": "agent.search.uniform",
    "Pairs": "agent.search.pairs",
    "Replay": "agent.search.replay",
    "Trajectory": "agent.search.trajectory",
    "Prioritized": "agent.search.sweeping",
    "Focused": "agent.search.sweeping",
    "GainNeed": "agent.search.gain_need",
    "LearnerSettings": "agent.parts",
    "PolicySettings": "agent.parts",
    "ModelSettings": "agent.parts",
    "SearchSettings": "agent.parts",
    "Bonus": "agent.bonus",
    "Costs": "timing.costs",
    "Serial": "timing.schedules.serial",
    "Background": "timing.schedules.background",
    "Dedicated": "timing.schedules.dedicated",
    "Load": "timing.load",
    "Stop": "timing.rules",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
