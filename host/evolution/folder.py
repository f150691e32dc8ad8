"""Claiming a folder for a long job, so that no result is overwritten and no two processes share it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from protocol.errors import InputError


@contextmanager
def claim(folder: Path, marker: str, what: str, resume: bool) -> Iterator[None]:
    """The folder must be empty or, to resume, hold the `marker` file that a job of this kind writes first."""
    _check(folder, marker, what, resume=True)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another process is writing this {what}; wait, or choose another --out"
        ) from None
    try:
        _check(folder, marker, what, resume)
        yield
    finally:
        lock.release()


def first_difference(old: Any, new: Any, key: str = "") -> str | None:
    """Where two nests of plain data first differ, as `KEY = OLD, not NEW`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        found = (first_difference(old.get(name), new.get(name), f"{key}.{name}") for name in {**old, **new})
        return next(filter(None, found), None)
    return None if old == new else f"{key.lstrip('.')} = {str(old)[:60]}, not {str(new)[:60]}"


def _check(folder: Path, marker: str, what: str, resume: bool) -> None:
    if (folder / marker).is_file():
        if not resume:
            raise InputError(
                f"{folder} already holds a {what}; add --resume to carry on, or choose another --out"
            )
    elif folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
        raise InputError(f"{folder} exists and is neither empty nor a {what}; choose another --out")
