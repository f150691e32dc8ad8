"""Hidden nodes that stay silent along a path until one moment, so that a child repeats it and then turns off."""

import numpy as np

from ethobot.worlds.compiling import kernel
from ethobot.worlds.sensor import Sensor

MOMENTS = 4  # triggers for each arrival, each the clearest of its own WINDOW
WINDOW = 3  # samples
AFTER = 2  # the last window ends this many samples after the arrival
BLUR = 2  # the samples just before a moment are too like it to be told apart
ROUNDS = 6
DECISIVE = 1.5  # a node's total at its moment, and minus that before; enough to saturate it
NARROWEST = 0.01  # in inputs; a moment that stands out less is taken to stand out so much


def triggers(inputs: np.ndarray, paths: np.ndarray, arrivals: np.ndarray, limit: float) -> np.ndarray:
    """[arrivals, MOMENTS, 1 + sensors]: the bias and weights of nodes that first fire near each arrival.

    `inputs` are [paths, samples, sensors]. An arrival is a sample of one of `paths`. No weight passes `limit`.
    """
    moments = arrivals[:, None] + AFTER - np.arange(MOMENTS * WINDOW)
    moments = moments.clip(0, inputs.shape[1] - 1).ravel()
    normals = np.empty((len(moments), inputs.shape[2]), np.float32)
    levels = np.empty((3, len(moments)), np.float32)
    _separate(inputs, paths.repeat(MOMENTS * WINDOW), moments, normals, levels)
    own, earlier, lengths = levels
    clearest = ((own - earlier) / lengths).reshape(-1, WINDOW).argmax(axis=1)
    rows = WINDOW * np.arange(len(clearest)) + clearest
    margins = np.maximum((own - earlier) / 2, NARROWEST * lengths)[rows]
    weights = np.column_stack([margins - own[rows], normals[rows]])
    gains = np.minimum(DECISIVE / margins, limit / abs(weights).max(axis=1))
    return (weights * gains[:, None]).reshape(len(arrivals), MOMENTS, 1 + inputs.shape[2])


def network_inputs(readings: list[np.ndarray], sensors: list[Sensor]) -> np.ndarray:
    """From the sensors' readings, with the sensors along a new last axis."""
    zeros, ones = np.array([sensor.scale for sensor in sensors], np.float32).T
    stacked = np.stack(readings, axis=-1, dtype=np.float32)
    return np.nan_to_num(((stacked - zeros) / (ones - zeros)).clip(0, 1))


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


def _furthest(points: np.ndarray, direction: np.ndarray) -> int:
    found, most = 0, -1e9
    for row in range(len(points)):
        along = _dot(points[row], direction)
        if along > most:
            found, most = row, along
    return found


def _shorten(normal: np.ndarray, point: np.ndarray, rival: np.ndarray) -> None:
    """To the shortest vector on the line from itself to `point` - `rival`."""
    gain, square = 0.0, 1e-12
    for k in range(len(normal)):
        step = point[k] - rival[k] - normal[k]
        gain, square = gain - normal[k] * step, square + step * step
    share = min(max(gain / square, 0.0), 1.0)
    for k in range(len(normal)):
        normal[k] += share * (point[k] - rival[k] - normal[k])


@kernel
def _separate(
    inputs: np.ndarray, paths: np.ndarray, moments: np.ndarray, normals: np.ndarray, levels: np.ndarray
) -> None:
    """The direction in which each moment stands out most from its past, by Gilbert's method.

    `levels` are how far the moment and its past reach along it, and its length.
    """
    for row in range(len(paths)):
        normal, point = normals[row], inputs[paths[row], moments[row]]
        past = inputs[paths[row], : max(1, moments[row] - BLUR)]
        for k in range(len(normal)):
            normal[k] = point[k] - past[-1, k]
        for _ in range(ROUNDS):
            _shorten(normal, point, past[_furthest(past, normal)])
        levels[0, row] = _dot(point, normal)
        levels[1, row] = _dot(past[_furthest(past, normal)], normal)
        levels[2, row] = np.sqrt(_dot(normal, normal)) + 1e-6
