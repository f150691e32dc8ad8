"""Moves and weighs particles, 64 at a time, with the simulator's own sensing and geometry.

They run no network, so their state lies in the block's room for a network's values.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from worlds.simulator.block import LANES, Block
from worlds.simulator.compiling import kernel
from worlds.simulator.geometry import into_frame, rotated, squared
from worlds.simulator.nearby import Grid, refresh_nearby, to_nearby_wall
from worlds.simulator.noise import jitter
from worlds.simulator.sensing import sense

# A particle is a column of these rows. Against an obstacle it SLIDES (1) or stops (0); as it slides,
# friction slows it by RUB and turns it by DRAG.
X, Y, COS, SIN, SPEED, BLOCKED, LEFT_GAIN, RIGHT_GAIN, TRACK, SLIDES, RUB, DRAG, LOSS = range(ROWS := 13)
RECORDED, WHEELS, CONTACT = BLOCKED + 1, slice(LEFT_GAIN, TRACK + 1), slice(RUB, DRAG + 1)
OUTLIER = 9.0  # the squared error at which a reading's loss is half of its ceiling
SHUDDER = 0.15  # the most that contact turns a robot at random, in radians per radius of blocked travel


class Steps(NamedTuple):
    """What the robot logged, a row per step."""

    travel: np.ndarray  # meters that each wheel turned
    slip: np.ndarray  # meters by which that may be off
    readings: np.ndarray
    weights: np.ndarray  # how much each reading counts
    tolerances: np.ndarray  # a row per sensor: a share of the reading, and a number of its units


def squared_error(expected: Any, reading: Any, share: float, units: float) -> Any:
    """Of numbers here, and of arrays elsewhere."""
    error = (expected - reading) / (0.5 * share * (abs(expected) + abs(reading)) + units)
    return error * error


def loss(error: Any) -> Any:
    """Of a squared error. It has a ceiling, so that a stray echo or a dead sensor cannot outvote the rest."""
    return 0.5 * OUTLIER * error / (OUTLIER + error)


def _weigh(block: Block, steps: Steps, step: int) -> None:
    sense(block)
    state = block.values
    for sensor in range(block.sensors):
        reading, weight = steps.readings[step, sensor], steps.weights[step, sensor]
        share, units = steps.tolerances[sensor, 0], steps.tolerances[sensor, 1]
        for lane in range(LANES):
            error = squared_error(block.readings[sensor, lane], reading, share, units)
            state[LOSS, lane] += weight * loss(error)


def _pushed_out(block: Block, lane: int, to_x: float, to_y: float, reach: float) -> tuple[float, float]:
    share = max(reach / math.sqrt(squared(to_x, to_y) + 1e-18) - 1.0, 0.0)
    return block.try_x[lane] - share * to_x, block.try_y[lane] - share * to_y


def _keep_out(block: Block) -> None:
    discs, radius = block.discs, block.radius
    for slot in range(block.walls_touched):
        for lane in range(LANES):
            to_x, to_y = to_nearby_wall(block, slot, lane, block.try_x[lane], block.try_y[lane])
            block.try_x[lane], block.try_y[lane] = _pushed_out(block, lane, to_x, to_y, radius)
    for slot in range(block.discs_touched):
        for lane in range(LANES):
            to_x, to_y = discs[slot, 0, lane] - block.try_x[lane], discs[slot, 1, lane] - block.try_y[lane]
            block.try_x[lane], block.try_y[lane] = _pushed_out(
                block, lane, to_x, to_y, radius + discs[slot, 2, lane]
            )


def _either_way(block: Block, lane: int) -> float:
    return jitter(block, lane, 1.0) - 1.0


def _roll(block: Block, left: float, right: float, slip: float) -> None:
    """Half the turn and the advance, as if nothing were in the way."""
    state = block.values
    for lane in range(LANES):
        on_left = left * state[LEFT_GAIN, lane] + slip * _either_way(block, lane)
        on_right = right * state[RIGHT_GAIN, lane] + slip * _either_way(block, lane)
        block.advance[lane] = 0.5 * (on_left + on_right) + slip * _either_way(block, lane)
        block.swing[lane] = 0.5 * (on_right - on_left) / state[TRACK, lane]
        cos, sin = rotated(state[COS, lane], state[SIN, lane], block.swing[lane])
        aside = slip * _either_way(block, lane)
        block.try_x[lane] = state[X, lane] + cos * block.advance[lane] - sin * aside
        block.try_y[lane] = state[Y, lane] + sin * block.advance[lane] + cos * aside
        block.next_x[lane], block.next_y[lane] = block.try_x[lane], block.try_y[lane]
        state[COS, lane], state[SIN, lane] = cos, sin


def _slide(block: Block) -> None:
    """The simulator's robot stops at what it hits. A real one may slide along it."""
    state = block.values
    for lane in range(LANES):
        cos, sin, advance = state[COS, lane], state[SIN, lane], abs(block.advance[lane])
        go_x, go_y = block.try_x[lane] - state[X, lane], block.try_y[lane] - state[Y, lane]
        depth = math.sqrt(
            squared(block.next_x[lane] - block.try_x[lane], block.next_y[lane] - block.try_y[lane])
        )
        blocked = 1.0 if (depth > 0.0) & (depth < 1.5 * advance) else 0.0  # if deeper, it began inside
        pressed = blocked * min(depth / (advance + 1e-9), 1.0)
        sliding = state[SLIDES, lane] * (1.0 - state[RUB, lane] * pressed * jitter(block, lane, 1.0))
        kept = 1.0 - blocked * (1.0 - sliding)
        state[X, lane] += kept * go_x
        state[Y, lane] += kept * go_y
        state[SPEED, lane] += kept * (go_x * cos + go_y * sin)
        state[BLOCKED, lane] = max(state[BLOCKED, lane], blocked)
        block.touching[lane] = pressed


def _turn(block: Block) -> None:
    """The other half of the turn. Friction holds it back, and pulls a sliding robot toward the obstacle."""
    state, per_meter = block.values, 1.0 / block.radius
    for lane in range(LANES):
        cos, sin, swing, pressed = state[COS, lane], state[SIN, lane], block.swing[lane], block.touching[lane]
        _, aside = into_frame(
            block.next_x[lane] - block.try_x[lane], block.next_y[lane] - block.try_y[lane], cos, sin
        )
        side = (
            aside * block.advance[lane] / (abs(block.advance[lane]) + 1e-9) * (1.0 if pressed > 0.0 else 0.0)
        )
        pull = side * per_meter * jitter(block, lane, 0.5) - 2.0 * swing * pressed * jitter(block, lane, 1.0)
        shudder = SHUDDER * pressed * block.advance[lane] * per_meter * _either_way(block, lane)
        twist = state[SLIDES, lane] * (state[DRAG, lane] * pull + shudder)
        state[COS, lane], state[SIN, lane] = rotated(cos, sin, swing + twist)


def _move(block: Block, steps: Steps, step: int) -> None:
    left, right = steps.travel[step, 0], steps.travel[step, 1]
    parts = 1 + int(max(abs(left + right) * 2.0 / block.radius, abs(right - left) * 2.5 / block.track))
    state, share = block.values, np.float32(1.0 / parts)
    for lane in range(LANES):
        state[SPEED, lane] = state[BLOCKED, lane] = 0.0
    for _ in range(parts):
        _roll(block, left * share, right * share, steps.slip[step] * math.sqrt(share))
        _keep_out(block)
        _slide(block)
        _turn(block)


def _record(block: Block, paths: np.ndarray, step: int, rows: range, first: int) -> None:
    for row in rows:
        for lane in range(LANES):
            paths[step, row, np.uint64(first + lane)] = block.values[row, lane]


@kernel
def advance(block: Block, grid: Grid, steps: Steps, start: int, cloud: np.ndarray, paths: np.ndarray) -> None:
    """Takes the cloud through as many steps as `paths` (step, RECORDED, particle) has room for."""
    state = block.values
    for first in range(0, cloud.shape[1], LANES):
        for row in range(ROWS):
            for lane in range(LANES):
                state[row, lane] = cloud[row, np.uint64(first + lane)]
        for step in range(len(paths)):
            for lane in range(LANES):
                block.x[lane], block.y[lane] = state[X, lane], state[Y, lane]
                block.cos[lane], block.sin[lane] = state[COS, lane], state[SIN, lane]
                block.blocked[lane] = state[BLOCKED, lane]
            if step % grid.refresh_steps == 0:
                refresh_nearby(block, grid)
            _weigh(block, steps, start + step)
            _record(block, paths, step, range(SPEED), first)
            _move(block, steps, start + step)
            _record(block, paths, step, range(SPEED, RECORDED), first)
        for row in range(ROWS):
            for lane in range(LANES):
                cloud[row, np.uint64(first + lane)] = state[row, lane]
