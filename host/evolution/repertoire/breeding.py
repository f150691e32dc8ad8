"""Children of the archive. They vary far more than NEAT's do, since the archive risks nothing."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes, within_one
from ethobot.host.evolution.repertoire.growth import have_room, with_nodes
from ethobot.host.evolution.repertoire.mirror import Mirror
from ethobot.host.evolution.variation import offspring

FOUNDER_SCALE = 3.0  # driving straight and turning sharply both need saturated outputs
STEPS = np.array([0.3, 1.0, 2.0, 4.0])  # times breeding.weight_step; each child draws one
SPARSE, SPARSE_SHARE, SPARSE_STEP = 0.3, 0.15, 6.0  # some children move a few weights far instead
MIRRORED = 0.2  # of the children are their parent's mirror image
GROWTH = 5.0  # times the experiment's rates of new links and nodes, unless the search is broad
MATING = 0.2  # times its rate of crossover

REFLEX, RESCALED = 0.35, 0.15  # of a broad search's children
MOST_REFLEXES = 6  # each is a hidden node that the robot must compute
REFLEX_BIAS = -1.0  # silent while nothing is sensed, so that the child still cruises as its parent does
REFLEX_FEED, REFLEX_LOOP, REFLEX_PUSH = 8.0, 2.0, 6.0  # its largest weights
MOST_GAIN = 2.5  # by which all weights into a node are multiplied or divided


def drawn(priorities: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    """Rows, in proportion to their `priorities`."""
    chances = priorities.cumsum()
    return chances.searchsorted(rng.random(count) * chances[-1])


def with_weights(genomes: Genomes, weights: np.ndarray, limit: float) -> Genomes:
    return replace(genomes, weights=weights.clip(-limit, limit).astype(np.float32))


class Breeder:
    """Parents are drawn from the first of a `pool`, in proportion to their `priorities`."""

    def __init__(self, experiment: Experiment, broad: bool) -> None:
        rates, times = experiment.breeding, 1 if broad else GROWTH
        growth = {"add_link": times * rates.add_link, "add_node": times * rates.add_node}
        self._rates = rates.model_copy(update=growth | {"mutate_weights": 0.0})
        self._experiment, self._broad, self._limit = experiment, broad, rates.weight_limit
        self._layout, self._mirror = experiment.layout, Mirror(experiment.setup)

    def scaled_founders(self, founders: Genomes) -> Genomes:
        return with_weights(founders, founders.weights * FOUNDER_SCALE, self._limit)

    def children(self, pool: Genomes, priorities: np.ndarray, count: int, rng: Generator) -> Genomes:
        """In a broad search half get a new reflex or other gains, which seldom ruin a route that they change."""
        if not self._broad:
            return self._mutants(pool, priorities, count, rng)
        parents, luck = drawn(priorities, count, rng), rng.random(count)
        grows = (luck < REFLEX) & have_room(pool, self._experiment, MOST_REFLEXES)[parents]
        rescales = luck >= 1 - RESCALED
        grown = self._with_reflexes(pool.take(parents[grows]), rng)
        rescaled = self._rescaled(pool.take(parents[rescales]), rng)
        others = self._mutants(pool, priorities, count - len(grown) - len(rescaled), rng)
        return Genomes.join([others, rescaled, grown])

    def mirror_images(self, genomes: Genomes) -> Genomes:
        return self._mirror.of(genomes, np.ones(len(genomes), bool))

    def _mutants(self, pool: Genomes, priorities: np.ndarray, count: int, rng: Generator) -> Genomes:
        first, mates = drawn(priorities, count, rng), drawn(priorities, count, rng)
        mated, mirrored = rng.random((2, count)) < [[MATING * self._rates.crossover], [MIRRORED]]
        second = np.where(mated & ~mirrored, mates, first)
        children = offspring(pool, first, second, self._rates, self._layout, rng)
        return self._mirror.of(self._moved(children, ~mirrored, rng), mirrored)

    def _with_reflexes(self, genomes: Genomes, rng: Generator) -> Genomes:
        count, layout = len(genomes), self._layout
        feeds = REFLEX_FEED * within_one(rng, count, layout.first_output)
        feeds[:, 0] = REFLEX_BIAS
        loops = REFLEX_LOOP * rng.random(count) * (self._rates.recurrent > 0)
        grown = with_nodes(
            genomes, layout, feeds, loops, REFLEX_PUSH * within_one(rng, count, layout.outputs)
        )
        return with_weights(grown, grown.weights, self._limit)

    def _rescaled(self, genomes: Genomes, rng: Generator) -> Genomes:
        draws = within_one(rng, len(genomes), int(genomes.targets.max(initial=0)) + 1)
        gains = 1 + (MOST_GAIN - 1) * abs(draws)
        gains = np.where(draws < 0, 1 / gains, gains)[genomes.owners, genomes.targets]
        return with_weights(genomes, genomes.weights * gains, self._limit)

    def _moved(self, children: Genomes, chosen: np.ndarray, rng: Generator) -> Genomes:
        sparse = rng.random(len(children)) < SPARSE
        steps = np.where(sparse, SPARSE_STEP, STEPS[rng.integers(len(STEPS), size=len(children))]) * chosen
        move, luck = rng.random((2, len(children.weights)))
        moved = ~sparse[children.owners] | (luck < SPARSE_SHARE)
        moves = (2 * move - 1) * self._rates.weight_step * steps[children.owners] * moved
        return with_weights(children, children.weights + moves, self._limit)
