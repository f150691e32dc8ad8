"""The controllers that the repertoire search keeps, with all that their trials have shown so far."""

from dataclasses import dataclass

import numpy as np

from ethobot.host.behavior.profiles import ROUTE_MARGIN, UNDECIDED, Profiles, route_gaps, shape_gaps
from ethobot.host.evolution.genomes import Genomes

FAR = 3.0  # route margins; to be further from the rest than this is worth no more
COPY = 0.05  # with no more novelty than this, an entry is not worth its place
SAME_TRAITS = (
    0.5  # what a gap is worth between controllers that share every trait, unless the search is broad
)
GOOD_ENOUGH = 0.72  # of the best fitness; below it quality falls steeply
LUCK = 0.05  # the share of one scoring that is put down to luck, unless the search is broad
SHAPE = 0.3  # what a gap in shape counts in a broad search, beside one in route


@dataclass(frozen=True)
class Entries:
    genomes: Genomes
    fitness: np.ndarray  # the mean of all its scorings
    scorings: np.ndarray
    profiles: Profiles

    def __len__(self) -> int:
        return len(self.fitness)

    def take(self, rows: np.ndarray) -> "Entries":
        return Entries(
            self.genomes.take(rows), self.fitness[rows], self.scorings[rows], self.profiles.take(rows)
        )

    def joined(self, others: "Entries") -> "Entries":
        return Entries(
            Genomes.join([self.genomes, others.genomes]),
            np.concatenate([self.fitness, others.fitness]),
            np.concatenate([self.scorings, others.scorings]),
            Profiles.join([self.profiles, others.profiles]),
        )

    def rescored(self, rows: np.ndarray, fitness: np.ndarray, profiles: Profiles) -> "Entries":
        means, scorings = self.fitness.copy(), self.scorings.copy()
        means[rows] = (means[rows] * scorings[rows] + fitness) / (scorings[rows] + 1)
        scorings[rows] += 1
        return Entries(self.genomes, means, scorings, self.profiles.pooled(rows, profiles))

    def relative_fitness(self, idle: float, broad: bool) -> np.ndarray:
        """Fitness less luck, as a share of the best. It counts from `idle`, or the lower quartile if that is less."""
        finite = np.sort(self.fitness[np.isfinite(self.fitness)])
        floor = min(idle, finite[len(finite) // 4]) if len(finite) else idle
        above = np.maximum(self.fitness - floor, 0) * (1 - (0 if broad else LUCK) / self.scorings) + 1e-12
        return above / above.max()


def quality(relative_fitness: np.ndarray, broad: bool) -> np.ndarray:
    """The relative fitness, or its fourth root in a `broad` search, times the twelfth power of any shortfall.

    Products and square roots round alike on every processor.
    """
    shortfall = np.minimum(relative_fitness / GOOD_ENOUGH, 1)
    cube = shortfall * shortfall * shortfall
    return (np.sqrt(np.sqrt(relative_fitness)) if broad else relative_fitness) * np.square(np.square(cube))


def novelties(a: Profiles, b: Profiles, broad: bool) -> np.ndarray:
    """[a, b]: how much one adds to a repertoire that has the other. From about 1 the judge counts both."""
    shapes = SHAPE * shape_gaps(a, b).clip(0) if broad else 0
    gaps = ((route_gaps(a, b) + shapes) / ROUTE_MARGIN).clip(0, FAR)
    if broad:
        return gaps
    ours, theirs = a.labels().T[:, :, None], b.labels().T[:, None]
    differ = ((ours != theirs) & (ours != UNDECIDED) & (theirs != UNDECIDED)).any(axis=0)
    return gaps * np.where(differ, 1, SAME_TRAITS)


def spread_out(apart: np.ndarray, qualities: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pick the best, then again and again the one with most quality times novelty. Gives rows and novelties."""
    nearest = np.full(len(qualities), FAR)
    rows: list[int] = []
    found = []
    while len(rows) < count and (open_rows := nearest > COPY).any():
        row = int(np.where(open_rows, nearest * qualities, -1).argmax())
        rows.append(row)
        found.append(nearest[row])
        np.minimum(nearest, apart[row], out=nearest)
        nearest[row] = 0
    return np.array(rows, np.int64), np.array(found)
