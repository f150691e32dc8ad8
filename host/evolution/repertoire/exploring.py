"""When the repertoire search seeks new places: while fitness has stalled, and there is something left to find."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes
from ethobot.host.evolution.repertoire.explorers import forked, refined, varied
from ethobot.host.evolution.repertoire.forks import Forks, can_fork
from ethobot.host.evolution.repertoire.places import Cells, Places
from ethobot.host.evolution.scoring import Request, Scores, from_own_starts

SHARE = 0.9  # of a stalled generation
FORKED = 0.85  # of the explorers, where they can fork
GAIN = 0.02  # of the best fitness above standing still; less is no progress
PATIENCE, UNSOLVED_PATIENCE = 10, 1  # generations without progress; fewer where failure is plain
BARREN = 10  # generations of exploring with no new place; then its guides are a dead end, and it begins anew
REACHED = 0.9  # of the world is enough, for a task that cannot succeed
SOLVERS, REFINED = 100, 0.7  # the latest that succeeded, and the share of explorers that so many breed
RELIABLE = 0.5  # of a generation must succeed, where one success may be a single lucky trial


class Exploring:
    """It is over once a controller succeeds from all its starts or, with no success to ask for, the world is known.

    Where it forks, a first success is often luck. It then breeds from those that succeed, until most do.
    """

    def __init__(self, experiment: Experiment, founders: Genomes) -> None:
        self._experiment, self._cells = experiment, Cells(experiment.setup)
        self._can_fork = can_fork(experiment)
        self.columns = [sensor.name for sensor in experiment.setup.input_sensors if self._can_fork]
        self.solvers = founders.take([])
        self.record, self.patience = -np.inf, PATIENCE
        self.over = False
        self._begin()

    @property
    def share(self) -> float:
        """Of the next generation."""
        return SHARE if self.patience <= 0 else 0.0

    def explorers(self, count: int, rng: Generator) -> Genomes:
        experiment, places = self._experiment, self.places
        varying, forking, refining = self._counts(count)
        bred = [varied(places.guides, places.priorities(), varying, experiment, rng)]
        if forking:
            bred.append(forked(self.forks, self.forks.priorities(places.visits), forking, experiment, rng))
        if refining:
            bred.append(refined(self.solvers, refining, experiment, rng))
        return Genomes.join(bred)

    def observe(self, genomes: Genomes, request: Request, scores: Scores) -> None:
        """Only trials from the task's own starts count, since a random one may begin beyond the obstacle."""
        assert request.recorded is not None
        own, fitness = from_own_starts(request, self._experiment.setup), scores.mean()
        if (seen := own[request.recorded]).any():
            self._note_places(genomes, fitness, scores.samples, seen)
        best, idle = float(fitness.max()), scores.idle or 0.0
        self.patience -= int(seen.any())  # with no path to go by, exploring would be blind
        if best - GAIN * abs(best - idle) > self.record:
            self.record, self.patience = best, PATIENCE if scores.successes is None else UNSOLVED_PATIENCE
        if scores.successes is None:
            self.over = bool((self.places.visits[self._cells.landmarks] > 0).mean() >= REACHED)
        else:
            self._note_successes(genomes, np.asarray(scores.successes[:, own].all(axis=1)))

    def state(self) -> dict[str, Any]:
        counters = {"record": self.record, "patience": self.patience, "barren": self.barren}
        return counters | {"places": vars(self.places), "forks": vars(self.forks), "solvers": self.solvers}

    def restore(self, state: dict[str, Any]) -> None:
        self.record, self.patience, self.barren = state["record"], state["patience"], state["barren"]
        self.places, self.forks = Places(**state["places"]), Forks(**state["forks"])
        self.solvers = state["solvers"]

    def _begin(self) -> None:
        self.places = Places.unvisited(self._cells.count, self.solvers)
        self.forks, self.barren = Forks.none(self._experiment, self.solvers), 0

    def _counts(self, explorers: int) -> tuple[int, int, int]:
        """How many are varied, forked and refined."""
        refining = math.ceil(REFINED * explorers * len(self.solvers) / SOLVERS)
        forking = int(FORKED * (explorers - refining)) if len(self.forks.cells) else 0
        return explorers - forking - refining, forking, refining

    def _note_places(
        self, genomes: Genomes, fitness: np.ndarray, samples: Mapping[str, np.ndarray], seen: np.ndarray
    ) -> None:
        """Explorers come last in a generation. They alone count, or the archive would lead back to its dead end."""
        explorers, visits = int(self.share * len(genomes)), self.places.visits
        varying, forking, _ = self._counts(explorers)
        counted = slice(-explorers, None)  # with none, all
        genomes = genomes.take(np.arange(len(genomes))[counted])
        paths = self._cells.at(*(samples[axis][counted, seen] for axis in "xy"))
        self.places = self.places.after(genomes, fitness[counted], paths, varying)
        if self._can_fork:
            readings = [samples[name][counted, seen] for name in self.columns]
            bred = forking * self.forks.priorities(visits)
            self.forks = self.forks.after(genomes, paths, readings, bred, self._experiment)
        found = np.count_nonzero(self.places.visits) > np.count_nonzero(visits)
        self.barren = self.barren + 1 if explorers and not found else 0
        if self.barren == BARREN:
            self._begin()

    def _note_successes(self, genomes: Genomes, solved: np.ndarray) -> None:
        self.over = bool(solved.mean() > RELIABLE if self._can_fork else solved.any())
        solvers = Genomes.join([genomes.take(np.flatnonzero(solved)), self.solvers])
        self.solvers = solvers.take(np.arange(min(SOLVERS, len(solvers))))
