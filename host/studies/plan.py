"""Turning a study into the list of its runs, all checked before the first one starts."""

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from host.evolution.experiment import Experiment
from host.evolution.loop import Evolution
from host.studies.description import MAX_RUNS, Runs, Study, dotted
from host.studies.job import Job
from protocol.errors import InputError
from worlds.descriptions import Source
from worlds.fitness import Fitness, load_fitness
from worlds.scoring import reward_function
from worlds.setup import Setup
from worlds.user_code import is_reference, load_function
from worlds.world import World

MAX_FOLDER_NAME = 80


@dataclass(frozen=True, eq=False)
class Condition:
    """One combination of settings. `levels` labels the value of each crossed key."""

    table: str
    levels: dict[str, Any]
    job: Job  # all of it but the seed
    seeds: list[int]

    @cached_property
    def name(self) -> str:
        return ", ".join(f"{key}={level}" for key, level in self.levels.items()) or "all"

    @cached_property
    def folder(self) -> str:
        return f"runs/{file_name(self.table)}/{file_name(self.name)}"


@dataclass(frozen=True)
class PlannedRun:
    condition: Condition
    seed: int

    @property
    def folder(self) -> str:
        return f"{self.condition.folder}/seed-{self.seed}"

    @property
    def job(self) -> Job:
        return self.condition.job.with_seed(self.seed)


def plan(source: Source, settings: Mapping[str, Any], seeds: int | None) -> tuple[Study, list[PlannedRun]]:
    """`settings` and a count of `seeds` override those of every table."""
    study, origin = Study.load(source), Study.origin(source)
    folder = Path() if isinstance(source, Mapping) else Study.locate(source).parent
    tables = study.tables()
    if seeds is not None:
        chosen = Runs.checked({"seeds": seeds}, "--seeds").seeds
        tables = [table.model_copy(update={"seeds": chosen}) for table in tables]
    if sum(len(table.seeds) * math.prod(map(len, _factors(table).values())) for table in tables) > MAX_RUNS:
        raise InputError(f"{origin}: more than the limit of {MAX_RUNS} runs; cross fewer values or seeds")
    _refuse_repeats((file_name(table.name) for table in tables), f"{origin}: the table of runs")
    runs = [
        PlannedRun(condition, seed)
        for table in tables
        for condition in _conditions(
            table, settings, folder, f"{origin}: {table.name}" if study.runs else origin
        )
        for seed in condition.seeds
    ]
    _refuse_repeats((run.folder for run in runs), f"{origin}: the run")
    return study, runs


def file_name(text: str) -> str:
    """Safe on any file system, and short."""
    name = re.sub(r"[^a-z0-9_.=-]+", "+", text.lower()).strip(".+")
    if 0 < len(name) <= MAX_FOLDER_NAME and text.isascii():
        return name
    return f"{name[:MAX_FOLDER_NAME]}{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _factors(table: Runs) -> dict[str, list[tuple[Any, dict[str, Any]]]]:
    """For each crossed key, the label and the settings of each of its values."""
    factors = {
        key: [(_label(value), dotted({key: value})) for value in values]
        for key, values in table.cross.items()
    }
    variants = [(name, dotted(settings)) for name, settings in table.variants.items()]
    return factors | ({"variant": variants} if variants else {})


def _label(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value.get("name") or " ".join(f"{key}={each}" for key, each in dotted(value).items())
    return "x".join(map(str, value)) if isinstance(value, list) else value


def _conditions(table: Runs, settings: Mapping[str, Any], folder: Path, origin: str) -> Iterator[Condition]:
    if table.experiment is None:
        raise InputError(f"{origin}: experiment: missing; name one, such as circle")
    for key in dotted(settings).keys() & {"seed", *table.cross}:
        raise InputError(f"--set {key}: {origin} varies this key; change its values there")
    base, factors = Experiment.load(table.experiment, folder), _factors(table)
    test_worlds = [World.load(world, folder) for world in table.test_worlds]
    _refuse_repeats((world.name for world in test_worlds), f"{origin}: the test world")
    measures, test_measures = (_located(names, folder) for names in (table.measures, table.test_measures))
    fitness_named = cache(load_fitness)  # so that a user's function is compiled once
    for combination in itertools.product(*factors.values()):
        changes = table.set | {key: value for _, level in combination for key, value in level.items()}
        experiment = base.changed(changes, folder, origin).changed(settings, origin="--set")
        _check(experiment, fitness_named(experiment.task.fitness), test_worlds)
        levels = {key: label for key, (label, _) in zip(factors, combination, strict=True)}
        yield Condition(
            table.name, levels, Job.of(experiment, measures, test_worlds, test_measures), table.seeds
        )


def _check(experiment: Experiment, fitness: Fitness, test_worlds: list[World]) -> None:
    Evolution(experiment)
    experiment.check_setup()
    for world in (experiment.world, *test_worlds):
        setup = Setup(world, experiment.robot, experiment.task)
        setup.start_pose()
        reward_function(setup, fitness)


def _located(measures: list[str], folder: Path) -> list[str]:
    located = [str((folder / name).absolute()) if is_reference(name) else name for name in measures]
    for name in filter(is_reference, located):
        load_function(name)
    return located


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{what} `{name}` comes twice; remove one, or give each its own `name`")
