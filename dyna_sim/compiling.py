"""Compiles plain Python: a part is a `NamedTuple` of arrays and numbers, with ordinary methods.

With NUMBA_DISABLE_JIT=1 the same code runs as it stands. Compiled code cannot allocate.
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
from numba.extending import overload_method, register_jitable, typeof_impl

from dyna_sim.fingerprint import PACKAGE, package_digest
from dyna_sim.user_code import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Without inlining, or with reference counts, parts run at a third of the speed.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_INLINED = {**_OPTIONS, "forceinline": True}
_compiling = threading.Lock()
_dispatchers: list[Any] = []  # an entry point lives only as long as its dispatcher


class Constant(int):
    """A whole number that is compiled in, so that loops over it unroll. Each value compiles anew."""


@typeof_impl.register(Constant)
def _type_of_constant(value: Constant, context: Any) -> Any:
    return numba.types.IntegerLiteral(int(value))


def compiled(function: Function) -> Function:
    """Lets compiled code call a function, which stays plain Python for other callers."""
    return register_jitable(**_INLINED)(function)


def part(cls: Class, defaults: type = object) -> Class:
    """Lets compiled code call a `NamedTuple`'s methods. Those that it lacks come from `defaults`."""
    for name, method in {**vars(defaults), **vars(cls)}.items():
        if inspect.isfunction(method) and not name.startswith("__"):
            setattr(cls, name, method)
            _expose(cls, name, method)
    return cls


def _expose(cls: type, name: str, method: FunctionType) -> None:
    @wraps(method)  # Numba reads the method's arguments from this signature
    def choose(self: Any, *arguments: Any, **keywords: Any) -> FunctionType | None:
        return method if self.instance_class is cls else None

    overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(choose)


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
    files = sorted({_source_file(cls) for cls in _classes(signature)})
    users = [file for file in files if not file.is_relative_to(PACKAGE)]
    on_disk = all(file.is_file() for file in users)
    key = [package_digest(), str(signature), numba.config.BOUNDSCHECK]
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


def _classes(types: Any) -> Iterator[type]:
    for each in types:
        if isinstance(each, numba.types.BaseNamedTuple):
            yield each.instance_class
            yield from _classes(each.types)


def _source_file(cls: type) -> Path:
    return Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
