"""Gymnasium environments that publish their transition table, run compiled."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import JsonValue, model_validator

from dyna_sim.settings import KeyProblem
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.files import blaming
from dyna_sim.worlds.numbering import Numbered, Starts, start_chances
from dyna_sim.worlds.rows import read_rows
from dyna_sim.worlds.table import Start
from dyna_sim.worlds.transitions import Tabular, Transitions, check_pairs

_OUTCOME = ["probability", "next_state", "reward", "terminal"]


@dataclass(frozen=True)
class GymnasiumPhase(Tabular):
    id: str
    options: str
    """As JSON, which hashes."""
    start: Starts | None

    @property
    def transitions(self) -> Transitions:
        return _transitions(self)

    def changed(self, change: "GymnasiumChange") -> Self:
        options = _as_json(json.loads(self.options) | (change.options or {}))
        phase = replace(self, options=options, start=change.start or self.start)
        if (phase.states, phase.actions) != (self.states, self.actions):
            sizes = [f"{each.states} states and {each.actions} actions" for each in (phase, self)]
            raise ValueError(f"it has {sizes[0]}, but the world has {sizes[1]}; sizes must match")
        return phase


def _as_json(options: dict[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)


@lru_cache(maxsize=32)
def _make(id: str, options: str) -> Any:
    try:
        import gymnasium
    except ImportError:
        raise KeyProblem("kind", 'needs Gymnasium: pip install "dyna-sim[gymnasium]"') from None
    try:
        environment = gymnasium.make(id, **json.loads(options))
    except (gymnasium.error.Error, ImportError) as error:
        raise KeyProblem("id", str(error)) from None
    except Exception as error:  # the environment's own code may raise anything
        raise KeyProblem("options", f"{id} raised {type(error).__name__}: {error}") from None
    environment.close()
    return environment


@lru_cache(maxsize=32)
def _transitions(phase: GymnasiumPhase) -> Transitions:
    environment = _make(phase.id, phase.options)
    _check_table_is_whole(phase, environment)
    bare = environment.unwrapped
    states, actions = pd.RangeIndex(bare.observation_space.n), pd.RangeIndex(bare.action_space.n)
    with blaming("id", phase.id):
        check_pairs(len(states), len(actions))
        records = [(s, a, *outcome) for s in states for a in actions for outcome in bare.P[s][a]]
        rows = read_rows(pd.DataFrame(records, columns=["state", "action", *_OUTCOME]))
        numbered = Numbered(rows, states, actions).like(rows)
        numbered.check_sums()
        table = numbered.transitions(((0, 1.0),), (), "refuse")
    if phase.start:
        return replace(table, start=start_chances(phase.start, states))
    if not hasattr(bare, "initial_state_distrib"):
        raise KeyProblem("start", f"{phase.id} does not say where episodes start, so give start")
    return replace(table, start=np.array(bare.initial_state_distrib, float))


def _check_table_is_whole(phase: GymnasiumPhase, environment: Any) -> None:
    bare, options = environment.unwrapped, json.loads(phase.options)
    spaces = bare.observation_space, bare.action_space
    if not (hasattr(bare, "P") and all(getattr(space, "start", None) is not None for space in spaces)):
        problem = "has no transition table (unwrapped.P over Discrete spaces), so it cannot be run"
        raise KeyProblem("id", f"{phase.id} {problem}")
    if environment.spec.additional_wrappers:
        raise KeyProblem("id", f"{phase.id} has wrappers, whose effects are not in its transition table")
    if getattr(bare, "fickle_passenger", False):
        raise KeyProblem("options", f"the fickle passenger is not in the transition table of {phase.id}")
    if options.get("map_name", "") is None and not options.get("desc"):
        raise KeyProblem("options", "a map drawn at random would differ from run to run; give desc")


class GymnasiumChange(Change):
    options: dict[str, JsonValue] | None = None
    start: Start = None

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of("options", "start")


class Gymnasium(WorldSettings):
    kind: Literal["gymnasium"] = "gymnasium"
    id: str
    options: dict[str, JsonValue] = {}  # noqa: RUF012 (Pydantic copies it)
    start: Start = None
    changes: tuple[GymnasiumChange, ...] = ()

    @model_validator(mode="after")
    def _keeps_its_time_limit(self) -> Self:
        first = self.first_phase()
        _transitions(first)  # refuses what has no table
        if "max_episode_steps" not in self.model_fields_set:
            limit = _make(first.id, first.options).spec.max_episode_steps
            object.__setattr__(self, "max_episode_steps", limit)
        return self

    def first_phase(self) -> GymnasiumPhase:
        return GymnasiumPhase(self.id, _as_json(self.options), self.start)

    def read_change(self, table: dict[str, Any]) -> GymnasiumChange:
        return GymnasiumChange.model_validate(table)
