"""Compiles plain Python: a part is a `NamedTuple` of arrays and numbers, with ordinary methods.

With NUMBA_DISABLE_JIT=1 the same code runs as it stands. Compiled code cannot make or return arrays.
"""

import hashlib
import inspect
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import (
    lower_builtin,
    models,
    overload,
    overload_method,
    register_model,
    type_callable,
    typeof_impl,
)

from dyna_sim.callbacks import CALLBACK
from dyna_sim.compile_errors import short_error
from dyna_sim.fingerprint import package_digest
from dyna_sim.user_code import MODULE_PREFIX, is_users

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Without inlining, or with reference counts, parts run at a third of the speed.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_CHECKED = {**_INLINED, "boundscheck": True, "_nrt": True}  # most of NumPy needs to allocate
_INSTALLED = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_helpers: set[Any] = set()
_part_types: dict[type, type] = {}
_array_types: dict[Any, Any] = {}
_compiling = threading.Lock()
_dispatchers: list[Any] = []  # an entry point lives only as long as its dispatcher


class Constant(int):
    """A whole number that is compiled in, so that loops over it unroll. Each value compiles anew."""


typeof_impl.register(Constant)(lambda value, context: numba.types.IntegerLiteral(int(value)))


class _PartType(numba.types.NamedTuple):
    """Each part has a subclass of its own, so that parts may give their methods the same names."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _part_type, (self.instance_class, self.types)


def rarely(condition: Any) -> bool:
    """Whether it is true. Told that it seldom is, the compiler gives its registers to the other path."""
    return bool(condition)


@type_callable(rarely)
def _type_rarely(context: Any) -> Any:
    return lambda condition: numba.types.boolean


@lower_builtin(rarely, numba.types.Any)
def _compile_rarely(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flag = ir.IntType(1)
    expect = builder.module.declare_intrinsic("llvm.expect", [flag], ir.FunctionType(flag, [flag, flag]))
    return builder.call(expect, [context.is_true(builder, signature.args[0], arguments[0]), flag(0)])


def _type_of(value: Any) -> Any:
    """Numba is slow to type an array of records, and a sweep asks again for each of its cells."""
    if type(value) is not np.ndarray:
        return numba.typeof(value)
    key = value.dtype, value.dtype.isalignedstruct, value.ndim, value.flags.num
    if key not in _array_types:
        _array_types[key] = numba.typeof(value)
    return _array_types[key]


def _part_type(cls: type, fields: Any) -> _PartType:
    return _part_types[cls](fields, cls)


def compiled(function: Function, options: dict[str, Any] = _INLINED) -> Function:
    """Lets compiled code call a function, which stays plain Python for other callers."""
    _helpers.add(function)
    overload(function, jit_options=options, strict=False, prefer_literal=True)(_always(function))
    return function


def part(cls: Class, defaults: type = object, options: dict[str, Any] = _INLINED) -> Class:
    """Lets compiled code call a `NamedTuple`'s methods. Those that it lacks come from `defaults`."""
    _part_types[cls] = type(f"{cls.__name__}Type", (_PartType,), {})
    register_model(_part_types[cls])(models.TupleModel)
    typeof_impl.register(cls)(lambda value, context: _part_type(cls, [*map(_type_of, value)]))
    for name, method in {**vars(defaults), **vars(cls)}.items():
        if inspect.isfunction(method) and not name.startswith("__"):
            setattr(cls, name, method)
            overload_method(_part_types[cls], name, jit_options=options, strict=False)(_always(method))
    return cls


def adopt(value: Any, defaults: type = object) -> None:
    """Makes parts of a user's `NamedTuple` and those within it, with every index checked."""
    cls = type(value)
    with _compiling:
        is_new = hasattr(cls, "_fields") and cls not in _part_types and is_users(cls)
        if is_new:
            _adopt_helpers(vars(cls).values())
            part(cls, defaults, _CHECKED)
    for field in value if is_new else ():
        adopt(field)


def _adopt_helpers(functions: Any) -> None:
    """The plain functions that these call, other than those of installed packages."""
    for function in filter(inspect.isfunction, functions):
        used = inspect.getclosurevars(function)
        for helper in filter(inspect.isfunction, [*used.globals.values(), *used.nonlocals.values()]):
            if helper not in _helpers and not helper.__code__.co_filename.startswith(_INSTALLED):
                _adopt_helpers([compiled(helper, _CHECKED)])


def _always(function: Callable[..., Any]) -> Callable[..., Any]:
    """An overload that gives the same implementation for all types. Numba reads its signature."""
    return wraps(function)(lambda *types, **keywords: function)


def kernel(function: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
    """`function`, compiled for arguments of exactly the examples' types. Calls do not check the types."""
    if numba.config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # the random generator wraps around on purpose
    with _compiling:
        return _compile(function, tuple(map(_type_of, examples)))


@cache
def _compile(function: FunctionType, signature: tuple[Any, ...]) -> Callable[..., Any]:
    # Numba's cache watches only the file of the outermost function, and processes that share an index
    # can race. A name of its own for each set of sources and types settles both.
    types = list(_flattened(signature))
    users = [*filter(is_users, (each.instance_class for each in types if hasattr(each, "instance_class")))]
    # The module of a user's file is named after its source. Nothing tells what a live class has captured.
    modules = [cls.__module__ for cls in users]
    on_disk = all(module.startswith(MODULE_PREFIX) for module in modules)
    key = [package_digest(), [each.name for each in types], numba.config.BOUNDSCHECK, modules]
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ += "_" + hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    dispatcher = numba.njit(nogil=CALLBACK not in types, **_OPTIONS)(renamed)
    if on_disk:
        with suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()
    # The entry point skips the dispatcher's type check, which takes longer than a short run.
    _dispatchers.append(dispatcher)
    try:
        return dispatcher.compile(signature)
    except Exception as error:
        if users:
            raise short_error(users, error, _INSTALLED) from None
        raise


def _flattened(types: Any) -> Iterator[Any]:
    for each in types:
        yield each
        yield from _flattened(getattr(each, "types", ()))
