import numpy as np
import pytest

import ethobot as api
from ethobot.host.evolution.repertoire import triggers
from ethobot.host.evolution.repertoire.explorers import forked
from ethobot.host.evolution.repertoire.forks import can_fork
from ethobot.host.evolution.repertoire.places import Cells
from ethobot.worlds.simulator import Episodes
from tests.host.evolution.runs import contents

ROBOT = {
    "diameter": 0.16,
    "track": 0.16,
    "top_speed": 0.3,
    "period": 0.1,
    "motors": {"noise": 0},
    "sensors": [{"name": "ray", "poses": [[0, 0, 45 * turn] for turn in range(-2, 3)], "range": 1.0}],
}
# Hairpins to the left, right and left, and a goal in the open, which following a wall does not find.
HAIRPINS = {
    "world": {
        "size": [1.4, 1.7],
        "walls": [[[0, 0.3], [1.1, 0.3]], [[0.3, 0.6], [1.4, 0.6]], [[0, 0.9], [1.1, 0.9]]],
        "starts": [[0.15, 0.15, 0]],
        "goal": {"center": [0.4, 1.3], "radius": 0.05},
    },
    "robot": ROBOT,
    "task": {"base": "goal", "steps": 600, "epochs": 1},
    "population": 200,
    "generations": 40,
}


def searched(**settings):
    evolution = api.Evolution(api.Experiment.load(HAIRPINS).changed(settings))
    scorer = api.SimulatedScorer(evolution.experiment.setup, threads=1)
    while not evolution.done:
        evolution.tell(scorer.score(evolution.ask()))
    return evolution, scorer


@pytest.mark.parametrize("seed", range(5))
def test_a_trigger_is_silent_until_its_moment(seed):
    rng = np.random.default_rng(seed)
    inputs, arrivals = rng.random((20, 60, 24), np.float32), rng.integers(20, 55, 20)
    found = triggers.triggers(inputs, np.arange(20), arrivals, limit=8)
    assert abs(found).max() <= 8.0001
    for path, arrival, nodes in zip(inputs, arrivals, found, strict=True):
        for index, (bias, *weights) in enumerate(nodes):
            last = arrival + triggers.AFTER - index * triggers.WINDOW
            first_firing = (bias + path @ weights > 0).argmax()
            assert last - triggers.WINDOW - triggers.BLUR < first_firing <= last


def test_a_path_on_which_nothing_changes_gives_finite_triggers():
    assert np.isfinite(
        triggers.triggers(np.zeros((1, 1, 3), np.float32), *np.zeros((2, 1), int), limit=8)
    ).all()


def test_a_fork_keeps_to_its_parents_way_and_then_leaves_it():
    evolution, scorer = searched(generations=6)
    experiment, forks = evolution.experiment, evolution.search.exploring.forks
    setup, cells = experiment.setup, Cells(experiment.setup)
    guide = np.argsort(forks.arrivals)[len(forks.cells) // 2]
    children = forked(forks, np.arange(len(forks.cells)) == guide, 50, experiment, np.random.default_rng(0))

    def paths(genomes):
        episodes = Episodes.each(len(genomes), setup.starts, [0])
        samples = scorer.simulator.run(genomes.networks(), episodes, ("x", "y"), every=1).samples
        return samples["x"] + 1j * samples["y"]

    parent = paths(forks.guides.take([guide]))
    arrival = (cells.at(parent.real, parent.imag) == forks.cells[guide]).argmax()
    assert arrival == pytest.approx(forks.arrivals[guide] * setup.task.steps, abs=2)
    apart = abs(paths(children) - parent)
    assert np.median(apart[:, : arrival // 2].max(axis=1)) < ROBOT["diameter"] / 4
    assert np.median(apart[:, arrival:].max(axis=1)) > ROBOT["diameter"]


@pytest.mark.long
def test_forks_get_through_hairpins_where_moving_weights_does_not():
    def solved(add_node):
        settings = {"task.steps": 450, "breeding.add_node": add_node, "stop_when_solved": True}
        return sum(bool(searched(seed=seed, **settings)[0].solved_at) for seed in range(3))

    assert solved(0.03) >= 2
    assert solved(0) == 0


def test_it_breeds_from_successes_until_they_are_common():
    evolution, scorer = searched()
    successes = [row["successes"] for row in evolution.statistics]
    assert next(filter(None, successes)) < 10
    assert max(successes) > 30
    assert evolution.finalists(scorer).fitness[0] > 0.5


def test_it_ends_once_most_succeed():
    evolution, _ = searched(generations=10, **{"world.goal": {"center": [0.8, 0.15], "radius": 0.15}})
    assert evolution.search.exploring is None


def test_it_resumes_between_a_first_success_and_the_last(tmp_path):
    cut = searched(stop_when_solved=True)[0].generation + 1
    api.evolve(HAIRPINS, tmp_path / "cut", settings={"generations": cut})
    runs = [
        api.evolve(HAIRPINS, tmp_path / name, settings={"generations": cut + 3}, resume=name == "cut")
        for name in ("cut", "whole")
    ]
    assert len({contents(run.folder)["finalists.msgpack"] for run in runs}) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"task.starts": "mixed"},
        {
            "task.starts": "fixed",
            "task.epochs": 2,
            "world.starts": [[0.15, 0.15, turn] for turn in (0, 5, 9)],
        },
        {"breeding.add_node": 0},
        {"population": 10_000, "task.steps": 4000},
    ],
)
def test_what_cannot_fork(settings):
    experiment = api.Experiment.load(HAIRPINS)
    assert can_fork(experiment)
    assert not can_fork(experiment.changed(settings))


def test_a_feedforward_network_keeps_its_layers():
    evolution, _ = searched(network="feedforward", layers=[3], generations=5)
    assert (evolution.ask().networks.hidden == 3).all()


def test_a_full_network_guides_no_fork(monkeypatch):
    monkeypatch.setattr("ethobot.host.evolution.repertoire.forks.MOST_FORKS", 2)
    evolution, _ = searched(generations=8)
    guides = evolution.search.exploring.forks.guides
    assert guides.hidden.max() == 1
