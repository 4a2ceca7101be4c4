"""Calling compiled code by its address.

One compiled loop can then drive any learner against any adversary, and each is compiled once
rather than once a pairing.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from counterplay.core.compiling import callback


@intrinsic
def array_at(_: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """A view of memory that Python owns: `numba.carray` for kernels, which keep no reference counts."""
    kind = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        sizes = cgutils.unpack_tuple(builder, arguments[1])
        item = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        strides = [item]
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.inttoptr(arguments[0], array.data.type)
        context.populate_array(array, data=data, shape=sizes, strides=strides, itemsize=item, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.UniTuple(types.intp, len(shape)), dtype), generate


@intrinsic
def call(_: Any, routine: Any, address: Any, operation: Any) -> Any:
    """Runs the routine at one address on the state at another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 2)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64), generate


def compile_routine(function: Callable[[int, int], None], *rules: Callable[..., None]) -> Any:
    """Compiles `function(address, operation)` for `call`. Keep the result alive, and use its `address`.

    `function` is a closure around `rules`. The first one's module must import all the rest that it runs.
    """
    function.__qualname__ = rules[0].__name__  # Closures would otherwise share one cache file.
    package = rules[0].__module__.rpartition(".")[0]
    is_watched = all(rule.__module__.startswith(f"{package}.") for rule in rules)
    module = rules[0].__module__ if is_watched and package.startswith("counterplay.") else None
    signature = types.void(types.int64, types.int64)
    return callback(function, signature, module, error_model="numpy", _nrt=False)
