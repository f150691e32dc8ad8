"""Count the behaviors that each method finds, as a Markdown table: `python tools/count_behaviors.py --help`.

It needs the `benchmark` dependency group. Its default seeds played no part in tuning the search or the rival.
"""

import argparse
from dataclasses import replace

import numpy as np
from diversity.rival import BEST_DESCRIPTOR, DESCRIPTORS, SIGMA, map_elites
from diversity.routes import count_routes, traffic

from ethobot.host.behavior.fitness_scale import champion_threshold, share_of
from ethobot.host.behavior.judge import examine
from ethobot.host.behavior.traits import TRAITS
from ethobot.host.behavior.verdicts import Evidence, Verdict, count_kinds, verdicts
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.loop import Evolution
from ethobot.host.evolution.scoring import SimulatedScorer
from ethobot.worlds.fitness import load_fitness
from ethobot.worlds.networks import Networks

GOOD = 0.7  # of the GA's best fitness
HEADER = (
    "Experiment",
    "Method",
    "Behaviors",
    "Kinds",
    "By five traits",
    "Routes",
    "Routes of behaviors",
    "Best fitness",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=["circle", "four-circles", "homing", "labyrinth"])
    parser.add_argument("--methods", nargs="+", default=["repertoire", "map-elites", "lss", "neat"])
    parser.add_argument("--seeds", nargs=2, type=int, default=[500, 520], metavar=("FIRST", "END"))
    parser.add_argument("--descriptors", nargs="+", default=[BEST_DESCRIPTOR], choices=DESCRIPTORS)
    parser.add_argument("--sigmas", nargs="+", type=float, default=[SIGMA])
    options = parser.parse_args()
    print(f"| {' | '.join(HEADER)} |\n|{' --- |' * len(HEADER)}")
    for name in options.experiments:
        compare_methods(Experiment.load(name), options)


def compare_methods(experiment: Experiment, options: argparse.Namespace) -> None:
    scorer = SimulatedScorer(experiment.setup, load_fitness(experiment.task.fitness), threads=1)
    seeded = {seed: experiment.changed({"seed": seed}) for seed in range(*options.seeds)}
    plain = {seed: champions(one, "ga", scorer) for seed, one in seeded.items()}
    best = np.median([figures(found, scorer, seed, 0)[-1] for seed, found in plain.items()])
    floor = share_of(float(best), GOOD, scorer.idle)

    def show(method: str, runs: dict[int, Networks]) -> None:
        table = np.array([figures(found, scorer, seed, floor) for seed, found in runs.items()])
        cells = [f"{np.median(counts):g} ({counts.min():g}-{counts.max():g})" for counts in table.T[:-1]]
        print(
            f"| {experiment.name} | {method} | {' | '.join(cells)} | {np.median(table.T[-1]):.3f} |",
            flush=True,
        )

    for method in options.methods:
        if method != "map-elites":
            show(method, {seed: champions(one, method, scorer) for seed, one in seeded.items()})
            continue
        for rival in [(descriptor, sigma) for descriptor in options.descriptors for sigma in options.sigmas]:
            show(
                "MAP-Elites ({}, {:g})".format(*rival),
                {s: map_elites(one, scorer, *rival) for s, one in seeded.items()},
            )
    show("ga", plain)


def champions(experiment: Experiment, method: str, scorer: SimulatedScorer) -> Networks:
    evolution = Evolution(experiment.changed({"method": method}))
    while not evolution.done:
        evolution.tell(scorer.score(evolution.ask()))
    finalists = evolution.finalists(scorer)
    return finalists.genomes.networks().take(np.arange(finalists.champions))


def figures(found: Networks, scorer: SimulatedScorer, seed: int, floor: float) -> list[float]:
    """The table's figures for one run. Only champions whose fitness reaches `floor` count."""
    if not len(found):
        return [0.0] * 6
    simulator = scorer.simulator
    evidence = examine(found, simulator, seed)
    best = max(one.fitness for one in evidence)
    threshold = champion_threshold(simulator.setup.task, best, scorer.idle)
    good = np.array([one.fitness >= floor for one in evidence])
    by_five = [
        replace(one, traits={key: one.traits[key] for key in TRAITS}, similar=None) for one in evidence
    ]
    behaviors, shares = singular(evidence, threshold) & good, traffic(found, simulator, seed)
    return [
        behaviors.sum(),
        count_kinds(
            [verdict for verdict, kept in zip(judged(evidence, threshold), good, strict=True) if kept]
        ),
        (singular(by_five, threshold) & good).sum(),
        count_routes(shares[good]),
        count_routes(shares[behaviors]),
        best,
    ]


def judged(evidence: list[Evidence], threshold: float) -> list[Verdict]:
    return verdicts({str(index): one for index, one in enumerate(evidence)}, threshold)


def singular(evidence: list[Evidence], threshold: float) -> np.ndarray:
    return np.array([verdict.singular for verdict in judged(evidence, threshold)])


if __name__ == "__main__":
    main()
