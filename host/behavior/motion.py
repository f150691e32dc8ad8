"""Numbers that say how and where a sampled path goes. Angles are radians, positive to the left."""

import math
from typing import Any, NamedTuple

import numpy as np

from ethobot.host.behavior.signatures import SKIPPED_PART
from ethobot.worlds.compiling import kernel

GRID = 8
SIDE = float(GRID)
DIRECTIONS = 8
OPEN, WALL, OBSTACLE = range(3)  # what a place is near to

# Lengths are in body diameters.
TIGHT_RADIUS = 1.0
TURN_RADIUS = 3.0  # a wider bend is cruising
WIDEST_BEND = 40.0  # a radius; across the papers' worlds it bows by most of a body's width
SLIGHTEST_TURN = 0.1  # from one sample to the next; less is noise
LOOP, CIRCLES = math.radians(225), math.radians(720)  # a loop is one turn between these
SHORT_STRETCH, LONG_STRETCH = 6.0, 18.0
CURLED = 0.35
SHAPE_SCALE = 5 / GRID  # shares are told apart in fifths
ARC_SAMPLES = 4  # curvature is taken over this many, which evens out noise and small corrections

MEASURES = np.dtype(  # the functions below say what each is
    [(name, np.float32) for name in ("sweep", "turned", "tight", "looped", "headway")]
    + [(name, np.float32) for name in ("walls", "obstacles", "close", "arcs", "left", "right")]
)


class Arena(NamedTuple):
    width: float
    height: float
    diameter: float
    widest_arc: float  # a radius, in diameters
    surroundings: np.ndarray  # a raster of OPEN, WALL and OBSTACLE, with row 0 at y = 0


class Paths(NamedTuple):
    """What was measured, a row per path."""

    measures: np.ndarray  # records of MEASURES
    routes: np.ndarray
    shapes: np.ndarray


def measure_paths(poses: list[np.ndarray], arena: Arena) -> Paths:
    """From x, y, cos and sin as [paths, samples]. The first eighth of a path's length is left out."""
    x, y, cos, sin = (np.ascontiguousarray(column, np.float32) for column in np.broadcast_arrays(*poses))
    routes, shapes = (np.zeros((len(x), layers * GRID**2), np.float32) for layers in (DIRECTIONS, 1))
    paths = Paths(np.zeros(len(x), MEASURES), routes, shapes)
    _measure_all(x, y, cos, sin, arena, np.empty((2, x.shape[1] - 1), np.float32), paths)
    for lengths in routes, shapes:
        lengths /= lengths.sum(axis=1, keepdims=True) + np.float32(1e-12)
        np.sqrt(lengths, out=lengths)
    return paths


def mirror_images(routes: np.ndarray) -> list[np.ndarray]:
    """The routes with east and west changing places, and with north and south doing so."""
    grids = routes.reshape(len(routes), DIRECTIONS, GRID, GRID)  # the directions are in the order of `_route`
    images = grids[:, [1, 0, 2, 3, 5, 4, 7, 6], :, ::-1], grids[:, [0, 1, 3, 2, 6, 7, 4, 5], ::-1]
    return [image.reshape(routes.shape) for image in images]


def haunts(routes: np.ndarray) -> list[str]:
    """Where each is mostly driven: `corner`, `middle`, `edge`, or nothing."""
    ways = np.square(routes, dtype=float).reshape(len(routes), DIRECTIONS, GRID, GRID).sum(axis=1)
    depth = np.minimum(np.arange(GRID), np.arange(GRID)[::-1])  # cells from the nearer side
    least, most = np.minimum.outer(depth, depth), np.maximum.outer(depth, depth)
    areas = {"corner": (most < 2, 0.55), "middle": (least >= 2, 0.4), "edge": (least == 0, 0.6)}
    return [
        next((name for name, (cells, share) in areas.items() if way[cells].sum() > share * way.sum()), "")
        for way in ways
    ]


def _moves(x: np.ndarray, y: np.ndarray, diameter: float, moves: np.ndarray) -> None:
    for k in range(len(moves)):
        dx, dy = x[k + 1] - x[k], y[k + 1] - y[k]
        moves[k] = np.sqrt(dx * dx + dy * dy) / diameter


def _turns(cos: np.ndarray, sin: np.ndarray, turns: np.ndarray) -> None:
    """A series stands for the arcsine, whose last bit varies by processor."""
    for k in range(len(turns)):
        dc, ds = cos[k + 1] - cos[k], sin[k + 1] - sin[k]
        square = dc * dc + ds * ds
        angle = np.sqrt(square) * (1.0 + square * (0.0417 + square * 0.007))
        turns[k] = angle if cos[k] * ds > sin[k] * dc else -angle


def _total(values: np.ndarray) -> float:
    total = 1e-12
    for k in range(len(values)):
        total += values[k]
    return total


def _index(place: Any, last: Any) -> float:
    """From 0 to `last`, even for NaN, since compiled code trusts every index."""
    return min(place, last) if place > 0.0 else 0.0


def _settled(moves: np.ndarray) -> int:
    left, first = _total(moves) / SKIPPED_PART, 0
    while left > 1e-6 and first < len(moves):
        left -= moves[first]
        first += 1
    return first


def _sweep(x: np.ndarray, y: np.ndarray) -> float:
    """The net share of the area swept around the path's own middle: 1 counterclockwise, -1 clockwise."""
    middle_x, middle_y = _total(x) / np.float32(len(x)), _total(y) / np.float32(len(y))
    net, total = 0.0, 1e-12
    for k in range(len(x) - 1):
        area = (x[k] - middle_x) * (y[k + 1] - y[k]) - (y[k] - middle_y) * (x[k + 1] - x[k])
        net += area
        total += abs(area)
    return net / total


def _turning(moves: np.ndarray, turns: np.ndarray) -> tuple[float, float, float]:
    """Radians of turns per diameter driven, and the shares of them that were tight and that made loops."""
    turned, tight, looped, maneuver = 1e-12, 0.0, 0.0, 0.0
    for k in range(len(moves)):
        angle = abs(turns[k])
        if angle > SLIGHTEST_TURN and angle * TURN_RADIUS > moves[k]:
            turned += angle
            tight += angle if angle * TIGHT_RADIUS > moves[k] else 0.0
            maneuver += turns[k]
        else:
            looped += abs(maneuver) if LOOP < abs(maneuver) < CIRCLES else 0.0
            maneuver = 0.0
    return turned / (_total(moves) + 1e-6), tight / turned, looped / turned


def _proximity(
    x: np.ndarray, y: np.ndarray, moves: np.ndarray, turns: np.ndarray, arena: Arena
) -> tuple[float, float, float]:
    """The shares of turning done near the outer walls and near anything else, and of driving near either."""
    rows, columns = np.float32(arena.surroundings.shape[0]), np.float32(arena.surroundings.shape[1])
    per_x, per_y = columns / arena.width, rows / arena.height
    walls, obstacles, close, turned = 0.0, 0.0, 0.0, 1e-12
    for k in range(len(moves)):
        row, column = _index(y[k] * per_y, rows - 1.0), _index(x[k] * per_x, columns - 1.0)
        near, angle = arena.surroundings[np.uint32(row), np.uint32(column)], abs(turns[k])
        walls += angle if near == WALL else 0.0
        obstacles += angle if near == OBSTACLE else 0.0
        close += moves[k] if near != OPEN else 0.0
        turned += angle
    return walls / turned, obstacles / turned, close / _total(moves)


def _cruising(moves: np.ndarray, turns: np.ndarray, widest: float) -> tuple[float, float, float]:
    """Of the stretches with no sudden turn: the shares driven on arcs, bending left and bending right."""
    curved, left, right, cruised = 0.0, 0.0, 0.0, 1e-12
    for start in range(0, len(moves) - ARC_SAMPLES + 1, ARC_SAMPLES):
        length, angle, turning, least, most = 0.0, 0.0, False, 9.0, 0.0
        for k in range(start, start + ARC_SAMPLES):
            length += moves[k]
            angle += turns[k]
            turning |= abs(turns[k]) * TURN_RADIUS > moves[k]
            least, most = min(least, abs(turns[k])), max(most, abs(turns[k]))
        if not turning or most < 2.0 * least:
            cruised += length
            left += length if angle * WIDEST_BEND > length else 0.0
            right += length if angle * WIDEST_BEND < -length else 0.0
            curved += length if abs(angle) * widest > length else 0.0
    return curved / cruised, left / cruised, right / cruised


def _route(x: np.ndarray, y: np.ndarray, arena: Arena, route: np.ndarray) -> None:
    """The distance driven in each of eight directions in each cell of a grid over the world."""
    for k in range(len(x) - 1):
        dx, dy = x[k + 1] - x[k], y[k + 1] - y[k]
        if dx == 0.0 and dy == 0.0:  # common, as a robot is blocked or its battery empty
            continue
        u, v = (x[k] + dx / 2.0) / arena.width, (y[k] + dy / 2.0) / arena.height
        west, south = int(dx < 0.0), int(dy < 0.0)
        straight, diagonal = west if abs(dx) > abs(dy) else 2 + south, 4 + 2 * south + west
        _spread(route, straight, u, v, abs(abs(dx) - abs(dy)))
        _spread(route, diagonal, u, v, 1.414 * min(abs(dx), abs(dy)))


def _shape(x: np.ndarray, y: np.ndarray, moves: np.ndarray, diameter: float, shape: np.ndarray) -> float:
    """How far the robot gets in a short and in a long stretch of driving, as shares of them.

    Returns the mean share for the long stretch. Below CURLED, all paths look alike.
    """
    near = far = 0
    short, long, headway, length = 0.0, 0.0, 0.0, 1e-12
    for k in range(len(moves)):
        if moves[k] == 0.0:
            continue
        while short < SHORT_STRETCH and near < len(moves):
            short, near = short + moves[np.uint32(near)], near + 1
        while long < LONG_STRETCH and far < len(moves):
            long, far = long + moves[np.uint32(far)], far + 1
        if long < LONG_STRETCH:
            break
        u, v = _chord(x, y, k, near) / (short * diameter), _chord(x, y, k, far) / (long * diameter)
        _spread(shape, 0, max(u, CURLED) * SHAPE_SCALE, max(v, CURLED / 2.0) * SHAPE_SCALE, moves[k])
        headway, length = headway + v * moves[k], length + moves[k]
        short, long = short - moves[k], long - moves[k]
    return headway / length


def _chord(x: np.ndarray, y: np.ndarray, start: int, end: int) -> float:
    dx, dy = x[np.uint32(end)] - x[start], y[np.uint32(end)] - y[start]
    return np.sqrt(dx * dx + dy * dy)


def _spread(grids: np.ndarray, layer: int, u: float, v: float, length: float) -> None:
    """Over the four cells nearest to a point of the unit square, so that no edge splits two close paths."""
    u, v = _index(u * SIDE - 0.5, SIDE - 1.001), _index(v * SIDE - 0.5, SIDE - 1.001)
    right, up, cell = u - np.floor(u), v - np.floor(v), (layer * GRID + int(v)) * GRID + int(u)
    grids[np.uint32(cell)] += length * (1.0 - right) * (1.0 - up)
    grids[np.uint32(cell + 1)] += length * right * (1.0 - up)
    grids[np.uint32(cell + GRID)] += length * (1.0 - right) * up
    grids[np.uint32(cell + GRID + 1)] += length * right * up


@kernel
def _measure_all(
    x: np.ndarray, y: np.ndarray, cos: np.ndarray, sin: np.ndarray, arena: Arena, work: np.ndarray, out: Paths
) -> None:
    for path in range(len(x)):
        moves, turns, found = work[0], work[1], out.measures[path]
        _moves(x[path], y[path], arena.diameter, moves)
        _turns(cos[path], sin[path], turns)
        first = _settled(moves)
        xs, ys, moves, turns = x[path, first:], y[path, first:], moves[first:], turns[first:]
        found.sweep = _sweep(xs, ys)
        found.turned, found.tight, found.looped = _turning(moves, turns)
        found.walls, found.obstacles, found.close = _proximity(xs, ys, moves, turns, arena)
        found.arcs, found.left, found.right = _cruising(moves, turns, arena.widest_arc)
        found.headway = _shape(xs, ys, moves, arena.diameter, out.shapes[path])
        _route(xs, ys, arena, out.routes[path])
