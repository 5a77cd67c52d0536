"""Gymnasium environments that publish their transition table, run compiled."""

import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self
from uuid import UUID, uuid4

import numpy as np
import pandas as pd
from pydantic import JsonValue, model_validator

from dyna_sim.settings import KeyProblem
from dyna_sim.worlds.base import Change
from dyna_sim.worlds.files import blaming
from dyna_sim.worlds.numbering import Numbered, Starts, start_chances
from dyna_sim.worlds.rows import read_rows
from dyna_sim.worlds.table import Start
from dyna_sim.worlds.transitions import Tabular, Transitions, check_pairs

_OUTCOME = ["probability", "next_state", "reward", "terminal"]
_registrations: dict[int, "Registration"] = {}


@dataclass(frozen=True)
class Registration:
    """What an id stood for. A worker's registry may lack it, and a notebook may register it anew."""

    entry: Any = field(compare=False)
    token: UUID = field(default_factory=uuid4)

    @classmethod
    def of(cls, name: str) -> "Registration":
        entry = require_gymnasium().registry.get(name.rpartition(":")[2])
        return _registrations.setdefault(id(entry), cls(entry))


@dataclass(frozen=True)
class GymnasiumPhase(Tabular):
    id: str
    options: str
    """As JSON, which hashes."""
    start: Starts | None
    registration: Registration

    @property
    def transitions(self) -> Transitions:
        return _transitions(self)

    def changed(self, change: "GymnasiumChange") -> Self:
        options = as_json(json.loads(self.options) | (change.options or {}))
        phase = replace(self, options=options, start=change.start or self.start)
        if (phase.states, phase.actions) != (self.states, self.actions):
            sizes = [f"{each.states} states and {each.actions} actions" for each in (phase, self)]
            raise ValueError(f"it has {sizes[0]}, but the world has {sizes[1]}; sizes must match")
        return phase


def as_json(options: dict[str, Any]) -> str:
    return json.dumps(options, sort_keys=True)


@lru_cache(maxsize=32)
def specimen(id: str, options: str, registration: Registration) -> Any:
    """A closed instance, to look at."""
    gymnasium = require_gymnasium()
    try:
        environment = gymnasium.make(registration.entry or id, **json.loads(options))
    except (gymnasium.error.Error, ImportError) as error:
        raise KeyProblem("id", str(error)) from None
    except Exception as error:  # the environment's own code may raise anything
        raise KeyProblem("options", f"{id} raised {type(error).__name__}: {error}") from None
    environment.close()
    return environment


@lru_cache(maxsize=32)
def _transitions(phase: GymnasiumPhase) -> Transitions:
    environment = specimen(phase.id, phase.options, phase.registration)
    if problem := why_not_compiled(phase.id, environment):
        raise KeyProblem("live", f"{problem}, so it can only be stepped live")
    refuse_random_map(json.loads(phase.options))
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


def why_not_compiled(id: str, environment: Any) -> str | None:
    bare = environment.unwrapped
    spaces = bare.observation_space, bare.action_space
    if not (hasattr(bare, "P") and all(getattr(space, "start", None) is not None for space in spaces)):
        return f"{id} has no transition table (unwrapped.P over Discrete spaces)"
    if environment.spec.additional_wrappers:
        return f"{id} has wrappers, whose effects are not in its transition table"
    if getattr(bare, "fickle_passenger", False):
        return f"the fickle passenger is not in the transition table of {id}"
    return None


def refuse_random_map(options: dict[str, Any]) -> None:
    if options.get("map_name", "") is None and not options.get("desc"):
        raise KeyProblem("options", "a map drawn at random would differ from run to run; give desc")


def require_gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise KeyProblem("kind", 'needs Gymnasium: pip install "dyna-sim[gymnasium]"') from None
    return gymnasium


class GymnasiumChange(Change):
    options: dict[str, JsonValue] | None = None
    start: Start = None

    @model_validator(mode="after")
    def _alters_something(self) -> Self:
        return self.needs_one_of("options", "start")
