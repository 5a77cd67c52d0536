"""Random numbers. A run's streams are keyed by (seed, run, purpose), and never by arm."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from dyna_sim.compiling import part

# Wang Yi's wyrand, which takes a third of the instructions of SplitMix64.
_INCREMENT = np.uint64(0xA0761D6478BD642F)
_MASK = np.uint64(0xE7037ED1A0B428DB)


def _wide_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The high and low halves of a 128-bit product."""
    high, low = divmod(int(a) * int(b), 2**64)
    return np.uint64(high), np.uint64(low)


@type_callable(_wide_product)
def _type_wide_product(context: Any) -> Any:
    return lambda a, b: types.UniTuple(types.uint64, 2)


@lower_builtin(_wide_product, types.uint64, types.uint64)
def _compile_wide_product(context: Any, builder: Any, signature: Any, factors: Any) -> Any:
    """Numba has no 128-bit integers, but LLVM does."""
    wide, word = ir.IntType(128), ir.IntType(64)
    product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
    halves = [builder.trunc(half, word) for half in (builder.lshr(product, wide(64)), product)]
    return context.make_tuple(builder, signature.return_type, halves)


@part
class Stream(NamedTuple):
    """A generator for compiled code."""

    state: NDArray[np.uint64]

    def bits(self) -> np.uint64:
        x = self.state[0] + _INCREMENT
        self.state[0] = x
        high, low = _wide_product(x, x ^ _MASK)
        return high ^ low

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return float(np.int64(self.bits() >> np.uint64(11))) * 2.0**-53

    def below(self, count: int) -> Any:
        """A whole number in [0, count), for a count below 2^32. Unsigned, it is quick as an index."""
        return np.uint32(_wide_product(self.bits(), np.uint64(count))[0])


def stream_states(seed: int, runs: range, purpose: str) -> NDArray[np.uint64]:
    """The state in which each run's `Stream` for a purpose starts."""
    source = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_key(purpose),)))
    return source.advance(runs.start).random_raw(len(runs))


def generator(seed: int, run: int, purpose: str) -> np.random.Generator:
    """A generator for Python code."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_key(purpose), run)))


def _key(purpose: str) -> int:
    return int.from_bytes(hashlib.sha256(purpose.encode()).digest()[:8])
