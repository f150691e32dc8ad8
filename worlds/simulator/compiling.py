"""Compiling plain Python functions to single-precision machine code that is the same on every processor."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import event

# No fastmath, which would make results depend on the processor. No reference counts (`_nrt`), whose atomic
# updates make threads wait for each other; so compiled code cannot allocate arrays.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable, **replacements: Callable) -> Any:
    """Compile `function`, with every plain function that it calls, and keep the result on disk.

    Float literals become float32, since a single double would widen a whole expression and halve its lanes.
    `replacements` stand in for functions that it calls by those names.
    """
    files: set[str] = set()
    narrowed = _narrowed(function, files, replacements, checked=False)
    # Numba notices a change to the kernel's own file only, so its name covers the others.
    sources = b"".join(sorted(Path(file).read_bytes() for file in files | {__file__}))
    variant = "".join(f"_{replacement.__name__}" for replacement in replacements.values())
    narrowed.__qualname__ += f"{variant}_{hashlib.sha256(sources).hexdigest()[:12]}"
    return numba.njit(narrowed, cache=True, **OPTIONS)


def checked_kernel(function: Callable, **replacements: Callable) -> Any:
    """A kernel around a user's code: its indices are checked, and nothing is kept on disk."""
    return numba.njit(_narrowed(function, set(), replacements, checked=True), **OPTIONS)


def _narrowed(
    function: Any, files: set[str], replacements: dict[str, Callable], checked: bool
) -> FunctionType:
    code = function.__code__
    files.add(code.co_filename)
    names = dict(function.__globals__)
    for name in names.keys() & code.co_names:
        value = replacements.get(name, names[name])
        if isinstance(value, FunctionType) and value is not function and not _known_to_numba(value):
            names[name], callee_files = _callee(value, checked)
            files |= callee_files
        else:
            names[name] = _single(value)
    code = code.replace(co_consts=tuple(map(_single, code.co_consts)))
    return FunctionType(code, names, function.__name__, function.__defaults__, function.__closure__)


@cache
def _callee(function: Callable, checked: bool) -> tuple[Any, set[str]]:
    files: set[str] = set()
    narrowed = _narrowed(function, files, {}, checked)
    is_phase = (
        "block" in narrowed.__code__.co_varnames[:1] and function.__annotations__.get("return", 0) is None
    )
    options = OPTIONS | {
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "forceinline": not is_phase,
        "boundscheck": checked,
    }
    return numba.njit(narrowed, **options), files


def _known_to_numba(function: Callable) -> bool:
    return (function.__module__ or "").partition(".")[0] in ("numba", "numpy")


def _single(value: object) -> object:
    if isinstance(value, tuple) and type(value) is tuple:
        return tuple(map(_single, value))
    return np.float32(value) if type(value) is float else value


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].stats.cache_path:
            logging.getLogger("ethobot").info(
                "Compiling the simulator for this processor; this happens once."
            )
            self.said = True

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
