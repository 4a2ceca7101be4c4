"""Numba's compiler, arranged so that LLVM works on each function once.

Numba optimises every function together with all that it calls, and makes machine code of the lot, so a leaf
is worked on again at each level above it. Here kernels wait as LLVM code until a *root*, which is called
from Python or by its address, links them all in.
"""

import gc
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target

from counterplay.core.waiting import waiting_for_compiler


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The root's passes do all that these would."""
        module.data_layout = self._codegen._data_layout


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """With its callees, for a caller that plain `njit` compiles."""
        if not self._shared_module:  # type: ignore[has-type]
            self._shared_module = self._final_module.clone()
            _link_callees(self, self._shared_module)
            for function in _definitions(self._shared_module):
                function.linkage = "linkonce_odr"
        return self._shared_module


class _RootLibrary(_Library):
    def finalize(self) -> None:
        module = self._final_module
        own = {value.name for value in (*_definitions(module), *module.global_variables)}
        _link_callees(self, module)
        for function in _definitions(module):
            if function.name not in own:
                # LLVM may change how it is called. An "internal" one would still leave its name behind, and
                # the JIT would bind later callers of the unchanged function to it.
                function.linkage = "private"
        for variable in module.global_variables:
            if variable.name not in own and variable.linkage == binding.Linkage.common:
                variable.linkage = "linkonce_odr"  # A kernel's environment, which can now go if unused.
        self._linking_libraries: list[Any] = []
        super().finalize()


def _link_callees(library: Any, module: Any) -> None:
    kernels, others = [library], {}
    for caller in kernels:
        for callee in dict.fromkeys(caller._linking_libraries):
            if not isinstance(callee, _KernelLibrary):
                others[callee] = callee._get_module_for_linking()
            elif callee not in kernels:
                kernels.append(callee)
    for part in (*(kernel._final_module for kernel in kernels[1:]), *others.values()):
        module.link_in(part, preserve=True)


def _definitions(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


class RootCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        library = self.state.library = _RootLibrary(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and keeps most of them.
        try:
            with waiting_for_compiler():
                compiled = super().compile_extra(function)
                library._ensure_finalized()
        finally:
            if collecting:
                gc.enable()
        for environment in compiled._find_referenced_environments():
            library.codegen.set_env(environment.env_name, environment)
        return compiled


def all_options(allocates: bool, given: dict[str, Any]) -> dict[str, Any]:
    """Whichever of these is left unsaid, Numba takes over from the first caller."""
    return {"error_model": "numpy", "_nrt": allocates, "forceinline": False, "fastmath": False} | given


class _Unprinted(tuple):
    """Numba prints the arguments' types before each pass, for no reader, and a record's runs to pages."""

    def __str__(self) -> str:
        return "(...)"


def compile_kernel(function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    hidden = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), options | hidden)
    flags.no_compile = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _KernelLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, _Unprinted(arguments), None, flags, {}, library)
