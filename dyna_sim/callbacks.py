"""Lets compiled code call a Python function, so that the player need not stop and resume for it.

What the function raises passes out through the compiled code. A kernel that is given one keeps the GIL.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)


class Callback:
    """Holds a function of one whole number, as a field of a part."""

    def __init__(self, function: Callable[[int], None]) -> None:
        self.function = function


class CallbackType(types.Opaque):
    pass


CALLBACK = CallbackType("callback")
register_model(CallbackType)(models.OpaqueModel)
typeof_impl.register(Callback)(lambda value, context: CALLBACK)


def call_back(callback: Callback, number: Any) -> None:
    callback.function(int(number))


@unbox(CallbackType)
def _unbox(kind: Any, holder: Any, unboxer: Any) -> NativeValue:
    function = unboxer.pyapi.object_getattr_string(holder, "function")
    unboxer.pyapi.decref(function)  # its holder outlasts the call
    return NativeValue(function)


@type_callable(call_back)
def _type_call(context: Any) -> Any:
    return lambda callback, number: types.none


@lower_builtin(call_back, CallbackType, types.Integer)
def _compile_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    python, (function, number) = context.get_python_api(builder), arguments
    boxed = python.long_from_longlong(context.cast(builder, number, signature.args[1], types.int64))
    returned = python.call_function_objargs(function, [boxed])
    python.decref(boxed)
    with builder.if_then(cgutils.is_null(builder, returned), likely=False):
        context.call_conv.return_exc(builder)
    python.decref(returned)
    return context.get_dummy_value()
