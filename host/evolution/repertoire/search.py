"""Breeds from an archive that is spread over routes and traits, and scores its lucky entries again."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from host.behavior.observer import Observer
from host.behavior.profiles import Profiles
from host.evolution.experiment import Experiment
from host.evolution.genomes import Genomes
from host.evolution.repertoire.archive import FAR, Entries, novelties, quality, spread_out
from host.evolution.repertoire.mirror import Mirror
from host.evolution.scoring import Request, Scores, noise_seeds
from host.evolution.search import Told
from host.evolution.variation import offspring
from worlds.free_space import FreeSpace

ACTIVE = 50  # entries that breed and are scored again
KEPT = 30  # places that only verified entries compete for
VERIFIED = 3  # scorings
CANDIDATES = 40
RESCORED = 0.2  # of a generation
NEWCOMERS = 100  # the most that are compared with each other; a larger brood is sifted first
OBSERVED_AT_ONCE = 200
FOUNDER_SCALE = 3.0  # a Khepera drives straight and turns sharply only on large weights
STEPS = (0.3, 1.0, 2.0, 4.0)  # times breeding.weight_step; each child draws one
SPARSE, SPARSE_SHARE, SPARSE_STEP = 0.3, 0.15, 6.0  # some children move a few weights far instead
GROWTH = 4.0  # times the rates of new links and nodes
MATING = 0.4  # times the rate of crossover
MIRRORED = 0.08
ELITE = 0.0


class Repertoire:
    def __init__(self, experiment: Experiment, founders: Genomes) -> None:
        self.experiment = experiment
        self.observer, self.mirror = Observer(experiment.setup), Mirror(experiment.setup)
        self.space = FreeSpace(experiment.world, experiment.robot)
        rates, scale = experiment.breeding, 1.0 if experiment.start_from else FOUNDER_SCALE
        growth = {"add_link": GROWTH * rates.add_link, "add_node": GROWTH * rates.add_node}
        self.rates = rates.model_copy(update=growth | {"mutate_weights": 0.0})
        self.brood = self._with_weights(founders, founders.weights * scale)
        self.again = np.zeros(0, np.int64)  # the entries that this generation scores again
        self.archive: Entries | None = None  # the active entries first, in the order that they were picked
        self.worth = np.zeros(0)  # of each active entry
        self.generation = 0

    def ask(self, rng: Generator) -> Request:
        asked = self.brood
        if self.archive:
            population = self.experiment.population
            doubt = self.worth / self.archive.scorings[: len(self.worth)]
            self.again = np.argsort(-doubt, kind="stable")[: round(population * RESCORED)]
            self.brood = self._children(self.archive.genomes, population - len(self.again), rng)
            asked = Genomes.join([self.archive.genomes.take(self.again), self.brood])
        starts = self._starts(rng)
        recorded, observer = np.ones(len(starts), bool), self.observer
        seeds = noise_seeds(len(starts), rng)
        return Request(asked.networks(), starts, seeds, recorded, observer.columns, every=observer.every)

    def tell(self, scores: Scores, rng: Generator) -> Told:
        fitness, profiles, old = scores.mean(), self._profiles(scores), np.arange(len(self.again))
        new = np.arange(len(old), len(fitness))
        entries = Entries(self.brood, fitness[new], np.ones(len(new), np.int64), profiles.take(new))
        if self.archive:
            entries = self.archive.rescored(self.again, fitness[old], profiles.take(old)).joined(entries)
        finite = np.sort(entries.fitness[np.isfinite(entries.fitness)])
        floor = min(0.0, finite[len(finite) // 4]) if len(finite) else 0.0
        species = self._select(entries, quality(entries.standing(floor)), len(entries) - len(new))
        self.generation += 1
        assert self.archive
        return Told(fitness, species, self.archive.genomes.take([0]))

    def candidates(self) -> tuple[Genomes, np.ndarray]:
        assert self.archive
        rows = np.arange(min(CANDIDATES, self.experiment.population, len(self.archive)))
        return self.archive.genomes.take(rows), rows

    def state(self) -> dict[str, Any]:
        assert self.archive
        archive = vars(self.archive) | {"profiles": vars(self.archive.profiles)}
        return {"archive": archive, "worth": self.worth, "generation": self.generation}

    def restore(self, state: dict[str, Any]) -> None:
        self.archive = Entries(**state["archive"] | {"profiles": Profiles(**state["archive"]["profiles"])})
        self.worth, self.generation = state["worth"], state["generation"]

    def _starts(self, rng: Generator) -> np.ndarray:
        """As many episodes as the paper's methods run. Half take turns at the task's starts; the rest are new."""
        own, epochs = self.experiment.setup.epoch_starts, self.experiment.task.epochs
        count = (epochs + 1) // 2
        turn = (self.generation * count + np.arange(count)) % epochs
        return np.concatenate([own[turn], self.space.random_starts(epochs + 1 - count, rng)])

    def _profiles(self, scores: Scores) -> Profiles:
        networks, trials = scores.fitness.shape
        batches = []
        for first in range(0, networks, OBSERVED_AT_ONCE):
            samples = {
                name: column[first : first + OBSERVED_AT_ONCE].reshape(-1, column.shape[2])
                for name, column in scores.samples.items()
            }
            batches.append(Profiles.of(self.observer.observe(samples), trials))
        return Profiles.join(batches)

    def _select(self, entries: Entries, qualities: np.ndarray, known: int) -> int:
        """Renews the archive, and returns the number of distinct routes in it."""
        rows = _sifted(entries.profiles, qualities, known)
        profiles, qualities = entries.profiles.take(rows), qualities[rows]
        apart = novelties(profiles, profiles)
        active, novelty = spread_out(apart, qualities, ACTIVE)
        # A lucky newcomer may crowd a verified entry out of breeding, but not out of the archive.
        verified = np.flatnonzero(entries.scorings[rows] >= VERIFIED)
        kept = verified[spread_out(apart[np.ix_(verified, verified)], qualities[verified], KEPT)[0]]
        self.archive = entries.take(rows[list(dict.fromkeys([*active.tolist(), *kept.tolist()]))])
        self.worth = novelty * qualities[active]
        return int((novelty >= 1).sum())

    def _children(self, pool: Genomes, count: int, rng: Generator) -> Genomes:
        chances = self.worth.cumsum()
        first, mates = chances.searchsorted(rng.random((2, count)) * chances[-1])
        first[: int(count * ELITE)] = 0
        mated, sparse, mirrored = rng.random((3, count)) < [
            [MATING * self.rates.crossover],
            [SPARSE],
            [MIRRORED],
        ]
        second = np.where(mated & ~mirrored, mates, first)
        children = offspring(pool, first, second, self.rates, self.experiment.layout, rng)
        steps = (
            np.where(sparse, SPARSE_STEP, np.array(STEPS)[rng.integers(len(STEPS), size=count)]) * ~mirrored
        )
        move, luck = rng.random((2, len(children.weights)))
        moved = ~sparse[children.owners] | (luck < SPARSE_SHARE)
        moves = (2 * move - 1) * self.rates.weight_step * steps[children.owners] * moved
        return self.mirror.of(self._with_weights(children, children.weights + moves), mirrored)

    def _with_weights(self, genomes: Genomes, weights: np.ndarray) -> Genomes:
        limit = self.rates.weight_limit
        return replace(genomes, weights=weights.clip(-limit, limit).astype(np.float32))


def _sifted(profiles: Profiles, qualities: np.ndarray, known: int) -> np.ndarray:
    """The first `known` rows, and the newcomers that add most to the better ones among those."""
    old, new = np.arange(known), np.arange(known, len(qualities))
    if len(new) > NEWCOMERS:
        apart = novelties(profiles.take(new), profiles.take(old))
        novelty = apart.min(axis=1, initial=FAR, where=qualities[old] > qualities[new, None])
        new = new[np.argsort(-novelty * qualities[new], kind="stable")[:NEWCOMERS]]
    return np.concatenate([old, new])
