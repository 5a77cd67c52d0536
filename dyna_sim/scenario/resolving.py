"""From the settings that a user wrote to every arm's complete setup."""

from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from dyna_sim.agent.learners import linear
from dyna_sim.agent.parts import ROLES
from dyna_sim.agent.presets import DEFAULT_PRESET, PRESETS, world_defaults
from dyna_sim.agent.search import SEARCHES
from dyna_sim.agent.settings import AgentSettings
from dyna_sim.errors import suggest
from dyna_sim.messages import explained
from dyna_sim.scenario.layers import Table, as_written, lay_over
from dyna_sim.scenario.setup import Arm, Setup
from dyna_sim.scenario.sweeps import Cell, swept_column
from dyna_sim.settings import KeyProblem
from dyna_sim.user_code import UserCode

_ADAPTERS: dict[str, TypeAdapter[Any]] = {}


class Resolver:
    """Validates each distinct table once, so that the cells of a sweep share their worlds and agents."""

    def __init__(self, folder: Path, source: str | None) -> None:
        self.folder, self.source = folder, source
        self._validated: dict[tuple[str, Any], Any] = {}
        self.defaults: dict[str, Any] = {}

    def arms(self, base: Table, cells: list[Cell]) -> list[Arm]:
        layers = [[base, cell.overrides, *_point_layers(cell.point)] for cell in cells]
        places = [self._place(cell, len(cells)) for cell in cells]
        tables = [self._merged(each, Setup) for each in layers]
        worlds = {id(world): world for world in map(self._world, tables, places)}.values()
        stochastic = any(phase.stochastic for world in worlds for phase in world.phases())
        changing = any(world.changes for world in worlds)
        self.defaults = world_defaults(stochastic, changing)
        setups = []
        for table, stack, place in zip(tables, layers, places, strict=True):
            with explained(place, "agent"):
                written = [layer["agent"] for layer in stack if layer.get("agent") is not None]
                agent = self._agent(written, stochastic, self._plans(table, place))
            setups.append(self.setup({"stop": {}} | table | {"agent": agent}, place))
        return with_columns(cells, setups)

    def setup(self, table: Table, place: str | None) -> Setup:
        sections = {key: self._section(key, value, place) for key, value in table.items()}
        with explained(place):
            return Setup.model_validate(sections)

    def _place(self, cell: Cell, cells: int) -> str | None:
        is_named = cells > 1 or cell.overrides or cell.point
        return ", ".join(filter(None, [self.source, f"arm {cell.label!r}" if is_named else None])) or None

    def _merged(self, layers: list[Table], schema: Any) -> Table:
        return reduce(lambda base, layer: lay_over(base, layer, schema, self.folder), layers, {})

    def _world(self, table: Table, place: str | None) -> Any:
        with explained(place):
            for key in table.keys() - Setup.model_fields:
                raise KeyProblem(key, f"an arm or sweep cannot set this. {Setup.hint(key)}")
            if "world" not in table:
                raise KeyProblem("world", 'is missing; the least is [world] with map = "S..G"')
        return self._section("world", table["world"], place)

    def _section(self, name: str, value: Any, place: str | None) -> Any:
        key = name, _Identity(value)
        if key not in self._validated:
            if name not in _ADAPTERS:
                _ADAPTERS[name] = TypeAdapter(Setup.model_fields[name].rebuild_annotation())
            with explained(place, name):
                self._validated[key] = _ADAPTERS[name].validate_python(value, context={"folder": self.folder})
        return self._validated[key]

    def _plans(self, table: Table, place: str | None) -> bool:
        schedule = self._section("schedule", table.get("schedule", {}), place)
        return schedule.backups_per_cycle != 0 and getattr(schedule, "budget", None) != 0

    def _agent(self, layers: list[Any], stochastic: bool, plans: bool) -> Any:
        for layer in layers:
            if not isinstance(layer, dict):
                raise KeyProblem("preset", f'is where a name goes, as in agent = {{ preset = "{layer}" }}')
        written = self._merged(layers, None)
        preset = written.get("preset", DEFAULT_PRESET)
        if not isinstance(preset, str) or preset not in PRESETS:
            raise KeyProblem("preset", f"unknown preset {preset!r}. {suggest(preset, PRESETS)}")
        following = {
            "learner": {"step_decay": self.defaults["learner.step_decay"]},
            "model": {"kind": self.defaults["model.kind"]},
        }
        kinds = {role: written[role].get("kind") for role in ROLES if isinstance(written.get(role), dict)}
        suited = self._suited(kinds.get("search"), stochastic) if plans else {}
        own_keys = suited.pop("search", {})
        suited = linear.SUITED if kinds.get("learner") == "linear" else suited
        under = self._merged([PRESETS[preset], following, suited], AgentSettings)
        # A user's own part keeps its own defaults.
        under = {key: table for key, table in under.items() if not UserCode.is_reference(kinds.get(key))}
        agent = self._merged([under, *layers, {"preset": preset}], AgentSettings)
        if own_keys:
            agent["search"] = own_keys | agent["search"]
        if isinstance(agent.get("model"), dict) and agent["model"].get("kind") == "counts":
            agent["model"] = {"forget": self.defaults["model.forget"]} | agent["model"]
        return agent

    def _suited(self, search: Any, stochastic: bool) -> Table:
        try:
            kind: Any = SEARCHES.find(search, self.folder)
        except ValueError:  # none is named, or validation will report it
            return {}
        return kind.suited(stochastic)


class _Identity:
    """A table as a dictionary key. Whatever is long or not plain data counts by its address."""

    def __init__(self, value: Any) -> None:
        self.value, self.key = value, self._frozen(value)

    @classmethod
    def _frozen(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return tuple((key, cls._frozen(entry)) for key, entry in value.items())
        return (type(value), value) if isinstance(value, str | int | float) else id(value)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.key == other.key


def _point_layers(point: dict[str, Any]) -> list[Table]:
    """One layer, so that the order of swept keys does not matter."""
    return [as_written({key: value for key, value in sorted(point.items())})] if point else []


def with_columns(cells: list[Cell], setups: list[Setup]) -> list[Arm]:
    dumps: dict[int, Any] = {}

    def resolved(setup: Setup, key: str) -> Any:
        name, *path = key.split(".")
        section = getattr(setup, name)
        if id(section) not in dumps:
            dumps[id(section)] = setup.model_dump(mode="json", include={name})[name]
        return reduce(
            lambda at, step: at.get(step) if isinstance(at, dict) else None, path, dumps[id(section)]
        )

    keys = dict.fromkeys(key for cell in cells for key in cell.point)
    columns = {key: swept_column(key, cells, [resolved(setup, key) for setup in setups]) for key in keys}
    return numbered([(cell.label, cell.variant) for cell in cells], setups, columns)


def numbered(names: list[tuple[str, str]], setups: list[Setup], columns: dict[str, list[Any]]) -> list[Arm]:
    typed = {key: pa.array(values) for key, values in columns.items()}
    observed = tuple(dict.fromkeys(name for setup in setups for name in setup.perception.space.columns))
    return [
        Arm(number, *name, setup, {key: column[number] for key, column in typed.items()}, observed=observed)
        for number, (name, setup) in enumerate(zip(names, setups, strict=True))
    ]
