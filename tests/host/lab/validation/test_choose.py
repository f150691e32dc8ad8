import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethobot.host.lab.diagnosis.condition import RobotCondition
from ethobot.host.lab.validation.choose import choose
from ethobot.host.lab.validation.prior import Belief, simulated_prior
from ethobot.worlds.networks import Networks
from tests.host.lab.twins import lasting
from tests.host.lab.validation.repertoires import SETUP, circling, turning_left, turning_right


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 5), min_size=1, max_size=8))
def test_one_trial_at_a_time_gives_the_textbook_posterior(seed, tried):
    rng = np.random.default_rng(seed)
    root, earned = rng.normal(size=(6, 6)), rng.random(len(tried))
    belief = prior = Belief(rng.random(6), root @ root.T, 0.01 + rng.random(6))
    for behavior, fitness in zip(tried, earned, strict=True):
        belief = belief.after(behavior, fitness)
    across = prior.covariance[:, tried]
    gain = across @ np.linalg.inv(across[tried] + np.diag(prior.noise[tried]))
    assert belief.mean == pytest.approx(prior.mean + gain @ (earned - prior.mean[tried]))
    assert belief.covariance == pytest.approx(prior.covariance - gain @ across.T, abs=1e-9)


def test_a_bad_trial_lowers_the_behaviors_that_lean_on_the_same_sensors():
    networks = Networks.join([one.network for one in (turning_right(), turning_right(), turning_left())])
    prior = simulated_prior(networks, SETUP, None, RobotCondition.of([], SETUP))
    fall = prior.mean - prior.after(0, 0.1).mean
    assert fall[1] > fall[2] + 0.1


@pytest.mark.long
def test_it_passes_over_what_the_damage_ruins_and_carries_on_when_asked_for_more(tmp_path, monkeypatch, runs):
    controllers = [*(turning_right(f"right-{number}") for number in range(6)), circling(), turning_left()]
    monkeypatch.setattr("ethobot.host.lab.validation.choose.repertoire", lambda _: controllers)
    link = "twin?damage=dead-ir1,dead-ir2"
    choose("run", link, tmp_path, trials=2)
    chosen = choose("run", link, tmp_path, trials=3)
    assert len(runs) == sum(one.trials for one in chosen.ranking) == 3
    assert chosen.ranking[0].name == chosen.behaviors[0].name == "left"
    assert {one.name for one in chosen.ranking} == {one.name for one in controllers}


def test_of_two_behaviors_that_earn_alike_the_one_that_touched_is_not_tried_again():
    belief = Belief(np.array([0.6, 0.55]), 0.01 * np.eye(2), np.full(2, 0.01))
    assert belief.most_promising() == belief.after_contact(0, False).most_promising() == 0
    assert belief.after_contact(0, True).most_promising() == 1


def test_the_command_names_a_controller_that_exists(ethobot, twin, tmp_path):
    lasting(circling(), 40).save(tmp_path / "one.controller")
    result = ethobot(
        "choose", tmp_path / "one.controller", "--link", twin, "--out", tmp_path / "out", "--trials", 2
    )
    assert result["best"]["trials"] == 2
    assert result["best"]["fitness"] == pytest.approx(result["behaviors"][0]["fitness"], abs=0.02)
    assert (tmp_path / result["best"]["controller"]).read_bytes() == (
        tmp_path / "one.controller"
    ).read_bytes()
