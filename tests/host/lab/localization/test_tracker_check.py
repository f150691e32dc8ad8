import numpy as np
import pytest

from ethobot.host.lab.calibration.calibrate import calibrate
from ethobot.host.lab.locate import locate
from ethobot.protocol.errors import InputError, JobError
from ethobot.worlds.robot import Robot
from ethobot.worlds.simulator import score
from tests.host.lab.logs import apart, camera, simulated_log, with_wheels, without

CROOKED = {"track": 0.056, "motors": {"gains": [1.04, 0.98]}}
# Each takes places, as complex numbers, and headings.
FAULTS = {
    "shifted by -20": lambda z, theta: (z + 0.2 + 0.2j, theta),
    "scaled by": lambda z, theta: (z / 2, theta),
    "scaled by 0.00": lambda z, theta: (1000 * z, theta),
    "turned by -40": lambda z, theta: (z * np.exp(0.7j), theta + 0.7),
    "mirrored": lambda z, theta: (z.conj() + 0.8j, -theta),
    "mirrored, shifted": lambda z, theta: (z.conj() + 0.8j, theta),
    "heading reversed": lambda z, theta: (z, np.pi / 2 - theta),
    "heading turned by -90": lambda z, theta: (z, theta + np.pi / 2),
    "from the marker to the axle": lambda z, theta: (z + 0.03 * np.exp(1j * theta), theta),
}


def yard(scale=1.0):
    post = {"center": [0.35 * scale, 0.3 * scale], "radius": 0.1 * scale}
    return {"size": [scale, 0.8 * scale], "circles": [post], "starts": [[0.8, 0.6, 150]]}


def faulty(seen, fault):
    places, theta = fault(seen["x"] + 1j * seen["y"], seen["theta"])
    return seen.with_columns(x=places.real, y=places.imag, theta=theta)


@pytest.fixture
def avoider(make_controller):
    return make_controller(yard(), "epuck")


@pytest.mark.parametrize("words", FAULTS)
@pytest.mark.long
def test_a_wrong_frame_is_put_right(avoider, words):
    log, truth = simulated_log(avoider, CROOKED, steps=900)
    found = locate(avoider, log, tracker=faulty(camera(truth), FAULTS[words]))
    assert (
        apart(found.trial, truth) < 0.005 and abs(np.sin(found.trial["theta"] - truth["theta"])).mean() < 0.04
    )
    assert found.fitness == pytest.approx(score(truth, avoider.setup.changed(steps=900)), abs=0.02)
    assert words in found.correction and "tracker" not in found.doubt


def far_sighted():
    sensors = Robot.load("epuck").plain()["sensors"]
    sensors[0]["response"] = [(1.3 * distance, reading) for distance, reading in sensors[0]["response"]]
    return {"sensors": sensors}


@pytest.mark.parametrize(
    ("built", "missing"),
    [
        ({"motors": {"gains": [1.15, 1.15]}}, ()),
        ({"motors": {"gains": [0.7, 0.7]}}, ()),
        ({"motors": {"gains": [0.85, 1.0]}, "track": 0.065}, ()),
        ({"motors": {"strength": [0.7, 1.0]}}, ("odometer_left", "odometer_right")),
        ({"motors": {"delay": 2}}, ("odometer_left", "odometer_right")),
        (far_sighted() | {"uncertainty": {"sensor_gain": 0.3}}, ()),
    ],
)
def test_a_sound_tracker_is_believed_on_a_faulty_robot(avoider, built, missing):
    log, truth = simulated_log(avoider, built, steps=900)
    found = locate(avoider, without(log, *missing), tracker=camera(truth))
    assert not found.correction and "tracker" not in found.doubt
    assert apart(found.trial, truth) < 0.005


@pytest.mark.parametrize("wheels", [(1, 1), (1, 0.25), (1, -1), (0, 0), (-1, -1)])
@pytest.mark.parametrize("steps", [1, 400])
def test_and_on_one_that_pushes_circles_spins_or_stands(avoider, wheels, steps):
    log, truth = simulated_log(with_wheels(avoider, *wheels), CROOKED, steps=steps)
    found = locate(avoider, log, tracker=camera(truth))
    assert not found.correction and "tracker" not in found.doubt and apart(found.trial, truth) < 0.003


def test_and_where_the_readings_show_that_the_robot_started_elsewhere(avoider):
    log, truth = simulated_log(avoider, CROOKED, steps=900, start=(0.15, 0.6, 10))
    found = locate(avoider, log, start=avoider.setup.world.starts[0], tracker=camera(truth))
    assert not found.correction and "tracker" not in found.doubt


def test_a_quarter_turn_of_a_symmetrical_world_is_undone_but_unsure(make_controller):
    controller = make_controller("four-circles", "epuck")
    log, truth = simulated_log(controller, CROOKED, steps=900)
    turned = faulty(camera(truth), lambda z, theta: (1j * z + 1, theta + np.pi / 2))
    found = locate(controller, log, tracker=turned)
    assert apart(found.trial, truth) < 0.005 and "start at 0.12" in found.doubt
    assert not locate(controller, log, start=(0.125, 0.125, 45), tracker=turned).correction


@pytest.mark.parametrize("words", ["shifted by -20", "scaled by", "mirrored", "heading turned by -90"])
@pytest.mark.parametrize("no_map", [False, True])
@pytest.mark.long
def test_what_the_readings_cannot_decide_is_unsure(make_controller, words, no_map):
    circler = with_wheels(make_controller({"size": [2, 2], "starts": [[0.6, 0.5, 0]]}, "epuck"), 1, 0.25)
    log, truth = simulated_log(circler, steps=300)
    found = locate(circler, log, tracker=faulty(camera(truth), FAULTS[words]), no_map=no_map)
    assert "tracker" in found.doubt and found.pose_error > max(apart(found.trial, truth) / 2, 0.03)
    with pytest.raises(InputError, match="outside the world"):
        locate(circler, log, tracker=faulty(camera(truth), FAULTS["scaled by 0.00"]))


def test_the_recording_of_another_trial_is_unsure(avoider):
    log, _ = simulated_log(avoider, steps=600)
    other = simulated_log(avoider, steps=600, start=(0.15, 0.6, 10))[1]
    assert "tracker" in locate(avoider, log, tracker=camera(other, 60, 60)).doubt


def test_a_tracker_is_not_stretched_to_fit_a_misdrawn_world(avoider):
    log, truth = simulated_log(avoider, steps=900)
    found = locate(avoider, log, world=yard(1.05), tracker=camera(truth))
    assert apart(found.trial, truth) < 0.003 and "differ in scale by" in found.doubt


@pytest.mark.long
def test_calibration_takes_a_corrected_tracker_and_refuses_a_wrong_one(avoider):
    log, truth = simulated_log(avoider, {"motors": {"gains": [1.12, 1.08]}}, steps=900)
    located = locate(avoider, log, tracker=faulty(camera(truth), FAULTS["scaled by"])).trial
    fitted = calibrate("epuck", yard(), logs=[located]).robot
    assert fitted.motors.gains == pytest.approx((1.12, 1.08), abs=0.02)
    with pytest.raises(JobError, match="cannot be calibrated from"):
        calibrate("epuck", yard(), logs=[faulty(located, FAULTS["scaled by"])])
