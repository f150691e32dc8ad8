"""What is built in."""

from host.evolution.experiment import Experiment
from host.evolution.methods import METHODS
from host.studies.description import Study
from worlds.descriptions import Description
from worlds.fitness import BUILTIN
from worlds.robot import Robot
from worlds.task import Task
from worlds.world import World

KINDS: dict[str, type[Description]] = {
    "experiments": Experiment,
    "worlds": World,
    "robots": Robot,
    "tasks": Task,
    "studies": Study,
}


def catalog() -> dict[str, dict[str, str]]:
    """For each kind of thing, its names with a line about each."""
    found = {
        title: {name: kind.read(name).get("about", "") for name in kind.builtin_names()}
        for title, kind in KINDS.items()
    }
    fitness = {
        name: (function.__doc__ or "").partition("\n")[0].rstrip(".") for name, function in BUILTIN.items()
    }
    return found | {"fitness": fitness, "methods": dict.fromkeys(METHODS, "")}
