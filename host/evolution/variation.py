"""NEAT's crossover and mutations (Stanley and Miikkulainen 2002), each for a whole generation at once."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ethobot.host.evolution.genomes import Genomes, Layout, within_one
from ethobot.host.evolution.settings import Breeding
from ethobot.protocol.program import MAX_LINKS, MAX_NODES

AVERAGING = 0.4  # the share of matings that average the matching weights, rather than pick one
STAYS_DISABLED = 0.75
TRIES = 20  # random picks of a place for a new link or node, before the mutation is given up
INNOVATION_BITS = 40


def offspring(
    pool: Genomes, first: np.ndarray, second: np.ndarray, rates: Breeding, layout: Layout, rng: Generator
) -> Genomes:
    """A child of each pair of `pool`. `first` is the fitter parent; a `second` equal to it means no mate.

    New innovation numbers start above the highest in `pool`, so it must hold every genome that lives on.
    """
    children = crossover(pool, first, second, rng)
    node, link, toggled, moved = rng.random((4, len(children)))
    grows = (node < rates.add_node) | (link < rates.add_link)
    children = mutate_weights(children, (moved < rates.mutate_weights) & ~grows, rates, rng)
    children = toggle_links(children, (toggled < rates.toggle).nonzero()[0], rng)
    unused = int(pool.innovations.max()) + 1
    linked, split = np.flatnonzero(link < rates.add_link), np.flatnonzero(node < rates.add_node)
    children = add_links(children, linked, recurrent=rates.recurrent, layout=layout, unused=unused, rng=rng)
    return add_nodes(children, split, layout, unused=unused + len(children), rng=rng)


def crossover(pool: Genomes, first: np.ndarray, second: np.ndarray, rng: Generator) -> Genomes:
    """Children with the genes of `first`; where `second` has the same gene, it has its say."""
    children = pool.take(first)
    mated = (first != second)[children.owners].nonzero()[0]
    in_pool = pool.owners << INNOVATION_BITS | pool.innovations  # ascending
    wanted = second[children.owners[mated]] << INNOVATION_BITS | children.innovations[mated]
    places = np.minimum(in_pool.searchsorted(wanted), len(in_pool) - 1)
    matching = in_pool[places] == wanted
    own, mates = mated[matching], places[matching]

    weights, enabled = children.weights.copy(), children.enabled.copy()
    averages = (rng.random(len(children)) < AVERAGING)[children.owners[own]]
    pick, luck = rng.random((2, len(own)), np.float32)
    ours, theirs = weights[own], pool.weights[mates]
    weights[own] = np.where(averages, (ours + theirs) / 2, np.where(pick < 0.5, ours, theirs))
    enabled[own] = (enabled[own] & pool.enabled[mates]) | (luck >= STAYS_DISABLED)
    return replace(children, weights=weights, enabled=enabled)


def mutate_weights(genomes: Genomes, chosen: np.ndarray, rates: Breeding, rng: Generator) -> Genomes:
    """Move or replace every weight of the genomes where `chosen` is true."""
    step, luck = rng.random((2, len(genomes.weights)), np.float32)
    moved = (2 * step - 1) * rates.weight_step + genomes.weights * (luck >= rates.replace_weight)
    moved = moved.clip(-rates.weight_limit, rates.weight_limit)
    return replace(genomes, weights=np.where(chosen.repeat(genomes.sizes), moved, genomes.weights))


def toggle_links(genomes: Genomes, chosen: np.ndarray, rng: Generator) -> Genomes:
    enabled = genomes.enabled.copy()
    enabled[genomes.offsets[chosen] + rng.integers(genomes.sizes[chosen])] ^= True
    return replace(genomes, enabled=enabled)


def add_links(
    genomes: Genomes, chosen: np.ndarray, recurrent: float, layout: Layout, unused: int, rng: Generator
) -> Genomes:
    """Join two unjoined nodes of each `chosen` genome.

    Genomes that join the same two nodes get the same innovation number, from `unused` upwards.
    """
    chosen = chosen[genomes.sizes[chosen] < MAX_LINKS]
    if not len(chosen):
        return genomes
    growing = genomes.take(chosen)
    nodes, owners = layout.first_hidden + growing.hidden[:, None], np.arange(len(chosen))[:, None]
    sources = rng.integers(0, nodes, (len(chosen), TRIES))
    targets = rng.integers(layout.first_output, nodes, (len(chosen), TRIES))
    taken = np.sort(_link_keys(growing.owners, growing.sources, growing.targets))
    tried = _link_keys(owners, sources, targets)
    free = taken.searchsorted(tried) == taken.searchsorted(tried, "right")
    forward = (sources < layout.first_output) | (sources >= layout.first_hidden) & (
        targets < layout.first_hidden
    )
    found, attempt = _first_success(free & (forward != (rng.random(tried.shape) < recurrent)))
    sources, targets = sources[found, attempt], targets[found, attempt]

    origins = _node_origins(growing, layout)
    _, source_ranks = np.unique(origins[found, sources], return_inverse=True)
    _, mutations = np.unique(source_ranks << INNOVATION_BITS | origins[found, targets], return_inverse=True)
    return genomes.extended(
        chosen[found],
        innovations=unused + mutations,
        sources=sources,
        targets=targets,
        weights=within_one(rng, len(found)),
        enabled=np.ones(len(found)),
    )


def add_nodes(genomes: Genomes, chosen: np.ndarray, layout: Layout, unused: int, rng: Generator) -> Genomes:
    """Split a link of each `chosen` genome: weight 1 leads into the new node, and the old weight out of it.

    Genomes that split the same gene get the same two innovation numbers, from `unused` upwards.
    """
    has_room = layout.first_hidden + genomes.hidden[chosen] < MAX_NODES
    chosen = chosen[has_room & (genomes.sizes[chosen] + 2 <= MAX_LINKS)]
    if not len(chosen):
        return genomes
    tried = genomes.offsets[chosen, None] + rng.integers(0, genomes.sizes[chosen, None], (len(chosen), TRIES))
    found, attempt = _first_success(genomes.enabled[tried] & (genomes.sources[tried] != 0))
    chosen, split = chosen[found], tried[found, attempt]

    _, mutations = np.unique(genomes.innovations[split], return_inverse=True)
    nodes = layout.first_hidden + genomes.hidden[chosen]
    hidden, enabled = genomes.hidden.copy(), genomes.enabled.copy()
    hidden[chosen] += 1
    enabled[split] = False
    return replace(genomes, hidden=hidden, enabled=enabled).extended(
        chosen.repeat(2),
        innovations=_in_turns(unused + 2 * mutations, unused + 2 * mutations + 1),
        sources=_in_turns(genomes.sources[split], nodes),
        targets=_in_turns(nodes, genomes.targets[split]),
        weights=_in_turns(np.ones(len(split)), genomes.weights[split]),
        enabled=np.ones(2 * len(split)),
    )


def _link_keys(owners: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return (owners * MAX_NODES + targets) * MAX_NODES + sources


def _node_origins(genomes: Genomes, layout: Layout) -> np.ndarray:
    """Names for nodes that hold across genomes, shape (genomes, nodes): a hidden node's is its first gene."""
    origins = np.full((len(genomes), layout.first_hidden + genomes.hidden.max()), 1 << INNOVATION_BITS - 1)
    np.minimum.at(origins, (genomes.owners, genomes.targets), MAX_NODES + genomes.innovations)
    origins[:, : layout.first_hidden] = np.arange(layout.first_hidden)
    return origins


def _first_success(successes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a success, and the column of each one's first."""
    found = np.flatnonzero(successes.any(axis=1))
    return found, successes[found].argmax(axis=1)


def _in_turns(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([first, second]).T.ravel()
