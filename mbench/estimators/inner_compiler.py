"""Faster compilation of inner kernels. This is the only module that uses Numba's internals.

Numba optimises and builds a callee again at each call level; here only the outermost kernel does.
A Numba release outside `TESTED_RELEASES` compiles through the public interface, more slowly.
"""

import functools
from typing import Any

import numba

TESTED_RELEASES = ("0.68.",)


def compile_inner(function: Any, options: dict[str, Any]) -> Any:
    """Return a dispatcher that only other kernels can call."""
    if not numba.__version__.startswith(TESTED_RELEASES):
        return numba.njit(**options)(function)
    options = options | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(pipeline_class=_create_compiler_class(), **options)(function)
    # Compile once per integer type, not once per integer literal.
    resolve, unliteral = dispatcher.get_call_template, numba.types.unliteral
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    return dispatcher


@functools.cache
def _create_compiler_class() -> type:
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler

    class DeferredLibrary(JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    class InnerCompiler(Compiler):
        def compile_extra(self, function: Any) -> Any:
            state = self.state
            state.library = DeferredLibrary(state.targetctx.codegen(), function.__qualname__)
            state.flags.no_compile = True
            result = super().compile_extra(function)
            # Without machine code, the entry point is only a lookup key. It must be a unique
            # built-in function, such as a new list's method.
            key = [result].copy
            result.target_context.insert_user_function(key, result.fndesc, [result.library])
            return result._replace(entry_point=key)

    return InnerCompiler
