"""The quickest known way to each place, from which children fork. It suits a task whose trials all begin alike."""

from dataclasses import dataclass

import numpy as np

from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes
from ethobot.host.evolution.repertoire.growth import have_room
from ethobot.host.evolution.repertoire.places import NEVER, first_arrivals
from ethobot.host.evolution.repertoire.triggers import MOMENTS, network_inputs, triggers

MOST_FORKS = 32  # on one way; each is a hidden node that the robot must compute
MOST_READINGS = 100_000_000  # in a generation


def can_fork(experiment: Experiment) -> bool:
    """Whether its trials share one start and one world, its networks may grow, and their inputs can be kept."""
    setup = experiment.setup
    readings = experiment.population * setup.task.epochs * setup.task.steps * len(setup.input_sensors)
    alike = setup.fixed_starts and (setup.epoch_starts == setup.epoch_starts[0]).all()
    alone = not setup.world.vary and setup.task.robots == 1
    return bool(alike and alone and 0 < readings <= MOST_READINGS and experiment.breeding.add_node)


@dataclass(frozen=True)
class Forks:
    """A guide for each cell that has been reached. Of two that came equally soon, the smaller network guides."""

    cells: np.ndarray
    arrivals: np.ndarray  # as shares of a trial
    guides: Genomes
    triggers: np.ndarray  # [guides, moments, weights]
    bred: np.ndarray  # children, or one that came by luck would breed for ever

    @staticmethod
    def none(experiment: Experiment, like: Genomes) -> "Forks":
        shape = 0, MOMENTS, 1 + len(experiment.setup.input_sensors)
        return Forks(
            np.zeros(0, np.int64), np.zeros(0), like.take([]), np.zeros(shape, np.float32), np.zeros(0)
        )

    def after(
        self,
        genomes: Genomes,
        paths: np.ndarray,
        readings: list[np.ndarray],
        bred: np.ndarray,
        experiment: Experiment,
    ) -> "Forks":
        """`paths` of cells and each sensor's `readings` are [genomes, episodes, samples]. `bred` is by guide."""
        _, episodes, length = paths.shape
        order = np.argsort(genomes.hidden, kind="stable")
        order = order[have_room(genomes, experiment, MOST_FORKS)[order]]
        if not len(order):
            return self
        samples, trials = first_arrivals(paths[order].reshape(-1, length), paths.max() + 1)
        cells = np.flatnonzero(samples < NEVER)
        rows, episode = order[trials[cells] // episodes], trials[cells] % episodes

        all_cells = np.concatenate([self.cells, cells])
        arrivals = np.concatenate([self.arrivals, samples[cells] / length])
        ranked = np.lexsort((np.concatenate([self.guides.hidden, genomes.hidden[rows]]), arrivals, all_cells))
        best = np.sort(ranked[np.diff(all_cells[ranked], prepend=-1) > 0])
        old, new = best[best < len(self.cells)], best[best >= len(self.cells)] - len(self.cells)

        sensors = experiment.setup.input_sensors
        taken, ways = np.unique(rows[new] * episodes + episode[new], return_inverse=True)
        inputs = network_inputs([each.reshape(-1, length)[taken] for each in readings], sensors)
        found = triggers(inputs, ways, samples[cells[new]], experiment.breeding.weight_limit)
        return Forks(
            all_cells[best],
            arrivals[best],
            Genomes.join([self.guides.take(old), genomes.take(rows[new])]),
            np.concatenate([self.triggers[old], found]),
            np.concatenate([(self.bred + bred)[old], np.zeros(len(new))]),
        )

    def priorities(self, visits: np.ndarray) -> np.ndarray:
        """Each guide's share of the children: more if its cell has had few `visits`, and it has time left."""
        weights = np.square(1 - self.arrivals) / (visits[self.cells] + self.bred)
        return weights / weights.sum()
