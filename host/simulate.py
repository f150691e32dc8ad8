"""One controller, once, in the simulator."""

from dataclasses import dataclass
from pathlib import Path

from host.behavior.signatures import cell_numbers, signature
from host.controller import Controller
from host.trial_file import write_trial
from protocol.errors import InputError
from worlds.descriptions import Source
from worlds.fitness import Fitness, load_fitness
from worlds.simulator.simulator import Episodes, Simulator
from worlds.trial import Trial
from worlds.world import World


@dataclass(frozen=True)
class Simulation:
    trial: Trial
    fitness: float
    signature: list[int]


def simulate(
    controller: Controller | Path | str,
    world: Source | World | None = None,
    start: tuple[float, float, float] | None = None,
    steps: int | None = None,
    seed: int = 0,
    fitness: Fitness | str | None = None,
    out: Path | str | None = None,
) -> Simulation:
    """`start` is x, y and degrees. What is not given is as the controller was evolved."""
    if not isinstance(controller, Controller):
        controller = Controller.load(controller)
    if out is not None:
        _refuse_to_lose(Path(out))
    setup = controller.setup.changed(world, steps)
    episodes = Episodes.each(1, setup.start_pose(start), [seed])
    simulator = Simulator(setup, load_fitness(fitness) if isinstance(fitness, str) else fitness, threads=1)
    [(trial, earned)] = simulator.trials(controller.network, episodes)
    if out is not None:
        write_trial(trial, Path(out))
    return Simulation(trial, earned, cell_numbers(signature(trial, setup.world)))


def _refuse_to_lose(path: Path) -> None:
    """A simulated trial can be made again, so it may be replaced. A robot's trial or any other file cannot."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a CSV file")
    if path.exists():
        with path.open("rb") as file:
            opening = file.read(10_000)
        if opening and b",simulator," not in opening:
            raise InputError(f"{path} exists and is not a simulated trial; choose another name or remove it")
