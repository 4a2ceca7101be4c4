"""The few operations that translated programs need and Numba lacks."""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic


@intrinsic
def whole(_: Any, kind: Any) -> Any:
    """A float that holds a whole number, as an integer. Values of other types pass through."""
    is_float = isinstance(kind, types.Float)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        if not is_float:
            return impl_ret_borrowed(context, builder, kind, value)
        in_range = builder.and_(
            builder.fcmp_ordered(">", value, value.type(-(2.0**62))),
            builder.fcmp_ordered("<", value, value.type(2.0**62)),
        )
        number = builder.fptosi(builder.select(in_range, value, value.type(0)), cgutils.intp_t)
        with cgutils.if_unlikely(
            builder, builder.fcmp_unordered("!=", builder.sitofp(number, value.type), value)
        ):
            context.call_conv.return_user_exc(builder, IndexError)
        return number

    return (types.intp if is_float else kind)(kind), generate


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
