"""What a report shows, whichever kind of folder it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib.figure import Figure

from host.behavior.judge import OWN_STARTS, fresh_episodes
from host.controller import Controller
from host.reports.scenes import path_shapes
from host.reports.shapes import Shape
from worlds.fitness import navigation
from worlds.networks import Networks
from worlds.setup import Setup
from worlds.simulator.simulator import Episodes, Simulator
from worlds.trial import Trial
from worlds.world import World

MOST_EXHIBITS = 60
MOST_STEPS = 10_000
PATH_POINTS = 800
SHOWN_EPISODES = slice(OWN_STARTS - 2, OWN_STARTS + 3)  # of the judge's


@dataclass(frozen=True)
class Track:
    """A trial as it is shown."""

    label: str
    trial: Trial
    color: str

    def path(self, world: World) -> list[Shape]:
        x, y = _points(self.trial, PATH_POINTS).T
        return path_shapes(x, y, world, self.color)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    charts: Mapping[str, Figure] = field(default_factory=dict)
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Exhibit:
    """One controller, with its simulated trial first among its tracks and any from a robot after it."""

    name: str
    controller: Controller
    fitness: float
    traits: Mapping[str, str]
    tracks: Sequence[Track]
    other_starts: Sequence[Trial] = ()  # simulated
    signatures: Sequence[Sequence[int]] = ()  # of the first two tracks
    passed: bool | None = None
    verdict: str = ""
    evidence: Sequence[Table] = ()

    @property
    def main_tracks(self) -> Sequence[Track]:
        """Those that the gallery shows and the replay plays."""
        return self.tracks[:2]

    def backdrop(self) -> Shape:
        lines = [_points(trial, PATH_POINTS // 2) for trial in self.other_starts]
        return Shape(lines, stroke=self.tracks[0].color, width=0.8, opacity=0.2)


@dataclass(frozen=True)
class Contents:
    title: str
    summary: str
    facts: Mapping[str, object]
    exhibits: Sequence[Exhibit] = ()
    robot_kind: str = ""  # what ran the tracks after the first: "twin" or "real"
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and abs(value) >= 1000):
        return f"{value:,.0f}"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else str(value)


def spread_rows(trial: Trial, count: int) -> np.ndarray:
    """At most `count`, evenly spread from the first to the last."""
    return np.linspace(0, len(trial) - 1, min(count, len(trial))).round().astype(int)


def simulated_trials(controllers: Sequence[Controller], setup: Setup) -> list[list[Trial]]:
    """Each controller's from several starts, known and unseen, since one alone can mislead.

    The one that goes the median distance comes first. Fitness does not affect motion, so none is loaded.
    """
    shown = setup.changed(steps=min(setup.task.steps, MOST_STEPS))
    starts, seeds = (column[SHOWN_EPISODES] for column in fresh_episodes(shown, seed=0))
    networks = Networks.join([controller.network for controller in controllers])
    scored = Simulator(shown, navigation).trials(networks, Episodes.each(len(networks), starts, seeds))
    groups = []
    for first in range(0, len(scored), len(starts)):
        trials = [trial for trial, _ in scored[first : first + len(starts)]]
        trials.sort(key=lambda trial: np.abs(trial["speed"]).sum())
        groups.append([trials.pop(len(trials) // 2), *trials])
    return groups


def _points(trial: Trial, count: int) -> np.ndarray:
    return np.column_stack([trial["x"], trial["y"]])[spread_rows(trial, count)]
