"""Features for the linear learner: tile coding, or a user's function.

Each kind keeps the features of some observations in a table, a row to a slot, and the learner's states are
those slots. So features are computed once a real step, and never for a backup. `encode` fills slot 0.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.bins import span_of
from dyna_sim.callbacks import Callback, call_back
from dyna_sim.compiling import Constant, part
from dyna_sim.errors import RunFault
from dyna_sim.observations import Quantity
from dyna_sim.settings import KeyProblem
from dyna_sim.user_code import UserCode

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@part
class Tiles(NamedTuple):
    observation: NDArray[np.float64]
    slots: NDArray[np.uint32]
    axes: NDArray[np.void]
    offsets: NDArray[np.float64]
    """By tiling and quantity, as a share of a tile."""
    size: int
    is_hashed: int

    def encode(self) -> None:
        for at in range(len(self.axes)):
            axis = self.axes[at]
            axis["place"] = min(max((self.observation[at] - axis["low"]) * axis["scale"], 0.0), axis["last"])
        for tiling in range(self.slots.shape[1]):
            tile = np.uint64(tiling)
            for at in range(len(self.axes)):
                axis = self.axes[at]
                tile = tile * axis["count"] + np.uint64(np.int64(axis["place"] + self.offsets[tiling, at]))
            if self.is_hashed:
                tile *= _GOLDEN
                tile = (((tile ^ tile >> _HALF) * _GOLDEN) >> _HALF) * np.uint64(self.size) >> _HALF
            self.slots[0, tiling] = tile

    def keep(self, slot: int) -> None:
        for at in range(self.slots.shape[1]):
            self.slots[slot, at] = self.slots[0, at]

    def active(self, slot: int) -> int:
        return self.slots.shape[1]

    def feature(self, slot: int, at: int) -> int:
        return self.slots[slot, at]

    def level(self, slot: int, at: int) -> float:
        return 1.0

    def square(self, slot: int) -> float:
        """The feature vector's length, squared."""
        return float(self.slots.shape[1])


_AXIS = np.dtype(
    [("low", "f8"), ("scale", "f8"), ("last", "f8"), ("place", "f8"), ("count", "u8")], align=True
)


class TileCoding:
    """Tiling i is shifted by (1, 3, 5, ...) × i / tilings of a tile, which keeps them off the diagonal."""

    def __init__(self, quantities: list[Quantity], tiles: tuple[int, ...], tilings: int, most: int) -> None:
        self.axes = np.zeros(len(quantities), _AXIS)
        self.offsets = np.outer(np.arange(tilings), 2 * np.arange(len(quantities)) + 1) % tilings / tilings
        for at, (axis, quantity, wanted) in enumerate(zip(self.axes, quantities, tiles, strict=True)):
            count = int(min(wanted, quantity.choices))
            low, high = span_of(quantity) if count > 1 else (0, 0)
            if count in (1, quantity.choices):
                self.offsets[:, at] = 0  # there is nothing between its tiles to tell apart
            axis["low"], axis["scale"] = low, count / (high - low) if high > low else 0
            axis["last"], axis["count"] = count * (1 - 1e-12), count + self.offsets[:, at].any()
        whole = tilings * math.prod(self.axes["count"].tolist())
        self.size, self.is_hashed, self.width = min(whole, most), whole > most, tilings
        self.slot_bytes, self.share = 4 * tilings, 1 / tilings

    def build(self, slots: int) -> Tiles:
        table = np.empty((slots, self.width), np.uint32)
        seen = np.full(len(self.axes), np.nan)
        return Tiles(seen, table, self.axes.copy(), self.offsets, self.size, Constant(self.is_hashed))


_ENTRY = np.dtype([("level", "f8"), ("feature", "u4")], align=True)
_TOTAL = np.dtype([("square", "f8"), ("count", "i8")], align=True)
_NOT_FINITE, _TOO_MANY = range(2)


@part
class OwnFeatures(NamedTuple):
    """A slot holds only the features that are not 0."""

    observation: NDArray[np.float64]
    slots: NDArray[np.void]
    totals: NDArray[np.void]
    vector: NDArray[np.float64]
    compute: Callback
    refuse: Callback

    def encode(self) -> None:
        call_back(self.compute, 0)
        count, square = 0, 0.0
        for feature in range(len(self.vector)):
            level = self.vector[feature]
            if level != 0:
                if count == self.slots.shape[1]:
                    call_back(self.refuse, _TOO_MANY)
                self.slots[0, count]["level"], self.slots[0, count]["feature"] = level, feature
                count, square = count + 1, square + level * level
        if not math.isfinite(square):
            call_back(self.refuse, _NOT_FINITE)
        self.totals[0]["count"], self.totals[0]["square"] = count, square if square else 1.0

    def keep(self, slot: int) -> None:
        self.totals[slot] = self.totals[0]
        for at in range(self.active(0)):
            self.slots[slot, at] = self.slots[0, at]

    def active(self, slot: int) -> int:
        return self.totals[slot]["count"]

    def feature(self, slot: int, at: int) -> int:
        return self.slots[slot, at]["feature"]

    def level(self, slot: int, at: int) -> float:
        return self.slots[slot, at]["level"]

    def square(self, slot: int) -> float:
        return self.totals[slot]["square"]


class OwnCoding:
    """Any Python function from an observation to a vector. One call here finds the vector's length."""

    share = 1.0

    def __init__(self, code: UserCode, quantities: list[Quantity], active: int | None) -> None:
        self.code, self.kind = code, int if all(each.is_whole for each in quantities) else float
        self.length, self.size = len(quantities), 0
        try:
            example = np.array([min(max(0.0, each.low), each.high) for each in quantities])
            self.size = len(self._vector(code.load(), example))
        except RunFault as fault:
            raise KeyProblem("learner.features", str(fault)) from fault.__cause__
        self.width = min(active or self.size, self.size)
        self.slot_bytes = _ENTRY.itemsize * self.width + _TOTAL.itemsize

    def build(self, slots: int) -> OwnFeatures:
        seen, vector, function = np.full(self.length, np.nan), np.empty(self.size), self.code.load()

        def compute(_: int) -> None:
            vector[:] = self._vector(function, seen)

        def refuse(problem: int) -> None:
            many = f"{np.count_nonzero(vector)} features that are not 0, but learner.active is {self.width}"
            raise self._fault(seen, f"returned {many if problem == _TOO_MANY else 'a NaN or an infinity'}")

        tables = np.empty((slots, self.width), _ENTRY), np.empty(slots, _TOTAL)
        return OwnFeatures(seen, *tables, vector, Callback(compute), Callback(refuse))

    def _vector(self, function: Callable[[Any], Any], seen: NDArray[np.float64]) -> NDArray[np.float64]:
        try:
            vector = np.asarray(function(seen.astype(self.kind)), float)
        except Exception as error:
            raise self._fault(seen, f"raised {type(error).__name__}: {error}") from error
        if vector.ndim != 1 or not len(vector) or len(vector) != (self.size or len(vector)):
            expected = f"{self.size} numbers, as before" if self.size else "a flat list of numbers"
            raise self._fault(seen, f"returned the shape {vector.shape}, but expected {expected}")
        return vector

    def _fault(self, seen: NDArray[np.float64], what: str) -> RunFault:
        return RunFault(f"{self.code}, given {seen.astype(self.kind).tolist()}, {what}")
