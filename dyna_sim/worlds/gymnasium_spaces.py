"""Gymnasium's spaces, as flat vectors of observations and lists of actions."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from dyna_sim.observations import Quantity, Space

MOST_QUANTITIES = 256
MOST_ACTIONS = 4096
_UNBOUNDED = 1e30  # many environments write the largest float32 for infinity

Writer = Callable[[Any], None]


def actions_of(space: Any) -> list[Any]:
    """What to pass to `step`, by action number."""
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        kind = "continuous actions" if isinstance(space, spaces.Box) else "actions of another kind"
        raise ValueError(
            f"has {kind}, {space}, and only discrete ones can be learned. "
            "Give it a Discrete action space with an ActionWrapper, in a factory"
        )
    ranges = [range(int(low), int(high) + 1) for low, high in zip(*_bounds(space), strict=True)]
    if (count := math.prod(map(len, ranges))) > MOST_ACTIONS:
        raise ValueError(f"has {count:,} actions, which is past the limit of {MOST_ACTIONS:,}")
    if isinstance(space, spaces.Discrete):
        return list(ranges[0])
    return [np.array(choice, space.dtype).reshape(space.shape) for choice in product(*ranges)]


def space_of(space: Any) -> Space:
    leaves = list(_leaves(space, ()))
    if not 1 <= (size := sum(math.prod(leaf.shape) for _, leaf in leaves)) <= MOST_QUANTITIES:
        raise ValueError(
            f"has observations of {size:,} numbers, but 1 to {MOST_QUANTITIES} can be learned from. "
            "Pick some with an ObservationWrapper, in a factory"
        )
    quantities = []
    for path, leaf in leaves:
        for place, (low, high) in enumerate(zip(*_bounds(leaf), strict=True)):
            name = "_".join(map(str, (*path, place) if math.prod(leaf.shape) > 1 or not path else path))
            low, high = (
                end if abs(end) < _UNBOUNDED else math.copysign(math.inf, end) for end in (low, high)
            )
            quantities.append(Quantity(name, low, high, leaf.dtype.kind != "f" and math.isfinite(high - low)))
    if len({each.name for each in quantities}) < size:
        quantities = [each._replace(name=str(place)) for place, each in enumerate(quantities)]
    return Space(tuple(quantities))


def writer(space: Any, values: NDArray[np.float64]) -> Writer:
    """A function that flattens an observation into `values`. It raises if the layout is another."""
    if isinstance(space, spaces.Discrete):
        return _number_writer(values.data)
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return _nested_writer(space, values)
    shape, shaped, asarray = space.shape, values.reshape(space.shape), np.asarray

    def write(observation: Any) -> None:
        if asarray(observation).shape != shape:
            raise ValueError("its shape differs")
        shaped[...] = observation

    return write


def _number_writer(values: Any) -> Writer:
    def write(observation: Any) -> None:
        values[0] = observation

    return write


def _nested_writer(space: Any, values: NDArray[np.float64]) -> Writer:
    sizes = [sum(math.prod(leaf.shape) for _, leaf in _leaves(each, ())) for _, each in _members(space)]
    shares = np.split(values, np.cumsum(sizes)[:-1])
    writers = [(key, writer(each, share)) for (key, each), share in zip(_members(space), shares, strict=True)]

    def write(observation: Any) -> None:
        if len(observation) != len(writers):
            raise ValueError("its length differs")
        for key, write_member in writers:
            write_member(observation[key])

    return write


def _members(space: Any) -> list[tuple[Any, Any]]:
    return list(space.items() if isinstance(space, spaces.Dict) else enumerate(space))


def _leaves(space: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        for key, member in _members(space):
            yield from _leaves(member, (*path, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield path, space
    else:
        raise ValueError(f"has observations that are no fixed set of numbers: {space}")


def _bounds(space: Any) -> tuple[list[float], list[float]]:
    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        low, high = (
            space.start,
            space.start + (space.n if isinstance(space, spaces.Discrete) else space.nvec) - 1,
        )
    return np.ravel(low).astype(float).tolist(), np.ravel(high).astype(float).tolist()
