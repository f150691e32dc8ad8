"""The places that a search has reached, and a controller that leads to each of the rare ones."""

import math
from dataclasses import dataclass

import numpy as np

from ethobot.host.evolution.genomes import Genomes
from ethobot.worlds.setup import Setup

SIDE = 0.625  # of a cell, in diameters
MOST_CELLS = 4000  # a larger world has larger cells
RANKED = 4  # the fittest guide breeds (1 + RANKED) squared times as much as the least fit
SOONEST = 0.2  # the share of children whose guide got somewhere soonest
NEVER = 2**31  # samples
LANDMARKS = 200  # random places, which show how much of the world has been reached


class Cells:
    """A grid over the world."""

    def __init__(self, setup: Setup) -> None:
        self._side = max(SIDE * setup.robot.diameter, math.sqrt(math.prod(setup.world.size) / MOST_CELLS))
        self._columns, self._rows = (int(length / self._side) + 1 for length in setup.world.size)
        self.count = self._columns * self._rows
        x, y, _ = setup.free_space.random_starts(LANDMARKS, np.random.default_rng(0)).T
        self.landmarks = self.at(x, y)

    def at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        column, row = ((meters / self._side).astype(np.int32) for meters in (x, y))
        return column.clip(0, self._columns - 1) * self._rows + row.clip(0, self._rows - 1)


def first_arrivals(paths: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell: the first sample at which one of `paths` is in it, or NEVER, and the first row that is."""
    count = len(paths)
    rows = np.arange(count).reshape(count, *[1] * (paths.ndim - 1))
    arrivals = np.full(cells, NEVER * count)  # the sample and then the row, as one number
    np.minimum.at(
        arrivals,
        paths.ravel(),
        np.broadcast_to(np.arange(paths.shape[-1]) * count + rows, paths.shape).ravel(),
    )
    return np.divmod(arrivals, count)


@dataclass(frozen=True)
class Places:
    """A cell has up to two guides: the latest controller for which it was the rarest on its path, and the one
    that got there soonest, which has most time left to go further.
    """

    visits: np.ndarray  # [cells]: how many controllers have been there, or were bred to get there
    soonest: np.ndarray  # [cells]: in samples
    guides: Genomes
    slots: np.ndarray  # [guides]: twice its cell, plus 1 if it is the soonest there
    fitness: np.ndarray  # [guides]

    @staticmethod
    def unvisited(cells: int, like: Genomes) -> "Places":
        return Places(
            np.zeros(cells), np.full(cells, NEVER), like.take([]), np.zeros(0, np.int64), np.zeros(0)
        )

    def after(self, genomes: Genomes, fitness: np.ndarray, paths: np.ndarray, explorers: float) -> "Places":
        """`paths` are cells, shape (genomes, episodes, samples). `explorers` of them were bred from the guides."""
        count, cells = len(paths), len(self.visits)
        passed = np.sort(paths.reshape(count, -1))
        visits = self.visits + np.bincount(passed[np.diff(passed, prepend=-1) > 0], minlength=cells)
        if len(self.slots):  # or a guide whose children never get back to its cell would breed for ever
            visits += np.bincount(self.slots // 2, explorers * self.priorities(), cells)
        rarest = passed[np.arange(count), visits[passed].argmin(axis=1)]

        samples, firsts = first_arrivals(paths, cells)
        sooner = np.flatnonzero((samples < NEVER) & (samples <= self.soonest))

        rows = np.concatenate([np.arange(count), firsts[sooner], count + np.arange(len(self.slots))])
        slots, latest = np.unique(np.concatenate([2 * rarest, 2 * sooner + 1, self.slots]), return_index=True)
        guides = Genomes.join([genomes, self.guides]).take(rows[latest])
        fitness = np.concatenate([fitness, self.fitness])[rows[latest]]
        return Places(visits, np.minimum(samples, self.soonest), guides, slots, fitness)

    def priorities(self) -> np.ndarray:
        """Each guide's share of the children. Fitness counts among the latest, which have most."""
        visits, is_soonest = self.visits[self.slots // 2], self.slots % 2
        ranks = 1 + np.sort(self.fitness).searchsorted(self.fitness, "right") / len(self.fitness) * RANKED
        weights = np.where(is_soonest, 1 / np.sqrt(visits), ranks * ranks / visits)
        return (
            weights
            / np.bincount(is_soonest, weights)[is_soonest]
            * np.where(is_soonest, SOONEST, 1 - SOONEST)
        )
