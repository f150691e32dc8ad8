"""The method `map-elites` over the judge's measures, with the repertoire search's budget, starts and first weights."""

import numpy as np

from ethobot.host.behavior.fitness_scale import champion_threshold
from ethobot.host.behavior.observer import Observer
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.grid.pyribs import scheduler
from ethobot.host.evolution.repertoire.breeding import FOUNDER_SCALE
from ethobot.host.evolution.repertoire.search import mixed_starts
from ethobot.host.evolution.scoring import SimulatedScorer, epochs_request, noise_seeds
from ethobot.worlds.networks import Networks
from ethobot.worlds.simulator import Episodes

RANGES = {
    **dict.fromkeys(("sweep", "bend", "company"), (-1, 1)),
    **dict.fromkeys(("close", "headway", "looped", "tight", "arcs", "x", "y"), (0, 1)),
    "turned": (0, 1),
    "middle": (0.1, 0.6),
}
# Cells along each measure. Most are the judge's own measures, which favors the rival.
DESCRIPTORS = {
    "position": {"x": 10, "y": 10},
    "ring": {"sweep": 10, "middle": 10},
    "five traits": {"sweep": 3, "tight": 3, "company": 3, "looped": 2, "arcs": 2},
    "course": {"sweep": 5, "headway": 6, "close": 4},
    "course and bend": {"sweep": 5, "headway": 5, "close": 4, "bend": 3, "looped": 2},
    "ring and course": {"sweep": 5, "middle": 6, "headway": 5, "turned": 4},
}
BEST_DESCRIPTOR = "course and bend"
SIGMA = 1.0
NETWORK = {"network": "recurrent", "hidden": 4}  # it cannot grow nodes, and finds fewer routes with none


def map_elites(
    experiment: Experiment, scorer: SimulatedScorer, descriptor: str = BEST_DESCRIPTOR, sigma: float = SIGMA
) -> Networks:
    """Every elite that passes the champions' threshold on fresh trials, best first."""
    experiment = experiment.changed(NETWORK)
    setup, rng = experiment.setup, np.random.default_rng(experiment.seed)
    observer, cells = Observer(setup), DESCRIPTORS[descriptor]
    hidden, limit = experiment.first_hidden_nodes, experiment.breeding.weight_limit
    links = experiment.layout.links(hidden)
    founders = rng.uniform(-FOUNDER_SCALE, FOUNDER_SCALE, (experiment.population, len(links[0])))
    search = scheduler("map-elites", founders, tuple(cells.values()), sigma, experiment.seed, limit)
    low, high = np.transpose([RANGES[name] for name in cells])
    for generation in range(experiment.generations):
        networks, starts = (
            Networks.alike(hidden, *links, search.ask()),
            mixed_starts(setup, generation, rng),
        )
        episodes = Episodes.each(len(networks), starts, noise_seeds(len(starts), rng))
        outcomes = scorer.simulator.run(networks, episodes, observer.columns, observer.every)
        measures = _measures(observer, outcomes.samples)
        means = (
            np.array([outcomes.fitness, *(measures[name] for name in cells)])
            .reshape(-1, len(networks), len(starts))
            .mean(axis=2)
        )
        search.tell(means[0], (means[1:].T - low) / (high - low))
    elites = Networks.alike(hidden, *links, search.archive.data("solution"))
    fitness = scorer.score(epochs_request(elites, setup, rng, experiment.fresh_trials)).mean()
    threshold = champion_threshold(setup.task, fitness.max(), scorer.idle)
    return elites.take(np.argsort(-fitness)[: (fitness > threshold).sum()])


def _measures(observer: Observer, samples: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    measures = dict(observer.observe(samples).measures)
    x, y = (samples[axis] / side for axis, side in zip("xy", observer.setup.world.size, strict=True))
    return measures | {
        "bend": measures["left"] - measures["right"],
        "company": measures["walls"] - measures["obstacles"],
        "middle": np.hypot(x - 0.5, y - 0.5).mean(axis=1),
        "x": x.mean(axis=1),
        "y": y.mean(axis=1),
    }
