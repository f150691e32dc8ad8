"""Saving pictures and pages. Only one that ethobot made is ever replaced, since it can be made again."""

from pathlib import Path

from host.files import write_atomically
from protocol.errors import InputError

MAKER = "ethobot reports"  # in the metadata of everything that is saved here
OPENING_BYTES = 4096


def check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.exists():
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
        if opening and MAKER.encode() not in opening:
            raise InputError(f"{path} exists and ethobot did not draw it; choose another name or remove it")


def save(path: Path, content: bytes | str) -> Path:
    check_replaceable(path)
    write_atomically(path, content)
    return path
