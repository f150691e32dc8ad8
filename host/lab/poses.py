"""From a robot's raw log to where it went, and from there to its fitness and signature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from host.behavior.signatures import cell_numbers, signature
from worlds.fitness import Fitness
from worlds.scoring import score
from worlds.setup import Setup
from worlds.trial import Trial


@dataclass(frozen=True)
class Assessment:
    trial: Trial
    fitness: float
    signature: list[int]


def assess(
    trial: Trial, setup: Setup, start: Sequence[float] | np.ndarray, fitness: Fitness | None = None
) -> Assessment:
    """`trial` is as a robot logged it, with poses by dead reckoning from `start`."""
    trial = with_motion(trial, setup)
    return Assessment(trial, score(trial, setup, fitness), cell_numbers(signature(trial, setup.world)))


def with_motion(trial: Trial, setup: Setup) -> Trial:
    """Adds `speed` and `blocked`. Wheels turn on against a wall, so only a stall sensor shows a block."""
    heading = np.unwrap(trial["theta"])
    midway = (heading[1:] + heading[:-1]) / 2
    forward = np.diff(trial["x"]) * np.cos(midway) + np.diff(trial["y"]) * np.sin(midway)
    speed = forward / np.maximum(np.diff(trial["t"]), 1e-3) / setup.robot.top_speed
    blocked = np.zeros(len(trial))
    for sensor in setup.sensors:
        if sensor.kind == "stall":
            blocked[:-1] = np.maximum(blocked[:-1], trial[sensor.name][1:] > 0.5)
    return trial.with_columns(speed=np.append(speed, speed[-1] if len(speed) else 0.0), blocked=blocked)
