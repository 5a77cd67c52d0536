"""`check_part`: puts a user's learner, policy, model or search through its paces."""

import copy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dyna_sim.agent.guards import PartFault
from dyna_sim.agent.own_parts import blame
from dyna_sim.agent.parts import (
    Experience,
    LearnerSettings,
    ModelSettings,
    PartSettings,
    PolicySettings,
    SearchSettings,
    Shape,
)
from dyna_sim.compiling import Constant, kernel
from dyna_sim.errors import ScenarioError
from dyna_sim.scenario.scenario import Scenario
from dyna_sim.streams import Stream, stream_states
from dyna_sim.user_code import UserCode

_BASES = {
    "learner": LearnerSettings,
    "policy": PolicySettings,
    "model": ModelSettings,
    "search": SearchSettings,
}
_WORLD = {"map": "S..X\n.#..\n...G", "slip": 0.2, "rewards": {"step": -0.05}}
_STEPS, _BACKUPS = 400, 3


def check_part(part: Any, world: Mapping[str, Any] | None = None, **keys: Any) -> None:
    """Raises `ScenarioError` if a part breaks its contract. Its own exceptions keep their tracebacks.

    part: its settings class, an instance of that, or "file.py:Class".
    world: a `[world]` table to try it in; by default a small slippery maze.
    keys: its settings.
    """
    role = _role(part)
    table = part if isinstance(part, PartSettings) else {"kind": part}
    scenario = Scenario(world=world or _WORLD, agent={role: table}, stop={"steps": _STEPS})
    setup = scenario.override(agent={role: keys}).arm().setup
    try:
        with np.errstate(over="ignore"):  # the random generator wraps around on purpose
            problem = next(_problems(setup, role), None)
    except PartFault as fault:
        raise ScenarioError(blame(setup.agent, fault)) from None
    if problem:
        raise ScenarioError(f"the {role} {getattr(setup.agent, role).kind} {problem}")


def _role(part: Any) -> str:
    try:
        cls = type(part) if isinstance(part, PartSettings) else UserCode.find(part, Path.cwd()).load()
    except ValueError as error:
        raise ScenarioError(f"part: {error}") from None
    for role, base in _BASES.items():
        if isinstance(cls, type) and issubclass(cls, base):
            return role
    bases = ", ".join(f"ds.{base.__name__}" for base in _BASES.values())
    raise ScenarioError(f"part: {part!r} must be a subclass of one of {bases}")


def _problems(setup: Any, role: str) -> Iterator[str]:
    agent, plain = _trial(setup, is_compiled=False)
    if not np.isfinite(plain).all():
        yield "leads to values that are not finite"
    if not np.array_equal(plain, _trial(setup, is_compiled=False)[1]):
        yield "does not repeat itself: `build` must make new arrays, and all chance come from `stream`"
    if role == "learner":
        yield from _learner_problems(agent.learner)
    if role == "model":
        yield from _model_problems(agent.model, _stream("check"))
    if not np.allclose(plain, _trial(setup, is_compiled=True)[1]):
        yield "acts otherwise when compiled: look for whole numbers that overflow, and globals that change"


def _stream(purpose: str) -> Stream:
    return Stream(stream_states(0, range(1), purpose))


def _trial(setup: Any, is_compiled: bool) -> tuple[Any, Any]:
    """The agent after a short run, and the error of each real step."""
    phase = setup.world.first_phase()
    agent = setup.agent.build(Shape(phase.states, Constant(phase.actions)), _stream("eviction"))
    stream, errors = _stream("trial"), np.zeros(_STEPS)
    cycle = kernel(_cycle, agent, phase.dynamics, stream, 0, errors, 0) if is_compiled else _cycle
    state = phase.dynamics.start(stream)
    for step in range(_STEPS):
        if agent.model.room() == 0:
            agent = agent._replace(model=agent.model.grown())
        state = cycle(agent, phase.dynamics, stream, int(state), errors, step)
    return agent, errors


def _cycle(agent: Any, world: Any, stream: Stream, state: int, errors: Any, step: int) -> int:
    action = agent.act(state, step, stream)
    reward, next_state, terminal = world.step(state, action, stream)
    errors[step] = agent.learn(Experience(state, action, reward, next_state, terminal), step + 1)[0]
    for _ in range(_BACKUPS):
        if not agent.search.is_dry():
            agent.back_up(step + 1, stream)
    return world.start(stream) if terminal else next_state


def _learner_problems(learner: Any) -> Iterator[str]:
    acted_on = next(iter(learner.tables().values()))
    if not np.allclose(acted_on.ravel(), [learner.preference(*pair) for pair in np.ndindex(acted_on.shape)]):
        yield "must list first in `tables` the numbers that `preference` gives"
    if np.ptp([learner.target(1.0, state, True) for state in range(len(acted_on))]):
        yield "has a `target` that looks beyond the end of an episode"
    if not np.isclose(learner.error(0, 0, 7.0), copy.deepcopy(learner).learn(0, 0, 7.0, 1.0)):
        yield "must return from `learn` what `error` gave before it; by default, target less preference"


def _model_problems(model: Any, stream: Stream) -> Iterator[str]:
    listed, columns = pd.DataFrame(model.outcomes()), ["reward", "next_state", "terminal", "probability"]
    if missing := {"state", "action", *columns} - set(listed):
        yield f"lacks columns in `outcomes`: {', '.join(sorted(missing))}"
    for (state, action), rows in listed.groupby(["state", "action"]):
        if not np.isclose(rows["probability"].sum(), 1):
            yield f"lists probabilities that do not sum to 1 for state {state}, action {action}"
        drawn = {model.sample(state, action, stream)[1:] for _ in range(20)}
        if not drawn <= set(zip(rows["next_state"], rows["terminal"], strict=True)):
            yield f"samples what `outcomes` does not list for state {state}, action {action}"
