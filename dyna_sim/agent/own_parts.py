"""Takes in users' own parts: checks that they have the methods needed, and has them compiled."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from dyna_sim.agent.guards import GuardedModel, GuardedPolicy, GuardedSearch, PartFault
from dyna_sim.agent.parts import ROLES, LearnerDefaults, ModelDefaults, SearchDefaults, Shape
from dyna_sim.compiling import Constant, adopt
from dyna_sim.errors import ScenarioError

_DEFAULTS = {"learner": LearnerDefaults, "policy": object, "model": ModelDefaults, "search": SearchDefaults}
_METHODS = {
    "learner": ("preference", "target", "learn", "tables"),
    "policy": ("choose",),
    "model": ("observe", "visits", "sample", "outcomes"),
    "search": ("pick",),
}


def adopted(agent: Any, role: str, shape: Shape) -> Any:
    """The part that a user's settings build, behind guards on the states and actions that it returns."""
    settings = getattr(agent, role)
    built = settings.build(shape)
    for problem in _problems(agent, role, built, shape):
        raise ScenarioError(f"agent.{role}: {settings.kind} {problem}")
    adopt(built, _DEFAULTS[role])
    if role == "policy":
        return GuardedPolicy(built, shape.actions)
    if role == "model":
        return GuardedModel(built, shape, np.zeros(shape, bool))
    if role == "search":
        return GuardedSearch(built, shape, Constant(settings.queues))
    return built


def blame(agent: Any, error: Exception) -> str:
    """What went wrong in a user's part. An error that cannot be theirs is raised again."""
    if isinstance(error, PartFault):
        role, deed = error.args
        return f"the {role} {getattr(agent, role).kind} {deed}"
    kinds = zip(ROLES, agent.kinds, strict=True)
    suspects = [f"the {role} {kind}" for role, kind in kinds if not isinstance(kind, str)]
    if not suspects or isinstance(error, ScenarioError):
        raise error
    return f"{' or '.join(suspects)} raised {type(error).__name__}: {error}"


def _problems(agent: Any, role: str, built: Any, shape: Shape) -> Iterator[str]:
    if not (isinstance(built, tuple) and hasattr(built, "_fields")):
        yield f"must build a NamedTuple, but `build` returned a {type(built).__name__}"
    for method, purpose in _needed(agent, role):
        if not callable(getattr(built, method, None)):
            yield f"lacks the method `{method}`, which {purpose} needs"
    for name, field in built._asdict().items():
        if not isinstance(field, np.ndarray | np.generic | Real | tuple):
            yield f"holds a {type(field).__name__} in `{name}`; a part holds arrays, numbers and tuples"
    if role == "learner" and np.shape(next(iter(built.tables().values()), ())) != shape:
        yield "must list first in `tables` the array that is acted on, with a row for each state"


def _needed(agent: Any, role: str) -> Iterator[tuple[str, str]]:
    yield from ((method, f"every {role}") for method in _METHODS[role])
    if agent.model.capacity is not None and role in ("model", "search"):
        yield "drop" if role == "model" else "remove", "model.capacity"
    if role == "model" and agent.backup == "expected":
        yield "branch", "an expected backup"
    if role == "model" and agent.search.sweeps:
        for method in ("branch", "first_predecessor", "predecessor"):
            yield method, f"the search {str(agent.search.kind)!r}"
