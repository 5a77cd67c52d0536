"""Random numbers. A run's streams are keyed by (seed, run, purpose), and never by arm."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.compiling import part

# SplitMix64, from Steele, Lea and Flood (2014).
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@part
class Stream(NamedTuple):
    """A generator for compiled code."""

    state: NDArray[np.uint64]

    def bits(self) -> np.uint64:
        x = self.state[0] + _INCREMENT
        self.state[0] = x
        x = (x ^ x >> np.uint64(30)) * _FIRST_MULTIPLIER
        x = (x ^ x >> np.uint64(27)) * _SECOND_MULTIPLIER
        return x ^ x >> np.uint64(31)

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53

    def below(self, count: int) -> Any:
        """A whole number in [0, count), for a count below 2^32."""
        return np.int64((self.bits() >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


def stream_states(seed: int, runs: range, purpose: str) -> NDArray[np.uint64]:
    """The state in which each run's `Stream` for a purpose starts."""
    source = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_key(purpose),)))
    return source.advance(runs.start).random_raw(len(runs))


def generator(seed: int, run: int, purpose: str) -> np.random.Generator:
    """A generator for Python code."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_key(purpose), run)))


def _key(purpose: str) -> int:
    return int.from_bytes(hashlib.sha256(purpose.encode()).digest()[:8])
