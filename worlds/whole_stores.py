"""Compiling a kernel that writes whole vectors.

LLVM turns `row[lane] = min(row[lane], distance)` into a masked store. AVX2's takes tens of cycles on AMD's
processors, a quarter of a run. A volatile store is left as it is written, and stores the same numbers.
"""

import re
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

CHOICE = re.compile(r"^  (%\S+) = select (?:\w+ )*<", re.MULTILINE)
STORE = re.compile(r"^  store (<\d+ x \w+> (%[^,]+),)", re.MULTILINE)


class KernelCompiler(Compiler):
    """For Numba's `pipeline_class`."""

    def compile_extra(self, func: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        features = codegen.magic_tuple()[2].split(",")
        if "+avx" in features and "+avx512f" not in features:  # AVX-512's masks cost nothing
            self.state.library = _WholeStores(codegen, func.__qualname__)
            self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _WholeStores(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        name, code = self._final_module.name, str(self._final_module)
        if choices := set(CHOICE.findall(code)):
            code = STORE.sub(
                lambda store: f"  store volatile {store[1]}" if store[2] in choices else store[0], code
            )
            self._final_module = llvm.parse_assembly(code)
            self._final_module.name = name
