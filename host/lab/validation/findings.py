"""From a behavior's trials on the robot to its figures and its verdict."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from host.behavior.compare import compare
from host.behavior.profiles import Profiles, route_gaps, shape_gaps
from host.controller import SUFFIX
from host.lab.replay import predict
from host.lab.trials.store import Done
from host.lab.validation import causes
from host.lab.validation.folder import Finding, TrialFinding
from host.lab.validation.reference import REPEATS, Reference, Simulated
from host.trial_file import write_trial

KEPT_FITNESS = 0.85
FARTHEST_ROUTE = 0.5
BY_CHANCE = 0.05
SIMULATED = "-simulated.csv"


def controller_file(behavior: int) -> str:
    return f"behavior-{behavior + 1:02}/behavior{SUFFIX}"


def find(behavior: int, trials: Sequence[Done], reference: Reference, folder: Path) -> Finding:
    """Also saves a typical simulated trial beside each of the robot's."""
    controller, setup, observer = reference.controllers[behavior], reference.setup, reference.observer
    paths = [done.trial for done in trials]
    simulated = [reference.simulated(behavior, done.record.start) for done in trials]
    routes, shapes = np.stack([_gaps(done, reference) for done in trials], axis=1)
    rows = [
        _trial_finding(done, ours, reference.controllers[gaps.argmin()].name, reference, folder)
        for done, ours, gaps in zip(trials, simulated, routes + shapes, strict=True)
    ]
    means = {key: _mean(rows, key) for key in ("fitness", "simulated_fitness", "lss", "spread")}
    traits, simulated_traits = (
        Profiles.of(observer.observe_trials(group), len(group)).traits(observer.traits)[0]
        for group in (paths, [trial for ours in simulated for trial in ours.trials])
    )
    nearest = int((routes + shapes).mean(axis=0).argmin())
    porting = max(causes.porting_error(controller, trial) for trial in paths)
    gap, noise = (
        float(np.mean([predict(trial, setup.world, setup.robot) for trial in group]))
        for group in (paths, [ours.typical for ours in simulated])
    )
    wheels, miswired = causes.wheel_faults(paths, setup)
    sensors = causes.faint_sensors([done.trial for done in trials if not done.record.doubt], setup)
    weaker = _lost_fitness(means["fitness"], simulated)
    changed = _lost_identity(behavior, nearest, routes.mean(axis=0), reference)
    failures = (
        ["porting fault"] * (porting > causes.PORTING_LIMIT) + ["wiring fault"] * miswired + weaker + changed
    )
    return Finding(
        name=controller.name,
        controller=controller_file(behavior),
        transfers=not failures,
        verdict=_verdict(failures, rows),
        causes=causes.porting_fault(porting)
        + wheels
        + sensors
        + ([] if miswired else causes.model_gap(gap, noise, setup)),
        keeps_fitness=not weaker,
        keeps_identity=not changed,
        traits=traits,
        simulated_traits=simulated_traits,
        most_like=reference.controllers[nearest].name,
        porting_error=porting,
        model_gap=gap,
        simulated_model_gap=noise,
        trials=rows,
        **means,
    )


def _gaps(done: Done, reference: Reference) -> np.ndarray:
    """How far the trial's route, and its shape, are from each behavior's."""
    seen = Profiles.of(reference.observer.observe_trials([done.trial]), 1)
    simulated = reference.profiles(done.record.start)
    return np.vstack([route_gaps(seen, simulated), shape_gaps(seen, simulated)])


def _trial_finding(
    done: Done, simulated: Simulated, most_like: str, reference: Reference, folder: Path
) -> TrialFinding:
    write_trial(simulated.typical, folder / f"{done.order.name}{SIMULATED}")
    compared = [compare(done.trial, trial, reference.setup.world) for trial in simulated.trials]
    return TrialFinding(
        file=f"{done.order.name}.csv",
        simulated_file=f"{done.order.name}{SIMULATED}",
        robot=done.record.robot,
        start=done.record.start,
        fitness=done.fitness,
        simulated_fitness=float(simulated.fitness.mean()),
        spread=simulated.spread,
        most_like=most_like,
        pose_source=str(done.trial["pose_source"][0]),
        pose_error=float(done.trial["pose_error"].mean()),
        unsure=bool(done.record.doubt),
        **{key: _mean(compared, key) for key in ("lss", "n_gld", "lcd")},
    )


def _lost_fitness(fitness: float, simulated: Sequence[Simulated]) -> list[str]:
    repeats = np.array([ours.fitness for ours in simulated])
    expected = repeats.mean()
    if fitness >= expected - (1 - KEPT_FITNESS) * abs(expected):
        return []
    draws = np.random.default_rng(0).integers(REPEATS, size=(len(repeats), 1000))
    chance = (np.take_along_axis(repeats, draws, 1).mean(axis=0) <= fitness).mean()
    luck = f" (as {chance:.0%} of such simulated rounds do; more --trials would tell)" * bool(
        chance >= BY_CHANCE
    )
    return [f"earns {fitness:.2f} in place of {expected:.2f}{luck}"]


def _lost_identity(behavior: int, nearest: int, routes: np.ndarray, reference: Reference) -> list[str]:
    if routes[behavior] > FARTHEST_ROUTE and nearest == behavior:
        return ["takes another route"]
    return [f"looks more like {reference.controllers[nearest].name}"] * (nearest != behavior)


def _verdict(failures: list[str], rows: Sequence[TrialFinding]) -> str:
    unsure = sum(row.unsure for row in rows)
    doubt = f"; the path is unsure in {unsure} of {len(rows)} trials" * bool(unsure)
    return (f"fails: {', '.join(failures)}" if failures else "transfers") + doubt


def _mean(rows: Sequence[object], key: str) -> float:
    return float(np.mean([getattr(row, key) for row in rows]))
