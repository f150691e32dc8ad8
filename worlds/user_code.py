"""Loading a user's function. Call this only for a name that the user's own experiment or command gave."""

import inspect
import os
import runpy
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pydantic import BeforeValidator

from protocol.errors import InputError
from worlds.descriptions import unknown


def is_reference(name: str) -> bool:
    return ".py" in name


def one_of_or_own(what: str, known: Iterable[str]) -> BeforeValidator:
    """Annotates a field that takes one of the `known` words, or the user's `file.py:function`."""

    def check(name: object) -> object:
        if is_reference(str(name)):
            return name
        spellings = {word.replace("_", "-"): word for word in known}
        if word := spellings.get(str(name).strip().lower().replace("_", "-")):
            return word
        raise ValueError(f"{unknown(what, name, known)} (or give your own as FILE.py:FUNCTION)")

    return BeforeValidator(check)


def located(name: Any, folder: Path) -> Any:
    """A reference as it is seen from outside the `folder` that it was written in. Anything else stays as it is."""
    if isinstance(name, str) and is_reference(name):
        return (folder / os.path.expanduser(name)).as_posix()
    return name


def load_function(reference: str) -> Callable:
    """The function that `file.py:function` names."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"{reference}: name a function as FILE.py:FUNCTION")
    if not Path(file).is_file():
        raise InputError(f"{file}: no such file")
    try:
        names = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        raise InputError(describe_failure(error, file)) from None
    functions = {key: value for key, value in names.items() if inspect.isfunction(value)}
    if name not in functions:
        raise InputError(f"{file}: {unknown('function', name, functions)}")
    return functions[name]


def describe_failure(error: BaseException, file: str) -> str:
    """One line that says what went wrong, and where in the user's `file`."""
    if isinstance(error, SyntaxError):
        return f"{file}, line {error.lineno}: {error.msg}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else file
    return f"{place}: {type(error).__name__}: {error}"
