"""The maze figures of docs/measurements.md: `python tools/mazes.py deception FOLDER`, or `kheperax FOLDER`.

FOLDER holds the benchmarks as ethobot files, which are not ours to hand out: the worlds medium.toml and hard.toml
with maze-robot.toml, or the worlds kheperax-standard.toml, -snake.toml and -pointmaze.toml with kheperax-robot.toml.
It needs the extra `qd`. The seeds that it runs played no part in tuning.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ethobot import Evolution, Experiment, SimulatedScorer
from ethobot.worlds.fitness import Step

FIRST_SEED, POPULATION, GENERATED = 500, 250, 20
MAZE_TASK = {"fitness": "goal", "steps": 400, "epochs": 1, "inputs": ["range", "goal"]}
KHEPERAX = {
    "task": {"fitness": f"{__file__}:energy", "steps": 250, "epochs": 1, "inputs": ["range", "bumper"]},
    "network": "feedforward",
    "layers": [8],
    "descriptor": "last-position",
    "archive": {"cells": 50, "floor": -2},
}


def energy(step: Step, memory: np.ndarray) -> float:
    """Kheperax's fitness, in shares of the top speed."""
    return -(step.left * step.left + step.right * step.right)


def searched(experiment: Experiment, scorer: SimulatedScorer, **settings: Any) -> Evolution:
    evolution = Evolution(experiment.changed(settings))
    while not evolution.done:
        evolution.tell(scorer.score(evolution.ask()))
    return evolution


def deception(folder: Path, methods: Sequence[str], seeds: range, evaluations: int) -> None:
    """An unsolved run counts as endless."""
    base = {"robot": folder / "maze-robot.toml", "task": MAZE_TASK, "stop_when_solved": True}
    base |= {"population": POPULATION, "generations": evaluations // POPULATION}
    runs = {name: [(folder / f"{name}.toml", seed) for seed in seeds] for name in ("medium", "hard")}
    runs["generated"] = [(f"mazes-{number}", FIRST_SEED + number) for number in range(1, GENERATED + 1)]
    for name, worlds in runs.items():
        experiments = [Experiment.load(base | {"world": world, "seed": seed}) for world, seed in worlds]
        for method in methods:
            ends = [
                searched(each, SimulatedScorer(each.setup), method=method).solved_at for each in experiments
            ]
            needed = np.array([end or np.inf for end in ends])
            print(
                f"{name}, {method}: solved {np.isfinite(needed).sum()} of {len(needed)}, "
                f"median {np.median(needed):,.0f}, worst {needed.max():,.0f}",
                flush=True,
            )


def kheperax(folder: Path, methods: Sequence[str], seeds: range, evaluations: int) -> None:
    robot = {"base": str(folder / "kheperax-robot.toml"), "guard": {"enabled": False}}
    base = KHEPERAX | {"robot": robot, "population": POPULATION, "generations": evaluations // POPULATION}
    for name in ("standard", "snake", "pointmaze"):
        experiment = Experiment.load(base | {"world": folder / f"kheperax-{name}.toml"})
        scorer = SimulatedScorer(experiment.setup, energy)
        for method in methods:
            figures = []
            for seed in seeds:
                rows = searched(experiment, scorer, method=method, seed=seed).statistics
                halfway = rows[len(rows) // 2 - 1]
                figures.append([100 * halfway["coverage"], 100 * rows[-1]["coverage"], rows[-1]["qd_score"]])
            medians = (
                f"{np.median(each):.1f} ({min(each):.1f}-{max(each):.1f})"
                for each in zip(*figures, strict=True)
            )
            print(
                "{}, {}: coverage halfway {}, at the end {}; QD score {}".format(name, method, *medians),
                flush=True,
            )


def main() -> None:
    benchmarks = {
        "deception": (deception, ["repertoire", "novelty", "neat"]),
        "kheperax": (kheperax, ["repertoire", "map-elites", "cma-mae"]),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--evaluations", type=int, default=100_000)
    options = parser.parse_args()
    measure, methods = benchmarks[options.benchmark]
    measure(
        options.folder,
        options.methods or methods,
        range(FIRST_SEED, FIRST_SEED + options.seeds),
        options.evaluations,
    )


if __name__ == "__main__":
    main()
