"""Poses from an outside tracker, such as a camera above the arena, joined to a robot's log."""

import numpy as np

from host.lab.localization.evidence import wheel_travel
from host.lab.replay import moves_along, poses_by_step, step_numbers
from protocol.errors import InputError
from worlds.robot import Robot
from worlds.task import MAX_STEPS
from worlds.trial import Trial
from worlds.world import World

AT_REST = 20  # steps before and after a trial for which the robot is taken to have stood still
SMOOTHING = 5  # steps over which speeds are averaged, against the tracker's jitter
STALLED = 0.5  # a robot that makes good less than this share of its wheels' travel is blocked
CREEPING = 0.1  # of the top speed; below it, jitter would pass for a block


def by_tracker(trial: Trial, robot: Robot, tracker: Trial) -> Trial:
    """The tracker's clock may have any origin: it is set by matching its motion to that of the wheels."""
    if len(tracker) < 3 or np.ptp(tracker["t"]) > 4 * MAX_STEPS * robot.period:
        raise InputError(
            f"the tracker gave {len(tracker)} poses over {np.ptp(tracker['t']):g} s; check its `t`"
        )
    seen_at = tracker["t"].astype(float) - float(tracker["t"][0])
    seen = np.array([tracker["x"], tracker["y"], np.unwrap(tracker["theta"])], float)
    elapsed, stride = trial["t"] - trial["t"][0], robot.top_speed * robot.period
    wheels = wheel_travel(trial, robot)[step_numbers(trial)].T * np.array(robot.motors.gains)[:, None]
    felt = _at(np.arange(0, elapsed[-1] + robot.period / 2, robot.period), elapsed, wheels)
    watched = _wheel_moves(
        _at(np.arange(0, seen_at[-1] + 2 * robot.period, robot.period), seen_at, seen), robot
    )
    times = elapsed + robot.period * _best_lag(felt, watched)
    if np.mean((times >= 0) & (times <= seen_at[-1])) < 0.5:
        raise InputError(
            "the tracker's motion matches less than half of the trial; record this trial from start to end, "
            "and check the tracker's axes and heading"
        )
    poses = _at(np.append(times, times[-1] + robot.period), seen_at, seen)
    spans = np.maximum(np.diff(times, append=times[-1] + robot.period) / robot.period, 1)
    made_good = _smoothed(_wheel_moves(poses, robot).mean(axis=0) / spans) / stride
    rolled = _smoothed(wheels.mean(axis=0)) / stride
    return trial.with_columns(
        x=poses[0, :-1],
        y=poses[1, :-1],
        theta=(poses[2, :-1] + np.pi) % (2 * np.pi) - np.pi,
        speed=made_good,
        blocked=((abs(rolled) > CREEPING) & (made_good * rolled < STALLED * rolled**2)).astype(np.float32),
        pose_source=np.full(len(trial), "tracker"),
        pose_error=_jitter(seen) + robot.top_speed * _time_to_nearest(times, seen_at) / 2,
    )


def moves_like_the_wheels(tracked: Trial, robot: Robot) -> bool:
    """False for another trial's recording, a mirrored frame, or a heading that is not the robot's."""
    poses, stride = poses_by_step(tracked), robot.top_speed * robot.period
    if len(poses) < 2:
        return True
    forward, turn = map(_smoothed, moves_along(poses).T)
    sideways = _smoothed(moves_along(poses + np.array([0, 0, np.pi / 2]))[:, 0])
    left, right = (wheel_travel(tracked, robot)[:-1] * robot.motors.gains).T
    seen, felt = turn * robot.track, _smoothed(right - left)
    little = len(forward) * (CREEPING * stride) ** 2
    turns_alike = np.sum((seen - felt) ** 2) < (seen @ seen + felt @ felt) / 2 + little
    return bool(turns_alike and sideways @ sideways < forward @ _smoothed(left + right) / 2 + little)


def require_inside(tracker: Trial, world: World) -> None:
    places = np.column_stack([tracker["x"], tracker["y"]])
    if np.mean(((places < 0) | (places > world.size)).any(axis=1)) > 0.5:
        raise InputError(
            f"the tracker's poses lie outside the world {world.name}; give meters from its lower-left corner, "
            "or name another unit in a file's header, as in `x (mm)`"
        )


def _at(times: np.ndarray, known_times: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([np.interp(times, known_times, row) for row in rows])


def _wheel_moves(poses: np.ndarray, robot: Robot) -> np.ndarray:
    """What the left and right wheels must have rolled from each pose to the next."""
    forward, turn = moves_along(poses.T).T
    return np.array([forward - turn * robot.track / 2, forward + turn * robot.track / 2])


def _best_lag(felt: np.ndarray, watched: np.ndarray) -> int:
    """The step of `watched` at which `felt` begins, by least squares; negative if the tracker began late."""
    felt = np.pad(felt, ((0, 0), (AT_REST, AT_REST)))
    length = felt.shape[1]
    watched = np.pad(watched, ((0, 0), (length, length)))
    size = watched.shape[1]
    products = np.fft.irfft((np.fft.rfft(watched) * np.fft.rfft(felt, size).conj()).sum(axis=0), size)
    energy = np.append(0, np.square(watched).sum(axis=0).cumsum())
    costs = energy[length:] - energy[:-length] - 2 * products[: size - length + 1]
    lags = np.arange(len(costs)) - length + AT_REST
    ties = lags[costs <= costs.min() + 1e-9 * energy[-1]]  # as for a robot that never moved
    return int(ties[np.argmin(abs(ties))])


def _smoothed(values: np.ndarray) -> np.ndarray:
    return np.convolve(np.pad(values, SMOOTHING // 2, mode="edge"), np.ones(SMOOTHING) / SMOOTHING, "valid")


def _jitter(seen: np.ndarray) -> float:
    """Second differences hold six times the variance of the tracker's noise, and little of the motion."""
    return float(np.median(np.hypot(*np.diff(seen[:2], 2))) / 2)


def _time_to_nearest(times: np.ndarray, known_times: np.ndarray) -> np.ndarray:
    after = np.searchsorted(known_times, times).clip(1, len(known_times) - 1)
    return np.minimum(abs(known_times[after] - times), abs(known_times[after - 1] - times))
