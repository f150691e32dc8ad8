from dataclasses import replace

import numpy as np
import pytest

from ethobot.host.behavior.motion import haunts
from ethobot.host.behavior.names import readable_name
from ethobot.host.behavior.observer import Observer
from ethobot.host.behavior.profiles import Profiles, look_alike, route_gaps
from ethobot.host.behavior.traits import TRAITS, Trait
from ethobot.worlds.setup import Setup
from ethobot.worlds.task import Battery
from ethobot.worlds.world import World
from tests.host.behavior.paths import SCRIPTS, drive, ring, square

CCW, CW = "counterclockwise", "clockwise"


@pytest.fixture(scope="module")
def observer():
    return Observer(Setup.load("circle", "khepera", "navigation"))


def profile(observer, *trials):
    return Profiles.of(observer.observe_trials(trials), len(trials))


def scripted(observer, script):
    return profile(observer, *(drive(*script, seed=seed) for seed in range(3)))


def traits(observer, *trials):
    return profile(observer, *trials).traits(observer.traits)[0]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("square", (CCW, "tight", "walls", "no", "no", "onward", "none", "close")),
        ("rounded square", (CCW, "smooth", "walls", "no", "no", "onward", "none", "close")),
        ("mixed corners", (CCW, "both", "walls", "no", "no", "onward", "none", "close")),
        ("square with loops", (CCW, "tight", "walls", "yes", "no", "onward", "none", "far")),
        ("diamond", (CCW, "tight", "walls", "no", "no", "onward", "none", "far")),
        ("orbit", (CCW, "smooth", "obstacle", "no", "yes", "winding", "left", "close")),
        ("clockwise orbit", (CW, "smooth", "obstacle", "no", "yes", "winding", "right", "close")),
        ("middle ring", (CCW, "smooth", "none", "no", "yes", "onward", "left", "far")),
        ("small circles", (CW, "smooth", "none", "no", "yes", "local", "right", "far")),
        ("shuttle", ("neither", "tight", "walls", "no", "no", "winding", "none", "close")),
    ],
)
def test_scripted_paths_have_their_plain_traits(observer, script, expected):
    assert tuple(traits(observer, drive(*SCRIPTS[script])).values()) == expected


def test_traits_hold_for_a_larger_faster_robot_and_an_uneven_log(observer):
    small = observer.setup
    robot = small.robot.model_copy(update={"diameter": 0.55, "track": 0.53, "top_speed": 1.0, "period": 0.1})
    world = World(size=(10, 10), circles=[{"center": (5, 5), "radius": 2}])
    large = Observer(Setup(world, robot, small.task))
    kept = np.random.default_rng(0).random(4000) < 0.7
    for script in SCRIPTS.values():
        trial = drive(*script)
        scaled = trial.with_columns(t=1e9 + trial["t"] / 2, x=trial["x"] * 10, y=trial["y"] * 10).rows(kept)
        ours, theirs = traits(observer, trial), traits(large, scaled)
        assert [ours[trait] for trait in TRAITS] == [theirs[trait] for trait in TRAITS]


@pytest.mark.parametrize(
    ("a", "b", "alike"),
    [
        (square(0), square(0, margin=0.1), True),
        (square(0), square(0.1), True),  # another trait, but one route
        (ring(0.35), ring(0.38), True),
        (ring(0.35), ring(0.42), False),
        (ring(0.35), ring(0.35, -1), False),
        (square(0), SCRIPTS["diamond"], False),
        (ring(0.35), SCRIPTS["diamond"], False),
    ],
)
def test_paths_differ_from_about_a_body_apart(observer, a, b, alike):
    assert look_alike(scripted(observer, a), scripted(observer, b)).item() == alike


def test_a_controllers_own_spread_is_no_gap(observer):
    rng = np.random.default_rng(1)
    a, b = (profile(observer, *(drive(*ring(r)) for r in rng.uniform(0.25, 0.45, 12))) for _ in range(2))
    assert a.spread() > 0.15
    assert abs(route_gaps(a, b)) < 0.08


def test_a_trait_that_varies_between_trials_is_mixed(observer):
    found = traits(observer, drive(*ring(0.27)), drive(*ring(0.43, -1)))
    assert (found["direction"], found["navigation"], found["circling"]) == ("either", "mixed", "yes")
    assert readable_name(found) == "two-way-swirler"


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("square", "ccw-wall-follower"),
        ("orbit", "ccw-orbiter"),
        ("clockwise orbit", "cw-orbiter"),
        ("middle ring", "ccw-circler"),
        ("diamond", "ccw-bouncer"),
    ],
)
def test_a_path_is_named_by_what_it_does(observer, script, name):
    assert readable_name(traits(observer, drive(*SCRIPTS[script]))) == name


@pytest.mark.parametrize(
    ("start", "meters", "name"),
    [
        ((0.06, 0.06, 45), 0.2, "corner-shuttler"),
        ((0.35, 0.06, 0), 0.3, "edge-shuttler"),
        ((0.35, 0.5, 0), 0.3, "middle-shuttler"),
        ((0.35, 0.19, 0), 0.3, "shuttler"),
    ],
)
def test_a_shuttler_is_named_by_where_it_keeps(observer, start, meters, name):
    there_and_back = drive(start, [meters, (0, 180), meters, (0, -180)])
    [haunt] = haunts(profile(observer, there_and_back).routes)
    found = traits(observer, there_and_back) | {"direction": "neither"}
    assert readable_name(found, haunt=haunt) == name


@pytest.mark.parametrize(
    ("script", "charge", "expected"),
    [
        ("square", 1500, ("late", CCW)),
        ("square", 2100, ("midway", CCW)),
        ("clockwise square", 5000, ("early", CW)),
        ("diagonal", 5000, ("early", "middle")),
        ("orbit", 5000, ("never", "none")),
    ],
)
def test_homing_says_when_and_by_which_way(observer, script, charge, expected):
    scripts = SCRIPTS | {
        "clockwise square": ((0.07, 0.07, 90), [0.86, (0, -90)]),
        "diagonal": ((0.1, 0.1, 45), [1.15, (0, 180)]),
    }
    trial = drive(*scripts[script], steps=6000)
    inside = np.hypot(1 - trial["x"], 1 - trial["y"]) < 0.2
    step = np.arange(len(trial))
    used = step - np.maximum.accumulate(np.where(np.diff(inside, prepend=False) & inside, step, -800))
    task = observer.setup.task.model_copy(update={"battery": Battery(steps=charge, threshold=0.5)})
    found = traits(
        Observer(replace(observer.setup, task=task)), trial.with_columns(battery=1 - used / charge)
    )
    assert (found["returns"], found["approach"]) == expected


def test_the_observer_takes_other_traits(observer):
    own = Observer(observer.setup, {"laps": Trait(("some", "none"), lambda m: [abs(m.sweep) > 0.5])})
    lap = drive(*square(0))
    still = lap.with_columns(x=0 * lap["x"], y=0 * lap["y"])
    assert [profile(own, trial).traits(own.traits) for trial in (lap, still)] == [
        [{"laps": "some"}],
        [{"laps": "none"}],
    ]


@pytest.mark.parametrize("steps", [1, 2, 30])
def test_a_very_short_trial_is_observed_without_fault(observer, steps):
    assert np.isfinite(profile(observer, drive(*square(0), steps=steps)).routes).all()


@pytest.mark.parametrize("wild", [np.nan, np.inf, -1e9])
def test_wild_poses_spoil_only_their_own_trial(observer, wild):
    good = observer.sample(drive(*square(0)))
    samples = {name: np.vstack([column, column]) for name, column in good.items()}
    samples["x"][0, 100:110] = wild
    with np.errstate(invalid="ignore"):
        assert np.array_equal(observer.observe(samples).routes[1], observer.observe(good).routes[0])
