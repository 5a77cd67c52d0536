"""Compiles plain Python: a part is a `NamedTuple` of arrays and numbers, with ordinary methods.

With NUMBA_DISABLE_JIT=1 the same code runs as it stands. Compiled code cannot make or return arrays.
"""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import (
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
)

from dyna_sim.fingerprint import PACKAGE, package_digest
from dyna_sim.user_code import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Without inlining, or with reference counts, parts run at a third of the speed.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_part_types: dict[type, type] = {}
_compiling = threading.Lock()
_dispatchers: list[Any] = []  # an entry point lives only as long as its dispatcher


class Constant(int):
    """A whole number that is compiled in, so that loops over it unroll. Each value compiles anew."""


typeof_impl.register(Constant)(lambda value, context: numba.types.IntegerLiteral(int(value)))


class _PartType(numba.types.NamedTuple):
    """Each part has a subclass of its own, so that parts may give their methods the same names."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _part_type, (self.instance_class, self.types)


def _part_type(cls: type, fields: Any) -> _PartType:
    return _part_types[cls](fields, cls)


def compiled(function: Function) -> Function:
    """Lets compiled code call a function, which stays plain Python for other callers."""
    overload(function, jit_options=_INLINED, strict=False, prefer_literal=True)(_always(function))
    return function


def part(cls: Class, defaults: type = object) -> Class:
    """Lets compiled code call a `NamedTuple`'s methods. Those that it lacks come from `defaults`."""
    _part_types[cls] = type(f"{cls.__name__}Type", (_PartType,), {})
    register_model(_part_types[cls])(models.TupleModel)
    typeof_impl.register(cls)(lambda value, context: _part_type(cls, [*map(numba.typeof, value)]))
    for name, method in {**vars(defaults), **vars(cls)}.items():
        if inspect.isfunction(method) and not name.startswith("__"):
            setattr(cls, name, method)
            overload_method(_part_types[cls], name, jit_options=_INLINED, strict=False)(_always(method))
    return cls


def _always(function: Callable[..., Any]) -> Callable[..., Any]:
    """An overload that gives the same implementation for all types. Numba reads its signature."""
    return wraps(function)(lambda *types, **keywords: function)


def kernel(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """`function`, compiled for arguments of exactly the examples' types. Calls do not check the types."""
    if numba.config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # the random generator wraps around on purpose
    with _compiling:
        return _compile(function, tuple(map(numba.typeof, examples)))


@cache
def _compile(function: FunctionType, signature: tuple[Any, ...]) -> Callable[..., Any]:
    # Numba's cache watches only the file of the outermost function, and processes that share an index
    # can race. A name of its own for each set of sources and types settles both.
    types = list(_flattened(signature))
    files = sorted({_source_file(each.instance_class) for each in types if hasattr(each, "instance_class")})
    users = [file for file in files if not file.is_relative_to(PACKAGE)]
    on_disk = all(file.is_file() for file in users)
    key = [package_digest(), [each.name for each in types], numba.config.BOUNDSCHECK]
    key += map(source_digest, users) if on_disk else []
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ += "_" + hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(renamed)
    if on_disk:
        with suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()
    # The entry point skips the dispatcher's type check, which takes longer than a short run.
    _dispatchers.append(dispatcher)
    return dispatcher.compile(signature)


def _flattened(types: Any) -> Iterator[Any]:
    for each in types:
        yield each
        yield from _flattened(getattr(each, "types", ()))


def _source_file(cls: type) -> Path:
    return Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
