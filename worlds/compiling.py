"""Compiling plain Python functions to single-precision machine code that is the same on every processor."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.dispatcher import Dispatcher

from ethobot.worlds import callees, whole_stores
from ethobot.worlds.compile_cache import keep_on_disk

# No fastmath, which would make results depend on the processor. No reference counts (`_nrt`), whose atomic
# updates make threads wait for each other; so compiled code cannot allocate arrays.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
COMPILERS = (__file__, callees.__file__, whole_stores.__file__)

# Casts for compiled code. An unsigned index spares the test for a negative one.
single: Callable[[Any], Any] = np.float32
unsigned: Callable[[Any], Any] = np.uint32


def kernel(function: Callable, without: frozenset = frozenset(), **replacements: Callable) -> Any:
    """Compile `function`, with the plain functions defined before it that it calls, and keep it on disk.

    `replacements` stand in for functions that it calls by those names. Those that it is to be `without`
    are not compiled, and it must not come to call them.
    """
    rebuilt = narrowed(function, False, without, **replacements)
    # Numba notices a change to the kernel's own file only, so the kernel's name covers all else that it uses.
    sources = b"".join(sorted(_sources(rebuilt) | set(map(_read, COMPILERS))))
    variant = "".join(f"_{replacement.__name__}" for replacement in replacements.values())
    if without:
        variant += "_plain"
    rebuilt.__qualname__ += f"{variant}_{hashlib.sha256(sources).hexdigest()[:12]}"
    return keep_on_disk(numba.njit(rebuilt, **OPTIONS, pipeline_class=whole_stores.KernelCompiler))


def checked_kernel(function: Callable, **replacements: Callable) -> Any:
    """A kernel around a user's code: its indices are checked, and nothing is kept on disk."""
    return numba.njit(narrowed(function, True, **replacements), **OPTIONS)


def narrowed(
    function: Any, checked: bool = False, without: frozenset = frozenset(), /, **replacements: Callable
) -> FunctionType:
    """A copy that calls compiled functions, with float32 literals: one double would halve a vector's lanes."""
    code, names = function.__code__, dict(function.__globals__) | replacements
    for name in names.keys() & code.co_names:
        value = names[name]
        if not _is_callee(value, function):
            names[name] = _in_single(value)
        elif value in without:
            names[name] = callee(_left_out, checked, frozenset())
        else:
            names[name] = callee(value, checked, without and without & _called_by(value))
    code = code.replace(co_consts=tuple(map(_in_single, code.co_consts)))
    return FunctionType(code, names, function.__name__, function.__defaults__, function.__closure__)


@cache
def callee(function: Callable, checked: bool, without: frozenset) -> Any:
    """One that returns a value is inlined, so that the loop around its call can become vector code."""
    inline = function.__annotations__.get("return", float) is not None
    options: dict[str, Any] = {
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "forceinline": inline,
        "boundscheck": checked,
        "pipeline_class": Compiler if checked else callees.CalleeCompiler,  # a user's code may print or raise
    }
    return numba.njit(narrowed(function, checked, without), **OPTIONS, **options)


def _left_out(*arguments: Any) -> None:
    raise AssertionError("this form of the kernel lacks a function that it needs")


def _is_callee(value: object, caller: Callable) -> bool:
    return isinstance(value, FunctionType) and value is not caller and not _known_to_numba(value)


@cache
def _called_by(function: Any) -> frozenset:
    """Directly or not. Forms of a kernel share each function that calls none of those that they differ in."""
    used = map(function.__globals__.get, function.__code__.co_names)
    direct = frozenset(value for value in used if _is_callee(value, function))
    return direct.union(*map(_called_by, direct))


@cache
def _sources(function: Any) -> frozenset[bytes]:
    """Its file and those of the functions that it calls, and the numbers that they take from any other."""
    code = function.__code__
    used = {name: function.__globals__.get(name) for name in code.co_names}
    numbers = {name: value for name, value in used.items() if isinstance(value, int | np.number)}
    compiled = [value.py_func for value in used.values() if isinstance(value, Dispatcher)]
    return frozenset([_read(code.co_filename), repr(numbers).encode()]).union(*map(_sources, compiled))


@cache
def _read(file: str) -> bytes:
    return Path(file).read_bytes()


def _known_to_numba(function: Callable) -> bool:
    return (function.__module__ or "").partition(".")[0] in ("numba", "numpy")


def _in_single(value: object) -> object:
    if isinstance(value, tuple) and type(value) is tuple:
        return tuple(map(_in_single, value))
    return np.float32(value) if type(value) is float else value
