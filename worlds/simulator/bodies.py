"""Simulated robots without controllers, stepped from Python: the hardware of a twin, or a model to fit."""

from collections.abc import Sequence

import numpy as np

from worlds.robot import Robot, Sensor
from worlds.simulator.block import LANES, new_block
from worlds.simulator.compiling import kernel
from worlds.simulator.configure import describe_bodies, full_sight, grid_for
from worlds.simulator.motion import finish_move, place_bodies, plan_move
from worlds.simulator.nearby import Grid, refresh_nearby
from worlds.simulator.noise import first_states
from worlds.simulator.sensing import sense
from worlds.world import World


class Bodies:
    """Up to 64 robots that do not see each other. Call `place` first, then `sense` and `move` in turn."""

    def __init__(
        self, world: World, robot: Robot, sensors: Sequence[Sensor] | None = None, count: int = 1
    ) -> None:
        if not 1 <= count <= LANES:
            raise ValueError(f"a block holds 1 to {LANES} robots")
        self.sensors = list(robot.all_sensors if sensors is None else sensors)
        self.count = count
        self.grid = grid_for(world, robot, full_sight(self.sensors))
        self.block, _ = new_block()
        self._boxed = (
            self.block.base
        )  # Numba takes an array of one record twenty times faster than the record
        self.block["cell"] = -1
        describe_bodies(self.block, world, robot, self.sensors)
        self.odometers = np.zeros((2, count))  # meters that the left and right wheels have turned
        self._stride = robot.top_speed * robot.period

    def place(self, poses: np.ndarray | Sequence, seeds: np.ndarray | Sequence[int] | int = 0) -> None:
        """Puts the robots down at rest, at rows of x, y and radians."""
        self.block["noise"] = first_states(np.resize(seeds, LANES))
        _place(self._boxed)
        self.shift(poses)

    def shift(self, poses: np.ndarray | Sequence) -> None:
        """Carries the robots to other poses with their wheels still turning."""
        x, y, theta = np.resize(np.asarray(poses, float), (LANES, 3)).T
        block = self.block
        block["x"], block["y"], block["cos"], block["sin"] = x, y, np.cos(theta), np.sin(theta)
        _refresh(self._boxed, self.grid)

    def sense(self) -> np.ndarray:
        """Raw readings, (sensors, robots)."""
        _sense(self._boxed)
        return self.block["readings"][: len(self.sensors), : self.count].copy()

    def move(self, left: np.ndarray | float, right: np.ndarray | float) -> None:
        """One control period at these shares of the top speed."""
        _move(
            self._boxed, np.full(self.count, left, float), np.full(self.count, right, float), self.odometers
        )
        if self.block["step"] % self.grid.refresh_steps == 0:
            _refresh(self._boxed, self.grid)

    @property
    def poses(self) -> np.ndarray:
        x, y, cos, sin = (self.block[name][: self.count].astype(float) for name in ("x", "y", "cos", "sin"))
        return np.column_stack([x, y, np.arctan2(sin, cos)])

    @property
    def blocked(self) -> np.ndarray:
        return self.block["blocked"][: self.count] > 0


@kernel
def _move(boxed: np.ndarray, left: np.ndarray, right: np.ndarray, odometers: np.ndarray) -> None:
    block = boxed[0]
    for lane in range(len(left)):
        block.left[lane], block.right[lane] = left[lane], right[lane]
    plan_move(block)
    finish_move(block)
    for lane in range(len(left)):
        odometers[0, lane] += block.turned_left[lane] * block.stride
        odometers[1, lane] += block.turned_right[lane] * block.stride


@kernel
def _place(boxed: np.ndarray) -> None:
    place_bodies(boxed[0])


@kernel
def _refresh(boxed: np.ndarray, grid: Grid) -> None:
    refresh_nearby(boxed[0], grid)


@kernel
def _sense(boxed: np.ndarray) -> None:
    sense(boxed[0])
