import csv
from collections import Counter

import numpy as np
import pytest

from ethobot.host.evolution.evolve import evolve
from ethobot.host.storage.trial_file import read_trial
from ethobot.host.studies.study import PlannedStudy

TINY = ("--set", "population=8", "--set", "generations=2", "--set", "task.steps=100")


def test_the_studies_have_the_papers_numbers_of_runs():
    trujillo = Counter(run.condition.table for run in PlannedStudy("trujillo").runs)
    assert trujillo == {"circle": 5 * 6, "four-circles": 2 * 5, "homing": 2 * 5, "pioneer-homing": 1}
    assert len(PlannedStudy("wales").runs) == 3 * 3 * 4


@pytest.mark.parametrize(
    ("study", "columns"),
    [
        ("trujillo", {"bsr", "missing_genes", "test_untrapped", "outlived", "uses_battery"}),
        ("wales", {"test_completed", "test_doubled_back", "test_stuck", "test_weaves"}),
    ],
)
@pytest.mark.usefixtures("studies_in_this_process")
@pytest.mark.long
def test_each_papers_study_runs(ethobot, tmp_path, study, columns):
    result = ethobot("study", study, "--out", tmp_path, "--seeds", 1, "--workers", 1, *TINY)
    with open(result["table"], encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["status"] for row in rows} == {"done"}
    assert columns <= rows[0].keys()


@pytest.mark.parametrize(
    ("experiment", "settings"),
    [
        ("four-circles", {}),
        ("homing", {"task.battery.steps": 100, "world.starts": [[0.8, 0.8, 45]]}),
        ("pioneer-homing", {"task.battery.steps": 100, "world.starts": [[4.2, 4.2, 45]]}),
        ("labyrinth", {"task.fitness": "sensory", "world": "rectilinear"}),
        ("labyrinth", {"task.fitness": "behavioral"}),
        ("labyrinth", {"task.fitness": "coverage", "world": "dead-end"}),
    ],
)
def test_every_task_runs_on_a_twin_as_in_the_simulator(ethobot, tmp_path, experiment, settings):
    small = {"population": 64, "generations": 8, "task.steps": 150}
    controller = evolve(experiment, tmp_path / "run", settings=small | settings, threads=1).best.path
    simulated = ethobot("simulate", controller, "--out", tmp_path / "simulated.csv")
    deployed = ethobot("deploy", controller, "--link", "twin", "--out", tmp_path / "twin.csv")
    ours, twins = (read_trial(tmp_path / name) for name in ("simulated.csv", "twin.csv"))
    assert len(twins) == len(ours)
    for column in ("left", "right", *(["battery"] if "homing" in experiment else [])):
        np.testing.assert_allclose(twins[column][:50], ours[column][:50], atol=0.02)
    assert simulated["fitness"] > 0
    assert deployed["fitness"] == pytest.approx(simulated["fitness"], rel=0.2)
