"""`agent.bins`: cuts each number of an observation, so that the box it falls in indexes a table."""

import math
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, TypeAdapter

from dyna_sim.compiling import part
from dyna_sim.observations import Quantity, Space
from dyna_sim.settings import KeyProblem, Number, PositiveCount

MOST_PAIRS = 2**24

_COUNT, _NUMBERS = TypeAdapter(PositiveCount), TypeAdapter(tuple[Number, ...])


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def _rising(numbers: Any) -> tuple[float, ...]:
    read = _NUMBERS.validate_python(tuple(numbers))
    if not all(map(math.isfinite, read)) or any(a >= b for a, b in pairwise(read)):
        raise ValueError(f"{list(read)} must be finite, and each larger than the one before")
    return read


def _read_bins(bins: Any) -> Any:
    if not _is_list(bins):
        return _COUNT.validate_python(bins)
    return tuple(_rising(each) if _is_list(each) else _COUNT.validate_python(each) for each in bins)


def _read_range(ends: Any) -> tuple[float, ...]:
    if not _is_list(ends) or len(ends) not in (0, 2):
        raise ValueError(f"got {ends!r}, but expected [low, high], or [] for the world's own")
    return _rising(ends)


Bins = Annotated[Any, PlainValidator(_read_bins)]
"""One count for all the quantities; or for each of them a count, or a list of cuts."""
Ranges = tuple[Annotated[Any, PlainValidator(_read_range)], ...]


def for_each(space: Space, key: str, value: Any) -> tuple[Any, ...]:
    """A setting that is given once for all the quantities, or for each of them."""
    if not isinstance(value, tuple):
        return (value,) * len(space)
    if len(value) != len(space):
        names = ", ".join(each.name for each in space.quantities)
        raise KeyProblem(key, f"has {len(value)} entries, but the observation has {len(space)}: {names}")
    return value


def ranged(space: Space, ranges: Ranges | None) -> list[Quantity]:
    """The quantities, each over the range that is to be divided."""
    pairs = zip(space.quantities, for_each(space, "ranges", ranges), strict=True)
    return [each._replace(low=ends[0], high=ends[1]) if ends else each for each, ends in pairs]


def span_of(quantity: Quantity) -> tuple[float, float]:
    if not math.isfinite(quantity.high - quantity.low):
        problem = f"is needed, as obs_{quantity.name} has no bounds to divide evenly"
        raise KeyProblem("ranges", f"{problem}; give a [low, high] for each number of the observation")
    return quantity.span


@part
class Boxes(NamedTuple):
    """Numbers the boxes with the last quantity running fastest. A value on a cut lies above it."""

    cuts: NDArray[np.float64]
    offsets: NDArray[np.int64]
    """Where each quantity's cuts begin, and last where they all end."""

    def sense(self, state: Any) -> Any:
        values, box = state["values"], 0
        for at in range(len(values)):
            first = below = self.offsets[at]
            left = count = self.offsets[at + 1] - first
            while left:  # bisection, with no branch on the value to mispredict
                half = (left + 1) >> 1
                below += half * int(self.cuts[np.uint64(below + half - 1)] <= values[at])
                left -= half
            box = box * (count + 1) + below - first
        return np.uint32(box)

    def sense_step(self, state: Any, next_state: Any, terminal: bool) -> tuple[Any, Any]:
        return self.sense(state), self.sense(next_state)

    @property
    def boxes(self) -> int:
        return math.prod((np.diff(self.offsets) + 1).tolist())

    def edges(self) -> list[NDArray[np.float64]]:
        return np.split(self.cuts, self.offsets[1:-1])

    def numbers(self, values: NDArray[np.float64]) -> NDArray[np.intp]:
        """The box of each row of observations. Not compiled."""
        boxes = np.zeros(len(values), np.intp)
        for cuts, column in zip(self.edges(), values.T, strict=True):
            boxes = boxes * (len(cuts) + 1) + cuts.searchsorted(column, "right")
        return boxes


def boxes_for(space: Space, bins: Any, ranges: Ranges | None, actions: int) -> Boxes:
    quantities = ranged(space, ranges)
    rules = for_each(space, "bins", space.bins if bins is None else bins)
    counts = [_count(*pair) for pair in zip(quantities, rules, strict=True)]
    if math.prod(counts) * actions > MOST_PAIRS:
        size = f"{math.prod(counts):,} boxes × {actions:,} actions"
        raise KeyProblem(
            "bins", f"{size} is past the limit of {MOST_PAIRS:,}; use fewer, or a linear learner"
        )
    if ranges and all(isinstance(rule, tuple) for rule in rules):
        raise KeyProblem("ranges", "has no effect, as every one of bins is a list of cuts")
    cuts = list(map(_cuts, quantities, rules, counts))
    return Boxes(np.concatenate(cuts), np.cumsum([0, *map(len, cuts)], dtype=np.int64))


def _count(quantity: Quantity, rule: Any) -> int:
    if rule is None and not quantity.is_whole:
        raise KeyProblem(
            "bins",
            f"is needed, as obs_{quantity.name} is continuous and a table has rows. "
            'Give bins, such as 10, or use learner.kind = "linear"',
        )
    return len(rule) + 1 if isinstance(rule, tuple) else int(min(rule or math.inf, quantity.choices))


def _cuts(quantity: Quantity, rule: Any, count: int) -> NDArray[np.float64]:
    if isinstance(rule, tuple):
        return np.array(rule, float)
    return np.linspace(*span_of(quantity), count + 1)[1:-1] if count > 1 else np.empty(0)
