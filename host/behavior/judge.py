"""Fresh trials of a run's champions, as the evidence on which `verdicts` finds the singular behaviors."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ethobot.host.behavior.fitness_scale import champion_threshold, idle_fitness, share_of
from ethobot.host.behavior.motion import haunts
from ethobot.host.behavior.observer import STANDING, Observer
from ethobot.host.behavior.profiles import (
    ROUTE_MARGIN,
    SHAPE_MARGIN,
    Profiles,
    look_alike,
    mirror_gaps,
    route_gaps,
    shape_gaps,
)
from ethobot.host.behavior.verdicts import Evidence
from ethobot.host.digits import rounded
from ethobot.worlds.networks import Networks
from ethobot.worlds.setup import Setup
from ethobot.worlds.simulator import Episodes, Simulator

TRIALS = 24
OWN_STARTS = 8  # of the trials; the rest start where no controller was trained, unless the starts are fixed
MIRROR_MARGIN = 0.2  # wider than the routes' own, since the starts are not mirrored
STOPPED_SHORT = 0.8  # a stopped robot is stuck if it earns less than this share of what can be earned
STOPS_BY_DESIGN = 0.2  # of the best champion's trials; from unseen starts it may miss its goal
CRAMPED = 12.0  # diameters; in a world that is no longer, every course is local
SAMPLES_AT_ONCE = 2_000_000
STREAM = 0x6A75  # keeps these random numbers apart from the search's


def examine(
    networks: Networks, simulator: Simulator, seed: int, threshold: float | None = None
) -> list[Evidence]:
    """`networks` are champions, best first, and `threshold` is the one that they passed, if any."""
    if not len(networks):
        return []
    observer = Observer(simulator.setup)
    starts, seeds = fresh_episodes(simulator.setup, seed)
    size = max(1, SAMPLES_AT_ONCE * observer.every // (TRIALS * simulator.setup.task.steps))
    batches = [np.arange(first, min(first + size, len(networks))) for first in range(0, len(networks), size)]
    parts, fitness, stopped, staying = zip(
        *(_tried(networks.take(batch), starts, seeds, simulator, observer) for batch in batches), strict=True
    )
    profiles = Profiles.join(parts)
    likenesses = [row for batch in batches for row in _likenesses(profiles, batch)]
    earned = np.concatenate(fitness)
    means, idle = earned.mean(axis=1).tolist(), idle_fitness(simulator)
    if threshold is None:
        threshold = champion_threshold(simulator.setup.task, max(means), idle)
    stuck = _stuck(np.concatenate(stopped), earned - idle, threshold - idle)
    stuck &= np.concatenate(staying) <= max(threshold, share_of(max(means), STOPPED_SHORT, idle))
    numbers = np.array([stuck.mean(axis=1), profiles.spread()], float).T.round(6)
    cramped = max(simulator.setup.world.size) < CRAMPED * simulator.setup.robot.diameter
    words = profiles.traits(observer.traits), haunts(profiles.routes)
    rows = zip(means, numbers.tolist(), *words, likenesses, strict=True)
    return [
        Evidence(
            rounded(mean, 6),
            share,
            spread,
            traits,
            near,
            similar=similar,
            mirrors=mirrors,
            cramped=cramped,
            haunt=haunt,
        )
        for mean, (share, spread), traits, haunt, (near, similar, mirrors) in rows
    ]


def fresh_episodes(setup: Setup, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and noise seeds of the trials, which are the same for every champion."""
    rng = np.random.default_rng([STREAM, STREAM, STREAM, seed])
    own = TRIALS if setup.fixed_starts else OWN_STARTS
    starts = np.concatenate(
        [np.resize(setup.epoch_starts, (own, 3)), setup.free_space.random_starts(TRIALS - own, rng)]
    )
    return starts, rng.integers(0, 2**32, TRIALS, np.uint32)


def _tried(
    networks: Networks, starts: np.ndarray, seeds: np.ndarray, simulator: Simulator, observer: Observer
) -> tuple[Profiles, np.ndarray, np.ndarray, np.ndarray]:
    """Also, as [networks, trials]: the fitness, whether it stopped short of any goal, and what staying there pays."""
    episodes = Episodes.each(len(networks), starts, seeds)
    outcomes = simulator.run(networks, episodes, observer.columns, observer.every)
    stopped = observer.stopped(outcomes.samples, outcomes.steps) & ~outcomes.arrived
    staying = np.full(len(episodes), -np.inf)
    if len(rows := np.flatnonzero(stopped)):
        staying[rows] = _staying(
            networks, replace(episodes.take(rows), starts=outcomes.last_poses[rows]), simulator, observer
        )
    fitness = np.nan_to_num(outcomes.fitness, nan=0, posinf=0, neginf=0).reshape(-1, TRIALS)
    profiles = Profiles.of(observer.observe(outcomes.samples), TRIALS)
    return profiles, fitness, stopped.reshape(-1, TRIALS), staying.reshape(-1, TRIALS)


def _staying(networks: Networks, episodes: Episodes, simulator: Simulator, observer: Observer) -> np.ndarray:
    """The fitness of a whole trial from where each robot stopped; minus infinity if it then drives off."""
    outcomes = simulator.run(networks, episodes, ("x", "y"), observer.every)
    spans = np.maximum(*(np.ptp(outcomes.samples[axis], axis=1) for axis in "xy"))
    stays = (spans < 2 * STANDING * simulator.setup.robot.diameter) & np.isfinite(outcomes.fitness)
    return np.where(stays, outcomes.fitness, -np.inf)


def _stuck(stopped: np.ndarray, fitness: np.ndarray, threshold: float) -> np.ndarray:
    """Stopping is no fault where it cost nothing, as once the work is done. Then the best champion stops too.

    `fitness` and `threshold` count from what standing still earns.
    """
    paid = fitness > np.maximum(STOPPED_SHORT * fitness.max(axis=1, keepdims=True), threshold)
    best_stops_by_design = (stopped[0] & paid[0]).mean() > STOPS_BY_DESIGN
    return stopped & ~paid if best_stops_by_design else stopped


def _likenesses(profiles: Profiles, rows: np.ndarray) -> Iterator[tuple[list[int], list[int], list[int]]]:
    """For each of `rows`, the better champions that `Evidence` calls near, similar and mirrors."""
    some = profiles.take(rows)
    near, similar = look_alike(some, profiles), route_gaps(some, profiles) < ROUTE_MARGIN
    mirrored = np.where(shape_gaps(some, profiles) < SHAPE_MARGIN, mirror_gaps(some, profiles), np.inf)
    for place, row in enumerate(rows):
        order = np.argsort(gaps := mirrored[place, :row], kind="stable")
        yield (
            np.flatnonzero(near[place, :row]).tolist(),
            np.flatnonzero(similar[place, :row]).tolist(),
            order[gaps[order] < MIRROR_MARGIN].tolist(),
        )
