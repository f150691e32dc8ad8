"""The columns of a trial file, as spreadsheets, trackers and TUM tools save them."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from protocol.errors import InputError
from worlds.trial import RESERVED_COLUMNS

MAX_FILE_BYTES = 1_000_000_000
MAX_LINE = 100_000
MAX_TITLE_LINES = 200
CELLS_AT_ONCE = 20_000
SEPARATORS = ",;\t| "
TUM_COLUMNS = "t x y z qx qy qz qw"
SYNONYMS = {"time": "t", "timestamp": "t", "tx": "x", "ty": "y", "yaw": "theta", "heading": "theta"}
NO_VALUE = {"", "na", "n/a", "#n/a", "null", "none", "-"}
GROUPING_MARKS = set(",.' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
NUMERIC = {*RESERVED_COLUMNS, *TUM_COLUMNS.split()} - {"pose_source"}
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
METERS = {"m": 1.0, "meters": 1.0, "metres": 1.0, "cm": 1e-2, "mm": 1e-3}
RADIANS = {"rad": 1.0, "radians": 1.0} | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)
UNITS = {"t": SECONDS, "x": METERS, "y": METERS, "theta": RADIANS}
NAME_AND_UNIT = re.compile(r"([a-z]+)(?: *[(\[] *(.+?) *[)\]]|[ _/]+(\S+))")


@dataclass(frozen=True)
class Column:
    name: str
    unit: str = ""

    @staticmethod
    def headed(cell: str) -> "Column":
        text = cell.strip().lower()
        if match := NAME_AND_UNIT.fullmatch(text):
            name = SYNONYMS.get(match[1], match[1])
            if name in UNITS and (match[2] or match[3] in UNITS[name]):
                return Column(name, match[2] or match[3])
        return Column(text)

    def parse(self, cells: list[str], lines: Sequence[int], decimal_mark: str) -> np.ndarray:
        """Numbers in our units, with NaN for an empty cell; text if the column is mostly not numbers."""
        if self.name == "pose_source":
            return np.array([cell.strip() for cell in cells], object)
        plain = _plain_numbers(cells, decimal_mark)
        try:
            numbers = np.array(plain, np.float64)
        except ValueError:
            read = {cell: _number(cell) for cell in set(plain)}
            numbers = np.array([read[cell] for cell in plain], np.float64)
            words = [row for row, cell in enumerate(plain) if read[cell] is None]
            if self.name not in NUMERIC and len(words) * 10 > np.isfinite(numbers).sum():
                return np.array([cell.strip() for cell in cells], object)
            if words:
                line, cell = lines[words[0]], cells[words[0]][:40]
                raise InputError(f"line {line}: `{self.name}` is `{cell}`; give a plain number") from None
        if self.unit and self.unit not in UNITS[self.name]:
            raise InputError(f"`{self.name}` is in `{self.unit}`; use {', '.join(UNITS[self.name])}")
        return numbers * UNITS[self.name][self.unit] if self.unit else numbers


def read_columns(path: Path, wanted: Collection[str] | None) -> dict[str, np.ndarray]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB; split it")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = iter(lambda: file.readline(MAX_LINE), "")
        top = list(islice(lines, MAX_TITLE_LINES))
        first, separator, columns = _find_header(top)
        chosen = [i for i, c in enumerate(columns) if c.name and (wanted is None or c.name in wanted)]
        parts: dict[str, list[np.ndarray]] = {columns[i].name: [np.empty(0)] for i in chosen}
        if len(parts) < len(chosen):
            names = [columns[i].name for i in chosen]
            raise InputError(f"two columns are named `{max(names, key=names.count)}`; rename one")
        mark = _decimal_mark([cell for line in top[first:] for cell in _cells(line, separator)])
        rows = _rows(chain(top[first:], lines), first, separator, len(columns))
        while chunk := list(islice(rows, 1 + CELLS_AT_ONCE // len(columns))):
            numbers, cells = zip(*chunk, strict=True)
            for i in chosen:
                parts[columns[i].name].append(columns[i].parse([row[i] for row in cells], numbers, mark))
    joined = {name: np.concatenate(part) for name, part in parts.items()}
    return {name: column.astype(str) if column.dtype == object else column for name, column in joined.items()}


def _find_header(top: list[str]) -> tuple[int, str, list[Column]]:
    """How many lines precede the rows, their separator, and the columns."""
    if any("\0" in line for line in top):
        raise InputError("not UTF-8 text; save it as CSV in UTF-8")
    for index, line in enumerate(top):
        for separator in SEPARATORS:
            columns = _with_synonyms([Column.headed(cell) for cell in _cells(line.lstrip("#% "), separator)])
            names = {column.name for column in columns}
            if len(names & set(UNITS)) >= 3 and not (separator == " " and re.search("[,;:]", line)):
                return index + 1, separator, columns
        if re.fullmatch(r"\s*(?:[-+.\deE]+\s+){7}[-+.\deE]+\s*", line):
            return index, " ", [Column(name) for name in TUM_COLUMNS.split()]
    raise InputError(
        "found no header with the columns t, x, y and theta, and no TUM row (time x y z qx qy qz qw); "
        "add or correct the header"
    )


def _with_synonyms(columns: list[Column]) -> list[Column]:
    """A synonym counts only where the proper name is absent, since a sensor may be called `heading`."""
    names = {column.name for column in columns}
    usable = {synonym: name for synonym, name in SYNONYMS.items() if name not in names}
    return [Column(usable.get(column.name, column.name), column.unit) for column in columns]


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.rstrip("\n").split(separator)


def _rows(lines: Iterator[str], skipped: int, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, skipped + 1):
        if line.startswith("#") or line.isspace():
            continue
        cells = _cells(line, separator)
        if len(cells) < width:
            if not line.endswith("\n"):
                continue  # the trial was cut in the middle of this row
            cells += [""] * (width - len(cells))
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"line {number} has {len(cells)} cells and the header {width}; "
                "with decimal commas, separate the cells by semicolons"
            )
        yield number, cells


def _decimal_mark(cells: list[str]) -> str:
    """1,234 alone is ambiguous, but a trial's first rows show which mark the file uses."""
    with_comma = [cell.strip() for cell in cells if re.fullmatch(r"[-+\d.\s]*,[-+\deE\s]+", cell)]
    sure = any(not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma)
    return "," if sure or (with_comma and not any("." in cell for cell in cells)) else "."


def _plain_numbers(cells: list[str], decimal_mark: str) -> list[str]:
    text = "\n".join(cells).replace("\N{MINUS SIGN}", "-")
    grouping = "".join(GROUPING_MARKS - {decimal_mark})
    if any(mark in text for mark in grouping):
        grouped = rf"(?<![\d.,])[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+(?!\d)"
        text = re.sub(grouped, lambda number: re.sub(r"\D", "", number[0]), text)
    return text.replace(decimal_mark, ".").split("\n")


def _number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return math.nan if cell.strip().lower() in NO_VALUE else None
