"""`solve`: the best that any agent could do in a world."""

from collections.abc import Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from dyna_sim.agent.presets import DEFAULT_PRESET, PRESETS
from dyna_sim.durations import SECOND
from dyna_sim.errors import ScenarioError
from dyna_sim.messages import explained
from dyna_sim.scenario.files import BUNDLED, locate, read_toml
from dyna_sim.scenario.scenario import Scenario, as_scenario
from dyna_sim.worlds import World
from dyna_sim.worlds.base import Phase, WorldSettings
from dyna_sim.worlds.optimum import Optimum

DEFAULT_DISCOUNT = PRESETS[DEFAULT_PRESET]["learner"]["discount"]
_TYPES = {"after_step": "Int64", "at_time": "float64", "shortest_path": "Int64"}

Source = WorldSettings | Scenario | Mapping[str, Any] | str | Path


class Solution(pd.DataFrame):
    """A row for each phase. `optimum(row)` has that row's values and policy, and evaluates other policies."""

    _metadata = ["_optima"]  # noqa: RUF012 (as pandas declares it)

    def optimum(self, row: int = 0) -> Optimum:
        return self._optima[row]


def solve(world: Source, discount: float | None = None, *, arm: str | None = None) -> Solution:
    """Solves each phase of a world exactly, as if that phase were to last.

    world: a `[world]` table or typed world; or a scenario, its file or bundled name; or a map's file.
    discount: by default the agent's, or 0.95 if there is no agent.
    arm: the one arm of a scenario to solve. By default, each that differs in world or discount.
    """
    if discount is not None and not (isinstance(discount, Real) and 0 <= float(discount) <= 1):
        raise ScenarioError(f"discount: got {discount!r}, but expected a number from 0 to 1")
    problems: dict[tuple[tuple[Any, ...], float], str] = {}
    for label, each, own in _tabular(_worlds(world, arm), "solved exactly"):
        problems.setdefault((tuple(_phases(each)), float(own if discount is None else discount)), label)
    rows, optima = [], []
    for (phases, rate), label in problems.items():
        for number, (after_step, at_time, phase) in enumerate(phases):
            optima.append(_optimum(phase, rate))
            rows.append(
                ({"arm": label} if len(problems) > 1 else {})
                | {"phase": number, "after_step": after_step, "at_time": at_time, "discount": rate}
                | {"states": phase.states, "actions": phase.actions}
                | {"start_value": optima[-1].start_value, "shortest_path": phase.shortest_path()}
            )
    solution = Solution(pd.DataFrame(rows).astype(_TYPES))
    solution._optima = optima
    return solution


def as_gymnasium(world: Source, render_mode: str | None = None, *, arm: str | None = None) -> Any:
    """A Gymnasium environment of a world, given in any way that `solve` takes."""
    from dyna_sim.worlds.export import make

    first, *others = (each for _, each, _ in _tabular(_worlds(world, arm), "exported"))
    if any(other != first for other in others):
        raise ScenarioError("arm: the arms have different worlds, so name one")
    return make(first, render_mode)


def _tabular(worlds: list[tuple[str, WorldSettings, float]], done: str) -> Any:
    for _, world, _ in worlds:
        if not world.space.is_numbered:
            raise ScenarioError(f"world: has no transition table, so it cannot be {done}")
    return worlds


def _optimum(phase: Phase, discount: float) -> Optimum:
    try:
        return Optimum(phase.transitions, discount)
    except ValueError as error:
        raise ScenarioError(f"discount: {error}") from None


def _phases(world: WorldSettings) -> Iterator[tuple[int | None, float | None, Phase]]:
    yield None, None, world.first_phase()
    for turn in world.turns():
        by_step = world.changes[turn.number].at_time is None
        yield (turn.moment, None, turn.phase) if by_step else (None, turn.moment / SECOND, turn.phase)


def _worlds(source: Source, arm: str | None) -> list[tuple[str, WorldSettings, float]]:
    """Each arm's label, world and discount."""
    source = read_source(source) if isinstance(source, str | Path) else source
    if isinstance(source, Scenario) or (isinstance(source, Mapping) and "world" in source):
        scenario = as_scenario(source)
        arms = scenario.arms if arm is None else [scenario.arm(arm)]
        return [(each.label, each.setup.world, each.setup.agent.discount) for each in arms]
    if arm is not None:
        raise ScenarioError("arm: a world by itself has no arms")
    with explained(None, "world"):
        return [("default", TypeAdapter(World).validate_python(source), DEFAULT_DISCOUNT)]


def read_source(name: str | Path, layer: Mapping[str, Any] | None = None) -> Scenario:
    """A scenario, which need not say when to stop, or one made around a map's file."""
    path, stop = locate(name), {"stop": {"steps": 1}}
    if path.parent != BUNDLED and path.suffix.lower() != ".toml":
        return Scenario(**{"world.file": str(path), **stop, **(layer or {})})
    return Scenario.load(name, {} if "stop" in read_toml(path) else stop, layer or {})
