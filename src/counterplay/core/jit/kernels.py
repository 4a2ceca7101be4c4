"""Letting compiled code call a Python function, which is compiled once for each list of argument types.

Numba's `register_jitable` compiles it again for each set of options that its callers have.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import templates
from numba.extending import lower_builtin, type_callable

from counterplay.core.jit.memory import function_at
from counterplay.core.jit.pipeline import compile_kernel

Arguments = tuple[Any, ...]  # of Numba's types

_ADDRESS = ir.IntType(64)
_shared: dict[Callable[..., None], Any] = {}


def register(function: Callable[..., Any], options: dict[str, Any], body: Any = None) -> None:
    """Its code is linked into each root that reaches it. A `body` is compiled in its place."""
    compiled_for = functools.cache(lambda arguments: compile_kernel(body or function, arguments, options))

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compiled = compiled_for(signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, values)

    _declare(function, lambda arguments: compiled_for(arguments).signature.return_type, call)


def register_shared(function: Callable[..., None], dispatcher: Any) -> None:
    """Each caller keeps its address, and asks `dispatcher` for that when it first makes the call."""
    _shared[function] = dispatcher

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kept = cgutils.add_global_variable(builder.module, _ADDRESS, "address")
        kept.linkage, kept.initializer = "internal", _ADDRESS(0)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(kept, typ=_ADDRESS))):
            finder = functools.partial(_address_of, function, signature.args)
            builder.store(_ask_python(context, builder, finder), kept)
        convention = context.call_conv
        kind = convention.get_function_type(types.none, signature.args)
        callee = function_at(builder, builder.load(kept, typ=_ADDRESS), kind)
        status, _ = convention.call_function(builder, callee, types.none, signature.args, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    _declare(function, lambda arguments: types.none, call)


@global_compiler_lock
def _address_of(function: Callable[..., None], arguments: Arguments) -> int:
    dispatcher = _shared[function]
    dispatcher.compile(arguments)
    compiled = dispatcher.overloads[arguments]
    if compiled.signature.return_type != types.none:
        raise TypeError(f"{function.__name__} is shared, so it must return nothing.")
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _ask_python(context: Any, builder: Any, finder: Callable[[], int]) -> Any:
    """The address that `finder` gives. If it raises, so does the compiled function."""
    python = context.get_python_api(builder)
    address = cgutils.alloca_once_value(builder, _ADDRESS(0))
    lock = python.gil_ensure()
    unpickled = python.unserialize(python.serialize_object(finder))
    with builder.if_then(cgutils.is_not_null(builder, unpickled)):
        answer = python.call_function_objargs(unpickled, [])
        with builder.if_then(cgutils.is_not_null(builder, answer)):
            builder.store(python.long_as_longlong(answer), address)
        python.decref(answer)
    python.decref(unpickled)
    python.gil_release(lock)
    found = builder.load(address, typ=_ADDRESS)
    with builder.if_then(cgutils.is_null(builder, found)):
        context.call_conv.return_exc(builder)
    return found


def _declare(function: Any, result_for: Callable[[Arguments], Any], call: Callable[..., Any]) -> None:
    class Template(templates.AbstractTemplate):
        key = staticmethod(function)

        def generic(self, given: Arguments, named: dict[str, Any]) -> Any:
            parameters = inspect.signature(function)
            arguments = templates.fold_arguments(
                parameters,
                given,
                named,
                normal_handler=lambda index, parameter, kind: kind,
                default_handler=lambda index, parameter, default: types.Omitted(default),
                stararg_handler=lambda index, parameter, kinds: types.StarArgTuple(kinds),
            )
            return templates.signature(result_for(arguments), *arguments).replace(pysig=parameters)

    templates.infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(call)


def keep_out_of_line() -> None:
    """Keeps the kernel that calls this from being merged into its callers. For the rare paths of hot loops.

    LLVM prepares a merged kernel's constants before the loop starts, even if the loop never gets to it.
    """


@type_callable(keep_out_of_line)
def _type_keep_out_of_line(_: Any) -> Any:
    return lambda: types.none


@lower_builtin(keep_out_of_line)
def _mark_caller(context: Any, builder: ir.IRBuilder, *_: Any) -> Any:
    builder.function.attributes.add("noinline")
    return context.get_dummy_value()
