"""Telling the processor what memory will soon be read."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from counterplay.core.jit.memory import POINTER


@intrinsic
def prefetch(_: Any, record: Any) -> Any:
    """Starts to fetch a record's first bytes, and to look its page up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [POINTER, flag, flag, flag])
        to_read, into_second_cache, as_data = flag(0), flag(2), flag(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [arguments[0], to_read, into_second_cache, as_data])
        return context.get_dummy_value()

    return types.none(record), generate
