"""From poses to raw sensor readings."""

import math

from protocol.rules import clamp
from worlds.robot import SENSOR_KINDS
from worlds.simulator.block import LANES, Block
from worlds.simulator.geometry import into_frame, ray_to_disc, ray_to_wall, squared
from worlds.simulator.nearby import to_nearby_wall
from worlds.simulator.noise import jitter

RANGE, BUMPER, STALL, LIGHT, MARKER, GOAL = range(len(SENSOR_KINDS))


def sense(block: Block) -> None:
    _choose_due_sensors(block)
    _cast_rays(block)
    if block.lamp_count:
        _gather_light(block)
    for sensor in range(block.sensors):
        if block.due[sensor]:
            if block.kind[sensor] != RANGE:
                _stimulate(block, sensor)
            _respond(block, sensor)


def _choose_due_sensors(block: Block) -> None:
    """A slow sensor keeps its last reading until its turn comes again."""
    for sensor in range(block.sensors):
        refresh = block.refresh_ms[sensor]
        always = refresh <= block.period_ms or block.step == 0
        elapsed = block.step * block.period_ms + block.phase_ms[sensor]
        block.due[sensor] = always or elapsed % refresh < block.period_ms
    count = 0
    for ray in range(block.rays):
        block.due_rays[count] = ray
        count += block.due[block.ray_sensor[ray]]
    block.due_count = count


def _seen_from(block: Block, lane: int, x: float, y: float) -> tuple[float, float]:
    return into_frame(x - block.x[lane], y - block.y[lane], block.cos[lane], block.sin[lane])


def _ray(block: Block, due: int) -> tuple[int, tuple]:
    ray = block.due_rays[due]
    return block.ray_sensor[ray], (block.ray[ray, 0], block.ray[ray, 1], block.ray[ray, 2], block.ray[ray, 3])


def _cast_rays(block: Block) -> None:
    """Obstacles move into the robot's frame, where each ray is the same for all lanes."""
    seen, walls, discs, stimulus = block.scratch, block.walls, block.discs, block.stimulus
    for slot in range(block.walls_seen):
        for lane in range(LANES):
            seen[0, lane], seen[1, lane] = _seen_from(block, lane, walls[slot, 0, lane], walls[slot, 1, lane])
            seen[2, lane], seen[3, lane] = _seen_from(block, lane, walls[slot, 2, lane], walls[slot, 3, lane])
        for due in range(block.due_count):
            sensor, ray = _ray(block, due)
            for lane in range(LANES):
                stimulus[sensor, lane] = ray_to_wall(
                    ray, seen[0, lane], seen[1, lane], seen[2, lane], seen[3, lane], stimulus[sensor, lane]
                )
    for slot in range(block.discs_seen):
        for lane in range(LANES):
            seen[0, lane], seen[1, lane] = _seen_from(block, lane, discs[slot, 0, lane], discs[slot, 1, lane])
            seen[2, lane] = discs[slot, 2, lane]
        for due in range(block.due_count):
            sensor, ray = _ray(block, due)
            for lane in range(LANES):
                stimulus[sensor, lane] = ray_to_disc(
                    ray, seen[0, lane], seen[1, lane], seen[2, lane], stimulus[sensor, lane]
                )


def _gather_light(block: Block) -> None:
    """Sums the lamps into a brightness and a direction, from which any light sensor's stimulus follows."""
    light = block.scratch
    for lane in range(LANES):
        light[4, lane] = light[5, lane] = light[6, lane] = 0.0
    for lamp in range(block.lamp_count):
        x, y, reach, power = (
            block.lamps[lamp, 0],
            block.lamps[lamp, 1],
            block.lamps[lamp, 2],
            block.lamps[lamp, 3],
        )
        for lane in range(LANES):
            ahead, aside = _seen_from(block, lane, x, y)
            brightness = power * reach * reach / (reach * reach + squared(ahead, aside))
            per_meter = brightness / math.sqrt(squared(ahead, aside) + 1e-12)
            light[4, lane] += brightness
            light[5, lane] += ahead * per_meter
            light[6, lane] += aside * per_meter


def _stimulate(block: Block, sensor: int) -> None:
    kind, cos, sin, stimulus = (
        block.kind[sensor],
        block.sensor_cos[sensor],
        block.sensor_sin[sensor],
        block.stimulus,
    )
    if kind == LIGHT:
        light = block.scratch
        for lane in range(LANES):
            stimulus[sensor, lane] = 0.5 * (light[4, lane] + cos * light[5, lane] + sin * light[6, lane])
    elif kind == STALL:
        for lane in range(LANES):
            stimulus[sensor, lane] = block.blocked[lane]
    elif kind == GOAL:
        x, y = block.goal[0], block.goal[1]
        for lane in range(LANES):
            ahead, aside = _seen_from(block, lane, x, y)
            facing = (ahead * cos + aside * sin) / math.sqrt(squared(ahead, aside) + 1e-12)
            stimulus[sensor, lane] = 0.5 + 0.5 * facing
    elif kind == MARKER:
        _look_for_markers(block, sensor)
    else:
        _feel_for_contact(block, sensor)


def _look_for_markers(block: Block, sensor: int) -> None:
    cos, sin, cone_cos = block.sensor_cos[sensor], block.sensor_sin[sensor], block.cone_cos[sensor]
    sensor_x, sensor_y = block.sensor_x[sensor], block.sensor_y[sensor]
    for marker in range(block.marker_count):
        x, y, width = (
            block.markers[marker, 0],
            block.markers[marker, 1],
            block.markers[marker, 2] / block.cone[sensor],
        )
        for lane in range(LANES):
            ahead, aside = _seen_from(block, lane, x, y)
            ahead, aside = ahead - sensor_x, aside - sensor_y
            distance = math.sqrt(squared(ahead, aside) + 1e-12)
            size = width / distance if ahead * cos + aside * sin >= cone_cos * distance else 0.0
            block.stimulus[sensor, lane] = max(block.stimulus[sensor, lane], size)


def _feel_for_contact(block: Block, sensor: int) -> None:
    """A blocked robot halts up to one move short of the obstacle, so a bumper reaches out by that slack."""
    bumper = block.sensor_cos[sensor], block.sensor_sin[sensor], block.cone_cos[sensor]
    reach, discs, stimulus = block.radius + block.slack, block.discs, block.stimulus
    for slot in range(block.walls_touched):
        for lane in range(LANES):
            to_x, to_y = to_nearby_wall(block, slot, lane, block.x[lane], block.y[lane])
            stimulus[sensor, lane] += _presses(block, lane, bumper, to_x, to_y, reach)
    for slot in range(block.discs_touched):
        for lane in range(LANES):
            to_x, to_y = discs[slot, 0, lane] - block.x[lane], discs[slot, 1, lane] - block.y[lane]
            stimulus[sensor, lane] += _presses(block, lane, bumper, to_x, to_y, reach + discs[slot, 2, lane])


def _presses(block: Block, lane: int, bumper: tuple, to_x: float, to_y: float, reach: float) -> float:
    cos, sin, cone_cos = bumper
    ahead, aside = into_frame(to_x, to_y, block.cos[lane], block.sin[lane])
    distance = math.sqrt(squared(ahead, aside))
    return 1.0 if (distance <= reach) & (ahead * cos + aside * sin >= cone_cos * distance) else 0.0


def _hinge(block: Block, sensor: int, index: int) -> tuple[float, float, float]:
    return block.first_stimulus[sensor], block.knot[sensor, index], block.bend[sensor, index]


def _bent(hinge: tuple, stimulus: float) -> float:
    first, knot, bend = hinge
    return bend * (knot - clamp(stimulus, first, knot))


def _respond(block: Block, sensor: int) -> None:
    """The response table as a sum of hinges, which needs no lookup; then gain, noise and saturation.

    The first three hinges, all that most tables have, share one pass with the rest of the work.
    """
    for index in range(4, block.knots[sensor]):
        hinge = _hinge(block, sensor, index)
        for lane in range(LANES):
            block.more_hinges[lane] += _bent(hinge, block.stimulus[sensor, lane])
    one, two, three = _hinge(block, sensor, 1), _hinge(block, sensor, 2), _hinge(block, sensor, 3)
    last_reading, no_stimulus = block.last_reading[sensor], block.no_stimulus[sensor]
    noise, lowest, highest = block.sensor_noise[sensor], block.lowest[sensor], block.highest[sensor]
    for lane in range(LANES):
        stimulus = block.stimulus[sensor, lane]
        reading = _bent(one, stimulus) + _bent(two, stimulus) + (_bent(three, stimulus) + last_reading)
        reading = (reading + block.more_hinges[lane]) * block.sensor_gain[sensor, lane]
        block.readings[sensor, lane] = clamp(reading * jitter(block, lane, noise), lowest, highest)
        block.stimulus[sensor, lane], block.more_hinges[lane] = no_stimulus, 0.0
