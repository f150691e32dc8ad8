"""Logs of robots that differ from their files, with the truth beside them."""

import dataclasses

import numpy as np

from host.lab.replay import poses_of
from host.simulate import simulate
from worlds.robot import Robot
from worlds.trial import Trial

HIDDEN = ("speed", "blocked", "pose_source", "pose_error")


def simulated_log(controller, changes=None, steps=1500, start=None, seed=0):
    """The log, in which every pose is the start, and the true trial of the robot with these `changes`."""
    setup = controller.setup
    robot = Robot.load({"base": setup.robot.name} | (changes or {}))
    built = dataclasses.replace(controller, setup=dataclasses.replace(setup, robot=robot))
    truth = simulate(built, start=start, steps=steps, seed=seed).trial
    starts = {name: np.full(len(truth), truth[name][0]) for name in ("x", "y", "theta")}
    return without(truth, *HIDDEN).with_columns(**starts), truth


def without(trial, *names):
    return Trial({name: column for name, column in trial.columns.items() if name not in names})


def apart(one, other):
    """Mean meters between two trials' positions."""
    return np.hypot(*(poses_of(one) - poses_of(other)).T[:2]).mean()
