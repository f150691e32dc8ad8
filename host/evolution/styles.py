"""Several evolution strategies, for networks of many weights and fitness that differs from world to world.

Lineages first compete, and the worse half gives up its members, a few times over. Then the best goes on,
and copies of those left are each drawn toward another style of moving. Fitness counts in standard deviations.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ethobot.host.behavior.formation import formation, formation_columns
from ethobot.host.behavior.movement import COLUMNS, movement, sampling_steps
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.founders import founding_points
from ethobot.host.evolution.genomes import Genomes, within_one
from ethobot.host.evolution.repertoire.mirror import Mirror
from ethobot.host.evolution.scoring import Request, Scores, noise_seeds
from ethobot.host.evolution.search import Told
from ethobot.host.evolution.settings import GROUP_STYLES
from ethobot.host.evolution.weight_space import WeightSpace


class Style(NamedTuple):
    measure: Callable[[Any], np.ndarray]  # of a `Movement`, or for the GROUP_STYLES of a `Formation`
    enough: float  # from here on only fitness counts


STYLES = {
    "wall": Style(lambda m: abs(m.side), 0.6),
    "careful": Style(lambda m: -abs(m.pace - 0.4), -0.08),
    "quick": Style(lambda m: m.pace, 0.62),
    "straight": Style(lambda m: -m.curving, -0.15),
    "loops": Style(lambda m: abs(m.bend), 0.75),
    "twirls": Style(lambda m: abs(m.spin), 0.5),
    "rocks": Style(lambda m: m.backing, 0.3),
    "open": Style(lambda m: -m.crowding, -0.2),
    "huddle": Style(lambda f: -f.bustle - f.spiral, -0.2),
    "mill": Style(lambda f: f.milling, 0.5),
    "flock": Style(lambda f: f.drift, 0.12),
    "ring": Style(lambda f: f.hollow, 0.7),
    "spiral": Style(lambda f: f.spiral - f.bustle, 0.35),
}
SLOTS = 8  # equal parts of the population; a lineage has one or more
MOMENTUM, SMOOTHING = 0.9, 0.99  # Adam's
MEMORY = 0.95  # of a lineage's running merit and style
FITNESS_ONLY = -1


@dataclass
class Lineages:
    """A row for each."""

    mean: np.ndarray
    momentum: np.ndarray
    variance: np.ndarray
    merit: np.ndarray  # of its members among all, lately
    style: np.ndarray  # index into the experiment's styles
    lacking: np.ndarray  # the share of late generations in which it fell short of its style

    def take(self, rows: Any) -> "Lineages":
        return Lineages(*(getattr(self, field.name)[rows] for field in fields(self)))


class Styles:
    def __init__(self, experiment: Experiment, founders: Genomes) -> None:
        self.experiment, self.space = experiment, WeightSpace(experiment)
        self.settings = experiment.breeding
        self._styles = [STYLES[name] for name in self.settings.styles]
        self._of_group = [name in GROUP_STYLES for name in self.settings.styles]
        self._columns: tuple[str, ...] = () if all(self._of_group) else COLUMNS
        if any(self._of_group):
            self._columns += formation_columns(experiment.setup)
        pairs = -(-experiment.population // 2)
        self.slots = np.arange(min(SLOTS, pairs))  # the lineage that each serves
        self._slot_of_member = np.arange(experiment.population) // 2 * len(self.slots) // pairs
        first = founders.take(self.slots)
        mean = (
            self.space.points(first)
            if experiment.start_from
            else founding_points(self.space, experiment.setup, first)
        )
        zeros, count = np.zeros(mean.shape), len(mean)
        self.lineages = Lineages(
            mean, zeros, zeros.copy(), np.zeros(count), np.full(count, FITNESS_ONLY), np.ones(count)
        )
        self.generation = self.stage = 0

    def ask(self, rng: Generator) -> Request:
        population, setup = self.experiment.population, self.experiment.setup
        noise = np.sqrt(3) * within_one(rng, -(-population // 2), self.space.size)
        self._noise = np.stack([noise, -noise], axis=1).reshape(-1, self.space.size)[:population]
        points = (
            self.lineages.mean[self.slots[self._slot_of_member]]
            + self._by_now(self.settings.spread) * self._noise
        )
        arenas = self.experiment.pool.draw("training", setup.task.epochs, rng)
        # The first asks for paths too, so that a run too large to hold them is refused at once.
        styled = (self.lineages.style != FITNESS_ONLY).any() or bool(self._styles and not self.generation)
        return Request(
            self.space.networks(points),
            arenas.starts,
            noise_seeds(len(arenas.starts), rng),
            recorded=np.full(len(arenas.starts), styled),
            columns=self._columns if styled else (),
            every=sampling_steps(setup.robot),
            worlds=arenas.worlds,
        )

    def tell(self, scores: Scores, rng: Generator) -> Told:
        fitness, owners = scores.mean(), self.slots[self._slot_of_member]
        every = sampling_steps(self.experiment.robot)
        moved = movement(scores.samples, scores.steps, every) if "speed" in scores.samples else None
        formed = formation(scores.samples, self.experiment.setup) if "x" in scores.samples else None
        self.lineages = lineages = deepcopy(self.lineages)  # `state` holds the old
        self.generation += 1
        # At first most do worse than standing still, which must not win the first round.
        overall = _standardized(fitness if self.stage else np.maximum(fitness, scores.idle or 0))
        for row, style in enumerate(lineages.style):
            members = owners == row
            scored = _standardized(fitness[members])
            if style != FITNESS_ONLY and scores.samples:
                shown = self._styles[style].measure(formed if self._of_group[style] else moved)[members]
                lacks = np.median(shown) < self._styles[style].enough
                lineages.lacking[row] = MEMORY * lineages.lacking[row] + (1 - MEMORY) * lacks
                scored += self.settings.style_weight * lineages.lacking[row] * _standardized(shown)
            lineages.merit[row] = MEMORY * lineages.merit[row] + (1 - MEMORY) * overall[members].mean()
            self._climb(row, (scored[:, None] * self._noise[members]).sum(axis=0) / members.sum())
        best = self.space.genomes(lineages.mean[[lineages.merit.argmax()]])
        self._regroup()
        return Told(fitness, len(self.lineages.mean), best)

    def candidates(self) -> tuple[Genomes, np.ndarray]:
        """Each lineage's mean, and its mirror image."""
        means = self.space.genomes(self.lineages.mean)
        mirrored = Mirror(self.experiment.setup).of(means, np.ones(len(means), bool))
        return Genomes.join([means, mirrored]), np.arange(2 * len(means))

    def state(self) -> dict[str, Any]:
        return {
            "lineages": vars(self.lineages),
            "slots": self.slots,
            "generation": self.generation,
            "stage": self.stage,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.lineages, self.slots = Lineages(**state["lineages"]), state["slots"]
        self.generation, self.stage = state["generation"], state["stage"]

    def _by_now(self, ends: tuple[float, float]) -> float:
        return ends[0] + (ends[1] - ends[0]) * self.generation / self.experiment.generations

    def _climb(self, row: int, gradient: np.ndarray) -> None:
        """A step of Adam."""
        lineages = self.lineages
        lineages.momentum[row] = MOMENTUM * lineages.momentum[row] + (1 - MOMENTUM) * gradient
        lineages.variance[row] = SMOOTHING * lineages.variance[row] + (1 - SMOOTHING) * gradient * gradient
        momentum = lineages.momentum[row] / (1 - MOMENTUM**self.generation)
        deviation = np.sqrt(lineages.variance[row] / (1 - SMOOTHING**self.generation))
        lineages.mean[row] += self._by_now(self.settings.step) * momentum / (deviation + 1e-9)

    def _regroup(self) -> None:
        stages, slots = (*self.settings.halvings, self.settings.branching), np.arange(len(self.slots))
        if self.stage == len(stages) or self.generation < stages[self.stage] * self.experiment.generations:
            return
        order = np.argsort(-self.lineages.merit, kind="stable")
        if self.stage < len(self.settings.halvings):
            self.lineages = self.lineages.take(order[: -(-len(order) // 2)])
            self.slots = slots * len(self.lineages.mean) // len(slots)
        else:
            styles = min(len(self._styles), len(slots) - 1)
            self.lineages = self.lineages.take([order[0], *np.resize(order[::-1], styles)])
            self.lineages.style[1:] = range(styles)
            self.slots = np.maximum(slots - (len(slots) - styles - 1), 0)
        self.stage += 1


def _standardized(values: np.ndarray) -> np.ndarray:
    """Unlike ranks, these keep the size of a rare disaster. One that is no number counts as the worst."""
    finite = np.isfinite(values)
    values = np.where(finite, values, values[finite].min() if finite.any() else 0)
    centered = values - math.fsum(values) / len(values)
    return centered / (math.sqrt(math.fsum(centered * centered) / len(values)) or 1)
