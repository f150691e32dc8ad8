"""Taking measures on a finished run, within a study or by themselves."""

import math
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from host.evolution.run import Run
from host.studies.description import Runs
from host.studies.measures import MEASURES
from host.studies.measures.episodes import Numbers
from worlds.descriptions import Source
from worlds.fitness import Fitness, load_fitness
from worlds.simulator.simulator import Simulator
from worlds.user_code import is_reference, load_function
from worlds.world import World


def measure(
    run: Run | Path | str,
    *names: str,
    world: Source | World | None = None,
    fitness: Fitness | str | None = None,
) -> Numbers:
    """The numbers that a study would record for these measures, in the run's own world or in `world`."""
    checked = Runs.checked({"measures": list(names)}, "measure").measures
    run = run if isinstance(run, Run) else Run(run)
    fitness = load_fitness(fitness) if isinstance(fitness, str) else fitness
    return take_measures(checked, run, Simulator(run.experiment.setup.changed(world), fitness, threads=1))


def take_measures(
    names: Sequence[str],
    run: Run,
    simulator: Simulator,
    load: Callable[[str], Callable[..., Any]] = load_function,
) -> Numbers:
    seed = int(
        np.random.default_rng([run.experiment.seed, 0, 0, 1]).integers(2**31)
    )  # apart from the run's own
    functions = [load(name) if is_reference(name) else pkgutil.resolve_name(MEASURES[name]) for name in names]
    found = {key: value for function in functions for key, value in function(run, simulator, seed).items()}
    return {str(key): _number(value) for key, value in found.items()}


def _number(value: Any) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(value, int | np.integer) else float(f"{value:.8g}")
