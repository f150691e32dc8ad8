"""Robots with one sonar, with bumpers alone, or with no encoders."""

import pytest

from ethobot.host.lab.calibration.calibrate import calibrate
from ethobot.host.twin.twin import Twin
from ethobot.worlds.robot import Robot
from ethobot.worlds.setup import Setup
from ethobot.worlds.world import World

NO_PINS = {"left": {"encoder": False}, "right": {"encoder": []}}


@pytest.mark.parametrize("body", ["simulator", "mujoco"])
@pytest.mark.parametrize(
    ("change", "counts"), [({}, True), ({"hardware": NO_PINS}, False), ({"encoders": False}, False)]
)
def test_a_twin_has_encoders_only_where_its_robot_has(body, change, counts):
    twin = Twin(body).make_body(World.load("room"), Robot.load({"base": "rover"} | change))
    assert (twin.odometers() is not None) == counts


def test_a_robot_that_cannot_avoid_contact_gains_nothing_by_standing_still():
    feeling, seeing = (Setup.load("room", robot, "roam") for robot in ("3pi", "xrp"))
    assert (feeling.task.fitness, feeling.input_names[:2]) == ("coverage", ["bumper0", "bumper1"])
    assert (seeing.task.fitness, seeing.input_names[0]) == ("wander", "sonar")
    assert Setup.load("room", "epuck", "roam").task.fitness == "wander"
    assert Setup.load("room", "rover", "roam").task.fitness == "roam"


@pytest.mark.long
def test_a_robot_that_only_feels_is_calibrated_by_its_contacts(tmp_path):
    (true := tmp_path / "true.toml").write_text(
        'base = "3pi"\ntrack = 0.084\nuncertainty = {wheel_gain = 0, track = 0}'
    )
    box = {"size": [0.8, 0.6], "starts": [[0.3, 0.3, 0]]}
    fitted = calibrate("3pi", box, link=f"twin?robot={true}", seconds=60).robot
    assert fitted.track / fitted.motors.gains[0] == pytest.approx(0.084, rel=0.02)


def test_twins_that_read_the_floor_queue_on_a_line():
    world = World.load({"lines": [{"points": [[0.5, 0.5], [2.5, 0.5]]}]})
    bodies = Twin().make_bodies(world, Robot.load("thymio"), 4)
    assert [list(body.pose()) for body in bodies] == [pytest.approx([x, 0.5, 0]) for x in (0.5, 1, 1.5, 2)]
