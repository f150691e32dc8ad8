"""Writing a run folder, in an order that a kill at any moment leaves ready to resume."""

import json
import platform
import shutil
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from host.controller import SUFFIX, Controller
from host.evolution import storage
from host.evolution.experiment import Experiment
from host.evolution.folder import first_difference
from host.evolution.loop import Finalists
from host.evolution.run import CHECKPOINT, EXPERIMENT, FINALISTS, FORMAT, HEADER, RESULT, STATISTICS, Run
from host.files import csv_text, write_atomically
from protocol.errors import InputError
from worlds.user_code import is_reference


def check_resumable(folder: Path, experiment: Experiment, scored_by: str) -> None:
    """Only `generations` may differ from the run's, and it may only grow."""
    run = Run(folder)
    old, new = (_plain(each, lambda path: path.name) for each in (run.experiment, experiment))
    old["generations"] = max(old["generations"], new["generations"])
    old["about"] = new["about"]
    difference = first_difference(old | {"scorer": run.header["scored_by"]}, new | {"scorer": scored_by})
    if difference:
        raise InputError(
            f"{folder} was started with {difference}; repeat the first command with --resume, "
            f"give {folder / EXPERIMENT} as the experiment, or choose another --out"
        )


def begin(folder: Path, experiment: Experiment, scored_by: str) -> None:
    if not (folder / HEADER).exists():
        versions = {name: version(name) for name in ("ethobot", "numba")}
        versions |= {"numpy": np.__version__, "python": platform.python_version()}
        _write_json(folder / HEADER, {"format": FORMAT, "scored_by": scored_by, "versions": versions})
    run = Run(folder)
    if run.finished and run.result["generations"] < experiment.generations:
        _set_aside(run)
    write_atomically(folder / EXPERIMENT, tomli_w.dumps(_plain(experiment, Path.resolve)))


def save_checkpoint(folder: Path, search: dict[str, Any], statistics: Sequence[dict[str, Any]]) -> None:
    storage.save(folder / CHECKPOINT, {"search": search, "statistics": statistics})
    rows = [list(statistics[0]), *(list(row.values()) for row in statistics)]
    write_atomically(folder / STATISTICS, csv_text(rows))


def save_result(folder: Path, experiment: Experiment, finalists: Finalists, totals: dict[str, Any]) -> None:
    networks = finalists.genomes.networks()

    def saved(index: int, name: str, file: str) -> dict[str, Any]:
        Controller(name, networks.take([index]), experiment.setup).save(folder / f"{file}{SUFFIX}")
        return {"name": name, "controller": f"{file}{SUFFIX}", "fitness": float(finalists.fitness[index])}

    names = [f"champion-{index + 1:02}" for index in range(finalists.champions)]
    result = {
        "generations": totals["generation"],
        "evaluations": totals["evaluations"],
        "robot_steps": totals["robot_steps"],
        "best": saved(0, "best", "best"),
        "champions": [saved(index, name, f"champions/{name}") for index, name in enumerate(names)],
    }
    storage.save(folder / FINALISTS, finalists.genomes)
    _write_json(folder / RESULT, result)


def _set_aside(run: Run) -> None:
    """Before a finished run goes on, its result becomes a run folder of its own inside it."""
    earlier = run.folder / f"generation-{run.result['generations']}"
    made = [RESULT, *(champion.path.relative_to(run.folder) for champion in [run.best, *run.champions])]
    for name in (HEADER, EXPERIMENT, STATISTICS, FINALISTS, *made):
        if (run.folder / name).exists():
            (earlier / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(run.folder / name, earlier / name)
    for name in made:
        (run.folder / name).unlink(missing_ok=True)


def _plain(experiment: Experiment, spell: Callable[[Path], object]) -> dict[str, Any]:
    """Every setting, with the paths that it names spelled anew."""
    fields = experiment.plain()
    for table, key in ((fields, "method"), (fields["task"], "fitness")):
        if is_reference(table[key]):
            file, _, function = table[key].rpartition(":")
            table[key] = f"{spell(Path(file))}:{function}"
    if experiment.start_from:
        fields["start_from"] = str(spell(Path(experiment.start_from)))
    return fields


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(fields, indent=2) + "\n")
