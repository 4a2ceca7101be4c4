"""Reaching data and code by address.

Code that is called by its address is compiled alone, so its callers need no compiling for each callee.
"""

from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

POINTER = ir.PointerType()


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
def clear(_: Any, array: Any) -> Any:
    """Zeroes a contiguous array of any type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, view.data, builder.mul(view.nitems, view.itemsize), 0)
        return context.get_dummy_value()

    return types.none(array), generate


def record_reader(layout: np.dtype) -> Any:
    """A function that gives the record at an address."""
    record_type = numba.from_dtype(layout)

    @intrinsic
    def record_at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(record_type))

        return record_type(types.int64), generate

    return record_at


def function_at(builder: Any, address: Any, kind: ir.FunctionType) -> Any:
    """What llvmlite needs to write a call, since it cannot give an opaque pointer a function's type."""
    return SimpleNamespace(function_type=kind, get_reference=builder.inttoptr(address, POINTER).get_reference)


def _caller(result: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[1])
        returned = ir.VoidType() if result == types.none else context.get_value_type(result)
        kind = ir.FunctionType(returned, [value.type for value in values])
        answer = builder.call(function_at(builder, arguments[0], kind), values)
        return context.get_dummy_value() if result == types.none else answer

    def call(_: Any, address: Any, *arguments: Any) -> Any:
        passed = [types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments]
        return result(types.int64, types.StarArgTuple.from_types(passed)), generate

    return intrinsic(call)


# `call_at(address, *arguments)` calls a `callback` that takes records and int64s, and gives an int64.
call_at = _caller(types.int64)
# The same for one that gives nothing.
run_at = _caller(types.none)
