"""Children that keep most of a parent's way, since a way round an obstacle is easily lost."""

import math

import numpy as np
from numpy.random import Generator

from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes, within_one
from ethobot.host.evolution.repertoire.breeding import drawn, with_weights
from ethobot.host.evolution.repertoire.forks import Forks
from ethobot.host.evolution.repertoire.growth import with_nodes

FINE_STEPS = np.array([0.012, 0.04, 0.12, 0.36])  # times breeding.weight_step and the parent's mean weight
NEWBORN = 0.02  # of the explorers have no parent, in case that every guide is a dead end
ALONG, LINE = 0.9, 1.0  # most also move along the line to another guide, by up to this share of it
CAREFUL_STEP, CAREFUL_ALONG = 0.025, 0.4  # in place of 1 and ALONG, for a parent that succeeded
LATCHED = 0.5  # of the forks' nodes stay on, once they have fired
PUSH = 2.5  # their largest weight to an output


def varied(
    guides: Genomes, priorities: np.ndarray, count: int, experiment: Experiment, rng: Generator
) -> Genomes:
    """Near copies of `guides`, which are drawn in proportion to their `priorities`, and some new networks."""
    new = math.ceil(NEWBORN * count) if len(guides) else count
    newborn = Genomes.random(experiment.layout, experiment.first_hidden_nodes, new, rng)
    if new == count:
        return newborn
    return Genomes.join(
        [_near(guides, priorities, count - new, experiment, rng, step=1, along=ALONG), newborn]
    )


def refined(solvers: Genomes, count: int, experiment: Experiment, rng: Generator) -> Genomes:
    """Very near copies."""
    evenly = np.ones(len(solvers))
    return _near(solvers, evenly, count, experiment, rng, step=CAREFUL_STEP, along=CAREFUL_ALONG)


def forked(
    forks: Forks, priorities: np.ndarray, count: int, experiment: Experiment, rng: Generator
) -> Genomes:
    """Each repeats a guide's way until near its end, where a new node pushes the outputs at random."""
    rows, layout, rates = drawn(priorities, count, rng), experiment.layout, experiment.breeding
    feeds = forks.triggers[rows, rng.integers(forks.triggers.shape[1], size=count)]
    loops = rates.weight_limit * (rng.random(count) < LATCHED) * (rates.recurrent > 0)
    pushes = min(PUSH, rates.weight_limit) * within_one(rng, count, layout.outputs)
    return with_nodes(forks.guides.take(rows), layout, feeds, loops, pushes)


def _near(
    parents: Genomes,
    priorities: np.ndarray,
    count: int,
    experiment: Experiment,
    rng: Generator,
    *,
    step: float,
    along: float,
) -> Genomes:
    children, rates = parents.take(drawn(priorities, count, rng)), experiment.breeding
    sizes = np.bincount(children.owners, abs(children.weights)) / children.sizes
    steps = step * rates.weight_step * sizes * FINE_STEPS[rng.integers(len(FINE_STEPS), size=count)]
    moves = within_one(rng, len(children.weights)) * steps[children.owners]
    mates = parents.take(drawn(priorities, count, rng))
    shared = np.arange(min(children.sizes.min(), mates.sizes.min()))  # the oldest genes, which all have
    ours, theirs = (each.offsets[:-1, None] + shared for each in (children, mates))
    share, luck = rng.random((2, count, 1))
    moves[ours] += LINE * (2 * share - 1) * (luck < along) * (mates.weights[theirs] - children.weights[ours])
    return with_weights(children, children.weights + moves, rates.weight_limit)
