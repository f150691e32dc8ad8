"""What the simulator does from the start of a robot's trial, to hold that trial against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from host.behavior.compare import compare
from host.behavior.observer import Observer
from host.behavior.profiles import Profiles
from host.controller import Controller
from host.lab.localization.priors import start_spread
from worlds.fitness import Fitness
from worlds.networks import Networks
from worlds.simulator.block import LANES
from worlds.simulator.simulator import Episodes, Simulator
from worlds.trial import Trial

REPEATS = 16
Start = tuple[float, float, float]


@dataclass(frozen=True)
class Simulated:
    """One behavior, several times from one start."""

    trials: list[Trial]
    fitness: np.ndarray
    spread: float  # the mean LSS between two of them
    typical: Trial


class Reference:
    def __init__(self, controllers: Sequence[Controller], fitness: Fitness | None) -> None:
        self.controllers, self.setup = controllers, controllers[0].setup
        self.observer = Observer(self.setup)
        self._networks = Networks.join([controller.network for controller in controllers])
        self._simulator = Simulator(self.setup, fitness, threads=1)
        self._profiles: dict[Start, Profiles] = {}

    def simulated(self, behavior: int, start: Start) -> Simulated:
        results = self._simulator.trials(self._networks.take([behavior]), self._episodes(1, start))
        trials, fitness = [trial for trial, _ in results], np.array([fitness for _, fitness in results])
        pairs = zip(trials, trials[1:] + trials[:1], strict=True)
        spread = float(np.mean([compare(*pair, self.setup.world).lss for pair in pairs]))
        return Simulated(trials, fitness, spread, trials[np.argsort(fitness, kind="stable")[REPEATS // 2]])

    def profiles(self, start: Start) -> Profiles:
        """A row for every behavior."""
        if start not in self._profiles:
            everyone, size = np.arange(len(self._networks)), LANES // REPEATS
            batches = [everyone[first : first + size] for first in everyone[::size]]
            self._profiles[start] = Profiles.join([self._observed(batch, start) for batch in batches])
        return self._profiles[start]

    def _observed(self, behaviors: np.ndarray, start: Start) -> Profiles:
        episodes, observer = self._episodes(len(behaviors), start), self.observer
        outcomes = self._simulator.run(
            self._networks.take(behaviors), episodes, observer.columns, observer.every
        )
        return Profiles.of(observer.observe(outcomes.samples), REPEATS)

    def _episodes(self, behaviors: int, start: Start) -> Episodes:
        """The starts scatter as they do when a hand puts the robot down."""
        rng = np.random.default_rng(0)
        starts = rng.normal(start, start_spread(self.setup.robot, 0.0), (REPEATS, 3))
        starts[self.setup.free_space.clearance(starts) < 0, :2] = start[:2]
        return Episodes.each(behaviors, starts, rng.integers(0, 2**32, REPEATS, np.uint32))
