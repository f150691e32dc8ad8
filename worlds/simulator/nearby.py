"""Each lane tests only the obstacles listed for its grid cell, so cost does not grow with the world."""

import math
from typing import NamedTuple

import numpy as np

from protocol.errors import InputError
from worlds.simulator.block import LANES, MAX_NEAR, Block
from worlds.simulator.compiling import kernel, unsigned
from worlds.simulator.geometry import cells_around, distance_to_capsule, to_wall
from worlds.world import World

MAX_CELLS = 2_000_000
MAX_ENTRIES = 100_000_000


class Lists(NamedTuple):
    shapes: np.ndarray  # walls as x1, y1, x2, y2, or discs as x, y, radius
    bounds: (
        np.ndarray
    )  # cell c: touchable ones in bounds[2c:2c + 2], those only in sight in bounds[2c + 1:2c + 3]
    items: np.ndarray


class Grid(NamedTuple):
    walls: Lists
    discs: Lists
    cells_per_meter: np.float32
    columns: int
    rows: int
    refresh_steps: int


def build_grid(world: World, touch: float, sight: float, refresh_steps: int) -> Grid:
    """Lists for every cell what lies within `touch`, and then within `sight`, of any point of it."""
    width, height = world.size
    cell = max(sight / 4, math.sqrt(width * height / MAX_CELLS), max(width, height) / MAX_CELLS)
    columns, rows = math.ceil(width / cell), math.ceil(height / cell)
    # A little over half the diagonal, to cover the cell's corners and rounding.
    reaches = np.array([touch, max(touch, sight)]) + 0.72 * cell
    discs, everything = world.discs(), world.capsules()
    walls = everything[: len(everything) - len(discs)]
    lists = []
    for shapes, capsules in ((walls[:, :4], walls), (discs, everything[len(walls) :])):
        bounds = np.zeros(2 * columns * rows + 2, np.int32)
        _visit_cells(capsules, reaches, cell, columns, rows, bounds[2:], np.empty(0, np.int32))
        if bounds[2:].reshape(-1, 2).sum(axis=1).max() > MAX_NEAR or bounds.sum() > MAX_ENTRIES:
            raise InputError(
                f"world {world.name}: more than the limit of {MAX_NEAR} obstacles lie within the sensors' "
                "range of one place; simplify the walls, or shorten the range"
            )
        np.cumsum(bounds, out=bounds)
        items = np.empty(bounds[-1], np.int32)
        _visit_cells(capsules, reaches, cell, columns, rows, bounds[1:], items)
        lists.append(Lists(np.ascontiguousarray(shapes, np.float32), bounds, items))
    return Grid(lists[0], lists[1], np.float32(1 / cell), columns, rows, refresh_steps)


@kernel
def _visit_cells(
    capsules: np.ndarray,
    reaches: np.ndarray,
    cell: float,
    columns: int,
    rows: int,
    ends: np.ndarray,
    items: np.ndarray,
) -> None:
    """Moves the end of each list on by one for each obstacle in it, and enters it if there are `items`."""
    touch, sight = reaches[0], reaches[1]
    for index in range(len(capsules)):
        first_row, end_row = cells_around(capsules, index, 1, sight, cell, rows)
        for row in range(first_row, end_row):
            column, end_column = cells_around(capsules, index, 0, sight, cell, columns)
            while column < end_column:
                distance = distance_to_capsule((column + 0.5) * cell, (row + 0.5) * cell, capsules, index)
                if distance <= sight:
                    entry = 2 * (row * columns + column) + (distance > touch)
                    if len(items):
                        items[ends[entry]] = index
                    ends[entry] += 1
                column += max(1, int((distance - sight) / cell))


def cell_at(grid: Grid, x: float, y: float) -> np.int32:
    column = min(max(np.int32(x * grid.cells_per_meter), np.int32(0)), np.int32(grid.columns - 1))
    row = min(max(np.int32(y * grid.cells_per_meter), np.int32(0)), np.int32(grid.rows - 1))
    return np.int32(row * np.int32(grid.columns) + column)


def refresh_nearby(block: Block, grid: Grid) -> None:
    """A slot past the end of a lane's list keeps what it held: an obstacle out of range, or a point at the origin."""
    for lane in range(LANES):
        block.new_cell[lane] = cell_at(grid, block.x[lane], block.y[lane])
    walls_touched = walls_seen = discs_touched = discs_seen = 0
    for lane in range(LANES):
        cell = unsigned(block.new_cell[lane])
        moved = block.new_cell[lane] != block.cell[lane]
        block.cell[lane] = cell
        touched, seen = _copy_list(grid.walls, cell, moved, block.walls, lane)
        walls_touched, walls_seen = max(walls_touched, touched), max(walls_seen, seen)
        touched, seen = _copy_list(grid.discs, cell, moved, block.discs, lane)
        discs_touched, discs_seen = max(discs_touched, touched), max(discs_seen, seen)
    block.walls_touched, block.walls_seen = walls_touched, walls_seen
    block.discs_touched, block.discs_seen = discs_touched, discs_seen


def _copy_list(lists: Lists, cell: int, moved: bool, slots: np.ndarray, lane: int) -> tuple[int, int]:
    first = lists.bounds[2 * cell]
    touched, seen = lists.bounds[2 * cell + 1] - first, lists.bounds[2 * cell + 2] - first
    if moved:
        for slot in range(seen):
            item = unsigned(lists.items[unsigned(first + slot)])
            for part in range(slots.shape[1]):
                slots[slot, part, lane] = lists.shapes[item, part]
    return touched, seen


def to_nearby_wall(block: Block, slot: int, lane: int, x: float, y: float) -> tuple[float, float]:
    wall = block.walls[slot]
    return to_wall(x, y, wall[0, lane], wall[1, lane], wall[2, lane], wall[3, lane])
