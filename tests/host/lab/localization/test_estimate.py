import math

import numpy as np
import pytest

from ethobot.host.lab.calibration.calibrate import calibrate
from ethobot.host.lab.localization import ancestry, estimate
from ethobot.host.lab.poses import assess, load_calibrated
from ethobot.host.lab.replay import poses_of, predict
from ethobot.host.storage.trial_file import read_trial, write_trial
from ethobot.protocol.errors import InputError, JobError
from ethobot.worlds.fitness import behavioral
from ethobot.worlds.robot import Robot
from ethobot.worlds.simulator import score
from tests.host.lab.logs import apart, simulated_log, with_wheels, without

CROOKED = {"track": 0.056, "motors": {"gains": [1.04, 0.98], "delay": 1}, "uncertainty": {"sensor_gain": 0.3}}


def assessed(controller, log, **options):
    return assess(log, controller.setup.changed(steps=len(log)), poses_of(log)[0], **options)


@pytest.fixture
def avoider(make_controller):
    return make_controller("four-circles", "epuck")


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_path_that_odometry_loses(avoider, seed):
    log, truth = simulated_log(avoider, CROOKED, seed=seed)
    off = poses_of(log)[0] + [0.007, -0.007, math.radians(5)]
    found = assess(log, avoider.setup, off)
    assert apart(found.trial, truth) < 0.01
    assert (found.pose_source, found.unsure) == ("estimate", False)
    assert found.pose_error < 0.015
    assert found.fitness == pytest.approx(score(truth, avoider.setup), abs=0.01)
    assert apart(assess(log, avoider.setup, off, poses="odometry").trial, truth) > 0.2


def test_a_robot_that_was_put_down_carelessly_is_found(avoider):
    log, truth = simulated_log(avoider, CROOKED)
    found = assess(log, avoider.setup, poses_of(log)[0] + [0.03, 0.03, math.radians(25)])
    assert apart(found.trial, truth) < 0.015


def test_odometry_is_exact_for_the_right_file_and_says_that_it_has_no_map(avoider):
    log, truth = simulated_log(with_wheels(avoider, 0.6, 0.2), CROOKED, steps=100, start=(0.5, 0.55, 0))
    found = assessed(avoider, log, poses="odometry", calibrated=Robot.load({"base": "epuck"} | CROOKED))
    assert not truth["blocked"].any() and apart(found.trial, truth) < 1e-4
    assert found.pose_source == "odometry" and "no map" in found.doubt
    assert found.trial["pose_error"][-1] > 2 * found.trial["pose_error"][0] > 0


@pytest.mark.parametrize(("robot", "world"), [("rover", "circle"), ("pioneer", "marker-room")])
def test_sonars(make_controller, robot, world):
    controller = make_controller(world, robot)
    log, truth = simulated_log(controller, {"motors": {"gains": [0.96, 1.02]}}, steps=600)
    assert apart(assessed(controller, log).trial, truth) < 0.15 * controller.setup.robot.diameter


def test_a_robot_without_encoders_whose_motors_are_late(avoider):
    log, truth = simulated_log(avoider, CROOKED | {"motors": {"gains": [1.02, 0.99], "delay": 2}}, steps=800)
    found = assessed(avoider, without(log, "odometer_left", "odometer_right"))
    assert apart(found.trial, truth) < 0.02


def test_lost_rows_and_a_dead_sensor(avoider):
    log, truth = simulated_log(avoider, CROOKED)
    kept = np.arange(len(log)) % 50 < 44
    found = assessed(avoider, log.with_columns(ps1=np.full(len(log), 67.0)).rows(kept))
    assert apart(found.trial, truth.rows(kept)) < 0.015


def test_a_long_logs_poses_settled_in_parts_join_up(avoider, monkeypatch):
    monkeypatch.setattr(ancestry, "LAG", 150)
    monkeypatch.setattr(estimate, "LONG_STEPS", 1000)
    monkeypatch.setattr(estimate, "OPENING_STEPS", 300)
    log, truth = simulated_log(avoider, steps=1001)
    assert apart(assessed(avoider, log).trial, truth) < 0.01


def test_pushing_a_wall_earns_what_it_really_did(avoider):
    log, truth = simulated_log(with_wheels(avoider, 1, 1), steps=400, start=(0.5, 0.12, 0))
    true_fitness = score(truth, avoider.setup.changed(steps=400), behavioral)
    assert assessed(avoider, log, fitness=behavioral).fitness == pytest.approx(true_fitness, abs=0.03)


def test_with_no_map_what_hangs_on_an_unseen_block_is_not_reported(avoider, ethobot, tmp_path):
    log, truth = simulated_log(with_wheels(avoider, 1, 1), steps=400, start=(0.5, 0.12, 0))
    avoider.save(file := tmp_path / "a.controller")
    write_trial(log, tmp_path / "log.csv")
    options = ("--no-map", "--fitness", "behavioral", "--out", tmp_path / "out.csv")
    result = ethobot("locate", file, tmp_path / "log.csv", *options)
    low, high = result["fitness_bounds"]
    assert result["fitness"] is None
    assert low - 1e-6 <= score(truth, avoider.setup.changed(steps=400), behavioral) <= high + 1e-6
    blocked = read_trial(tmp_path / "out.csv")["blocked"]
    assert np.isnan(blocked[truth["blocked"] > 0]).all() and not blocked[:40].any()
    speeding = assessed(avoider, log, poses="odometry", fitness=lambda step, memory: step.left)
    assert speeding.fitness == pytest.approx(truth["left"].mean())


def test_with_no_map_only_the_way_that_sensors_watch_is_known_to_be_clear(make_controller):
    rover = make_controller({"size": [4, 4], "starts": [[2, 2, 0]]}, "rover")
    ahead, back = (simulated_log(with_wheels(rover, way, way), steps=60) for way in (1, -1))
    true_fitness = score(ahead[1], rover.setup.changed(steps=60))
    assert assessed(rover, ahead[0], poses="odometry").fitness == pytest.approx(true_fitness, abs=0.04)
    assert np.isnan(assessed(rover, back[0], poses="odometry").trial["blocked"]).all()


def test_odometers_that_have_counted_for_ten_hours(make_controller, tmp_path):
    controller = make_controller()
    log, _ = simulated_log(controller, steps=600)
    late = {name: (log[name] + 1800).round(3) for name in ("odometer_left", "odometer_right")}  # 7 digits
    fresh, worn = (assessed(controller, one).trial["speed"] for one in (log, log.with_columns(**late)))
    assert abs(worn - fresh).mean() < 0.04  # the rounding alone would make it 0.1
    write_trial(log.with_columns(odometer_left=log["odometer_left"] + 1800), tmp_path / "late.csv")
    assert read_trial(tmp_path / "late.csv")["odometer_left"] - 1800 == pytest.approx(
        log["odometer_left"], abs=1e-6
    )


@pytest.mark.parametrize(("robot", "factor"), [("epuck", 1.05), ("rover", 1.05), ("epuck", 0.95)])
@pytest.mark.long
def test_a_world_drawn_to_another_scale_is_unsure_and_not_calibrated_from(make_controller, robot, factor):
    def yard(scale):
        unit = scale * (1 if robot == "epuck" else 2)
        return {
            "size": [unit, 0.8 * unit],
            "circles": [{"center": [0.35 * unit, 0.3 * unit], "radius": 0.1 * unit}],
        }

    controller = make_controller(yard(1), robot)
    log, truth = simulated_log(controller, start=(*np.multiply(controller.setup.world.size, 0.8), 150))
    assert "drawn" not in assessed(controller, log).doubt
    found = assess(log, controller.setup.changed(yard(factor)), poses_of(log)[0])
    assert ("too large" if factor > 1 else "too small") in found.doubt
    assert apart(found.trial, truth) < 1.5 * found.pose_error
    with pytest.raises(JobError, match="measure the arena"):
        calibrate(robot, yard(factor), logs=[log])


def test_a_robot_that_sees_nothing_is_unsure_and_stays_near_its_odometry(make_controller):
    circler = with_wheels(make_controller("homing", "epuck"), 1, 0.25)
    log, truth = simulated_log(circler, steps=600)
    found = assessed(circler, log)
    assert "saw too little" in found.doubt
    assert np.ptp(found.trial["x"]) == pytest.approx(np.ptp(truth["x"]), rel=0.3)


def test_a_path_along_a_line_of_the_grid_is_unsure(avoider):
    log, _ = simulated_log(with_wheels(avoider, 1, 1), steps=11, start=(0.3, 0.5, 0))
    assert "lines of the grid" in assessed(avoider, log).doubt


def test_the_wrong_world_is_noticed(avoider):
    log, _ = simulated_log(avoider)
    found = assess(log, avoider.setup.changed({"size": [4, 4]}), [2, 2, 0])
    assert found.pose_source == "odometry" and "do not fit" in found.doubt


def test_a_robot_that_may_be_anywhere_finds_itself(make_controller):
    yard = {
        "size": [0.7, 0.5],
        "circles": [{"center": [0.22, 0.2], "radius": 0.07}],
        "starts": [[0.5, 0.3, 20]],
    }
    controller = make_controller(yard, "epuck")
    log, truth = simulated_log(controller, steps=1000)
    found = assess(log, controller.setup, [0.35, 0.25, 2.0], start_error=math.inf)
    assert np.hypot(*(poses_of(found.trial)[-1] - poses_of(truth)[-1])[:2]) < 0.02


@pytest.mark.parametrize("poses", ["estimate", "odometry"])
@pytest.mark.parametrize("steps", [1, 2])
def test_the_shortest_trials(avoider, steps, poses):
    log, truth = simulated_log(avoider, steps=steps)
    assert apart(assessed(avoider, log, poses=poses).trial, truth) < 0.002


def test_the_right_file_predicts_the_path_and_another_does_not(avoider):
    exact = {"track": 0.056, "motors": {"gains": [1.04, 0.98], "delay": 2, "lag": 0.1, "noise": 0}}
    _, truth = simulated_log(avoider, exact)
    world = avoider.setup.world
    assert predict(truth, world, Robot.load({"base": "epuck"} | exact)) < 0.001
    assert predict(truth, world, avoider.setup.robot) > 0.05


def test_another_robots_calibration_is_refused():
    with pytest.raises(InputError, match="fitted to epuck"):
        load_calibrated("khepera", Robot.load("epuck"))
