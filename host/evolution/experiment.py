"""An experiment: a world, a robot, a task and a search method."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ethobot.host.evolution.genomes import Layout
from ethobot.host.evolution.grid.descriptors import BUILTIN as DESCRIPTORS
from ethobot.host.evolution.grid.descriptors import DEFAULT_DESCRIPTOR, Grid, GridSettings
from ethobot.host.evolution.methods import DEFAULT_METHOD, METHODS, STANDARD_METHODS
from ethobot.host.evolution.parts import DEFAULT_PARTS, PARTS, changed_part, changed_worlds, fitted_parts
from ethobot.host.evolution.settings import GROUP_STYLES, Breeding
from ethobot.protocol.errors import InputError
from ethobot.protocol.program import MAX_LINKS, MAX_NODES
from ethobot.worlds.descriptions import (
    Description,
    Source,
    blaming,
    merge,
    object_to,
    one_of,
    read_toml,
)
from ethobot.worlds.first_release import as_first_released, searching_as_first_released, stored_robot
from ethobot.worlds.group import check_group
from ethobot.worlds.mistakes.setup import setup_doubts, setup_mistakes
from ethobot.worlds.own_code.loading import is_reference, located, one_of_or_own
from ethobot.worlds.robot import Robot
from ethobot.worlds.setup import Setup
from ethobot.worlds.task import Task
from ethobot.worlds.world import World
from ethobot.worlds.world_set import WorldPool, WorldSet

EXPERIMENT, HEADER = "experiment.toml", "run.json"  # of a run's folder
MAX_POPULATION = 100_000
CHECKED_DRAWS = 64
MAX_GENES = MAX_EPISODES = 10_000_000  # each takes over 100 bytes


class Experiment(Description):
    """What to evolve and how: a world, a robot, a task, a method and its sizes. Made with `load`."""

    kind = "experiment"
    builtin_folder = Path(__file__).parent / "experiments"

    world: World  # with `worlds`, an example of them
    """Where it evolves. For many worlds, give a generator, a folder or a list."""
    worlds: WorldSet | None = None
    """How a run writes out many worlds. In your own file, give them as `world`."""
    robot: Robot
    """The body and its sensors."""
    task: Task
    """What earns fitness."""
    method: Annotated[str, one_of_or_own("method", METHODS)] = DEFAULT_METHOD
    """How it searches. A function of your own is an optimizer if it yields, and else a distance between two
    behaviors."""
    population: int = Field(100, ge=2, le=MAX_POPULATION)
    """Evaluations in each generation."""
    generations: int = Field(50, ge=1, le=1_000_000)
    """How many the search runs for."""
    stop_when_solved: bool = False
    """Whether the search ends after the first generation with a success."""
    explore: bool = True
    """Whether `repertoire` seeks new places when fitness stalls, and prefers new routes to a little more fitness."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same seed gives the same run."""
    network: Annotated[str, one_of("network", ("direct", "elman", "recurrent", "feedforward"))] = "direct"
    """The first generation's network. In `direct`, the bias and every input feed every output. `elman` has a fully
    recurrent layer between them, and `recurrent` has both. `feedforward` has `layers`, and gains no link or node."""
    hidden: int = Field(3, ge=1, le=60)
    """Nodes of the recurrent layer."""
    layers: list[Annotated[int, Field(ge=1, le=MAX_NODES)]] | None = Field(None, min_length=1, max_length=8)
    """Nodes in each hidden layer of `feedforward`. By default there is one layer of `hidden`. Hidden nodes all update
    at once, so each layer after the first adds a step of delay."""
    descriptor: Annotated[str, one_of_or_own("descriptor", DESCRIPTORS)] | None = None
    """A few numbers that say how a controller behaved, by which an archive keeps the fittest in each cell of a
    grid."""
    archive: GridSettings | None = None
    """The grid for a `descriptor`."""
    species_threshold: float | None = Field(None, gt=0)
    """A newcomer that is nearer than this joins a species. By default it is 0.6 for `lss`, 0.4 for `n-gld`, 0.85 for
    `lcd` and 3 for `neat`."""
    fresh_trials: int = Field(3, ge=1, le=100)
    """Evaluations that each candidate for champion gets when the search is over."""
    start_from: str | None = None
    """A finished run with the same inputs and outputs. The first generation is its champions, filled up with copies
    whose weights move by up to 0.3. `styles` also needs the same `network` and `hidden`."""
    breeding: Breeding = Field(default_factory=Breeding)
    """The rates of selection and mutation."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.layers and self.network != "feedforward":
            raise ValueError('`layers` needs network = "feedforward"')
        if self.descriptor and not self.grid:
            raise ValueError(
                f"`descriptor` needs one of the methods {', '.join((DEFAULT_METHOD, *STANDARD_METHODS))}"
            )
        if self.archive and not self.grid:
            raise ValueError("`archive` needs a `descriptor`")
        nodes = self.layout.first_hidden + self.first_hidden_nodes
        links = len(self.layout.links(self.first_hidden_nodes)[0])
        if nodes > MAX_NODES or links > MAX_LINKS:
            raise ValueError(
                f"a network is limited to {MAX_NODES} nodes and {MAX_LINKS} links; lower `hidden` or `layers`"
            )
        if self.population * links > MAX_GENES:
            raise ValueError(
                f"`population` times the {links} links of a network is over the limit of {MAX_GENES:,}"
            )
        if self.population * self.task.epochs * self.task.robots * self.fresh_trials > MAX_EPISODES:
            raise ValueError(
                f"`population` * `task.epochs` * `task.robots` * `fresh_trials` is over the limit of {MAX_EPISODES:,}"
            )
        if self.stop_when_solved and not (self.task.finish or self.task.success):
            raise ValueError("`stop_when_solved` needs a task with a goal, or with a `success` of your own")
        for style in self.breeding.styles:
            if style in GROUP_STYLES and self.task.robots == 1:
                raise ValueError(
                    f"breeding.styles: `{style}` is for a group; remove it, or raise `task.robots`"
                )
        return self

    @property
    def own_code(self) -> dict[str, str]:
        """The user's functions that it names, as FILE.py:FUNCTION, by key and in the order of a run's record."""
        return own_code(self.plain())

    @cached_property
    def setup(self) -> Setup:
        """The world, robot and task together."""
        return Setup(self.world, self.robot, self.task)

    @cached_property
    def pool(self) -> WorldPool:
        """The worlds to draw trials from: its many, or else its one."""
        return WorldPool(self.worlds or WorldSet(listed=[self.world]), self.robot, self.task)

    @cached_property
    def layout(self) -> Layout:
        layers = tuple(self.layers or [self.hidden]) if self.network == "feedforward" else ()
        return Layout(
            len(self.setup.input_names), self.setup.output_count, self.network == "recurrent", layers
        )

    @property
    def descriptor_name(self) -> str:
        """What a search with a grid describes controllers by."""
        return self.descriptor or DEFAULT_DESCRIPTOR

    @property
    def grid(self) -> Grid | None:
        """The cells of its archive, if the search has a descriptor."""
        may_have = self.method == DEFAULT_METHOD or is_reference(self.method)
        if self.method in STANDARD_METHODS or (may_have and self.descriptor):
            return Grid.of(self.descriptor_name, self.archive or GridSettings(), self.world)
        return None

    @property
    def first_hidden_nodes(self) -> int:
        return 0 if self.network == "direct" else sum(self.layers or [self.hidden])

    @classmethod
    def load(cls, source: "Source | Self", folder: Path = Path()) -> Self:
        """From a built-in name, a TOML file or a dict of its keys. Paths in it count from `folder`."""
        if isinstance(source, Description):
            return source
        if not isinstance(source, Mapping):
            path = cls.locate(source, folder)
            if path.name == EXPERIMENT and path.with_name(HEADER).exists():
                return cls.stored(path)
        defaults = {key: PARTS[key].load(name) for key, name in DEFAULT_PARTS.items()}
        return cls.checked(fitted_parts(defaults | cls.read(source, folder)), cls.origin(source, folder))

    @classmethod
    def stored(cls, path: Path) -> Self:
        """As a run stored it, whatever the defaults are now."""
        fields = read_toml(path)
        if "explore" not in fields and isinstance(fields.get("task"), dict):  # later releases always write it
            fields = searching_as_first_released(fields)
        return cls.checked(fields | {"robot": stored_robot(fields.get("robot"))}, path)

    @classmethod
    def merged(cls, base: dict[str, Any], changes: dict[str, Any], folder: Path) -> dict[str, Any]:
        for key in changes:
            if key in Task.model_fields and key not in cls.model_fields:
                raise InputError(f"unknown key `{key}`; did you mean `task.{key}`?")
        fields = merge(base, changes)
        if isinstance(changes.get("worlds"), Mapping):  # as a run writes them out
            fields |= {"world": None, "worlds": WorldSet.checked(changes["worlds"], "worlds")}
        elif "worlds" in changes:
            raise InputError("unknown key `worlds`; give a list, a folder or a generator as `world`")
        elif "world" in changes:
            fields |= changed_worlds(base, changes["world"], folder)
        for key, kind in PARTS.items():
            if key in changes and key != "world":
                fields[key] = changed_part(kind, base.get(key), changes[key], folder)
        if isinstance(changes.get("start_from"), str | Path):
            fields["start_from"] = (folder / os.path.expanduser(changes["start_from"])).as_posix()
        for key in changes.keys() & {"method", "descriptor"}:
            fields[key] = located(changes[key], folder)
        return fields

    def changed(self, settings: Mapping[str, Any], folder: Path = Path(), origin: str = "settings") -> Self:
        """With other values for some keys, which may be dotted: `{"task.steps": 1000}`."""
        fields = {key: getattr(self, key) for key in type(self).model_fields}
        fields |= {"breeding": self.breeding.plain(), "archive": self.archive and self.archive.plain()}
        with blaming(origin):
            fields = self.merged(fields, _nested(settings), folder)
        return self.checked(fitted_parts(fields) if PARTS.keys() & _nested(settings) else fields, origin)

    def as_first_released(self) -> Self:
        """Under the rules of the first release, to carry on what that began."""
        fields = searching_as_first_released(self.plain())
        fields["world"].pop("shadows", None)
        return self.checked(fields | {"robot": as_first_released(self.robot)}, self.name)

    def doubts(self) -> Iterator[str]:
        yield from setup_doubts(self.setup.drawn())
        sizes = self.world.variation.sizes
        if any(self.task.epochs % size for size in sizes):
            yield (
                f"World {self.world.name} varies, and {self.task.epochs} trials cannot meet each choice equally "
                f"often. Make task.epochs a multiple of {math.lcm(*sizes)}."
            )
        if self.network == "direct" and self.hidden != type(self).model_fields["hidden"].default:
            yield '`hidden` has no effect without network = "elman", "recurrent" or "feedforward".'

    def check_setup(self) -> None:
        """Refuse parts that do not fit together, such as a start inside a wall, before any work is done."""
        self.setup.start_pose()
        self.setup.refuse_missing()
        self.setup.free_space.check_room()  # champions are judged from random starts
        self.setup.wiring()
        check_group(self.setup)
        for turn in range(1, min(self.world.variation.combinations, CHECKED_DRAWS)):
            self.setup.drawn(turn=turn)
        object_to(setup_mistakes(self.setup.drawn()), self.doubts())
        for world in self.pool.one_of_each() if self.worlds else ():  # a run would meet some only at its end
            setup = Setup(world, self.robot, self.task).drawn()
            setup.start_pose()
            setup.refuse_missing()
            check_group(setup)
            object_to(setup_mistakes(setup), iter(()))

    def portable(self) -> dict[str, Any]:
        """Every setting, with paths that hold from any directory."""
        return self._with_paths(Path.resolve)

    def essence(self) -> dict[str, Any]:
        """What two commands must agree on to mean the same run, even after its files have moved."""
        fields = self._with_paths(lambda path: path.name)
        fields["name"] = ""
        for table in (fields, *(fields[part] for part in PARTS)):
            table["about"] = ""
        robot = fields["robot"]  # two things that a file may state or leave to follow from the rest
        robot["refresh"] = {sensor.name: sensor.refresh for sensor in self.robot.all_sensors}
        robot["sensors"] = [group | {"refresh": None} for group in robot["sensors"]]
        if robot["hardware"].get("acceleration", 0) == self.robot.motors.acceleration:
            del robot["hardware"]["acceleration"]
        return fields

    def _with_paths(self, spell: Callable[[Path], object]) -> dict[str, Any]:
        fields = self.plain()
        for key, reference in own_code(fields).items():
            file, _, function = reference.rpartition(":")
            fields = merge(fields, _nested({key: f"{spell(Path(file))}:{function}"}))
        if self.start_from:
            fields["start_from"] = str(spell(Path(self.start_from)))
        return fields


def own_code(fields: Mapping[str, Any]) -> dict[str, str]:
    """As `Experiment.own_code`, from its table."""
    named = {
        "task.fitness": fields["task"]["fitness"],
        "method": fields["method"],
        "task.success": fields["task"].get("success", ""),
        "descriptor": fields.get("descriptor", ""),
    }
    return {key: name for key, name in named.items() if is_reference(name)}


def first_difference(old: Any, new: Any, key: str = "") -> str | None:
    """Where two nests of plain data first differ, as `KEY = OLD, not NEW`."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        found = (first_difference(old.get(name), new.get(name), f"{key}.{name}") for name in {**old, **new})
        return next(filter(None, found), None)
    return None if old == new else f"{key.lstrip('.')} = {str(old)[:60]}, not {str(new)[:60]}"


def _nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as tables. `world` and `world.grid` together mean that world with another grid."""
    nested: dict[str, Any] = {}
    for dotted, value in settings.items():
        *tables, key = dotted.lower().split(".")
        if not tables and key in PARTS and isinstance(value, str | Path | list | tuple):
            value = {"base": value}
        change = {key: value}
        for table in reversed(tables):
            change = {table: change}
        nested = merge(nested, change)
    return nested
