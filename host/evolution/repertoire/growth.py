"""Hidden nodes that join a network fully linked, where NEAT's would need many lucky mutations to matter."""

from dataclasses import replace

import numpy as np

from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes, Layout
from ethobot.protocol.program import MAX_LINKS, MAX_NODES


def have_room(genomes: Genomes, experiment: Experiment, most: int) -> np.ndarray:
    """Whether each may gain a node, if none is to gain more than `most` in all."""
    first_hidden = experiment.layout.first_hidden
    limit = min(experiment.first_hidden_nodes + most, MAX_NODES - first_hidden)
    fits = (genomes.hidden < limit) & (genomes.sizes + first_hidden < MAX_LINKS)
    return fits & (experiment.breeding.add_node > 0)


def with_nodes(
    genomes: Genomes, layout: Layout, feeds: np.ndarray, loops: np.ndarray, pushes: np.ndarray
) -> Genomes:
    """Each gains a node. A weight of zero makes no link.

    Its weights are a row of `feeds` from the bias and the first inputs, one of `loops` from itself, and a row of
    `pushes` to the outputs.
    """
    weights, loop = np.column_stack([feeds, loops, pushes]), feeds.shape[1]
    node, columns = layout.first_hidden + genomes.hidden[:, None], np.arange(weights.shape[1])
    sources = np.where(columns < loop, columns, node)
    targets = np.where(columns <= loop, node, layout.first_output + columns - loop - 1)
    linked = weights != 0
    return replace(genomes, hidden=genomes.hidden + 1).extended(
        linked.nonzero()[0],
        innovations=genomes.innovations.max(initial=0) + 1 + np.arange(linked.sum()),
        sources=sources[linked],
        targets=targets[linked],
        weights=weights[linked],
        enabled=np.ones(linked.sum()),
    )
