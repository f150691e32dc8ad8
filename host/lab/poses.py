"""From a robot's raw log to where it went, and from there to its fitness and signature."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from host.behavior.distances import lss_between
from host.behavior.signatures import cell_numbers, signature
from host.lab.localization.estimate import estimate
from host.lab.localization.odometry import by_odometry
from host.lab.localization.particles import BLOCKED, SPEED
from host.lab.localization.tracker import by_tracker, moves_like_the_wheels
from host.lab.replay import step_numbers
from protocol.errors import InputError
from worlds.descriptions import Source
from worlds.fitness import Fitness
from worlds.robot import Robot
from worlds.scoring import score
from worlds.setup import Setup
from worlds.trial import Trial
from worlds.world import World

Poses = Literal["estimate", "odometry"] | Trial  # the last is a tracker's

HOPELESS_MISFIT = 0.6  # the share of the readings that are far off when the world is another one
SURE_ERROR = 0.2  # diameters of mean `pose_error`
SURE_DISTANCE = 0.15  # by which an error of that size may change the signature


@dataclass(frozen=True)
class Assessment:
    trial: Trial
    fitness: float
    signature: list[int]
    doubt: str = ""  # why the poses cannot be trusted

    @property
    def unsure(self) -> bool:
        return bool(self.doubt)

    @property
    def pose_source(self) -> str:
        return str(self.trial["pose_source"][0])

    @property
    def pose_error(self) -> float:
        """Mean meters by which the position may be off."""
        return float(self.trial["pose_error"].mean())

    @property
    def end(self) -> np.ndarray:
        return np.array([self.trial[name][-1] for name in ("x", "y", "theta")], float)


def assess(
    trial: Trial,
    setup: Setup,
    start: Sequence[float] | np.ndarray,
    fitness: Fitness | None = None,
    poses: Poses = "estimate",
    calibrated: Robot | None = None,
    start_error: float = 0.0,
) -> Assessment:
    """`trial` is as a robot logged it from `start` (x, y, radians), which may be `start_error` meters off."""
    trial, doubt = with_poses(trial, setup.world, calibrated or setup.robot, start, poses, start_error)
    return Assessment(trial, score(trial, setup, fitness), cell_numbers(signature(trial, setup.world)), doubt)


def with_poses(
    trial: Trial,
    world: World,
    robot: Robot,
    start: Sequence[float] | np.ndarray,
    poses: Poses = "estimate",
    start_error: float = 0.0,
) -> tuple[Trial, str]:
    """The trial with its best poses, `speed`, `blocked` and `pose_error`, and any reason to doubt them."""
    start = np.array(start, float)
    if isinstance(poses, Trial):
        trial = by_tracker(trial, robot, poses)
        if not moves_like_the_wheels(trial, robot):
            return (
                trial,
                "the tracker's motion is not the wheels'; check its recording, its axes and its heading",
            )
        return trial, _doubt(trial, world, robot, "the tracker often lost sight of the robot")
    if poses == "odometry":
        return by_odometry(trial, robot, start, start_error), "with no map, nothing corrects their drift"
    best, rows = estimate(trial, world, robot, start, start_error), step_numbers(trial)
    if best.misfit > HOPELESS_MISFIT:
        doubt = f"the readings do not fit the world {world.name}; check the world and the start"
        return by_odometry(trial, robot, start, start_error), doubt
    trial = trial.with_columns(
        **dict(zip(("x", "y", "theta"), best.track.poses[rows].T, strict=True)),
        speed=best.track.path[SPEED, rows] / (robot.top_speed * robot.period),
        blocked=(best.track.path[BLOCKED, rows] > 0.5).astype(np.float32),
        pose_source=np.full(len(trial), "estimate"),
        pose_error=best.error[rows],
    )
    cause = "the robot saw too little that fixes its place, or rubbed along an obstacle for long"
    return trial, _doubt(trial, world, robot, cause)


def load_calibrated(source: Source | Robot | None, robot: Robot) -> Robot:
    """The file that `calibrate` fitted to this `robot`, or that robot itself if there is none."""
    fitted = robot if source is None else Robot.load(source)
    theirs, ours = (
        (one.period, one.top_speed, [sensor.name for sensor in one.all_sensors]) for one in (fitted, robot)
    )
    if theirs != ours:
        raise InputError(
            f"robot {fitted.name} differs from the controller's robot {robot.name} in its sensors, `period` or "
            f"`top_speed`; name a file that `calibrate` fitted to {robot.name}"
        )
    return fitted


def _doubt(trial: Trial, world: World, robot: Robot, cause: str) -> str:
    error = trial["pose_error"]
    if error.mean() > SURE_ERROR * robot.diameter:
        return cause
    own = signature(trial, world)
    for east, north in itertools.product((-1, 1), repeat=2):
        moved = trial.with_columns(x=trial["x"] + east * error, y=trial["y"] + north * error)
        if lss_between(own, signature(moved, world)) > SURE_DISTANCE:
            return "the path keeps so close to lines of the grid that the signature could be another"
    return ""
