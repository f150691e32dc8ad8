"""Fills the compile cache before the tests' workers start, each of which would else compile the same."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import ethobot
from tests.host.evolution.runs import SMALL


def evolve_and_deploy():
    for experiment in ("circle", "navigate"):  # the plain simulator, and the one with every part
        with tempfile.TemporaryDirectory() as folder:
            best = ethobot.evolve(experiment, folder, settings=SMALL).best.controller
            ethobot.simulate(best)
            ethobot.deploy(best, link="twin", steps=50)


def drive_by_a_function():
    ethobot.simulate(lambda inputs, memory: (1, 1), steps=5, experiment="goal")


if __name__ == "__main__":
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        beside = pool.submit(drive_by_a_function)
        evolve_and_deploy()
        beside.result()
