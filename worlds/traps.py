"""Unseen test worlds: `traps-N` is a 1 m square with a pocket, a wedge and a chamber, laid out from the seed N."""

import math
import re
from random import Random
from typing import Any

Point = tuple[float, float]

NAME = re.compile(r"traps-(\d{1,9})")
SIDES = 4  # a trap stands against one of the outer walls, or else in the middle
CORNERS = ((0.13, 0.13), (0.87, 0.13), (0.87, 0.87), (0.13, 0.87))


def generated_world(name: object) -> dict[str, Any] | None:
    """The fields of the world of this name, or None if the name is not of the form `traps-N`."""
    match = NAME.fullmatch(name.strip().lower()) if isinstance(name, str) else None
    return trap_world(int(match[1])) if match else None


def trap_world(seed: int) -> dict[str, Any]:
    rng = Random(seed)  # only its random() is promised to stay the same in later Pythons
    *places, spare = sorted(range(SIDES + 1), key=lambda _: rng.random())[:4]
    outlines = _pocket(rng), _wedge(rng), _chamber(rng)
    middle = (0.0, 0.0) if spare == SIDES else (rng.uniform(-0.1, 0.1), rng.uniform(-0.5, -0.36))
    return {
        "name": f"traps-{seed}",
        "about": "A generated test world with three traps",
        "size": [1.0, 1.0],
        "walls": [_placed(outline, place, rng) for outline, place in zip(outlines, places, strict=True)],
        "circles": [{"center": _turned(middle, spare * 90), "radius": round(rng.uniform(0.05, 0.09), 3)}],
        "starts": [[0.125, 0.875, -45], *([x, y, round(rng.uniform(-180, 180))] for x, y in CORNERS)],
    }


def _pocket(rng: Random) -> list[Point]:
    """Each outline opens toward +x, and its first side lies along y = 0."""
    length, width = rng.uniform(0.15, 0.25), rng.uniform(0.085, 0.13)
    return [(length, 0), (0, 0), (0, width), (length, width)]


def _wedge(rng: Random) -> list[Point]:
    length, width = rng.uniform(0.22, 0.28), rng.uniform(0.13, 0.19)
    return [(length, 0), (0, 0), (length, width)]


def _chamber(rng: Random) -> list[Point]:
    """Its lip slants inward, so the way in is easier to find than the way out."""
    length, width, mouth = rng.uniform(0.2, 0.26), rng.uniform(0.17, 0.21), rng.uniform(0.085, 0.11)
    return [(length, 0), (0, 0), (0, width), (length, width), (length - rng.uniform(0.03, 0.07), mouth)]


def _placed(outline: list[Point], place: int, rng: Random) -> list[Point]:
    length, width = (max(axis) for axis in zip(*outline, strict=True))
    facing = 1 if rng.random() < 0.5 else -1
    if place == SIDES:
        degrees = rng.uniform(0, 360)
        return [_turned((facing * (x - length / 2), y - width / 2), degrees) for x, y in outline]
    along = rng.uniform(-0.06, 0.06)
    return [_turned((along + facing * (x - length / 2), y - 0.5), place * 90) for x, y in outline[1:]]


def _turned(point: Point, degrees: float) -> Point:
    """From the world's middle to its frame, in whole millimeters, which every processor agrees on."""
    (x, y), cos, sin = point, math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return abs(round(0.5 + x * cos - y * sin, 3)), abs(round(0.5 + x * sin + y * cos, 3))
