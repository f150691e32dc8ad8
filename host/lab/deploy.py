"""One controller, once, on a robot."""

from pathlib import Path

from host.controller import Controller
from host.lab.connect import connect
from host.lab.errors import Stopped, TrialCut
from host.lab.poses import Assessment, assess
from host.progress import progress
from host.trial_file import write_trial
from protocol.errors import InputError
from worlds.descriptions import Source
from worlds.fitness import Fitness, load_fitness
from worlds.scoring import reward_function
from worlds.world import World


def deploy(
    controller: Controller | Path | str,
    link: str | None = None,
    out: Path | str | None = None,
    world: Source | World | None = None,
    start: tuple[float, float, float] | None = None,
    steps: int | None = None,
    seed: int = 0,
    fitness: Fitness | str | None = None,
    driver: str | None = None,
    port: str | None = None,
) -> Assessment:
    """`start` is x, y and degrees: where you put the robot, or where a twin is put. `seed` is a twin's."""
    if not isinstance(controller, Controller):
        controller = Controller.load(controller)
    if out is not None and Path(out).exists():
        raise InputError(f"{out} exists already; choose another name, or remove it")
    setup = controller.setup.changed(world, steps)
    pose = setup.start_pose(start)
    fitness = load_fitness(fitness) if isinstance(fitness, str) else fitness
    reward_function(setup, fitness)  # a fitness that cannot be used is refused before the robot moves
    with connect(link, setup, driver, port) as robot, progress("Steps", setup.task.steps) as report:
        try:
            logged = robot.run(controller, setup.task.steps, pose, seed=seed, out=out, report=report)
        except (TrialCut, Stopped, KeyboardInterrupt) as error:
            if out is not None and Path(out).exists():
                _say_where(error, f"The rows so far are in {out}.")
            raise
    assessment = assess(logged, setup, pose, fitness)
    if out is not None:
        write_trial(assessment.trial, out)
    return assessment


def _say_where(error: BaseException, sentence: str) -> None:
    if isinstance(error, KeyboardInterrupt):
        error.add_note(sentence)
    else:
        error.args = (f"{error}. {sentence}",)
