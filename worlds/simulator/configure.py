"""Writes descriptions into a block's shared fields."""

import math
from collections.abc import Sequence

import numpy as np

from worlds.robot import SENSOR_KINDS, Robot, Sensor
from worlds.setup import Setup
from worlds.simulator.block import Block
from worlds.simulator.nearby import Grid, build_grid
from worlds.world import World

LONGEST_MOVE = 1 / 8  # of the radius, between two collision tests
LARGEST_TURN = 0.5  # radians, likewise


def longest_stride(robot: Robot) -> float:
    """The farthest that a wheel can travel in one step."""
    motors = robot.motors
    gain = max(1, *map(abs, motors.gains)) * max(1, *map(abs, motors.strength))
    gain *= (1 + motors.noise) * (1 + robot.uncertainty.wheel_gain)
    return (robot.top_speed + motors.speed_unit) * robot.period * gain


def grid_for(world: World, robot: Robot, sight: float) -> Grid:
    """Lists hold for as many steps as it takes to travel a radius, or a quarter of the way that it sees."""
    stride = longest_stride(robot)
    refresh_steps = min(max(1, int(max(robot.radius, sight / 4) / stride)), 16)
    touch = robot.radius + refresh_steps * stride
    return build_grid(world, touch, sight + (refresh_steps - 1) * stride, refresh_steps)


def full_sight(sensors: Sequence[Sensor]) -> float:
    """How far from the robot's center an obstacle can change a reading."""
    return max((math.hypot(s.x, s.y) + s.reach for s in sensors if s.kind == "range"), default=0)


def useful_sight(setup: Setup) -> float:
    """How far away it can change what network or guard make of a reading, which may be much less."""
    wiring, sight = setup.wiring(), 0.0
    guards = wiring["guard"]["ahead"] + wiring["guard"]["behind"] if wiring["guard"] else []
    for index, sensor in enumerate(setup.sensors):
        if sensor.kind != "range":
            continue
        knots, readings = np.transpose(sensor.response)
        distances = np.sort(np.append(knots, np.linspace(0, sensor.reach, 101)))
        spread = (1 + sensor.noise) * (1 + setup.robot.uncertainty.sensor_gain) - 0.999
        extremes = np.outer([1 - spread, 1 + spread], np.interp(distances, knots, readings))
        matters = distances == 0
        for near, far in [sensor.scale[::-1], *(span for guarded, *span in guards if guarded == index)]:
            matters |= ((extremes - far) / (near - far) > 0).any(axis=0)
        reach = distances[min(np.flatnonzero(matters)[-1] + 1, len(distances) - 1)]
        sight = max(sight, math.hypot(sensor.x, sensor.y) + reach)
    return sight


def describe_bodies(block: Block, world: World, robot: Robot, sensors: Sequence[Sensor]) -> None:
    describe_world(block, world)
    _describe_motion(block, robot)
    describe_sensors(block, robot, sensors)


def describe_sensors(block: Block, robot: Robot, sensors: Sequence[Sensor]) -> None:
    _set(block, sensors=len(sensors), period=robot.period, period_ms=robot.period_ms)
    for index, sensor in enumerate(sensors):
        _describe_sensor(block, index, sensor)
        order = robot.all_sensors.index(sensor)
        block["phase_ms"][index] = round(1000 * sensor.refresh * (order % 8) / 8)  # slow sensors take turns
    rays = [
        (index, (sensor.x, sensor.y, math.cos(heading), math.sin(heading)))
        for index, sensor in enumerate(sensors)
        for heading in sensor.ray_headings()
    ]
    block["rays"] = len(rays)
    for number, (index, ray) in enumerate(rays):
        block["ray_sensor"][number], block["ray"][number] = index, ray


def describe_task(block: Block, setup: Setup) -> None:
    wiring, task = setup.wiring(), setup.task
    _set(block, steps=task.steps, inputs=wiring["inputs"], outputs=setup.output_count, battery_input=-1)
    block["first_output"] = 1 + len(setup.input_names)
    for index, (_, zero, one) in enumerate(wiring["sensors"]):
        block["zero"][index], block["one"][index] = zero, one
    for field, side in (("left_input", 1), ("right_input", -1)):
        facing = [side * math.sin(s.heading) if s.kind == "range" else -2 for s in setup.input_sensors]
        block[field] = 1 + np.argmax(facing)
    if battery := wiring["battery"]:
        _set(block, capacity=battery["steps"], recharge_limit=battery["recharges"])
        block["charge_threshold"] = battery["threshold"]
        block["charges"][battery["sensors"]] = True
    if guard := wiring["guard"]:
        block["hold_steps"] = guard["hold"]
        for side, sensors in ((1, guard["ahead"]), (-1, guard["behind"])):
            for index, stop, free in sensors:
                block["guard_side"][index], block["guard_stop"][index], block["guard_free"][index] = (
                    side,
                    stop,
                    free,
                )
    columns, rows = setup.tile_shape
    _set(block, tile=task.tile or max(setup.world.size), tile_columns=columns, tile_rows=rows)
    block["tiles"] = setup.reachable_tiles


def describe_world(block: Block, world: World) -> None:
    _set(block, lamp_count=len(world.lamps), marker_count=len(world.markers), zone_count=len(world.zones))
    for index, lamp in enumerate(world.lamps):
        block["lamps"][index, :4] = (*lamp.center, lamp.reach, lamp.power)
    for index, marker in enumerate(world.markers):
        block["markers"][index, :3] = (*marker.center, marker.width)
    for index, zone in enumerate(world.zones):
        block["zones"][index] = (*zone.center, zone.size[0] / 2, zone.size[1] / 2, zone.radius, zone.reward)
    if world.goal:
        block["goal"] = (*world.goal.center, world.goal.radius)


def _describe_motion(block: Block, robot: Robot) -> None:
    motors, uncertainty, stride = robot.motors, robot.uncertainty, longest_stride(robot)
    turn = 2 * stride / (robot.track * (1 - uncertainty.track))
    substeps = math.ceil(max(stride / (LONGEST_MOVE * robot.radius), turn / LARGEST_TURN))
    _set(
        block,
        radius=robot.radius,
        track=robot.track,
        stride=robot.top_speed * robot.period,
        substeps=substeps,
        slack=stride / substeps,
        delay=motors.delay,
        speed_unit=motors.speed_unit / robot.top_speed,
        dead_band=motors.dead_band / robot.top_speed,
        response_rate=1 - math.exp(-robot.period / motors.lag) if motors.lag else 1,
        acceleration=min((motors.acceleration or math.inf) * robot.period / robot.top_speed, 1e6),
        strength=motors.strength,
        gains=motors.gains,
        wheel_noise=motors.noise,
        wheel_spread=uncertainty.wheel_gain,
        track_spread=uncertainty.track,
        sensor_spread=uncertainty.sensor_gain,
    )


def _describe_sensor(block: Block, index: int, sensor: Sensor) -> None:
    knots, readings = np.transpose(sensor.response)
    slopes = np.append(np.diff(readings) / np.diff(knots), 0)
    block["knot"][index, : len(knots)] = knots
    block["bend"][index, 1 : len(knots)] = np.diff(slopes)
    no_stimulus = sensor.reach if sensor.kind == "range" else 0
    fields = {
        "kind": SENSOR_KINDS.index(sensor.kind),
        "sensor_x": sensor.x,
        "sensor_y": sensor.y,
        "sensor_cos": math.cos(sensor.heading),
        "sensor_sin": math.sin(sensor.heading),
        "cone": max(sensor.cone, 1e-3),
        "cone_cos": math.cos(sensor.cone / 2),
        "sensor_noise": sensor.noise,
        "refresh_ms": round(1000 * sensor.refresh),
        "knots": len(knots),
        "no_stimulus": no_stimulus,
        "stimulus": no_stimulus,
        "first_stimulus": knots[0],
        "last_reading": readings[-1],
        "lowest": readings.min(),
        "highest": readings.max(),
    }
    for name, value in fields.items():
        block[name][index] = value


def _set(block: Block, **fields: object) -> None:
    for name, value in fields.items():
        block[name] = value
