"""Why a robot's trial differs from a simulated one: a porting fault, or a robot that is not its model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from host.controller import Controller
from host.lab.replay import (
    SIDES,
    commanded_travel,
    commands,
    counted_travel,
    noiseless_bodies,
    poses_of,
    sense_at,
)
from host.lab.trials.store import scaled
from protocol.pilot import Pilot
from worlds.setup import Setup
from worlds.trial import Trial

PORTING_LIMIT = 0.01  # of the top speed
ROUNDING = 1e-6  # a little more than a board's 32-bit arithmetic is off by
GAP_OVER_NOISE, LEAST_GAP = 2.0, 0.25  # times the simulator's gap to itself, and diameters
WEAK_WHEEL = 0.8
IN_SIGHT, FEWEST_SIGHTINGS, FAINT_SENSOR = 0.2, 30, 0.2


def porting_error(controller: Controller, trial: Trial) -> float:
    """The most by which a logged wheel command differs from what the network makes of the logged readings."""
    expected = _replayed(controller, trial)
    errors = abs(expected - commands(trial)).max(axis=1)
    if errors.max() > PORTING_LIMIT:  # a chaotic network tells nothing after rounding alone has changed it
        network = replace(controller.network, weights=controller.network.weights * (1 + ROUNDING))
        drift = abs(expected - _replayed(replace(controller, network=network), trial)).max(axis=1)
        errors = errors[np.maximum.accumulate(drift) < PORTING_LIMIT / 100]
    return float(errors.max(initial=0.0))


def porting_fault(error: float) -> list[str]:
    return [
        f"Porting fault: the logged readings give other wheel commands here, by up to {error:.0%} of the top "
        "speed. Install this release's agent on the robot."
    ] * (error > PORTING_LIMIT)


def model_gap(gap: float, noise: float, setup: Setup) -> list[str]:
    return [
        f"Model gap: given the logged commands, the simulator is {1000 * gap:.0f} mm off after 10 s "
        f"({1000 * noise:.0f} mm by noise alone). Run `ethobot calibrate`, and evolve with its robot file."
    ] * (gap > max(GAP_OVER_NOISE * noise, LEAST_GAP * setup.robot.diameter))


def wheel_faults(trials: Sequence[Trial], setup: Setup) -> tuple[list[str], bool]:
    """What the encoders show, and whether it is a fault of the wiring."""
    counts = [counted_travel(trial) for trial in trials]
    if any(count is None for count in counts):
        return [], False
    counted = np.vstack([count for count in counts if count is not None])
    sent = np.vstack([commanded_travel(commands(trial), setup.robot)[:-1] for trial in trials])
    turned, meant = np.diff(counted).ravel(), np.diff(sent).ravel()
    stride = setup.robot.top_speed * setup.robot.period
    shares = (counted * sent).sum(axis=0) / np.maximum(np.square(sent).sum(axis=0), 1e-12)
    driven = abs(sent).mean(axis=0) > stride / 4
    crossed = abs(meant).mean() > stride / 100 and turned @ meant < -0.5 * (meant @ meant)
    if crossed or (shares[driven] < -0.5).any():
        return [
            "Wiring fault: the wheels turn against their commands, so motors or encoders are swapped or "
            "reversed. Run `ethobot check`."
        ], True
    return [
        f"The {side} wheel turns at {share:.0%} of its commands."
        for side, share, used in zip(SIDES, shares, driven, strict=True)
        if used and share < WEAK_WHEEL
    ], False


def faint_sensors(trials: Sequence[Trial], setup: Setup) -> list[str]:
    """Those that stay silent where the simulator, at the same poses, has something in sight."""
    sensors = [sensor for sensor in setup.input_sensors if sensor.kind == "range"]
    if not trials or not sensors:
        return []
    expected = sense_at(
        noiseless_bodies(setup.world, setup.robot, sensors), np.vstack(list(map(poses_of, trials)))
    )
    found = []
    for sensor, readings in zip(sensors, expected.T, strict=True):
        simulated = scaled(sensor, readings)
        logged = scaled(sensor, np.concatenate([trial[sensor.name] for trial in trials]))
        if (simulated > IN_SIGHT).sum() >= FEWEST_SIGHTINGS and logged.max() < FAINT_SENSOR * simulated.max():
            found.append(f"Sensor {sensor.name} sees next to nothing where it should; check it.")
    return found


def _replayed(controller: Controller, trial: Trial) -> np.ndarray:
    pilot = Pilot(controller.program())
    readings = np.column_stack([trial[sensor.name] for sensor in controller.setup.sensors])
    return np.array([pilot.step(row) for row in readings.tolist()])
