"""Reading descriptions: TOML files, built in or the user's, checked against a model."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from protocol.errors import InputError

MAX_FILE_BYTES = 16_000_000
MAX_BASES = 8

Name = Annotated[str, Field(min_length=1, max_length=100)]
Lowercase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Source = str | Path | Mapping[str, Any]


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a mistyped name, with the nearest valid spelling or else all of them."""
    known = list(known)
    close = difflib.get_close_matches(str(name).lower(), known, n=1)
    hint = f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(known)}"
    return f"unknown {what} `{name}`; {hint}"


def one_of(what: str, known: Iterable[str]) -> BeforeValidator:
    """Annotates a field that takes one of the `known` words, in any letter case."""

    def check(value: object) -> str:
        word = str(value).strip().lower()
        if word not in known:
            raise ValueError(unknown(what, value, known))
        return word

    return BeforeValidator(check)


class Table(BaseModel):
    """A TOML table whose keys are known, in any letter case."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        fields = plain_keys(fields)
        for key in fields:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return fields

    @classmethod
    def checked(cls, fields: Mapping[str, Any], origin: object) -> Self:
        """Validate, and name `origin` and the key in any error."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problems = [f"{origin}: {_explain(problem)}" for problem in error.errors()[:5]]
            raise InputError("\n".join(problems)) from None

    def plain(self) -> dict[str, Any]:
        """Every setting, defaults included, as data for TOML or msgpack."""
        return self.model_dump(mode="json", exclude_none=True)


class Description(Table):
    """A table that is a file of its own. Its `base` key may name another description to start from."""

    kind: ClassVar[str]
    builtin_folder: ClassVar[Path]

    name: Name = "unnamed"
    about: str = ""

    @classmethod
    def builtin_names(cls) -> list[str]:
        return sorted(path.stem for path in cls.builtin_folder.glob("*.toml"))

    @classmethod
    def load(cls, source: "Source | Self", folder: Path = Path()) -> Self:
        """From a built-in name, a file (relative to `folder`) or a table."""
        if isinstance(source, Description):
            return source
        return cls.checked(cls.read(source, folder), cls.origin(source, folder))

    @classmethod
    def origin(cls, source: Source, folder: Path = Path()) -> str:
        """How messages refer to a source."""
        if isinstance(source, Mapping):
            return cls.origin(source["base"], folder) if "base" in source else cls.kind
        path = cls.locate(source, folder)
        return f"{cls.kind} {path.stem}" if path.parent == cls.builtin_folder else str(path)

    @classmethod
    def read(cls, source: Source, folder: Path = Path(), depth: int = 0) -> dict[str, Any]:
        """The unchecked fields of a source, with those of its `base` merged in."""
        if depth > MAX_BASES:
            raise InputError(f"{cls.origin(source, folder)}: `base` goes round in a circle; remove one")
        if isinstance(source, Mapping):
            fields = cls.anchored(plain_keys(source), folder)
        else:
            path = cls.locate(source, folder)
            folder = path.parent
            fields = cls.anchored({"name": path.stem} | read_toml(path), folder)
        base = fields.pop("base", None)
        return fields if base is None else merge(cls.read(str(base), folder, depth + 1), fields)

    @classmethod
    def anchored(cls, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        """Where a description names other files, resolve them against the `folder` that it lies in."""
        return fields

    @classmethod
    def locate(cls, source: str | Path, folder: Path = Path()) -> Path:
        names = cls.builtin_names()
        if isinstance(source, str) and source.strip().lower() in names:
            return cls.builtin_folder / f"{source.strip().lower()}.toml"
        path = folder / Path(source).expanduser()
        if path.is_file():
            return path
        if path.suffix or len(Path(source).parts) > 1:
            raise InputError(f"{path}: no such {cls.kind} file; built in are {', '.join(names)}")
        raise InputError(unknown(cls.kind, source, names + [file.name for file in folder.glob("*.toml")]))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        return plain_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def plain_keys(fields: Mapping[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in fields.items():
        spelling = str(key).lower().replace("-", "_")
        if spelling in plain:
            raise ValueError(f"the key `{spelling}` is given twice; keep one")
        plain[spelling] = value
    return plain


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied; tables merge key by key."""
    merged = plain_keys(base)
    for key, value in plain_keys(changes).items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def _explain(problem: ErrorDetails) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        reason = "missing; add it"
    else:
        reason = f"{problem['msg'][0].lower()}{problem['msg'][1:]} (got {str(problem['input'])[:60]})"
    return f"{key}: {reason}" if key else reason
