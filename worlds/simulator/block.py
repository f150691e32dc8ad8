"""One record holds all that a block of episodes needs. A field's last axis is the lane, where it has one.

The layout is the same for every world, robot and task, so the simulator compiles once. Most of its size is
room that stays untouched and costs no memory.
"""

import math
from typing import Any

import numpy as np

from protocol.program import MAX_NODES, MAX_SENSORS
from worlds.robot import MAX_DELAY, MAX_KNOTS
from worlds.world import MAX_FEATURES

LANES = 64
MAX_RAYS = 25 * MAX_SENSORS
MAX_NEAR = 8192  # obstacles of one kind in sight of one grid cell
LINKS_AT_ONCE = 4
QUEUE = MAX_DELAY + 1

Block = Any  # a record of the type BLOCK

# The fields that can be recorded come first, so that a column is a row number; the readings follow them.
COLUMNS = (
    *("x", "y", "cos", "sin", "left", "right", "speed", "blocked", "guarded", "battery", "charging"),
    *("behavior", "nearest", "turned_left", "turned_right"),
)


def _lanes(names: str, *shape: int, dtype: type = np.float32) -> list[tuple]:
    return [(name, dtype, (*shape, LANES)) for name in names.split()]


def _shared(names: str, *shape: int, dtype: type = np.float32) -> list[tuple]:
    return [(name, dtype, shape) for name in names.split()]


_CARRIED = [  # all that an episode takes along when it moves to another block
    *_lanes(" ".join(COLUMNS)),
    *_lanes("readings sensor_gain", MAX_SENSORS),
    *_lanes("values", MAX_NODES),
    *_lanes("wheels carry wheel_gain anchor", 2),
    *_lanes("queue", 2, QUEUE),
    *_lanes("inverse_track charge recharges hold forward waited"),
    *_lanes("noise", dtype=np.uint32),
]
_WORKING = [
    *_lanes("next_x next_y next_cos next_sin try_x try_y advance swing touching more_hinges"),
    *_lanes("alive signal ahead behind chosen reward zone zone_reward"),
    *_lanes("total", dtype=np.float64),
    *_lanes("cell new_cell lived", dtype=np.int32),
    *_lanes("scratch", 8),
    *_lanes("stimulus", MAX_SENSORS),
    *_lanes("totals", MAX_NODES),
    *_lanes("walls", MAX_NEAR, 4),  # x1, y1, x2, y2 of each lane's nearby walls, the touchable ones first
    *_lanes("discs", MAX_NEAR, 3),  # x, y, radius
    *_lanes(
        "weights", MAX_NODES * MAX_NODES
    ),  # for the union of the lanes' links; zero where a lane lacks one
    *_shared("link_of", MAX_NODES, MAX_NODES, dtype=np.int32),
    *_shared("link_source link_target", MAX_NODES * MAX_NODES, dtype=np.uint8),
    *_shared("hidden_links links nodes step due_count", dtype=np.int32),
    *_shared("walls_seen walls_touched discs_seen discs_touched", dtype=np.int32),
    *_shared("due", MAX_SENSORS, dtype=np.uint8),
    *_shared("due_rays", MAX_RAYS, dtype=np.uint32),
]
_ROBOT = [
    *_shared("radius track stride slack period"),
    *_shared("speed_unit dead_band response_rate acceleration wheel_noise"),
    *_shared("wheel_spread track_spread sensor_spread"),
    *_shared("strength gains", 2),
    *_shared("delay substeps period_ms sensors rays", dtype=np.int32),
    *_shared("kind knots refresh_ms phase_ms", MAX_SENSORS, dtype=np.int32),
    *_shared("sensor_x sensor_y sensor_cos sensor_sin cone cone_cos sensor_noise", MAX_SENSORS),
    *_shared("no_stimulus first_stimulus last_reading lowest highest zero one", MAX_SENSORS),
    *_shared("knot bend", MAX_SENSORS, MAX_KNOTS),
    *_shared("ray_sensor", MAX_RAYS, dtype=np.uint32),
    *_shared("ray", MAX_RAYS, 4),  # x, y, cos, sin on the robot
]
_WORLD = [
    *_shared("lamp_count marker_count zone_count", dtype=np.int32),
    *_shared("lamps markers zones", MAX_FEATURES, 6),
    *_shared("goal", 3),
]
_TASK = [
    *_shared(
        "steps inputs first_output outputs left_input right_input tile_columns tile_rows", dtype=np.int32
    ),
    *_shared("capacity recharge_limit charge_threshold battery_input hold_steps tile tiles"),
    *_shared("charges", MAX_SENSORS, dtype=np.uint8),
    *_shared("guard_side", MAX_SENSORS, dtype=np.int32),  # 1 ahead, -1 behind
    *_shared("guard_stop guard_free", MAX_SENSORS),
]
BLOCK = np.dtype(_CARRIED + _WORKING + _ROBOT + _WORLD + _TASK, align=True)


def new_block() -> tuple[Block, np.ndarray]:
    """A zeroed block, and its carried fields as one array of rows."""
    memory = np.zeros(BLOCK.itemsize + 64, np.uint8)
    memory = memory[-memory.ctypes.data % 64 :][
        : BLOCK.itemsize
    ]  # vectors that straddle cache lines are slow
    rows = memory[: np.dtype(_CARRIED).itemsize].view(np.float32).reshape(-1, LANES)
    return memory.view(BLOCK)[0], rows


def carried_rows(sensors: int, nodes: int) -> np.ndarray:
    """Those of the rows that are in use."""
    used = {(MAX_SENSORS, LANES): sensors, (MAX_NODES, LANES): nodes}
    in_use = [np.arange(math.prod(shape) // LANES) < used.get(shape, math.inf) for _, _, shape in _CARRIED]
    return np.flatnonzero(np.concatenate(in_use)).astype(np.uint32)
