"""The method `repertoire` with a descriptor. It breeds from the cells that few controllers land in."""

import numpy as np
from numpy.random import Generator

from ethobot.host.evolution.genomes import within_one
from ethobot.host.evolution.grid.search import GridSearch
from ethobot.host.evolution.repertoire.breeding import drawn

STEPS = np.array([0.005, 0.02, 0.07, 0.25])  # the most that a coordinate moves; each child draws one
SPARSE, SPARSE_SHARE, SPARSE_STEP = 0.5, 0.08, 5.0  # some children move a few coordinates far instead
MATED, LINE = 0.7, 0.7  # some also move along the line to a mate, by up to this share of it
MATES = 40  # are drawn, and the one with the nearest descriptor is taken
ANYWHERE = 0.4  # of the parents are drawn from all cells alike, to make them fitter
REGION = 5  # cells along a side


class RareCells(GridSearch):
    def propose(self, rng: Generator) -> np.ndarray:
        elites, count = self.elites, self.experiment.population
        if not len(elites):
            return self.founders
        rarity = self._rarity()
        parents = drawn((1 - ANYWHERE) * rarity / rarity.cumsum()[-1] + ANYWHERE / len(elites), count, rng)
        points = elites.points[parents]
        mated, sparse = rng.random((2, count, 1)) < np.reshape([MATED, SPARSE], (2, 1, 1))
        along = LINE * within_one(rng, count, 1) * mated
        moves = STEPS[rng.integers(len(STEPS), size=(count, 1))] * within_one(rng, *points.shape)
        moves *= np.where(sparse, SPARSE_STEP * (rng.random(points.shape) < SPARSE_SHARE), 1)
        return points + along * (elites.points[self._mates(parents, rng)] - points) + moves

    def _rarity(self) -> np.ndarray:
        """Of each elite's cell and of its region, since a rare cell in a known region leads nowhere new."""
        elites = self.elites
        regions = self.grid.cells(elites.descriptors, tuple(-(-side // REGION) for side in self.grid.shape))
        return 1 / (elites.hits * np.bincount(regions, elites.hits)[regions])

    def _mates(self, parents: np.ndarray, rng: Generator) -> np.ndarray:
        places = self.grid.shares(self.elites.descriptors)
        tried = rng.integers(len(places), size=(len(parents), MATES))
        nearest = np.square(places[tried] - places[parents, None]).sum(axis=2).argmin(axis=1)
        return tried[np.arange(len(parents)), nearest]
