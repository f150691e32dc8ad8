"""Runs a fitness function over the lanes. The simulator calls it through a pointer, so it compiles apart."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from worlds.fitness import BUILTIN, MEMORY, Fitness, Step, navigation
from worlds.simulator.block import BLOCK, LANES, Block
from worlds.simulator.compiling import checked_kernel, kernel, single
from worlds.simulator.geometry import squared

SIGNATURE = numba.void(numba.from_dtype(BLOCK), numba.float32[:, ::1])
fitness: Fitness = navigation  # replaced in each compiled copy of _reward_lanes


@cache
def compile_fitness(function: Fitness) -> Any:
    compiler = kernel if function in BUILTIN.values() else checked_kernel
    compiled = compiler(_reward_lanes, fitness=function)
    compiled.compile(SIGNATURE)
    return compiled


def taking_reward(function: Callable) -> Callable:
    """A kernel that is compiled once, whichever compiled fitness it is given as an argument."""
    compiled, pointer = kernel(function), numba.types.FunctionType(SIGNATURE)
    entry_points: list[Callable] = []

    def call(*arguments: Any) -> None:
        if not entry_points:
            types = tuple(pointer if callable(argument) else numba.typeof(argument) for argument in arguments)
            entry_points.append(compiled.compile(types))
        entry_points[0](*arguments)

    return call


def new_memory(block: Block) -> np.ndarray:
    return np.zeros((MEMORY + block["tile_columns"] * block["tile_rows"], LANES), np.float32)


def _reward_lanes(block: Block, memory: np.ndarray) -> None:
    _find_zones(block)
    t, period, steps = single(block.step) * block.period, block.period, single(block.steps)
    goal_x, goal_y, goal_radius = block.goal[0], block.goal[1], block.goal[2]
    inputs, left_input, right_input = block.values[1 : 1 + block.inputs], block.left_input, block.right_input
    tile, tile_columns, tile_rows, tiles = block.tile, block.tile_columns, block.tile_rows, block.tiles
    for lane in range(LANES):
        x, y = block.x[lane], block.y[lane]
        column, row = min(max(int(x / tile), 0), tile_columns - 1), min(max(int(y / tile), 0), tile_rows - 1)
        step = Step(
            t=t,
            period=period,
            steps=steps,
            x=x,
            y=y,
            cos=block.cos[lane],
            sin=block.sin[lane],
            left=block.left[lane],
            right=block.right[lane],
            speed=block.speed[lane],
            blocked=block.blocked[lane],
            guarded=block.guarded[lane],
            battery=block.battery[lane],
            charging=block.charging[lane],
            nearest=block.nearest[lane],
            near_left=block.values[left_input, lane],
            near_right=block.values[right_input, lane],
            inputs=inputs[:, lane],
            zone=block.zone[lane],
            zone_reward=block.zone_reward[lane],
            goal_distance=max(0.0, math.sqrt(squared(x - goal_x, y - goal_y)) - goal_radius),
            tile=MEMORY + row * tile_columns + column,
            tiles=tiles,
        )
        block.reward[lane] = fitness(step, memory[:, lane])
    for lane in range(LANES):
        reward = block.reward[lane]
        block.total[lane] += reward if block.alive[lane] > 0.0 else 0.0


def _find_zones(block: Block) -> None:
    for lane in range(LANES):
        block.zone[lane] = block.zone_reward[lane] = 0.0
    for index in range(block.zone_count):
        x, y, half_x, half_y = (
            block.zones[index, 0],
            block.zones[index, 1],
            block.zones[index, 2],
            block.zones[index, 3],
        )
        radius, reward, number = block.zones[index, 4], block.zones[index, 5], single(index + 1)
        for lane in range(LANES):
            out_x, out_y = (
                max(0.0, abs(block.x[lane] - x) - half_x),
                max(0.0, abs(block.y[lane] - y) - half_y),
            )
            inside = 1.0 if squared(out_x, out_y) <= radius * radius else 0.0
            block.zone[lane] = max(block.zone[lane], inside * number)
            block.zone_reward[lane] += inside * reward
