"""The loop that runs blocks of episodes from start to end."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from worlds.simulator.block import LANES, Block
from worlds.simulator.control import control, start_control
from worlds.simulator.motion import finish_move, place_bodies, plan_move
from worlds.simulator.nearby import Grid, refresh_nearby
from worlds.simulator.network import Links, lay_out_links, load_network
from worlds.simulator.rewards import taking_reward
from worlds.simulator.sensing import sense


class Plan(NamedTuple):
    """Whole blocks of episodes, a row each, and room for their results."""

    members: np.ndarray  # the network
    starts: np.ndarray  # x, y, cos, sin
    noise: np.ndarray
    slots: np.ndarray  # where in `samples` it is recorded, or -1
    fitness: np.ndarray
    steps: np.ndarray
    columns: np.ndarray
    every: int
    samples: np.ndarray  # column, slot, sample


def _start_episodes(block: Block, links: Links, plan: Plan, start: int, memory: np.ndarray) -> None:
    lay_out_links(block, links, plan.members[start : start + LANES])
    for lane in range(LANES):
        episode = start + lane
        load_network(block, lane, links, plan.members[episode])
        block.x[lane], block.y[lane] = plan.starts[episode, 0], plan.starts[episode, 1]
        block.cos[lane], block.sin[lane] = plan.starts[episode, 2], plan.starts[episode, 3]
        block.noise[lane] = plan.noise[episode]
        block.alive[lane], block.total[lane], block.lived[lane] = 1.0, 0.0, 0
    for cell in range(len(memory)):
        for lane in range(LANES):
            memory[cell, lane] = 0.0
    place_bodies(block)
    start_control(block)


def _record(block: Block, rows: np.ndarray, plan: Plan, start: int) -> None:
    sample = np.uint32(block.step // plan.every)
    for lane in range(LANES):
        slot = plan.slots[start + lane]
        if slot >= 0 and block.alive[lane] > 0.0:
            for column in range(len(plan.columns)):
                plan.samples[column, slot, sample] = rows[plan.columns[column], lane]


def _count_step(block: Block) -> bool:
    """Counts the step for living lanes, ends those whose battery is empty, and says whether any live on."""
    empty, living = (0.0 if block.capacity > 0.0 else -1.0), np.int32(0)
    for lane in range(LANES):
        block.lived[lane] += np.int32(block.alive[lane])
        block.alive[lane] *= 1.0 if block.charge[lane] > empty else 0.0
        living = np.int32(living | np.int32(block.alive[lane]))
    return living != 0


def _end_episodes(block: Block, plan: Plan, start: int) -> None:
    for lane in range(LANES):
        plan.fitness[start + lane], plan.steps[start + lane] = (
            block.total[lane] / block.steps,
            block.lived[lane],
        )
        slot, last = plan.slots[start + lane], (block.lived[lane] - 1) // plan.every
        if slot >= 0:
            for column in range(len(plan.columns)):
                for sample in range(last + 1, plan.samples.shape[2]):
                    plan.samples[column, slot, sample] = plan.samples[column, slot, last]


@taking_reward
def run_blocks(
    block: Block,
    rows: np.ndarray,
    grid: Grid,
    links: Links,
    plan: Plan,
    reward: Callable,
    memory: np.ndarray,
    first: int,
    end: int,
) -> None:
    for start in range(first, end, LANES):
        _start_episodes(block, links, plan, start, memory)
        living = True
        while living and block.step < block.steps:
            if block.step % grid.refresh_steps == 0:
                refresh_nearby(block, grid)
            sense(block)
            control(block)
            plan_move(block)
            reward(block, memory)
            if block.step % plan.every == 0:
                _record(block, rows, plan, start)
            living = _count_step(block)
            finish_move(block)
        _end_episodes(block, plan, start)
