"""Typed records as JSON files."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from host.files import write_atomically
from protocol.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)


def write_record(path: Path, record: BaseModel) -> None:
    write_atomically(path, record.model_dump_json(indent=2) + "\n")


def read_record(path: Path, kind: type[Stored]) -> Stored:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(
            f"{path}: cut short, changed or from a newer release; restore it from a copy"
        ) from None
