"""Q-learning on a weighted sum of features, by semi-gradient steps."""

from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainValidator, PrivateAttr, StrictBool, TypeAdapter, model_validator

from dyna_sim.agent.bins import MOST_PAIRS, Ranges, for_each, ranged
from dyna_sim.agent.divergence import Fuse, fuse
from dyna_sim.agent.features import OwnCoding, TileCoding
from dyna_sim.agent.parts import LearnerSettings, Shape, learner_part
from dyna_sim.agent.tables import blank
from dyna_sim.observations import Space
from dyna_sim.settings import KeyProblem, Number, PositiveCount, Share
from dyna_sim.user_code import UserCode

_TILE_KEYS = {"tilings": 8, "tiles": 8, "max_features": 2**20}

SUITED = {
    "learner": {"kind": "linear"},
    "model": {"kind": "none"},
    "search": {"kind": "replay", "size": 100_000},
}
"""Defaults for the `[agent]` table, which go above the preset."""

_TILE_COUNT: TypeAdapter[int] = TypeAdapter(Annotated[PositiveCount, Field(le=10**6)])


def _read_tiles(tiles: Any) -> Any:
    read = _TILE_COUNT.validate_python
    return tuple(map(read, tiles)) if isinstance(tiles, list | tuple | np.ndarray) else read(tiles)


@learner_part
class LinearQ(NamedTuple):
    """Its states are slots of `features`."""

    weights: NDArray[np.float64]
    features: Any
    actions: int
    step_size: float
    normalises: bool
    discount: float
    fuse: Fuse

    def entry(self, state: int, action: int, at: int) -> Any:
        """Where the weight of the state's feature number `at` is."""
        return np.uint64(self.features.feature(state, at) * self.actions + action)

    def preference(self, state: int, action: int) -> float:
        total = 0.0
        for at in range(self.features.active(state)):
            total += self.weights[self.entry(state, action, at)] * self.features.level(state, at)
        return total

    def target(self, reward: float, next_state: int, terminal: bool) -> float:
        self.fuse.allow(reward)
        if terminal:
            return reward
        top = self.preference(next_state, 0)
        for action in range(1, self.actions):
            value = self.preference(next_state, action)
            top = top if top > value else value
        return reward + self.discount * top

    def step(self, state: int) -> float:
        return self.step_size / self.features.square(state) if self.normalises else self.step_size

    def learn(self, state: int, action: int, target: float, count: float) -> float:
        error = target - self.preference(state, action)
        self.fuse.check(error)
        change = self.step(state) * error
        for at in range(self.features.active(state)):
            self.weights[self.entry(state, action, at)] += change * self.features.level(state, at)
        return error

    def tables(self) -> dict[str, NDArray[np.float64]]:
        return {"feature_weights": self.weights.reshape(-1, self.actions)}


class Linear(LearnerSettings):
    rivals = tuple({"features", key} for key in _TILE_KEYS)

    kind: Literal["linear"] = "linear"
    step_size: Share = 0.5
    normalise: StrictBool = True
    """Whether the step is divided by the features' squared length, so that it means what a table's does."""
    discount: Share = 0.95
    initial: Number = 0.0
    tilings: Annotated[PositiveCount, Field(le=1024)] | None = None
    tiles: Annotated[Any, PlainValidator(_read_tiles)] | None = None
    max_features: Annotated[PositiveCount, Field(le=MOST_PAIRS)] | None = None
    features: UserCode | None = None
    active: PositiveCount | None = None
    """The most of a user's features that are not 0 at once."""

    _coding: Any = PrivateAttr(None)

    @model_validator(mode="after")
    def _has_one_coding(self) -> Self:
        for key, default in _TILE_KEYS.items():
            if self.features and getattr(self, key) is not None:
                raise KeyProblem(key, "has no effect beside features, which replace tile coding")
            if not self.features and getattr(self, key) is None:
                object.__setattr__(self, key, default)
        if self.active and not self.features:
            raise KeyProblem("active", "has no effect without features")
        return self

    @property
    def coding(self) -> Any:
        return self._coding

    def check(self, agent: Any) -> None:
        why = "as the linear learner plans from stored experience, and has no table of states"
        for key, value, only in [
            ("search.kind", agent.search.kind, "replay"),
            ("model.kind", agent.model.kind, "none"),
            ("bonus.weight", agent.bonus.weight, 0),
        ]:
            if value != only:
                raise KeyProblem(key, f"must be {only!r}, {why}")
        if agent.bins is not None:
            raise KeyProblem("bins", "has no effect on the linear learner, whose key is learner.tiles")

    def over(self, space: Space, ranges: Ranges | None) -> Self:
        """A copy that knows what it observes, and so can be built."""
        bound, quantities = self.model_copy(), ranged(space, ranges)
        if self.features and ranges:
            raise KeyProblem("ranges", "has no effect on your own features")
        if self.features:
            bound._coding = OwnCoding(self.features, quantities, self.active)
        else:
            tiles = for_each(space, "learner.tiles", self.tiles)
            bound._coding = TileCoding(quantities, tiles, self.tilings or 1, self.max_features or 1)
        return bound

    def build(self, shape: Shape) -> LinearQ:
        coding = self._coding
        size = coding.size * shape.actions
        weights = np.full(size, self.initial * coding.share) if self.initial else blank(size)
        features, rates = coding.build(shape.states), (self.step_size, self.normalise, self.discount)
        return LinearQ(weights, features, shape.actions, *rates, fuse(self.initial))
