from dataclasses import replace

import numpy as np
import pytest

from ethobot.host.behavior.judge import examine
from ethobot.host.behavior.verdicts import verdicts
from ethobot.host.evolution.experiment import Experiment
from ethobot.host.evolution.genomes import Genomes
from ethobot.host.evolution.loop import Evolution
from ethobot.host.evolution.repertoire import search
from ethobot.host.evolution.repertoire.archive import spread_out
from ethobot.host.evolution.repertoire.breeding import MOST_REFLEXES, Breeder
from ethobot.host.evolution.repertoire.mirror import Mirror
from ethobot.host.evolution.repertoire.search import VERIFIED
from ethobot.host.evolution.scoring import SimulatedScorer
from ethobot.worlds.simulator import Episodes, Simulator


def begun(name="circle", **settings):
    evolution = Evolution(Experiment.load(name).changed({"method": "repertoire"} | settings))
    return evolution, SimulatedScorer(evolution.experiment.setup, threads=1)


def finished(evolution, scorer, changed=lambda fitness: fitness):
    while not evolution.done:
        scores = scorer.score(evolution.ask())
        evolution.tell(replace(scores, fitness=changed(scores.fitness)))
    return evolution


def behaviors(**settings):
    evolution, scorer = begun(**settings)
    finalists = finished(evolution, scorer).finalists(scorer)
    evidence = examine(finalists.genomes.networks(), scorer.simulator, 0)
    found = verdicts({str(index): one for index, one in enumerate(evidence)}, 0.6)
    return [verdict for verdict in found if verdict.singular], finalists.fitness[0]


@pytest.mark.long
def test_it_finds_far_more_behaviors_than_lss_and_a_good_best():
    found, best = behaviors(generations=25)
    assert len(found) >= max(9, 2 * len(behaviors(method="lss", generations=25)[0]))
    assert {"clockwise", "counterclockwise"} <= {verdict.traits["direction"] for verdict in found}
    assert best > 0.87


@pytest.mark.parametrize(
    ("name", "population"), [("homing", 2), ("pioneer-homing", 10), ("labyrinth", 7), ("circle", 300)]
)
def test_rescoring_stays_within_the_budget_on_any_task(name, population):
    evolution, scorer = begun(name, population=population, generations=4, **{"task.steps": 300})
    assert len(evolution.ask().starts) == evolution.experiment.task.epochs + 1
    assert finished(evolution, scorer).statistics[-1]["evaluations"] == 4 * population
    assert 0 < len(evolution.search.candidates()[0]) <= population


def test_lucky_newcomers_do_not_push_out_the_verified_best():
    evolution, scorer = begun(generations=8, **{"task.steps": 1000})
    archive = finished(evolution, scorer).search.archive
    verified = np.flatnonzero(archive.scorings >= VERIFIED)
    best = archive.genomes.take([verified[archive.fitness[verified].argmax()]]).weights
    scores = scorer.score(evolution.ask())
    scores.fitness[len(evolution.search.repeated) :] += 5
    evolution.tell(scores)
    kept = evolution.search.archive.genomes
    assert any(np.array_equal(kept.take([row]).weights, best) for row in range(len(kept)))


@pytest.mark.parametrize("changed", [lambda f: f - 5, lambda f: np.where(f < 0.01, np.nan, f)])
def test_it_learns_from_negative_and_partly_undefined_fitness(changed):
    evolution, scorer = begun(generations=8, **{"task.steps": 1000})
    assert finished(evolution, scorer, changed).finalists(scorer).fitness[0] > 0.8


def test_picking_passes_over_a_good_copy_for_a_fair_stranger():
    apart = np.array([[0, 0.1, 2], [0.1, 0, 2], [2, 2, 0]])
    rows, novelty = spread_out(apart, np.array([0.95, 1.0, 0.7]), 5)
    assert (rows.tolist(), novelty[1:].tolist()) == ([1, 2, 0], [2, 0.1])


@pytest.mark.parametrize("outputs", ["wheels", "speed-move-turn", "direction-magnitude"])
def test_a_mirrored_controller_drives_the_mirrored_path(outputs):
    experiment = Experiment.load("circle").changed(
        {"task.outputs": outputs, "task.steps": 100, "network": "elman"}
    )
    quiet = [group.model_dump() | {"noise": 0} for group in experiment.robot.sensors]
    setup = experiment.changed({"robot.sensors": quiet, "robot.motors.noise": 0}).setup
    genomes = Genomes.random(experiment.layout, 3, 20, np.random.default_rng(0))
    mirrored, simulator = Mirror(setup).of(genomes, np.ones(20, bool)), Simulator(setup, threads=1)
    below, above = (
        simulator.run(each.networks(), Episodes.each(20, [start], [0]), ("x", "y")).samples
        for each, start in ((genomes, (0.3, 0.05, -0.5)), (mirrored, (0.3, 0.95, 0.5)))
    )
    errors = np.hypot(below["x"] - above["x"], below["y"] + above["y"] - 1).max(axis=1)
    assert np.median(errors) < 1e-4 < np.median(np.ptp(below["x"], axis=1))


def test_a_huge_generation_records_fewer_episodes(monkeypatch):
    monkeypatch.setattr(search, "MOST_SAMPLES", 1000)
    evolution, scorer = begun(population=20, generations=3, **{"task.steps": 300})
    assert evolution.ask().recorded.sum() == 2
    assert finished(evolution, scorer).search.archive.profiles.trials.min() == 2


@pytest.mark.parametrize("settings", [{}, {"breeding.recurrent": 0, "breeding.weight_limit": 2}])
def test_reflexes_are_few_and_keep_to_the_rates(settings):
    experiment = Experiment.load("circle").changed(settings | {"breeding.add_node": 1e-9})
    breeder, rng = Breeder(experiment, broad=True), np.random.default_rng(0)
    pool = Genomes.random(experiment.layout, 0, 50, rng)
    for _ in range(25):
        pool = breeder.children(pool, np.ones(50), 50, rng)
    assert pool.hidden.max() == MOST_REFLEXES
    assert abs(pool.weights).max() == experiment.breeding.weight_limit
    assert (pool.sources == pool.targets).any() == bool(experiment.breeding.recurrent)
    same_genome = np.diff(pool.owners) == 0
    assert (np.diff(pool.innovations)[same_genome] > 0).all()
    assert len(set(zip(pool.owners, pool.sources, pool.targets, strict=True))) == len(pool.weights)
