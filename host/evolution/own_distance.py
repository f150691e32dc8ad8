"""NEAT with species by the user's own distance between two behaviors."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from host.behavior.distances import Distance
from host.behavior.signatures import cell_numbers
from host.evolution.experiment import Experiment
from host.evolution.genomes import Genomes
from host.evolution.neat import BehaviorNeat
from host.evolution.scoring import Scores
from protocol.errors import InputError
from worlds.user_code import describe_failure

OwnDistance = Callable[[Any, Any], float]
THRESHOLD = 0.5


class OwnDistanceNeat(BehaviorNeat):
    """`distance(newcomer, representative)` sees `signature`, a list of cells, and each of `columns`."""

    columns = ("x", "y", "cos", "sin", "left", "right", "speed", "nearest")

    def __init__(self, experiment: Experiment, founders: Genomes, distance: OwnDistance) -> None:
        super().__init__(experiment, founders)
        self.distance = distance

    def measure(self) -> tuple[Distance, float]:
        return self._distances, THRESHOLD

    def describe(self, scores: Scores) -> list[Any]:
        return [
            {"signature": cell_numbers(signature)}
            | {name: scores.samples[name][member, 0] for name in self.columns}
            for member, signature in enumerate(super().describe(scores))
        ]

    def _distances(self, newcomers: Sequence[Any], representative: Any) -> np.ndarray:
        elder = SimpleNamespace(**representative)
        return np.array([self._between(SimpleNamespace(**newcomer), elder) for newcomer in newcomers])

    def _between(self, newcomer: SimpleNamespace, representative: SimpleNamespace) -> float:
        try:
            distance = self.distance(newcomer, representative)
        except Exception as error:
            code = getattr(self.distance, "__code__", None)
            raise InputError(
                f"{describe_failure(error, code.co_filename if code else self.experiment.method)}\n"
                f"A distance takes two behaviors, each with signature, {', '.join(self.columns)}."
            ) from error
        if not isinstance(distance, Real | np.bool_) or math.isnan(distance):
            raise InputError(f"{self.experiment.method} returned {str(distance)[:60]}; return one number")
        return float(distance)
