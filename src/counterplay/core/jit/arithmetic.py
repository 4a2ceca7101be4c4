"""Operations on numbers that Numba lacks, or does not put in vector instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic

from counterplay.core.jit.memory import POINTER

__all__ = ["leading_zeros", "trailing_zeros"]

LANES = 32  # outputs that `dense_block` computes together
UNROLL = 4  # inputs that it takes together


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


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
def polynomial(_: Any, terms: Any, value: Any) -> Any:
    """Highest power first, and written out without a loop. Summing odd and even apart halves the wait."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def multiply_add(one: Any, other: Any, added: Any) -> Any:
            return builder.fadd(builder.fmul(one, other, flags=["contract"]), added, flags=["contract"])

        parts, square = cgutils.unpack_tuple(builder, arguments[0]), builder.fmul(arguments[1], arguments[1])
        for index in range(2, len(parts)):
            parts[index] = multiply_add(parts[index - 2], square, parts[index])
        return multiply_add(parts[-2], arguments[1], parts[-1])

    return value(terms, value), generate


@intrinsic
def lesser(_: Any, one: Any, other: Any) -> Any:
    """`min` of floats that are not NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        minimum = builder.module.declare_intrinsic("llvm.minnum", [kind], ir.FunctionType(kind, [kind] * 2))
        return builder.call(minimum, arguments, fastmath=("nnan", "nsz"))

    return one(one, other), generate


@intrinsic
def dense_block(
    _: Any, weights: Any, offset: Any, inputs: Any, count: Any, outputs: Any, first: Any, floor: Any
) -> Any:
    """outputs[first:] = max(floor, biases + inputs[:count] @ weights), for the LANES packed at `offset`.

    Numba's own loops keep the sums in memory, which is several times slower than in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, number = ir.VectorType(ir.FloatType(), LANES), ir.IntType(64)
        arrays = (context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2, 4))
        addresses = (builder.ptrtoint(array.data, number) for array in arrays)
        packed, values, results = (builder.inttoptr(address, POINTER) for address in addresses)

        def load(kind: Any, start: Any, index: Any) -> Any:
            return builder.load(builder.gep(start, [index], source_etype=kind), align=4, typ=kind)

        def spread(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, number(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        rows = builder.gep(packed, [arguments[1]], source_etype=vector.element)
        starts = [load(vector, rows, number(0)), *[vector(None)] * (UNROLL - 1)]
        sums = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range_slice(builder, number(0), arguments[3], number(UNROLL)) as (index, _):
            for step, total in enumerate(sums):
                value = load(vector.element, values, builder.add(index, number(step)))
                row = load(vector, rows, builder.add(index, number(step + 1)))
                product = builder.fmul(spread(value), row, flags=["contract"])
                added = builder.fadd(builder.load(total, typ=vector), product, flags=["contract"])
                builder.store(added, total)
        result, lowest = builder.load(sums[0], typ=vector), spread(arguments[6])
        for total in sums[1:]:
            result = builder.fadd(result, builder.load(total, typ=vector))
        result = builder.select(builder.fcmp_ordered("<", result, lowest), lowest, result)
        block = builder.gep(results, [arguments[5]], source_etype=vector.element)
        builder.store(result, block, align=4)

    return types.void(
        weights, types.int64, inputs, types.int64, outputs, types.int64, types.float32
    ), generate
