"""The best behavior on this robot, from a handful of trials."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from host.evolution.run import Run
from host.lab.trials.queue import Robots
from host.lab.trials.store import Order
from host.lab.validation.findings import controller_file
from host.lab.validation.folder import Expectation, Validation
from host.lab.validation.job import Job, check_trials, open_job, repertoire
from host.lab.validation.prior import Belief, simulated_prior
from host.progress import progress
from protocol.errors import InputError, JobError
from worlds.descriptions import Source
from worlds.fitness import Fitness
from worlds.robot import Robot


def choose(
    run: Run | Path | str,
    robot: Robots | str,
    out: Path | str,
    trials: int = 5,
    seed: int = 0,
    fitness: Fitness | str | None = None,
    calibrated: Source | Robot | None = None,
) -> Validation:
    """The chosen behavior is the first of the result's `behaviors` and `ranking`, and is one that was tried.

    Called again with the same `out` and more `trials`, it carries on from those that it has.
    """
    check_trials(trials)
    controllers, robots = repertoire(run), Robots.of(robot)
    if len(robots.links) > 1:
        raise InputError("choose finds the best behavior for one robot; give one link")
    with open_job("choose", controllers, robots, Path(out), seed, fitness, calibrated) as job:
        store = job.queue.store
        simulated, prior = simulated_prior(controllers, store.calibrated, store.fitness)
        belief, tried = _try(job, prior, trials)
        best_first = np.argsort(-belief.mean, kind="stable").tolist()
        own = {behavior: tried[behavior] for behavior in best_first if behavior in tried}
        ranking = [
            Expectation(
                name=controllers[behavior].name,
                controller=controller_file(behavior),
                simulated_fitness=simulated[behavior],
                fitness=belief.mean[behavior],
                deviation=belief.deviation[behavior],
                trials=len(own.get(behavior, ())),
            )
            for behavior in dict.fromkeys([next(iter(own)), *best_first])
        ]
        return job.conclude(own, ranking)


def _try(job: Job, belief: Belief, trials: int) -> tuple[Belief, dict[int, Sequence[Order]]]:
    """The same trials lead to the same choices, so a resumed job finds its own in the store."""
    starts, queue, announced = job.controllers[0].setup.epoch_starts, job.queue, False
    tried: dict[int, Sequence[Order]] = {}
    with progress("trial", trials) as report:
        for number in range(trials):
            behavior = belief.most_promising()
            earlier = tried.get(behavior, ())
            order = job.order(behavior, len(earlier), starts[len(earlier) % len(starts)])
            if not announced and queue.missing([order]):
                job.announce(trials - number, trials)
                announced = True
            queue.run([order])
            earned = queue.store.load(order).fitness
            if not math.isfinite(earned):
                raise JobError(
                    f"{queue.store.file(order)} earned a fitness of {earned}; check the fitness function"
                )
            belief, tried[behavior] = belief.after(behavior, earned), [*earlier, order]
            report(number + 1, f"{order.controller.name} earned {earned:.3f}")
    if not announced:
        job.announce(0, trials)
    return belief, tried
