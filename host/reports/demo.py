"""The main job end to end: evolve, send the results to a twin, and show both paths on a page."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path

from host.behavior.compare import compare
from host.evolution.evolve import evolve
from host.evolution.experiment import Experiment
from host.evolution.run import Run
from host.lab.connect import connect
from host.lab.poses import assess
from host.lab.robot import ConnectedRobot
from host.progress import progress
from host.reports.exhibits import Exhibit, Table, Track
from host.reports.publish import publish
from host.reports.runs import run_contents
from host.reports.shapes import BLUE, ORANGE
from host.simulate import simulate
from host.trial_file import write_trial
from protocol.errors import InputError
from worlds.descriptions import Source

TWIN_SEED = 1  # with the simulator's seed the twin would repeat it step for step
TWIN_NOTE = (
    "A twin is a virtual robot that runs the real agent in its own process. No physical robot took part."
)


@dataclass(frozen=True)
class Demo:
    report: Path
    run: Run


def demo(out: Path | str = "demo", experiment: Source | Experiment = "circle") -> Demo:
    """If `out` is in use, the results go to a new folder inside it."""
    chosen = Experiment.load(experiment)
    folder = _new_folder(Path(out))
    with progress("generation", chosen.generations) as report:
        run = evolve(chosen, folder / "run", report=report)
    contents, exhibits = run_contents(run), []
    with connect("twin", chosen.setup) as twin, progress("on the twin", len(contents.exhibits)) as report:
        for number, exhibit in enumerate(contents.exhibits, start=1):
            exhibits.append(_tried(exhibit, twin, folder / "trials" / f"{number:02}"))
            report(number, exhibit.name)
    contents = replace(contents, exhibits=exhibits, robot_kind="twin", notes=[TWIN_NOTE])
    return Demo(publish(contents, folder / "report.html"), run)


def _new_folder(out: Path) -> Path:
    if out.is_file():
        raise InputError(f"{out} is a file; name a folder")
    inside = (out / f"demo-{number}" for number in itertools.count(2))
    return next(folder for folder in inside if not folder.exists()) if any(out.glob("*")) else out


def _tried(exhibit: Exhibit, twin: ConnectedRobot, stem: Path) -> Exhibit:
    controller, setup = exhibit.controller, exhibit.controller.setup
    simulated = simulate(controller, out=f"{stem}-simulated.csv")
    logged = twin.run(controller, setup.task.steps, setup.starts[0], seed=TWIN_SEED)
    driven = assess(logged, setup, setup.starts[0])
    write_trial(driven.trial, f"{stem}-twin.csv")
    gap = compare(simulated.trial, driven.trial, setup.world)
    rows = [("simulated fitness", simulated.fitness), ("twin's fitness", driven.fitness)]
    rows += [("LSS", gap.lss), ("N-GLD", gap.n_gld), ("LCD", gap.lcd)]
    return replace(
        exhibit,
        tracks=[Track("simulated", simulated.trial, BLUE), Track("twin", driven.trial, ORANGE)],
        other_starts=(),
        signatures=gap.signatures,
        evidence=[Table("Distances", ("measure", "value"), rows)],
    )
