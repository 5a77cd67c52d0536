"""What each piece of work costs: a fixed duration, or a distribution."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import chain, repeat
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, model_validator

from dyna_sim.durations import SECOND, Duration, nanoseconds, written
from dyna_sim.settings import KeyProblem, Kinds, NonNegative, Settings, folder_of
from dyna_sim.timing.measured import read_samples, with_unit

_LONGEST_DRAW = 2.0**61


class RandomCost(Settings):
    @abstractmethod
    def sample(self, generator: np.random.Generator, count: int) -> NDArray[Any]:
        """Nanoseconds. Drawing in blocks must give the same numbers as drawing singly."""

    @property
    @abstractmethod
    def average(self) -> float: ...

    def draw(self, generator: np.random.Generator, count: int) -> NDArray[np.int64]:
        return np.rint(self.sample(generator, count)).clip(0, _LONGEST_DRAW).astype(np.int64)


class _WithMean(RandomCost):
    mean: Duration

    @property
    def average(self) -> float:
        return self.mean


class Lognormal(_WithMean):
    kind: Literal["lognormal"] = "lognormal"
    cv: Annotated[NonNegative, Field(le=100)]

    def sample(self, generator: np.random.Generator, count: int) -> NDArray[Any]:
        variance = math.log1p(self.cv**2)
        return self.mean * generator.lognormal(-variance / 2, math.sqrt(variance), count)


class Exponential(_WithMean):
    kind: Literal["exponential"] = "exponential"

    def sample(self, generator: np.random.Generator, count: int) -> NDArray[Any]:
        return generator.exponential(self.mean, count)


class UniformCost(RandomCost):
    kind: Literal["uniform"] = "uniform"
    low: Duration
    high: Duration

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.high < self.low:
            raise KeyProblem("high", "must not be below low")
        return self

    @property
    def average(self) -> float:
        return (self.low + self.high) / 2

    def sample(self, generator: np.random.Generator, count: int) -> NDArray[Any]:
        return generator.uniform(self.low, self.high, count)


class Empirical(RandomCost):
    kind: Literal["empirical"] = "empirical"
    samples: Annotated[tuple[Duration, ...], Field(min_length=1)]
    unit: Literal["s"]
    """The samples are kept in seconds, whatever unit they came in."""
    column: None = None

    @model_validator(mode="before")
    @classmethod
    def _read_samples(cls, table: Any, info: ValidationInfo) -> Any:
        if not isinstance(table, Mapping) or "samples" not in table:
            return table
        samples, unit = table["samples"], table.get("unit")
        try:
            if np.ndim(samples) == 0:
                samples = read_samples(folder_of(info) / str(samples), unit, table.get("column"))
            else:
                samples = [with_unit(sample, unit) for sample in samples]
        except ValueError as error:
            raise KeyProblem("samples", str(error)) from None
        return {**table, "samples": samples, "unit": "s", "column": None}

    @cached_property
    def average(self) -> float:
        return sum(self.samples) / len(self.samples)

    def sample(self, generator: np.random.Generator, count: int) -> NDArray[Any]:
        places = (generator.random(count) * len(self.samples)).astype(np.int64)
        return np.array([self.samples[place] for place in places.tolist()])


DISTRIBUTIONS = Kinds(Lognormal, Exponential, UniformCost, Empirical)


def _read_cost(cost: Any, info: ValidationInfo) -> Any:
    if isinstance(cost, Mapping) and "kind" not in cost:
        raise KeyProblem("kind", f"a random cost needs one: {', '.join(DISTRIBUTIONS.classes)}")
    return DISTRIBUTIONS.validate(cost, info) if isinstance(cost, Mapping | Settings) else nanoseconds(cost)


def _write_cost(cost: Any) -> Any:
    return cost.model_dump(mode="json") if isinstance(cost, RandomCost) else written(cost)


Cost = Annotated[int | RandomCost, DISTRIBUTIONS, PlainValidator(_read_cost), PlainSerializer(_write_cost)]


class Costs(Settings):
    step: Cost = SECOND
    decide: Cost = 0
    learn: Cost = 0
    backup: Cost = 0
    upkeep: Duration = 0


def average(cost: int | RandomCost) -> float:
    return cost.average if isinstance(cost, RandomCost) else cost


def durations(cost: int | RandomCost, generator: Callable[[], np.random.Generator]) -> Iterator[int]:
    """One duration after another, for ever."""
    if not isinstance(cost, RandomCost):
        return repeat(cost)
    return chain.from_iterable(cost.draw(source, 1024).tolist() for source in repeat(generator()))
