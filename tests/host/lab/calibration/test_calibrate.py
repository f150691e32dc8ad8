import numpy as np
import pytest

from ethobot.host.lab.calibration.calibrate import calibrate
from ethobot.host.lab.calibration.drive import guarded
from ethobot.host.lab.calibration.motors import fit_motors
from ethobot.host.lab.calibration.sensors import fit_curve
from ethobot.host.lab.calibration.wheels import fit_wheels
from ethobot.host.lab.replay import poses_of
from ethobot.host.storage.trial_file import read_trial, write_trial
from ethobot.host.twin.faults import Faults
from ethobot.host.twin.twin import Twin
from ethobot.protocol.errors import InputError, JobError
from ethobot.worlds.robot import Robot
from ethobot.worlds.setup import Setup
from ethobot.worlds.world import World
from tests.host.lab.logs import apart, simulated_log

EPUCK = Robot.load("epuck")


def rolled(link, robot):
    body = Twin.parse(link).make_body(World.load("circle"), robot)
    for _ in range(40):
        body.drive(0.08, 0.07)
    return body.read(), body.odometers()


@pytest.mark.long
def test_a_drive_on_the_physics_twin_finds_its_faults_and_serves_deploy(ethobot, make_controller, tmp_path):
    link, file = f"twin:mujoco?faults=5&truth={tmp_path}/truth", tmp_path / "mine.toml"
    result = ethobot("calibrate", "--robot", "epuck", "--world", "circle", "--link", link, "--out", file)
    fitted, faults = Robot.load(file), Faults.drawn(EPUCK, 5)
    ours, true = fitted.motors, faults.robot.motors
    assert np.divide(*ours.gains) == pytest.approx(np.divide(*true.gains), abs=0.003)
    assert fitted.track == pytest.approx(faults.robot.track, rel=0.03)
    assert (ours.delay, ours.dead_band) == (true.delay, pytest.approx(true.dead_band, abs=0.001))
    for sensor, stated in zip(fitted.all_sensors[:8], EPUCK.all_sensors, strict=False):
        gain = sensor.reading_at(0.03) / stated.reading_at(0.03)
        assert gain == pytest.approx(faults.sensor_gains[sensor.name], rel=0.2)
    assert result["after"]["path"] < result["before"]["path"] / 4
    assert result["after"]["readings"] < result["before"]["readings"]

    assert rolled(link, fitted) == rolled(link, EPUCK)  # one seed stays one robot
    assert EPUCK.hardware == fitted.hardware

    controller = make_controller("circle", "epuck")
    setup = controller.setup
    assert setup.free_space.clearance(poses_of(read_trial(tmp_path / "truth/1.csv"))).min() > 0.005
    assert Setup(setup.world, fitted, setup.task).wiring()["sensors"] == setup.wiring()["sensors"]
    controller.save(saved := tmp_path / "a.controller")
    options = ("--link", link, "--out", tmp_path / "trial.csv", "--steps", 800, "--calibrated", file)
    deployed = ethobot("deploy", saved, *options)
    assert deployed["pose_source"] == "estimate" and deployed["pose_error"] < 0.02
    assert apart(read_trial(tmp_path / "trial.csv"), read_trial(tmp_path / "truth/2.csv")) < 0.02


def test_logs_of_ordinary_trials_will_do(make_controller):
    built = {
        "track": 0.05,
        "motors": {"gains": [0.97, 1.03], "strength": [0.8, 1], "delay": 2, "noise": 0.06},
    }
    controller = make_controller("four-circles", "epuck")
    logs = [simulated_log(controller, built, 700, start)[0] for start in controller.setup.world.starts[:2]]
    result = calibrate("epuck", "four-circles", logs=logs)
    motors = result.robot.motors
    assert result.robot.track == pytest.approx(0.05, rel=0.02)
    assert motors.gains == pytest.approx((0.97, 1.03), abs=0.01)
    assert motors.strength == pytest.approx((0.8, 1), abs=0.01)
    assert (motors.delay, motors.lag, motors.noise) == (2, 0, pytest.approx(0.06, abs=0.015))
    assert 0 < result.robot.uncertainty.wheel_gain < 0.02
    with pytest.raises(JobError, match="check the world"):
        calibrate("epuck", {"size": [3, 3]}, logs=[logs[0].with_columns(x=logs[0]["x"] + 1)])


@pytest.mark.parametrize(("delay", "lag", "dead_band"), [(0, 0, 0), (1, 0.2, 0.008), (3, 0.05, 0.02)])
def test_motors_against_a_plain_loop(delay, lag, dead_band):
    commands = np.random.default_rng(delay).uniform(-1, 1, (300, 2)).repeat(4, axis=0)
    speed, turned = np.zeros(2), []
    for wanted in 0.08 * np.vstack([np.zeros((delay, 2)), commands])[: len(commands)]:
        speed += (wanted * (abs(wanted) >= dead_band) - speed) * (1 - np.exp(-0.1 / lag) if lag else 1)
        turned.append(0.1 * speed)
    motors = fit_motors(EPUCK, commands, np.array(turned))
    assert (motors.delay, motors.lag, motors.dead_band) == (delay, lag, pytest.approx(dead_band, abs=0.001))
    with pytest.raises(JobError, match="swapped"):
        fit_motors(EPUCK, commands, np.array(turned)[:, ::-1])


def test_the_stated_uncertainty_covers_the_wheels_error():
    covered = 0
    for rng in map(np.random.default_rng, range(30)):
        turned = rng.uniform(-0.004, 0.008, (60, 2)).repeat(20, axis=0)
        left, right = (turned * (0.96, 1.03) * rng.normal(1, 0.15, turned.shape)).T
        wheels = fit_wheels(EPUCK, turned, np.column_stack([(left + right) / 2, (right - left) / 0.05]))
        assert wheels.gain_spread < 0.05
        covered += (
            abs(wheels.gains[0] / 0.96 - 1) < wheels.gain_spread
            and abs(wheels.track / 0.05 - 1) < wheels.track_spread
        )
    assert covered >= 24


def test_a_curve_of_another_shape_and_its_noise():
    rng, sensor = np.random.default_rng(0), EPUCK.all_sensors[0]
    distances = rng.uniform(0.012, 0.09, 200).repeat(5)
    clean = 50 + 0.25 / distances**2
    curve = fit_curve(sensor, distances, clean * rng.uniform(0.9, 1.1, 1000))
    errors = [
        np.interp(distances, *np.transpose(rows)) / clean - 1 for rows in (curve.response, sensor.response)
    ]
    assert abs(errors[0]).mean() < 0.06 < 0.2 < abs(errors[1]).mean()
    assert curve.noise == pytest.approx(0.1, abs=0.03)


def test_a_dead_sensor_stays_blank_and_an_idle_one_keeps_its_curve():
    sensor = EPUCK.all_sensors[0]
    dead = fit_curve(sensor, np.linspace(0.01, 0.1, 500), np.full(500, 67.0))
    assert np.interp([0.01, 0.03, 0.1], *np.transpose(dead.response)) == pytest.approx(67, abs=20)
    idle = fit_curve(sensor, np.full(500, 0.105), np.full(500, 67.0))
    assert np.array(idle.response) == pytest.approx(np.array(sensor.response))


def test_a_robot_that_cannot_look_ahead_is_not_driven():
    robot = {"base": "rover", "sensors": [{"name": "side", "poses": [[0, 0.05, 90]], "range": 1}]}
    with pytest.raises(InputError, match="from logs"):
        guarded(Setup.load("circle", robot, "navigation"))


def test_bad_input_is_refused_and_nothing_is_overwritten(ethobot, make_controller, tmp_path):
    def told(*arguments, robot="epuck", out="new.toml"):
        options = ("--robot", robot, "--world", "circle", "--out", tmp_path / out)
        return ethobot("calibrate", *arguments, *options, status=2)["error"]

    write_trial(simulated_log(make_controller("circle", "epuck"), steps=50)[0], log := tmp_path / "log.csv")
    assert "either" in told() and "either" in told(log, "--link", "twin")
    assert "5 s of driving" in told(log)
    assert "--robot" in told(log, robot="khepera")
    assert "log.csv exists" in told("--link", "twin", out="log.toml")
    assert "from 40" in told("--link", "twin", "--seconds", 5)
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
