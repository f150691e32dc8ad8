"""How far apart genomes are in their genes."""

import numpy as np

from host.evolution.genomes import Genomes
from worlds.simulator.compiling import kernel

WEIGHT_COEFFICIENT = 0.4


def compatibility(genomes: Genomes, newcomers: np.ndarray, representative: int) -> np.ndarray:
    """NEAT's distance with N = 1: genes that only one has, plus 0.4 times the others' mean weight gap."""
    distances = np.empty(len(newcomers))
    _compare(genomes.offsets, genomes.innovations, genomes.weights, newcomers, representative, distances)
    return distances


def missing_genes(genomes: Genomes) -> np.ndarray:
    """The share of the row's enabled genes that are not enabled in the column (Trujillo et al., table 4)."""
    owners = genomes.owners[genomes.enabled]
    names, genes = np.unique(genomes.innovations[genomes.enabled], return_inverse=True)
    has = np.zeros((len(genomes), len(names)), bool)
    has[owners, genes] = True
    return np.array([(own & ~has).sum(axis=1) / max(1, own.sum()) for own in has])


@kernel
def _compare(
    offsets: np.ndarray,
    innovations: np.ndarray,
    weights: np.ndarray,
    newcomers: np.ndarray,
    representative: int,
    distances: np.ndarray,
) -> None:
    for index in range(len(newcomers)):
        ours, our_end = offsets[newcomers[index]], offsets[newcomers[index] + 1]
        theirs, their_end = offsets[representative], offsets[representative + 1]
        genes, matches, gap = our_end - ours + their_end - theirs, 0, 0.0
        while ours < our_end and theirs < their_end:
            if innovations[ours] == innovations[theirs]:
                matches += 1
                gap += abs(weights[ours] - weights[theirs])
                ours, theirs = ours + 1, theirs + 1
            elif innovations[ours] < innovations[theirs]:
                ours += 1
            else:
                theirs += 1
        distances[index] = genes - 2 * matches + WEIGHT_COEFFICIENT * gap / max(matches, 1)
