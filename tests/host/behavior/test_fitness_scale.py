"""Adding a number to a fitness, or multiplying it by one, changes no decision."""

import tomllib

import numpy as np
import pytest

from ethobot.host.authoring.new import new
from ethobot.host.behavior.fitness_scale import idle_fitness
from ethobot.host.digits import rounded, written
from ethobot.host.evaluation.measures.taking import measure
from ethobot.host.evaluation.picking import pick
from ethobot.host.evaluation.simulate import simulate
from ethobot.host.evolution.evolve import evolve
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.loop import Evolution
from ethobot.host.evolution.run import Run
from ethobot.host.lab.diagnosis.condition import RobotCondition
from ethobot.host.lab.validation.prior import simulated_prior
from ethobot.host.lab.validation.validate import validate
from ethobot.host.studies.plan import plan
from ethobot.protocol.errors import InputError
from ethobot.protocol.rules import OUTPUT_COUNTS
from ethobot.worlds.fitness import navigation
from ethobot.worlds.networks import Networks
from ethobot.worlds.setup import Setup
from ethobot.worlds.simulator import Episodes, Simulator, score
from tests.host.lab.validation.repertoires import SETUP, circling, turning_left, turning_right

SMALL = {"population": 30, "generations": 6, "task.steps": 600}


def minus_one(step, memory):
    return navigation(step, memory) - 1.0


def plus_ten(step, memory):
    return navigation(step, memory) + 10.0


def millionth(step, memory):
    return navigation(step, memory) * 1e-6


MOVED = {minus_one: (1, -1), plus_ten: (1, 10), millionth: (1e-6, 0)}  # factor and offset


@pytest.mark.parametrize("method", ["repertoire", "lss", "neat"])
def test_a_run_finds_the_same_behaviors(tmp_path, method):
    plain, *others = (
        evolve("circle", tmp_path / fitness.__name__, settings=SMALL | {"method": method}, fitness=fitness)
        for fitness in (navigation, *MOVED)
    )
    assert plain.behaviors and plain.threshold == pytest.approx(0.4 * plain.best.fitness)
    for run, (factor, offset) in zip(others, MOVED.values(), strict=True):
        assert (run.threshold - offset) / factor == pytest.approx(plain.threshold, abs=1e-5)
        assert [(v.singular, v.name) for v in run.verdicts] == [(v.singular, v.name) for v in plain.verdicts]
        assert np.array_equal(run.genomes.weights, plain.genomes.weights)


def test_numbers_that_a_caller_tells_may_have_any_offset():
    def last_generation(offset):
        evolution = Evolution(Experiment.load("circle").changed(SMALL | {"method": "neat"}))
        while not evolution.done:
            networks = evolution.ask().networks
            evolution.tell(networks.weights[networks.offsets[:-1]].astype(float) + offset)
        return networks.weights

    assert np.array_equal(last_generation(0), last_generation(100))


def test_nothing_is_a_champion_that_does_no_better_than_standing_still(tmp_path, caplog):
    run = evolve("circle", tmp_path, settings=SMALL, fitness=lambda step, memory: 5.0 - abs(step.left))
    assert (run.champions, run.threshold) == ([], 5)
    assert "standing still earns 5.000" in caplog.text


@pytest.mark.parametrize("fitness", MOVED)
@pytest.mark.parametrize(("link", "keeps"), [("twin", True), ("twin?damage=weak-left", False)])
@pytest.mark.long
def test_validate_gives_the_same_verdict(tmp_path, fitness, link, keeps):
    turning_right().save(tmp_path / "one.controller")
    [found] = validate(tmp_path / "one.controller", link, tmp_path / "out", 1, fitness=fitness).behaviors
    assert found.keeps_fitness is keeps


def test_choose_is_as_unsure():
    networks = Networks.join([one.network for one in (turning_right(), turning_left(), circling())])
    plain = simulated_prior(networks, SETUP, None, RobotCondition.of([], SETUP))
    for fitness, (factor, _) in MOVED.items():
        prior = simulated_prior(networks, SETUP, fitness, RobotCondition.of([], SETUP))
        assert prior.deviation / factor == pytest.approx(plain.deviation, rel=1e-3)


def test_pick_gives_the_same_set(tmp_path, monkeypatch):
    monkeypatch.setattr("ethobot.host.evaluation.picking.TRIALS", 32)
    run = evolve("circle", tmp_path, settings=SMALL)
    plain, *others = (pick(run, size=2, worlds=["traps"], fitness=fitness) for fitness in (None, *MOVED))
    for other in others:
        assert [one.name for one in other.controllers] == [one.name for one in plain.controllers]
        assert other.single.name == plain.single.name


def test_a_run_of_short_trials_is_still_seen_to_be_trapped(tmp_path):
    run = evolve(
        "circle", tmp_path, settings=SMALL | {"task.steps": 50}, fitness=lambda step, _: -abs(step.speed)
    )
    assert measure(run, "robustness", fitness="navigation")["best_untrapped"] == 0


def test_dying_is_no_way_out_of_a_fitness_below_zero():
    setup = Setup.load("circle", "khepera", {"steps": 300, "battery": {"steps": 100, "threshold": 1}})
    ahead = Networks.alike(0, np.array([0, 0]), np.array([10, 11]), np.array([[2.0, 2.0]]))
    [(trial, plain)], [(_, less)], [(_, alive)] = (
        Simulator(setup, fitness).trials(ahead, Episodes.each(1, setup.starts[0], [0]))
        for fitness in (navigation, minus_one, lambda step, memory: 1.0)
    )
    assert len(trial) == 100 and alive == pytest.approx(1 / 3)
    assert [less, score(trial, setup, minus_one)] == pytest.approx([plain - 1] * 2)


@pytest.mark.parametrize("fitness", MOVED)
def test_a_gap_in_a_log_costs_the_same(fitness):
    trial, (factor, offset) = simulate(turning_right()).trial, MOVED[fitness]
    trial = trial.with_columns(ir0=np.where(np.arange(len(trial)) % 3, trial["ir0"], np.nan))
    assert (score(trial, SETUP, fitness) - offset) / factor == pytest.approx(score(trial, SETUP), abs=1e-5)


@pytest.mark.parametrize("outputs", OUTPUT_COUNTS)
def test_the_idle_robot_stands_still(outputs):
    setup = Setup.load("circle", "khepera", {"outputs": outputs, "steps": 50})
    assert idle_fitness(Simulator(setup, lambda step, _: 3.0 + abs(step.left) + abs(step.right))) == 3


@pytest.mark.parametrize(
    ("experiment", "settings", "threshold"),
    [
        ("circle", {}, 0.37),
        ("homing", {}, 0.53),
        ("pioneer-homing", {"task.fitness": "Homing"}, 0.37),
        ("circle", {"task.fitness": "mine.py:reward"}, None),
        ("circle", {"task.fitness": "coverage"}, None),
        ("homing", {"task.fitness": "navigation"}, 0.37),
        ("circle", {"task.threshold": 4, "task.fitness": "mine.py:reward"}, 4),
        ({"base": "goal", "task": {"fitness": "a.py:f", "threshold": 4}}, {"task.fitness": "./a.py:f"}, 4),
        ({"base": "goal", "task": {"fitness": "a.py:f", "threshold": 4}}, {"task.fitness": "b.py:f"}, None),
    ],
)
def test_a_threshold_stays_with_its_fitness(experiment, settings, threshold):
    assert Experiment.load(experiment).changed(settings).task.threshold == threshold


def test_the_papers_studies_keep_their_thresholds():
    assert {run.job.experiment["task"]["threshold"] for run in plan("wales", {}, 1)[1]} == {0.37}
    assert {run.job.experiment["task"]["threshold"] for run in plan("trujillo", {}, 1)[1]} == {0.37, 0.53}


def test_a_threshold_given_beside_a_function_is_its_own(tmp_path):
    experiment = {"base": "circle", "task": {"threshold": 10.2}}
    assert evolve(experiment, tmp_path, settings=SMALL, fitness=plus_ten).threshold == 10.2


def test_a_new_task_file_states_no_threshold_to_outlive_its_fitness(tmp_path):
    new(tmp_path, "homing")
    assert "threshold" not in tomllib.loads((tmp_path / "task.toml").read_text())
    assert Experiment.load(tmp_path / "experiment.toml").task.threshold == 0.53


def test_a_run_that_inherited_a_threshold_in_the_first_release_resumes_without_it(tmp_path):
    arguments = {"fitness": minus_one, "resume": True}
    evolve("circle", tmp_path, settings=SMALL | {"task.threshold": 0.37}, **arguments)
    assert not Run(tmp_path).champions
    assert evolve("circle", tmp_path, settings=SMALL | {"generations": 7}, **arguments).behaviors
    with pytest.raises(InputError, match="threshold"):
        evolve("circle", tmp_path, settings=SMALL | {"generations": 8, "task.threshold": 0.37}, **arguments)


def test_a_small_fitness_keeps_its_digits():
    assert [written(value) for value in (0.9241, 10.9241, 0.0009241, 0)] == [
        "0.924",
        "10.924",
        "0.00092",
        "0.000",
    ]
    assert [rounded(value, 4) for value in (0.92411, -9.2411e-7)] == [0.9241, -9.24e-7]
