"""Breeds from an archive that is spread over routes and traits, and scores its lucky entries again."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ethobot.host.behavior.observer import Observer
from ethobot.host.behavior.profiles import Profiles
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes
from ethobot.host.evolution.repertoire.archive import FAR, Entries, novelties, quality, spread_out
from ethobot.host.evolution.repertoire.breeding import Breeder
from ethobot.host.evolution.repertoire.exploring import Exploring
from ethobot.host.evolution.scoring import Request, Scores, noise_seeds
from ethobot.host.evolution.search import Told
from ethobot.worlds.setup import Setup

ACTIVE = 50  # entries that breed and are scored again
KEPT = 30  # places that only verified entries compete for
VERIFIED = 3  # scorings
CANDIDATES = 60  # or the population, if that is less, since each costs fresh trials
MIRRORS = 1 / 3  # of a broad search's candidates are mirror images of its first
RESCORED = 0.2  # of a generation
NEWCOMERS = 100  # the most that are compared with each other; more offspring are filtered first
OBSERVED_AT_ONCE = 200
PRIORITIES = "worth"  # their key in a checkpoint
MOST_SAMPLES = 100_000_000  # a larger generation records fewer of its episodes, down to two


class Repertoire:
    def __init__(self, experiment: Experiment, founders: Genomes) -> None:
        self.experiment = experiment
        self.fixed_starts = experiment.setup.fixed_starts and not experiment.worlds
        explores = experiment.explore and not experiment.worlds  # a place means nothing in another world
        self.exploring = Exploring(experiment, founders) if explores else None
        # With no one way to find, another route is worth more than a little more fitness.
        self.broad = explores and not (
            self.fixed_starts or experiment.task.seeks_goal or experiment.task.success
        )
        self.observer, self.breeder = Observer(experiment.setup), Breeder(experiment, self.broad)
        as_given = experiment.start_from or self.fixed_starts  # one way is found by steering finely
        self.offspring = founders if as_given else self.breeder.scaled_founders(founders)
        self.repeated = np.zeros(0, np.int64)  # the entries that this generation scores again
        self.archive: Entries | None = None  # the active entries first, in the order that they were picked
        self.priorities = np.zeros(0)  # of each active entry as a parent: its quality times its novelty
        self.generation = 0
        self.idle = 0.0  # the fitness of standing still

    def ask(self, rng: Generator) -> Request:
        self._asked, setup = self.offspring, self.experiment.setup
        if self.archive:
            explorers = int(self.experiment.population * self.exploring.share) if self.exploring else 0
            population = self.experiment.population - explorers
            urgency = self.priorities / self.archive.scorings[: len(self.priorities)]
            self.repeated = np.argsort(-urgency, kind="stable")[: round(population * RESCORED)]
            self.offspring = self.breeder.children(
                self.archive.genomes, self.priorities, population - len(self.repeated), rng
            )
            if self.exploring and explorers:
                self.offspring = Genomes.join([self.offspring, self.exploring.explorers(explorers, rng)])
            self._asked = Genomes.join([self.archive.genomes.take(self.repeated), self.offspring])
        starts = setup.epoch_starts if self.fixed_starts else mixed_starts(setup, self.generation, rng)
        asked, observer = self._asked, self.observer
        columns = (*observer.columns, *(self.exploring.columns if self.exploring else ()))
        samples = len(asked) * len(columns) * -(-self.experiment.task.steps // observer.every)
        recorded = np.arange(len(starts))[::-1] < max(2, MOST_SAMPLES // samples)
        seeds = noise_seeds(len(starts), rng)
        self._request = Request(
            asked.networks(), starts, seeds, recorded, columns=columns, every=observer.every
        )
        return self._request

    def tell(self, scores: Scores, rng: Generator) -> Told:
        fitness, profiles, old = scores.mean(), self._profiles(scores), np.arange(len(self.repeated))
        new = np.arange(len(old), len(fitness))
        entries = Entries(self.offspring, fitness[new], np.ones(len(new), np.int64), profiles.take(new))
        if self.archive:
            entries = self.archive.rescored(self.repeated, fitness[old], profiles.take(old)).joined(entries)
        self.idle = scores.idle or 0.0
        qualities = quality(entries.relative_fitness(self.idle, self.broad), self.broad)
        species = self._select(entries, qualities, len(entries) - len(new))
        if self.exploring:
            self.exploring.observe(self._asked, self._request, scores)
            self.exploring = None if self.exploring.over else self.exploring
        self.generation += 1
        assert self.archive
        return Told(fitness, species, self.archive.genomes.take([0]))

    def candidates(self) -> tuple[Genomes, np.ndarray]:
        assert self.archive
        most = min(CANDIDATES, self.experiment.population)
        mirrored = min(int(MIRRORS * most), len(self.archive)) if self.broad else 0
        rows = np.arange(min(most - mirrored, len(self.archive)))
        fitness = self.archive.relative_fitness(self.idle, self.broad)
        proven = np.where(self.archive.scorings >= VERIFIED, fitness, 0).argmax()
        rows[-1] = max(rows[-1], proven)  # in case that the best was lucky
        images = self.breeder.mirror_images(self.archive.genomes.take(np.arange(mirrored)))
        return Genomes.join([self.archive.genomes.take(rows), images]), np.arange(len(rows) + mirrored)

    def state(self) -> dict[str, Any]:
        assert self.archive
        archive = vars(self.archive) | {"profiles": vars(self.archive.profiles)}
        return {
            "archive": archive,
            PRIORITIES: self.priorities,
            "generation": self.generation,
            "idle": self.idle,
            "exploring": self.exploring and self.exploring.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.archive = Entries(**state["archive"] | {"profiles": Profiles(**state["archive"]["profiles"])})
        self.priorities, self.generation = state[PRIORITIES], state["generation"]
        self.idle = state.get("idle", 0.0)  # the first release counted from zero
        if self.exploring and state.get("exploring"):
            self.exploring.restore(state["exploring"])
        else:
            self.exploring = None

    def _profiles(self, scores: Scores) -> Profiles:
        networks, trials, length = scores.samples["x"].shape
        batches = []
        for first in range(0, networks, OBSERVED_AT_ONCE):
            samples = {
                name: scores.samples[name][first : first + OBSERVED_AT_ONCE].reshape(-1, length)
                for name in self.observer.columns
            }
            batches.append(Profiles.of(self.observer.observe(samples), trials))
        return Profiles.join(batches)

    def _select(self, entries: Entries, qualities: np.ndarray, known: int) -> int:
        """Renews the archive, and returns the number of distinct routes in it."""
        rows = _shortlist(entries.profiles, qualities, known, self.broad)
        profiles, qualities = entries.profiles.take(rows), qualities[rows]
        apart = novelties(profiles, profiles, self.broad)
        active, novelty = spread_out(apart, qualities, ACTIVE)
        # A lucky newcomer may crowd a verified entry out of breeding, but not out of the archive.
        verified = np.flatnonzero(entries.scorings[rows] >= VERIFIED)
        kept = verified[spread_out(apart[np.ix_(verified, verified)], qualities[verified], KEPT)[0]]
        self.archive = entries.take(rows[list(dict.fromkeys([*active.tolist(), *kept.tolist()]))])
        self.priorities = novelty * qualities[active]
        return int((novelty >= 1).sum())


def mixed_starts(setup: Setup, generation: int, rng: Generator) -> np.ndarray:
    """As many episodes as the paper's methods run. Half take turns at the task's starts; the rest are new."""
    epochs = setup.task.epochs
    own = (epochs + 1) // 2
    turns = (generation * own + np.arange(own)) % epochs
    new = epochs - own + (not setup.world.vary)  # one more would unbalance the draws
    return np.concatenate([setup.epoch_starts[turns], setup.free_space.random_starts(new, rng)])


def _shortlist(profiles: Profiles, qualities: np.ndarray, known: int, broad: bool) -> np.ndarray:
    """The first `known` rows, and the newcomers that add most to the better ones among those."""
    old, new = np.arange(known), np.arange(known, len(qualities))
    if len(new) > NEWCOMERS:
        apart = novelties(profiles.take(new), profiles.take(old), broad)
        novelty = apart.min(axis=1, initial=FAR, where=qualities[old] > qualities[new, None])
        new = new[np.argsort(-novelty * qualities[new], kind="stable")[:NEWCOMERS]]
    return np.concatenate([old, new])
