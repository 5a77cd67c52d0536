"""Any of our worlds as a Gymnasium environment."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from dyna_sim.errors import ScenarioError
from dyna_sim.streams import Stream
from dyna_sim.worlds.base import Change, WorldSettings
from dyna_sim.worlds.transitions import Transitions

Outcomes = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class WorldEnvironment(gymnasium.Env):
    """Changes count steps across episodes. A reset with a seed starts the world afresh."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(self, world: WorldSettings, render_mode: str | None = None) -> None:
        if any(change.at_time is not None for change in world.changes):
            raise ScenarioError("world.changes: Gymnasium has no clock, so use after_step, not at_time")
        self.world, self.render_mode = world, render_mode
        self._stream = Stream(np.zeros(1, np.uint64))
        self._begin()
        self.observation_space = gymnasium.spaces.Discrete(self.phase.states)
        self.action_space = gymnasium.spaces.Discrete(self.phase.actions)

    @property
    def P(self) -> Outcomes:
        """The present phase's table, laid out as in Gymnasium's own small environments."""
        return _as_dictionaries(self.phase.transitions)

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        return self.phase.transitions.start

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._begin()
        self._stream.state[0] = self.np_random.bit_generator.random_raw()
        with np.errstate(over="ignore"):  # the stream wraps around on purpose
            self.state = int(self.phase.dynamics.start(self._stream))
        return self.state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}")
        with np.errstate(over="ignore"):
            reward, state, terminal = self.phase.dynamics.step(self.state, int(action), self._stream)
        self.state = int(state)
        self.steps += 1
        self._apply_changes()
        return self.state, float(reward), bool(terminal), False, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if (text := self.phase.map) is None:
            return f"state {self.state}\n"
        at = self.state + self.state // len(text.partition("\n")[0])
        return f"{text[:at]}A{text[at + 1 :]}\n"

    def _begin(self) -> None:
        self.phase, self.steps, self.state = self.world.first_phase(), 0, 0
        self._apply_changes()

    def _apply_changes(self) -> None:
        for change in self.world.changes:
            if _is_due(change, self.steps):
                self.phase = self.phase.changed(change)


def _is_due(change: Change, steps: int) -> bool:
    since = steps - change.moment
    return since == 0 or (since > 0 and change.period is not None and since % change.period == 0)


@lru_cache(maxsize=4)
def _as_dictionaries(table: Transitions) -> Outcomes:
    laid_out: Outcomes = {state: {a: [] for a in range(table.actions)} for state in range(table.states)}
    rows = zip(table.pair.tolist(), table.probability.tolist(), table.outcomes.tolist(), strict=True)
    for pair, chance, (reward, next_state, terminal) in rows:
        laid_out[pair // table.actions][pair % table.actions].append((chance, next_state, reward, terminal))
    return laid_out


def make(world: WorldSettings, render_mode: str | None = None) -> gymnasium.Env:
    specification = gymnasium.envs.registration.EnvSpec(
        "dyna_sim/World-v0",
        entry_point=f"{__name__}:WorldEnvironment",
        max_episode_steps=world.max_episode_steps,
        kwargs={"world": world},
    )
    return gymnasium.make(specification, render_mode=render_mode)
