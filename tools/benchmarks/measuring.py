"""CPU time of calls and of whole commands, and the inputs that several sections share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from host.evolution.experiment import Experiment
from host.evolution.loop import Evolution
from host.evolution.scoring import SimulatedScorer

ETHOBOT = Path(sys.executable).with_name("ethobot")


@dataclass(frozen=True)
class Process:
    result: dict[str, Any]
    seconds: float  # of CPU, children included
    megabytes: float


def cpu_seconds(
    call: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The median, after one call that warms the caches."""
    call()
    seconds = []
    for _ in range(repeats):
        start = clock()
        call()
        seconds.append(clock() - start)
    return float(np.median(seconds))


def command(*arguments: object) -> Process:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen([ETHOBOT, *map(str, arguments), "--json"], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read().decode())
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Process(json.load(output), usage.ru_utime + usage.ru_stime, peak)


def evolve(scratch: Path, experiment: object, **settings: object) -> Process:
    """On one thread, into a new folder. Write the dot of a key as two underscores."""
    changes = [
        part for key, value in settings.items() for part in ("--set", f"{key.replace('__', '.')}={value}")
    ]
    return command(
        "evolve", experiment, "--out", Path(tempfile.mkdtemp(dir=scratch)), "--threads", 1, *changes
    )


def evolved(generations: int, **settings: object) -> tuple[Evolution, SimulatedScorer]:
    """The circle experiment with LSS, part of the way through."""
    evolution = Evolution(Experiment.load("circle").changed({"method": "lss", **settings}))
    scorer = SimulatedScorer(evolution.experiment.setup, threads=1)
    for _ in range(generations):
        evolution.tell(scorer.score(evolution.ask()))
    return evolution, scorer


def maze(walls: int) -> dict[str, Any]:
    """A world of corridors 0.2 m wide: at each point of a lattice, one wall goes east or north."""
    side, rng = round(walls**0.5), np.random.default_rng(0)
    corners = 0.2 * np.indices((side, side)).reshape(2, -1).T
    ends = corners + 0.2 * np.eye(2)[rng.integers(2, size=len(corners))]
    return {"size": [0.2 * side, 0.2 * side], "walls": np.stack([corners, ends], axis=1).round(3).tolist()}
