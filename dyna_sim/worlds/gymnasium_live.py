"""Any Gymnasium environment with discrete actions, stepped in Python while the rest stays compiled."""

import math
import weakref
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from dyna_sim.callbacks import Callback, call_back
from dyna_sim.errors import RunFault
from dyna_sim.observations import Space
from dyna_sim.streams import Stream
from dyna_sim.worlds.continuous import Observed, State, scratch
from dyna_sim.worlds.dynamics import observed_part
from dyna_sim.worlds.gymnasium_spaces import actions_of, space_of, writer

REWARD, TERMINATED, TRUNCATED = range(3)
LOW, HIGH, IS_WHOLE = range(3)
_ROUNDING = 1e-6  # bounds are often float32, and observations float64


@observed_part
class LiveDynamics(NamedTuple):
    """The callbacks fill `scratch` and `outcome`. They are checked here, where that costs nothing."""

    reset: Callback
    advance: Callback
    refuse: Callback
    scratch: NDArray[np.void]
    outcome: NDArray[np.float64]
    bounds: NDArray[np.float64]

    def start(self, stream: Stream) -> State:
        call_back(self.reset, np.int64(stream.bits() >> np.uint64(33)))  # some libraries take only 31 bits
        return self.observation()

    def step(self, state: State, action: int, stream: Stream) -> tuple[float, int, bool]:
        call_back(self.advance, action)
        if not math.isfinite(self.outcome[REWARD]):
            call_back(self.refuse, -1)
        self.observation()
        return self.outcome[REWARD], 0, self.outcome[TERMINATED] != 0

    def observation(self) -> State:
        values = self.scratch[0]["values"]
        for at in range(len(values)):
            value = values[at]
            is_within = math.isfinite(value) and self.bounds[at, LOW] <= value <= self.bounds[at, HIGH]
            if not is_within or (self.bounds[at, IS_WHOLE] and value != np.floor(value)):
                call_back(self.refuse, at)
        return self.scratch[0]

    def truncates(self) -> bool:
        return self.outcome[TRUNCATED] != 0

    def close(self) -> None:
        """Not compiled."""
        self.reset.function.__self__.close()  # type: ignore[attr-defined]


@dataclass(frozen=True)
class LivePhase(Observed):
    name: str
    space: Space
    actions: int
    make: Callable[[], Any] = field(compare=False)

    @classmethod
    def probed(cls, name: str, make: Callable[[], Any]) -> Self:
        try:
            environment = make()
        except Exception as error:  # the environment's own code may raise anything
            raise ValueError(f"raised {type(error).__name__}: {error}") from error
        if not isinstance(environment, gymnasium.Env):
            raise ValueError(f"returned {environment!r}, which is not a gymnasium.Env")
        with closing(environment):
            actions = len(actions_of(getattr(environment, "action_space", None)))
            return cls(name, space_of(getattr(environment, "observation_space", None)), actions, make)

    @property
    def dynamics(self) -> LiveDynamics:
        return LiveEnvironment(self).dynamics()

    def changed(self, change: Any) -> NoReturn:
        raise ValueError("a live environment takes no changes; let it change itself, or wrap it in a factory")


class LiveEnvironment:
    """One run's environment. It is made at the first reset, which alone is given a seed."""

    def __init__(self, phase: LivePhase) -> None:
        self.phase = phase
        self.scratch, self.outcome = scratch(phase.space), np.zeros(3)
        self._outcome: Any = self.outcome.data  # quicker to write to than the array
        self._environment: Any = None
        self.close: Callable[[], Any] = lambda: None

    def dynamics(self) -> LiveDynamics:
        bounds = np.array([each[1:] for each in self.phase.space.quantities], float)
        bounds[:, :IS_WHOLE] += (
            abs(bounds[:, :IS_WHOLE]) * [-_ROUNDING, _ROUNDING] * (1 - bounds[:, IS_WHOLE:])
        )
        callbacks = map(Callback, (self._reset, self._advance, self._refuse))
        return LiveDynamics._make([*callbacks, self.scratch, self.outcome, bounds])

    def _open(self) -> None:
        try:
            environment = self._environment = self.phase.make()
            self.close = weakref.finalize(self, environment.close)  # a run may be abandoned
            self._actions, space = (
                actions_of(environment.action_space),
                space_of(environment.observation_space),
            )
        except Exception as error:
            raise self._raised(error, "as it was made") from error
        if (len(self._actions), space) != (self.phase.actions, self.phase.space):
            raise RunFault(f"{self.phase.name} has other spaces than when it was first made")
        self._write = writer(environment.observation_space, self.scratch["values"][0])

    def _reset(self, seed: int) -> None:
        if is_first := self._environment is None:
            self._open()
        try:
            returned = self._environment.reset(seed=seed) if is_first else self._environment.reset()
        except Exception as error:
            raise self._raised(error, "in reset") from error
        try:
            observation, _ = returned
            self._write(observation)
        except (TypeError, ValueError, LookupError, OverflowError):
            raise self._malformed(returned, "reset", "(observation, info)") from None

    def _advance(self, action: int) -> None:
        try:
            returned = self._environment.step(self._actions[action])
        except Exception as error:
            raise self._raised(error, "in step") from error
        try:
            outcome = self._outcome
            observation, outcome[REWARD], outcome[TERMINATED], outcome[TRUNCATED], _ = returned
            self._write(observation)
        except (TypeError, ValueError, LookupError, OverflowError):
            layout = "(observation, reward, terminated, truncated, info)"
            raise self._malformed(returned, "step", layout) from None

    def _refuse(self, place: int) -> None:
        if place < 0:
            raise RunFault(f"{self.phase.name} returned the reward {self.outcome[REWARD]}")
        column, value = self.phase.space.columns[place], self.scratch["values"][0, place]
        space = self._environment.observation_space
        raise RunFault(
            f"{self.phase.name} returned {column} = {value:g}, which is outside its space, {space}"
        )

    def _raised(self, error: Exception, when: str) -> RunFault:
        return RunFault(f"{self.phase.name} raised {type(error).__name__} {when}: {error}")

    def _malformed(self, returned: Any, method: str, layout: str) -> RunFault:
        return RunFault(
            f"{self.phase.name} returned {returned!r:.200} from {method}, but expected {layout} "
            f"with an observation in its space, {self._environment.observation_space}"
        )
