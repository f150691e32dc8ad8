"""NEAT genomes in flat arrays, so that breeding a population costs Python no work per member."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ethobot.worlds.networks import Networks, gather

GENE_FIELDS = {"innovations": "i8", "sources": "u1", "targets": "u1", "weights": "f4", "enabled": "?"}


def within_one(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return 2 * rng.random(shape) - 1


@dataclass(frozen=True)
class Layout:
    """The nodes that every network of a run has, numbered as in protocol.program."""

    inputs: int
    outputs: int
    direct: bool = False  # whether inputs feed the outputs even where there are hidden nodes
    layers: tuple[int, ...] = ()  # the sizes of a feed-forward network's

    @property
    def first_output(self) -> int:
        return 1 + self.inputs

    @property
    def first_hidden(self) -> int:
        return self.first_output + self.outputs

    def links(self, hidden: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Sources and targets of a starting network, by target and then source.

        Without hidden nodes the bias and inputs feed the outputs. With them it is an Elman network,
        unless they are in `layers`.
        """
        inputs, outputs = range(self.first_output), range(self.first_output, self.first_hidden)
        layer = range(self.first_hidden, self.first_hidden + hidden)
        feeding = [*inputs, *layer] if self.direct or not hidden else [0, *layer]
        feeds = [(feeding, outputs), ([*inputs, *layer], layer)]
        if self.layers:
            layers = [range(*ends) for ends in pairwise(accumulate(self.layers, initial=self.first_hidden))]
            before = [[*inputs], *([0, *nodes] for nodes in layers)]
            feeds = [(before[-1], outputs), *zip(before, layers, strict=False)]
        pairs = [(source, target) for sources, targets in feeds for target in targets for source in sources]
        sources, targets = np.array(pairs).T
        return sources, targets


@dataclass(frozen=True)
class Genomes:
    """Genome i has `hidden[i]` hidden nodes and the genes `offsets[i]:offsets[i + 1]`, oldest first.

    A gene is a link. Its innovation number names the mutation that made it, and so lines it up with the same
    gene in a relative. The arrays are never changed in place.
    """

    hidden: np.ndarray
    offsets: np.ndarray
    innovations: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    enabled: np.ndarray

    def __len__(self) -> int:
        return len(self.hidden)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def owners(self) -> np.ndarray:
        """The genome that each gene belongs to."""
        return np.arange(len(self)).repeat(self.sizes)

    @staticmethod
    def alike(layout: Layout, hidden: int, weights: np.ndarray) -> "Genomes":
        """Starting networks, from a row of `weights` each in the order of `layout.links`."""
        networks = Networks.alike(hidden, *layout.links(hidden), weights)
        return Genomes(
            hidden=networks.hidden,
            offsets=networks.offsets,
            innovations=np.tile(np.arange(weights.shape[1]), len(weights)),
            sources=networks.sources.astype(np.uint8),
            targets=networks.targets.astype(np.uint8),
            weights=networks.weights,
            enabled=np.ones(weights.size, bool),
        )

    @staticmethod
    def random(layout: Layout, hidden: int, count: int, rng: np.random.Generator) -> "Genomes":
        return Genomes.alike(layout, hidden, within_one(rng, count, len(layout.links(hidden)[0])))

    @staticmethod
    def join(batches: Sequence["Genomes"]) -> "Genomes":
        """Several batches as one."""
        offsets = np.concatenate([[0], *(batch.sizes for batch in batches)]).cumsum()
        hidden, *genes = (
            np.concatenate([getattr(batch, name) for batch in batches]) for name in ("hidden", *GENE_FIELDS)
        )
        return Genomes(hidden, offsets, *genes)

    def take(self, indices: Sequence[int] | np.ndarray) -> "Genomes":
        """Those at `indices`, in that order."""
        chosen = np.asarray(indices, dtype=np.int64)
        offsets, genes = gather(self.offsets, chosen)
        return Genomes(self.hidden[chosen], offsets, *(getattr(self, name)[genes] for name in GENE_FIELDS))

    def extended(self, owners: np.ndarray, **genes: np.ndarray) -> "Genomes":
        """With each of the new `genes` at the end of its owner; `owners` is in ascending order."""
        offsets = self.offsets + owners.searchsorted(np.arange(len(self) + 1))
        order = np.insert(
            np.arange(self.offsets[-1]), self.offsets[owners + 1], self.offsets[-1] + np.arange(len(owners))
        )
        fields = (
            np.concatenate([getattr(self, name), genes[name].astype(kind)])[order]
            for name, kind in GENE_FIELDS.items()
        )
        return Genomes(self.hidden, offsets, *fields)

    def networks(self) -> Networks:
        """The networks that the enabled genes express."""
        genes = self.enabled.nonzero()[0]
        sources, targets = (nodes[genes].astype(np.int32) for nodes in (self.sources, self.targets))
        return Networks(self.hidden, genes.searchsorted(self.offsets), sources, targets, self.weights[genes])
