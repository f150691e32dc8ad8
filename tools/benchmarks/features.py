"""Each feature at its usual size and at ten times that, through its command and through the Python API."""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from PIL import Image

import ethobot
from benchmarks.measuring import command, maze

HEADER = ("Feature", "What grows", "Usual, and ten times", "Command, CPU-seconds", "API, CPU-seconds")

# From the path for its output: a command's arguments, and the API call that does the same.
Job = Callable[[Path], tuple[list[Any], Callable[[], object]]]


def rows(scratch: Path) -> Iterator[tuple[str, ...]]:
    inputs, outputs = Inputs(scratch), (scratch / f"out-{number}" for number in itertools.count())
    for feature, what, size, job_of in inputs.features():
        by_command, by_api = [], []
        for job in (job_of(size), job_of(10 * size)):
            if not by_api:
                job(next(outputs))[1]()  # warms the compile cache
            by_api.append(_cpu_seconds_with_children(job(next(outputs))[1]))
            by_command.append(command(*job(next(outputs))[0]).seconds)
        seconds = (", ".join(f"{value:.2f}" for value in values) for values in (by_command, by_api))
        yield f"`{feature}`", what, f"{size:,}, {10 * size:,}", *seconds


def _cpu_seconds_with_children(call: Callable[[], object]) -> float:
    start = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - start


class Inputs:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.names = scratch, itertools.count()
        self.run = ethobot.evolve("circle", scratch / "run")
        self.controller = self.run.best.path
        self.trial = cache(self._trial)

    def features(self) -> list[tuple[str, str, int, Callable[[int], Job]]]:
        controller, lss = self.controller, {"method": "lss"}
        return [
            ("evolve", "population", 100, lambda n: self.evolve(population=n)),
            ("evolve", "steps", 4000, lambda n: self.evolve(task={"steps": n})),
            ("evolve", "range sensors", 8, lambda n: self.evolve(robot=_lidar_robot(n))),
            ("evolve", "hidden nodes, fully linked", 3, lambda n: self.evolve(network="elman", hidden=n)),
            ("evolve", "walls", 250, lambda n: self.evolve(world=maze(n))),
            (
                "evolve",
                "species, roughly",
                10,
                lambda n: self.evolve(**lss, species_threshold=0.6 if n == 10 else 0.01),
            ),
            (
                "evolve",
                "grid cells a side",
                4,
                lambda n: self.evolve(**lss, world={"base": "circle", "grid": [n, n]}),
            ),
            ("study", "runs", 2, self.study),
            ("simulate", "steps", 4000, lambda n: _call(ethobot.simulate, controller, steps=n)),
            (
                "deploy",
                "steps on a twin",
                4000,
                lambda n: _call(ethobot.deploy, controller, link="twin", steps=n),
            ),
            ("locate", "log rows", 4000, lambda n: _call(ethobot.locate, controller, self.trial(n, 0))),
            ("compare", "log rows", 4000, self.compare),
            ("score", "controller files", 30, self.score),
            ("pick", "behaviors", 2, self.pick),
            ("validate", "trials of a behavior", 1, self.validate),
            ("calibrate", "seconds of driving", 120, self.calibrate),
            ("report", "steps", 4000, self.report),
            ("import-map", "thousand pixels", 300, self.import_map),
        ]

    def evolve(self, **settings: Any) -> Job:
        experiment = self._toml({"base": "circle", "generations": 20, **settings})
        return _call(ethobot.evolve, experiment, threads=1)

    def study(self, runs: int) -> Job:
        study = {"runs": [{"experiment": "circle", "seeds": runs, "cross": {"method": ["lss"]}}]}
        return _call(ethobot.study, self._toml(study), workers=1)

    def compare(self, steps: int) -> Job:
        a, b = self.trial(steps, 0), self.trial(steps, 1)
        return lambda _: (["compare", a, b, "--world", "circle"], lambda: ethobot.compare(a, b, "circle"))

    def score(self, files: int) -> Job:
        folder = self._path()
        for number in range(files):
            self.run.best.controller.save(folder / f"{number}.controller")
        return _call(ethobot.score, folder, experiment="circle")

    def pick(self, behaviors: int) -> Job:
        return _call(ethobot.pick, self._run_of(behaviors), threads=1)

    def validate(self, trials: int) -> Job:
        run = self._run_of(2)
        return lambda out: (
            ["validate", run, "--link", "twin", "--trials", trials, "--out", out],
            lambda: ethobot.report(ethobot.validate(run, "twin", out, trials).folder),
        )

    def calibrate(self, seconds: int) -> Job:
        return _call(
            ethobot.calibrate, suffix=".toml", robot="epuck", world="circle", link="twin", seconds=seconds
        )

    def report(self, steps: int) -> Job:
        run = ethobot.evolve("circle", self._path(), settings={"task.steps": steps, "generations": 20})
        return _call(ethobot.report, run.folder, suffix=".html")

    def import_map(self, kilopixels: int) -> Job:
        side, picture = round((1000 * kilopixels) ** 0.5), self._path(".png")
        rooms = np.random.default_rng(0).random((side // 20, side // 20)) > 0.3
        Image.fromarray(np.kron(rooms, np.full((20, 20), 255)).astype(np.uint8)).save(picture)
        return _call(ethobot.import_map, picture, suffix=".toml", width=side / 20)

    def _run_of(self, behaviors: int) -> Path:
        """A run whose labels file makes exactly this many of its champions behaviors."""
        run = ethobot.evolve("circle", self._path(), settings={"population": 300})
        labels = {c.name: {"singular": index < behaviors} for index, c in enumerate(run.champions)}
        (run.folder / "labels.toml").write_text(tomli_w.dumps(labels))
        return run.folder

    def _trial(self, steps: int, seed: int) -> Path:
        path = self._path(".csv")
        ethobot.simulate(self.controller, steps=steps, seed=seed, out=path)
        return path

    def _toml(self, fields: dict[str, Any]) -> Path:
        path = self._path(".toml")
        path.write_text(tomli_w.dumps(fields))
        return path

    def _path(self, suffix: str = "") -> Path:
        return self.scratch / f"input-{next(self.names)}{suffix}"


def _call(function: Callable[..., object], *arguments: object, suffix: str = "", **options: object) -> Job:
    """For a command that has its function's name, and its keywords as options."""

    def job(out: Path) -> tuple[list[Any], Callable[[], object]]:
        keywords = options | {"out": out.with_suffix(suffix)}
        flags = [part for name, value in keywords.items() for part in (f"--{name}", value)]
        return [function.__name__.replace("_", "-"), *arguments, *flags], lambda: function(
            *arguments, **keywords
        )

    return job


def _lidar_robot(beams: int) -> dict[str, Any]:
    return {"base": "khepera", "sensors": [{"name": "beam", "beams": beams, "range": 0.075, "noise": 0.1}]}
