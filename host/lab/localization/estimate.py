"""The best estimate of a trial's path, and how far off it may be, from several passes of the filter."""

import math
from dataclasses import dataclass, replace

import numpy as np

from host.lab.localization.evidence import steps_of, telling_sensors
from host.lab.localization.filter import Belief, Track, follow
from host.lab.localization.particles import BLOCKED
from host.lab.localization.readings import count_misfits, fit_gains
from host.lab.replay import noiseless_bodies, sense_at
from worlds.robot import Robot
from worlds.trial import Trial
from worlds.world import World

PARTICLES = 4096
FEWEST_SEARCHES, MOST_SEARCHES = 2, 4
START_SPREAD = 0.006, math.radians(3)  # of a robot that is put down by hand
WHEEL_SPREADS = np.array(
    [0.06, 0.06, 0.1]
)  # of gains and track, where the robot file states no `uncertainty`
GOOD_MISFIT, LOST_MISFIT = 0.03, 0.1  # shares of the telling readings that are far off
LITTLE_TO_TELL = 5  # a weight of readings below which their misfit means little
STRETCH = 30  # diameters of travel over which a lost track shows
RUBBING = 0.03  # the variance of the place, per meter that the wheels turn against an obstacle, in radii


@dataclass(frozen=True)
class Estimate:
    track: Track
    error: np.ndarray  # meters, by step
    misfit: float
    sensor_gains: np.ndarray


def start_spread(robot: Robot, start_error: float) -> np.ndarray:
    """Standard deviations of x, y and theta, for a start that is itself an estimate, `start_error` meters off."""
    position = math.hypot(START_SPREAD[0], start_error)
    return np.array(
        [position, position, math.hypot(START_SPREAD[1], min(start_error / robot.diameter / 2, 1.0))]
    )


def wheel_spreads(robot: Robot) -> np.ndarray:
    stated = 1.2 * np.array(
        [robot.uncertainty.wheel_gain, robot.uncertainty.wheel_gain, robot.uncertainty.track]
    )
    return np.where(stated > 0, stated, WHEEL_SPREADS)


class Localizer:
    def __init__(
        self, trial: Trial, world: World, robot: Robot, start: np.ndarray, start_error: float = 0.0
    ) -> None:
        self._world, self._robot = world, robot
        self._start = np.asarray(start, float), start_spread(robot, start_error)
        self._sensors = telling_sensors(trial, robot)
        self._steps = steps_of(trial, robot, self._sensors)
        self._bodies = noiseless_bodies(world, robot, self._sensors)
        self._rng = np.random.default_rng(0)

    def best(self) -> Estimate:
        """Independent searches find the path, and a last pass refines the best with what that one learned."""
        searches = self._search()
        found = searches[0].track.wheels
        middle = found.mean(axis=0)
        wheels = middle + 2 * (found - middle) + middle * self._rng.normal(0, 0.002, found.shape)
        refined = self._pass(wheels, searches[0].sensor_gains, PARTICLES // 2)
        best = refined if refined.misfit <= searches[0].misfit + GOOD_MISFIT / 2 else searches[0]
        rivals = [other.track for other in (*searches, refined) if other.misfit <= best.misfit + GOOD_MISFIT]
        apart = np.max([np.hypot(*(rival.path[:2] - best.track.path[:2])) for rival in rivals], axis=0)
        error = np.sqrt(best.error**2 + (apart / 2) ** 2 + self._rubbing_variance(best.track))
        return replace(best, error=np.minimum(error, math.hypot(*self._world.size)))

    def _search(self) -> list[Estimate]:
        """The best first. While the readings do not fit, it looks again, with less faith in the robot file."""
        searches: list[Estimate] = []
        spreads, gains = wheel_spreads(self._robot), np.ones(len(self._sensors))
        while len(searches) < (
            MOST_SEARCHES if searches and searches[0].misfit > GOOD_MISFIT else FEWEST_SEARCHES
        ):
            if len(searches) == FEWEST_SEARCHES:
                spreads = np.maximum(spreads, WHEEL_SPREADS)
            deviations = spreads * self._rng.uniform(-1, 1, (PARTICLES, 3))
            deviations[::8] /= 10  # the file may well be right
            wheels = [*self._robot.motors.gains, self._robot.track] * (1 + deviations)
            searches = sorted(
                [self._pass(wheels, gains, PARTICLES), *searches], key=lambda search: search.misfit
            )
            gains = searches[0].sensor_gains
        return searches

    def _pass(self, wheels: np.ndarray, sensor_gains: np.ndarray, particles: int) -> Estimate:
        track = follow(
            self._bodies, self._steps, Belief(*self._start, wheels, sensor_gains), particles, self._rng
        )
        expected = sense_at(self._bodies, track.poses)
        gains = fit_gains(self._sensors, self._steps, expected)
        wrong, telling = count_misfits(self._sensors, self._steps, expected, gains)
        rolled = abs(self._steps.travel).mean(axis=1).cumsum(dtype=float) / (STRETCH * self._robot.diameter)
        nearby = _sums(wrong, rolled, -0.5, 0.5) / (_sums(telling, rolled, -0.5, 0.5) + LITTLE_TO_TELL)
        lost = (nearby - LOST_MISFIT).clip(0) * min(max(self._world.size), STRETCH * self._robot.diameter)
        return Estimate(
            track, np.hypot(track.spread, lost), wrong.sum() / (telling.sum() + LITTLE_TO_TELL), gains
        )

    def _rubbing_variance(self, track: Track) -> np.ndarray:
        """Nothing tells how far a robot slid along a smooth obstacle, until it has rolled free for a while."""
        advance, blocked = abs(self._steps.travel.mean(axis=1)), track.path[BLOCKED]
        free = (advance * (1 - blocked).clip(0)).cumsum() / (4 * self._robot.diameter)
        return RUBBING * self._robot.radius * _sums(advance * blocked, free, -1, 0)


def _sums(values: np.ndarray, along: np.ndarray, before: float, after: float) -> np.ndarray:
    """For each step, the sum over those from `before` to `after` it on the rising scale `along`."""
    totals = np.append(0, values.cumsum(dtype=float))
    ends = np.searchsorted(along, along + after, side="right") if after else np.arange(len(values)) + 1
    return totals[ends] - totals[np.searchsorted(along, along + before)]
